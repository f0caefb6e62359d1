package check_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// spelledOut puts the values variables' names in the place of NA and WA.
var spelledOut = strings.NewReplacer("NA=", naName+"=", "NA+=", naName+"+=", "$NA", "$"+naName, " NA\n", " "+naName+"\n", "WA=", waName+"=")

// shellMistakes each have one error or warning, at the mark.
var shellMistakes = []struct {
	code     check.Code
	severity check.Severity
	text     string
	says     string
}{
	{check.Overwritten, check.Warning, "export ‸NA='logLevel: debug'\nexport NA='replicas: 3'\n", "Line 2"},
	{check.Overwritten, check.Warning, "export ‸NA=$(cat a)\necho done\nNA='replicas: 3'\n", "Merge"},
	{check.Overwritten, check.Warning, "export ‸STORAGE_CLASS=a STORAGE_CLASS=b", "Remove"},
	{check.Overwritten, check.Warning, "f() { export NA='replicas: 3'; }\nexport ‸NA='logLevel: debug'\nf", "Line 1"},

	{check.StrayWords, check.Error, "export NA='\npodAnnotations:\n  owner: ‸'platform team'\nreplicas: 3\n'\n", `'\''`},
	{check.StrayWords, check.Error, "export NA='\n# don‸'t raise it, it's enough\nreplicas: 3\n'\n", "apostrophe"},
	{check.StrayWords, check.Error, "export NA=\"\npodAnnotations:\n  owner: ‸\"platform team\"\n\"\n", `\"`},
	{check.StrayWords, check.Error, "export NA=replicas: ‸3", "space"},
	{check.StrayWords, check.Error, "export STORAGE_CLASS ‸= fast", "spaces around"},
	// A run may get past these.
	{check.StrayWords, check.Warning, "export ‸ZONES=us-west-2{a,b}", "braces"},
	{check.StrayWords, check.Warning, "NA='\na: ‸'$CLUSTER_NAME x'\nb: '$CLUSTER_NAME'\n'\nexport NA\n", "quote"},
	{check.StrayWords, check.Warning, "export NA=logLevel: ‸debug", "space"},
	{check.StrayWords, check.Warning, "export NA=replicas: ‸3 || true", "space"},
	{check.StrayWords, check.Warning, "set +e\nexport NA=replicas: ‸3", "space"},
	{check.StrayWords, check.Warning, "if [ -f big ]; then export NA=replicas: ‸3; fi", "space"},
	{check.StrayWords, check.Warning, "[ $CLUSTER_NAME != prod ] || export NA=replicas: ‸3", "space"},
	{check.StrayWords, check.Warning, "NA='\npodAnnotations:\n  owner: ‸'platform team'\n'\nexport NA\n", "quote"},

	{check.NotExported, check.Warning, "export NA=‸<<EOT\nreplicas: 3\nEOT\n", "redirects"},
	{check.NotExported, check.Warning, "export NA=‸<values.yaml", "redirects"},
	{check.NotExported, check.Warning, "values() { export ‸NA='replicas: 3'; }", "never called"},
	{check.NotExported, check.Warning, "values() { declare -x ‸NA='replicas: 3'; }\nvalues", "function's own"},
	{check.NotExported, check.Warning, "set ‸NA='replicas: 3'", "only an argument"},
	{check.NotExported, check.Warning, "env ‸NA='replicas: 3'", "only an argument"},
	{check.NotExported, check.Warning, `bash -c ‸"export NA='replicas: 3'"`, "only an argument"},
	{check.NotExported, check.Warning, "export ‸$NA='replicas: 3'", "dollar sign"},
	{check.NotExported, check.Warning, "export ‸NA=(replicas: 3)", "array"},

	{check.NotShell, check.Warning, "‸Export NA='replicas: 3'", "no such command"},
	{check.NotShell, check.Warning, "‸exprot STORAGE_CLASS=fast", "no such command"},
	{check.NotShell, check.Warning, "‸setenv STORAGE_CLASS fast", "no such command"},
	{check.NotShell, check.Warning, `if ‸["$CLUSTER_NAME" = prod]; then echo prod; fi`, "a space after"},
	{check.NotShell, check.Warning, "‸```bash\nexport NA='replicas: 3'\n```\n", "Markdown"},
	{check.NotShell, check.Warning, "‸replicas: 3\ntolerations: []\n", "export " + naName + "='...'"},
	{check.NotShell, check.Warning, "# Ours.\n‸---\ntolerations:\n- key: a\n", "values file"},
	{check.NotShell, check.Warning, "export NA='replicas: 3'\n‸logLevel: debug\n", "values file"},
	{check.NotShell, check.Warning, "‸$ export NA='replicas: 3'", "prompt"},
	{check.NotShell, check.Warning, "‸STORAGE_CLASS = fast", "spaces around"},

	{check.StopsRun, check.Warning, "export NA='replicas: 3'\n‸exit 0\n", "installs nothing"},
	{check.StopsRun, check.Warning, "if [ -f done ]; then ‸exit; fi", "return 0"},
	{check.StopsRun, check.Warning, "[ $CLUSTER_NAME = prod ] || ‸exit 1", "installs nothing"},
	{check.StopsRun, check.Warning, "‸exec aws sso login", "installs nothing"},
	{check.StopsRun, check.Warning, "‸return\nexport NA='replicas: 3'", "never run"},
	{check.StopsRun, check.Warning, "[ -f a ] || ‸return\nexport A=b", "return 0"},
	{check.StopsRun, check.Warning, "‸local a=b", "outside a function"},
	{check.StopsRun, check.Warning, "‸login\nlogin() { aws sso; }", "further down"},
	{check.StopsRun, check.Warning, "f() { [ $CLUSTER_NAME = prod ] && echo prod; }\n‸f", "fails on every run"},
	{check.StopsRun, check.Warning, "readonly A=a\n‸A=b", "read-only"},
	{check.StopsRun, check.Warning, "readonly ‸CLUSTER_NAME=demo", "read-only"},
	{check.StopsRun, check.Warning, "A=\n: ‸${A:?}", "required"},
}

func TestFindsAnExportThatLacksItsSpace(t *testing.T) {
	t.Parallel()
	expect(t, check.Settings(t.Context(), draft(t, aws, "export"+naName+"='replicas: 3'")).Findings,
		expectation{Code: check.MisspeltVariable, Suggestion: naName})
}

func TestFindsAFailureInPostRunButLetsItExit(t *testing.T) {
	t.Parallel()
	made := draft(t, aws, "")
	made.PostRun = "echo done\nread -r -d '' NOTE <<EOF\na\nEOF\n"
	expect(t, check.Settings(t.Context(), made).Findings,
		expectation{Code: check.StopsRun, Line: 2, Mentions: []string{"stops Post Run"}})
	made.PostRun = "local a=b\nkubectl apply -f pools.yaml || exit 1\nexit 0"
	require.Empty(t, check.Settings(t.Context(), made).Findings)
}

func TestFindsShellThatCannotDoWhatItSays(t *testing.T) {
	t.Parallel()
	for _, c := range shellMistakes {
		t.Run(c.text, func(t *testing.T) {
			t.Parallel()
			before, after, _ := strings.Cut(spelledOut.Replace(c.text), here)
			at := shell.PositionAt(before+after, len(before))
			found := problems(check.Settings(t.Context(), draft(t, aws, before+after)))
			require.Len(t, found, 1)
			require.Contains(t, found[0].Message, c.says)
			require.Equal(t, check.Finding{
				Code: c.code, Severity: c.severity, Message: found[0].Message, Field: check.PreRun, Line: at.Line, Column: at.Column,
			}, found[0])
		})
	}
}

// problems leaves out the notes.
func problems(result check.Result) (found []check.Finding) {
	for _, finding := range result.Findings {
		if finding.Severity != check.Info {
			found = append(found, finding)
		}
	}
	return found
}

func TestNamesAValuesFileThatIsNotEvenBash(t *testing.T) {
	t.Parallel()
	findings := check.Settings(t.Context(), draft(t, universal, "# Ours.\npodAnnotations:\n  owner: Ann's team\n")).Findings
	expect(t, findings,
		expectation{Code: check.ShellSyntax}, expectation{Code: check.NotShell, Line: 2, Mentions: []string{waName}})
}

func TestPassesShellThatDoesWhatItSays(t *testing.T) {
	t.Parallel()
	texts, err := os.ReadFile("testdata/good-pre-runs.txt")
	require.NoError(t, err)
	for text := range strings.SplitSeq(spelledOut.Replace(string(texts)), "\n----\n") {
		assert.Empty(t, problems(check.Settings(t.Context(), draft(t, aws, text))), text)
	}
}

func TestPreviewsWhatTheClustersOwnRunExports(t *testing.T) {
	t.Parallel()
	const unknown = ""
	cases := []struct{ text, want string }{
		{"V=Karpenter-${CLUSTER_NAME}", "Karpenter-demo"},
		{"V=$CLOUD_PROVIDER-${CLUSTER_REGION%-*}-$CLUSTER_ID", "aws-region-c1"},
		{"V=${CLUSTER_NAME:-unnamed}", "demo"},
		{"case $CLUSTER_NAME in prod|prod-*) V=big;; de*) V=small;; *) exit 1;; esac", "small"},
		{`if [ "$CLOUD_PROVIDER" = gcp ]; then V=a; elif [[ $CLUSTER_REGION == region-? ]]; then V=b; fi`, "b"},
		{"V=a; [[ $CLUSTER_NAME =~ ^(demo|test) ]] && V=b", "b"},
		{"CLUSTER_NAME=own; V=$CLUSTER_NAME", "own"},
		{"V=a; if [ -f b ]; then V=$CLUSTER_NAME; fi", unknown},
		{"source /dev/null; V=$CLUSTER_NAME", unknown},

		{"stable() { unset SUFFIX; }\nSUFFIX=-canary\nstable\nV=main$SUFFIX", "main"},
		{"inner() { V=$1; }; outer() { inner \"$1-b\"; }; V=c; outer a", "a-b"},
		{"f() { local V=b; }; V=a; f", "a"},
		{"f() { V=b; return; V=c; }; V=a; f", "b"},
		{"f() { V=b; }; V=a; (f)", "a"},
		{"f() { read -r V <<<b; }; V=a; f", "b"},
		{"f() { eval V=b; }; V=a; f", unknown},
		{"f() { V=b; }; V=a; [ -f c ] && f", unknown},
	}
	texts, record := make([]string, len(cases)), draft(t, aws, "").Record
	record[values.ClusterID] = "c1"
	for i, c := range cases {
		texts[i] = c.text + "\nexport " + naName + `="podLabels: {track: $V}"`
	}
	for i, exported := range exportedByBash(t, record, texts, naName) {
		made := draft(t, aws, texts[i])
		made.Record = record
		result := check.Settings(t.Context(), made)
		assert.Empty(t, problems(result), texts[i])
		preview, want := result.Previews[component.NA], cases[i].want
		if assert.Equal(t, want == unknown, preview.Unsure, texts[i]) && want != unknown {
			assert.Equal(t, values.Tree{"podLabels": values.Tree{"track": want}}, preview.Customer, texts[i])
			assert.Equal(t, "podLabels: {track: "+want+"}", exported[naName], texts[i])
		}
	}
}
