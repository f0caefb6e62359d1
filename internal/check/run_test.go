package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// runValues returns what a first install on AWS would pass.
func runValues(t *testing.T, comp component.Name, text string) check.Values {
	t.Helper()
	preview := check.Settings(t.Context(), draft(t, aws, "")).Previews[comp]
	return check.Values{
		Component: comp, Release: preview.Release, Text: text, Charts: []check.Layered{{Chart: preview.Chart, Layers: preview.Layers}},
	}
}

func briefly(findings []check.Finding) (lines []string) {
	for _, found := range findings {
		lines = append(lines, fmt.Sprintln(found.Severity, found.Code, found.Path, found.Suggestion, "on line", found.Line))
	}
	return lines
}

// The texts are those of the tests of a save that give one variable a literal.
func TestRunFindsWhatASaveFinds(t *testing.T) {
	t.Parallel()
	texts := slices.Clone(clean[aws])
	for code, cases := range causes {
		for _, c := range cases {
			// Only a run renders a template.
			if c.provider == aws && code != check.RuntimeValue {
				texts = append(texts, strings.ReplaceAll(c.text, here, ""))
			}
		}
	}
	for _, comp := range component.All {
		given, compared := runValues(t, comp, ""), 0
		for _, text := range texts {
			rest, literal := strings.CutPrefix(text, "export "+comp.Spec().ValuesVariable+"='")
			yaml, rest, _ := strings.Cut(rest, "'")
			if !literal || rest != "\n" {
				continue
			}
			compared++
			t.Run(string(comp)+"/"+yaml, func(t *testing.T) {
				t.Parallel()
				given, made := given, draft(t, aws, text)
				given.Text, made.Targets = yaml, map[component.Name]check.Target{comp: made.Targets[comp]}
				_, findings := check.Run(t.Context(), given)
				// Terraform rewrites only Pre Run.
				saved := slices.DeleteFunc(check.Settings(t.Context(), made).Findings, func(found check.Finding) bool {
					return found.Code == check.TerraformRewrite
				})
				require.Equal(t, briefly(saved), briefly(findings))
			})
		}
		require.Greater(t, compared, 10)
	}
}

func TestRunRefusesValuesWithMoreThanOneMeaning(t *testing.T) {
	t.Parallel()
	given := runValues(t, component.NA, "")
	for name, c := range map[string]struct {
		text string
		code check.Code
		line int
	}{
		"DuplicateKey":       {"replicas: 1\nreplicas: 2", check.YAMLAmbiguous, 2},
		"DuplicateNested":    {"podLabels:\n  a: b\n  a: c", check.YAMLAmbiguous, 3},
		"DuplicateInFlowMap": {"podLabels: {a: b, 'a': c}", check.YAMLAmbiguous, 1},
		"DuplicateInAList":   {"tolerations:\n- key: a\n  key: b", check.YAMLAmbiguous, 3},
		"DuplicateWithMerge": {"podLabels: &a {a: b}\nadditionalLabels: {<<: *a}\npodLabels: {}", check.YAMLAmbiguous, 3},
		"SeveralDocuments":   {"replicas: 1\n---\nlogLevel: debug", check.YAMLAmbiguous, 3},
		"OverIndented":       {"  replicas: 1\nlogLevel: debug", check.YAMLAmbiguous, 2},
		"NoBreakSpace":       {"podLabels:\n\u00a0\u00a0a: b", check.YAMLAmbiguous, 2},
		"JoinedFilesWithBOM": {"replicas: 1\n\uFEFFlogLevel: debug", check.YAMLAmbiguous, 2},
		"Tab":                {"podLabels:\n\ta: b", check.YAMLSyntax, 2},
		"FileName":           {"./values.yaml", check.YAMLSyntax, 1},
		"Escape":             {"logLevel: \x1b[0m", check.YAMLSyntax, 1},
		"AliasOfItself":      {"a: &a [*a]", check.TooLarge, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			given := given
			for _, given.Text = range []string{c.text, asFromWindows(c.text)} {
				resolved, findings := check.Run(t.Context(), given)
				require.Nil(t, resolved, "%q", given.Text)
				expect(t, findings, expectation{Code: c.code, Line: c.line})
			}
		})
	}
}

func TestRunReadsTextFromWindowsLikeCleanText(t *testing.T) {
	t.Parallel()
	given := runValues(t, component.NA, "")
	for text, want := range map[string]values.Tree{
		"": {}, "\n": {}, "# Nothing.\n": {}, "null": {}, "---\n": {},
		"---\nlogLevel: debug\n---\n":             {"logLevel": "debug"},
		"  logLevel: debug\n  replicas: 1\n":      {"logLevel": "debug", "replicas": 1.0},
		"# A comment.\nlogLevel:\tdebug\n":        {"logLevel": "debug"},
		"{\n  \"logLevel\": \"debug\"\n}\n":       {"logLevel": "debug"},
		"podAnnotations:\n  a: |\n    b\n    c\n": {"podAnnotations": values.Tree{"a": "b\nc\n"}},
	} {
		for _, given.Text = range []string{text, asFromWindows(text)} {
			resolved, findings := check.Run(t.Context(), given)
			require.Empty(t, findings, "%q", given.Text)
			require.Equal(t, want, resolved[0].Written, "%q", given.Text)
		}
	}
}

func TestRunTakesValuesThatAreTooLargeToSave(t *testing.T) {
	t.Parallel()
	given := runValues(t, component.NA, "")
	for _, given.Text = range []string{
		"podAnnotations:\n" + numbered(9000, "  #: a\n") + "replica: 1",
		"podAnnotations:\n  a: " + strings.Repeat("x", 200_000) + "\nreplica: 1",
	} {
		resolved, findings := check.Run(t.Context(), given)
		require.Contains(t, resolved[0].Written, "podAnnotations")
		require.False(t, slices.ContainsFunc(findings, check.Finding.IsError), "%+v", findings)
	}
}

func TestRunDoesNotBlameLiveValuesForTheConsolesLayers(t *testing.T) {
	t.Parallel()
	given := runValues(t, component.WA, "victoriaMetrics: {storageClass: fast}\nnodeAgent: {enable: false}\nreplica: 1")
	_, findings := check.Run(t.Context(), given)
	expect(t, findings, expectation{Code: check.StorageClassInValues}, expectation{Code: check.Overridden}, expectation{Code: check.UnknownKey})
	given.Live = true
	_, findings = check.Run(t.Context(), given)
	expect(t, findings, expectation{Code: check.UnknownKey})
}

func TestRunTakesLiveValuesWhateverCharactersTheyHold(t *testing.T) {
	t.Parallel()
	given := runValues(t, component.NA, "podAnnotations:\n  \u00a0a: b\n")
	resolved, _ := check.Run(t.Context(), given)
	require.Nil(t, resolved)
	given.Live = true
	resolved, _ = check.Run(t.Context(), given)
	require.Equal(t, values.Tree{"podAnnotations": values.Tree{"\u00a0a": "b"}}, resolved[0].Written)
}
