package autofix_test

import (
	"math/rand"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const variableNA = "CLOUDPILOT_NA_HELM_VALUES"

func TestMergeValuesEditsTheYAMLWhereItIsWritten(t *testing.T) {
	t.Parallel()
	const over = "nodeSelector:\n  spot: \"true\"\n"
	for name, test := range map[string]struct{ before, after string }{
		"no Pre Run":   {"", na("nodeSelector:", `  spot: "true"`)},
		"no export":    {"echo hello", "echo hello\n" + na("nodeSelector:", `  spot: "true"`)},
		"empty export": {exportNA + "'' # None.", exportNA + "'" + over + "' # None."},
		"single quotes": {
			"# Ours.\n" + na(`# It'\''s two.`, "replicas: 2") + wa("replicas: 1"),
			"# Ours.\n" + na(`# It'\''s two.`, "replicas: 2", "nodeSelector:", `  spot: "true"`) + wa("replicas: 1"),
		},
		"double quotes that end in a variable": {
			"N=2\n" + exportNA + `"replicas: $N"`, "N=2\n" + exportNA + "\"replicas: $N\nnodeSelector:\n  spot: \\\"true\\\"\"",
		},
		"variable on a line that is written anew": {
			"P=a\n" + exportNA + `"nodeSelector: {pool: ${P}, \"os\": linux}"`,
			"P=a\n" + exportNA + `"nodeSelector: {pool: ${P}, \"os\": linux, spot: \"true\"}"`,
		},
		"the cluster's name": {
			exportNA + `"queue: Karpenter-${CLUSTER_NAME}"`,
			exportNA + "\"queue: Karpenter-${CLUSTER_NAME}\nnodeSelector:\n  spot: \\\"true\\\"\"",
		},
		"the cluster's own branch": {
			"case $CLUSTER_NAME in\ndemo) " + na("replicas: 2") + ";;\n*) " + na("replicas: 1") + "esac",
			"case $CLUSTER_NAME in\ndemo) " + na("replicas: 2", "nodeSelector:", `  spot: "true"`) + ";;\n*) " +
				na("replicas: 1") + "esac",
		},
		"variable that gives way": {"S=no\n" + exportNA + "\"nodeSelector:\n  spot: $S\"", "S=no\n" + exportNA + "\"nodeSelector:\n  spot: \\\"true\\\"\""},
		"quotes around a variable": {
			"P=a\n" + exportNA + "'nodeSelector:\n  pool: '\"$P\"'\nreplicas: 2'",
			"P=a\n" + exportNA + "'nodeSelector:\n  pool: '\"$P\"'\n  spot: \"true\"\nreplicas: 2'",
		},
		"escapes": {exportNA + `$'replicas: 2\n'`, exportNA + `$'replicas: 2\nnodeSelector:\n  spot: "true"\n'`},
		"here-document": {
			exportNA + "$(cat <<'EOF'\n# It's $2.\nreplicas: 2\nEOF\n)\n", exportNA + "$(cat <<'EOF'\n# It's $2.\nreplicas: 2\n" + over + "EOF\n)\n",
		},
		"here-document with tabs": {
			exportNA + "$(cat <<-EOF\n\treplicas: 2\n\tEOF\n)\n", exportNA + "$(cat <<-EOF\n\treplicas: 2\n\tnodeSelector:\n\t  spot: \"true\"\n\tEOF\n)\n",
		},
		"read": {
			"IFS= read -r -d '' " + variableNA + " <<EOF || true\nreplicas: 2\nEOF\nexport " + variableNA,
			"IFS= read -r -d '' " + variableNA + " <<EOF || true\nreplicas: 2\n" + over + "EOF\nexport " + variableNA,
		},
		"text from another variable": {
			"OWN='nodeSelector:\n  os: linux'\n" + exportNA + "\"$OWN\"", "OWN='nodeSelector:\n  os: linux\n  spot: \"true\"'\n" + exportNA + "\"$OWN\"",
		},
		"appended": {
			na("nodeSelector:", "  os: linux") + variableNA + "+='replicas: 2'",
			na("nodeSelector:", "  os: linux", `  spot: "true"`) + variableNA + "+='replicas: 2'",
		},
	} {
		merged, err := autofix.MergeValues(test.before, record, component.NA, over)
		if assert.NoError(t, err, name) {
			assert.Equal(t, test.after, merged, name)
		}
	}
}

func TestMergeValuesSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	for preRun, want := range map[string]string{
		exportNA + `"$(cat values.yaml)"`:               "comes from a command or a file, so only a run knows its values.",
		exportNA + `"replicas: $N"`:                     "comes from the terminal",
		"if [ -f a ]; then " + na("replicas: 2") + "fi": "is set in a branch",
		"echo\nsource ./values.sh":                      "may be set by the command on line 2",
		variableNA + "='replicas: 2'":                   "may not be exported",
		na("replicas: [2"):                              "is not one valid YAML mapping",
		"echo 'open":                                    "has a shell error",
		"BOTH='replicas: 2'\n" + exportNA + "$BOTH\n" + exportWA + "$BOTH": "text that another export shares",
		"return 0": "is not set, and Pre Run may return or exit before",
	} {
		_, err := autofix.MergeValues(preRun, record, component.NA, "logLevel: debug\n")
		assert.ErrorContains(t, err, variableNA+" ", preRun)
		assert.ErrorContains(t, err, want, preRun)
	}
}

// firstOverwritten returns that finding of a text.
func firstOverwritten(t *testing.T, preRun string) check.Finding {
	t.Helper()
	findings := check.Settings(t.Context(), check.Draft{PreRun: preRun, Record: record}).Findings
	at := slices.IndexFunc(findings, func(finding check.Finding) bool { return finding.Code == check.Overwritten })
	require.GreaterOrEqual(t, at, 0, preRun)
	return findings[at]
}

func TestFixMergesAnOverwrittenExport(t *testing.T) {
	t.Parallel()
	const noFix = ""
	for name, test := range map[string]struct{ before, after string }{
		"two lines": {exportNA + "'logLevel: debug'\n" + exportNA + "'replicas: 3'\n", exportNA + "'logLevel: debug\nreplicas: 3'\n"},
		"comments, lists and a key in both": {
			na("# Ours.", "replicas: 2", "tolerations:", "- key: a") + "echo between\n" + na("tolerations:", "- key: b # New.", "replicas: 3"),
			"echo between\n" + na("# Ours.", "replicas: 3", "tolerations:", "- key: a", "- key: b # New."),
		},
		"first of three": {na("a: 1") + na("b: 2") + na("c: 3"), na("a: 1", "b: 2") + na("c: 3")},
		"variable into single quotes": {
			"N=2\n" + exportNA + "\"replicas: $N\"\n" + exportNA + "'logLevel: debug'", "N=2\n" + exportNA + `'replicas: '"$N"'` + "\nlogLevel: debug'",
		},
		"variable into a here-document that expands none": {
			"N=2\n" + exportNA + "\"replicas: $N\"\n" + exportNA + "$(cat <<'EOF'\nlogLevel: debug\nEOF\n)\n",
			"N=2\n" + exportNA + `'replicas: '"$N"'` + "\nlogLevel: debug'\n",
		},
		"signs into double quotes": {exportNA + "'a: \"$b\"'\n" + exportNA + `"c: d"`, exportNA + "\"a: \\\"\\$b\\\"\nc: d\""},
		"later one relies on the export": {
			exportNA + "'a: 1'\n" + variableNA + "='b: 2'", "export " + variableNA + "\n" + variableNA + "='a: 1\nb: 2'",
		},
		"beside another variable":       {"export A=1 " + variableNA + "='a: 1'\n" + exportNA + "'b: 2'", "export A=1\n" + exportNA + "'a: 1\nb: 2'"},
		"before another variable":       {exportNA + "'a: 1' X=1\n" + exportNA + "'b: 2'", "export X=1\n" + exportNA + "'a: 1\nb: 2'"},
		"after an option":               {"declare -x " + variableNA + "='a: 1'\n" + exportNA + "'b: 2'", exportNA + "'a: 1\nb: 2'"},
		"variable that changes between": {"N=2\n" + exportNA + "\"replicas: $N\"\nN=3\n" + exportNA + "'a: 1'", noFix},
		"the cluster's name": {
			exportNA + "\"a: $CLUSTER_NAME\"\n" + exportNA + `"b: 2"`, exportNA + "\"a: $CLUSTER_NAME\nb: 2\"",
		},
		"from a file": {exportNA + "$(cat a.yaml)\n" + exportNA + "'a: 1'", noFix},
		"not values":  {"export STORAGE_CLASS=a\nexport STORAGE_CLASS=b", noFix},
	} {
		fixed, ok := autofix.Apply(test.before, record, firstOverwritten(t, test.before))
		assert.Equal(t, test.after, fixed, name)
		assert.Equal(t, test.after != noFix, ok, name)
	}
}

// randomExport returns an export of some values in one of the usual forms, and those values.
func randomExport(t *testing.T, random *rand.Rand) (string, values.Tree) {
	t.Helper()
	choices := [][]string{
		{"replicas: ${N}", "replicas: 3 # Three."},
		{"nodeSelector: {os: linux}", "nodeSelector:\n    # Why.\n    pool: p-${N}", "nodeSelector: {}"},
		{"tolerations:\n- key: a", "tolerations: [{key: b}] # Flow.", "tolerations:\n  - key: c\n\n    value: \"é\""},
		{"controller:\n  env:\n  - {name: A, value: \"it's\"}", "controller: {env: [{name: B, value: \"a\\\\b\"}]}"},
	}
	var parts []string
	for _, at := range random.Perm(len(choices))[:1+random.Intn(len(choices))] {
		parts = append(parts, choices[at][random.Intn(len(choices[at]))])
	}
	body := lines(parts...)
	var tree values.Tree
	require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll(body, "${N}", "2")), &tree))
	escaped := strings.ReplaceAll(body, `\`, `\\`)
	forms := []string{
		"'" + strings.NewReplacer("'", `'\''`, "${N}", `'"$N"'`).Replace(body) + "'",
		"\"\n" + strings.ReplaceAll(escaped, `"`, `\"`) + "\n\"",
		"$(cat <<'EOF'\n" + strings.ReplaceAll(body, "${N}", "2") + "\nEOF\n)",
		"$(cat <<-EOF\n\t" + strings.ReplaceAll(escaped, "\n", "\n\t") + "\n\tEOF\n)",
	}
	return exportNA + forms[random.Intn(len(forms))] + "\n", tree
}

func TestBashExportsBothAfterAMerge(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewSource(1))
	for range 60 {
		first, earlier := randomExport(t, random)
		second, later := randomExport(t, random)
		text := "N=2\n" + first + second
		if reflect.DeepEqual(earlier, later) {
			continue
		}
		fixed, ok := autofix.Apply(text, record, firstOverwritten(t, text))
		require.True(t, ok, text)
		exported, err := exec.CommandContext(t.Context(), "bash", "-ec", fixed+"printenv "+variableNA).Output()
		require.NoError(t, err, fixed)
		var got values.Tree
		require.NoError(t, yaml.UnmarshalStrict(exported, &got), fixed)
		for i, tree := range []values.Tree{earlier, later} {
			for path, value := range values.Leaves(tree) {
				merged, found := path.Lookup(got)
				require.True(t, found, "%s\n%s", path, fixed)
				_, inLater := path.Lookup(later)
				if list, isList := value.([]any); isList {
					require.Subset(t, merged, list, fixed)
				} else if _, isMap := value.(values.Tree); !isMap && (i == 1 || !inLater) {
					require.Equal(t, value, merged, fixed)
				}
			}
		}
		for _, comment := range []string{"# Three.", "# Why.", "# Flow."} {
			require.Equal(t, strings.Contains(text, comment), strings.Contains(fixed, comment), fixed)
		}
	}
}
