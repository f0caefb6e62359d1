package check_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// dataChart returns a chart whose one object has some data.
func dataChart(t *testing.T, data string) []check.Layered {
	t.Helper()
	return []check.Layered{{Chart: chartOf(t, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"+data, "")}}
}

func renderedText(t *testing.T, given check.Values, resolved check.Resolved) any {
	t.Helper()
	files, err := given.Charts[0].Render(t.Context(), given.Release, resolved.Layers.Around(resolved.Written))
	require.NoError(t, err)
	return valueAt(parsed(t, files["one/templates/one.yaml"]).(values.Tree), "data.text")
}

func filling(charts []check.Layered, text string) check.Values {
	return check.Values{
		Component: component.NA, Release: component.NA.Spec().DefaultRelease, Charts: charts,
		Stored: stored("own:\n  text: ${env:A}"), References: map[values.Reference]string{{Variable: "A"}: text},
	}
}

const (
	asItIs     = "  text: {{ toJson .Values.own.text }}"
	throughTpl = "  text: {{ tpl .Values.own.text . | toJson }}"
)

func TestFilledTextArrivesAsItIs(t *testing.T) {
	t.Parallel()
	for _, data := range []string{asItIs, throughTpl, "{{ tpl (toYaml .Values.own) . | indent 2 }}"} {
		charts := dataChart(t, data)
		for _, text := range []string{
			"123", "true", "null", `a: "b" 'c' #d`, "one\n  two", "${region} $${a} ${env:A}", `{{ fail "run" }}`, `{"a":{"b":1}}`, "{{{", "a{",
		} {
			given := filling(charts, text)
			resolved, findings := check.Run(t.Context(), given)
			require.Empty(t, findings, "%s in %s", text, data)
			require.Equal(t, text, renderedText(t, given, resolved[0]), data)
		}
	}
}

func TestTextThatAChartWouldRunIsRefusedIfNoEscapeWorks(t *testing.T) {
	t.Parallel()
	for _, data := range []string{"  text: {{ tpl (tpl .Values.own.text .) . | toJson }}", throughTpl + "\n  also: {{ toJson .Values.own.text }}"} {
		resolved, findings := check.Run(t.Context(), filling(dataChart(t, data), "{{ .Release.Name }}"))
		require.Nil(t, resolved)
		expect(t, findings, expectation{Code: check.UnsafeText, Line: 2, Mentions: []string{"holds {{"}})
	}
}

func TestTextThatAChartWouldReadAsYAMLIsRefused(t *testing.T) {
	t.Parallel()
	const inQuotes, bare = `  text: "{{ .Values.own.text }}"`, "  text: {{ .Values.own.text }}"
	for _, c := range []struct {
		data, text string
		refused    bool
	}{
		{inQuotes, "a\"\n  more: \"b", true}, {inQuotes, `a\tb`, true}, {inQuotes, "token\n", true}, {inQuotes, `"`, true},
		{bare, "a #b", true}, {bare, "[a]", true}, {inQuotes, "it's: #1", false}, {bare, "https://a/b#c", false},
	} {
		given := filling(dataChart(t, c.data), c.text)
		resolved, findings := check.Run(t.Context(), given)
		if require.Equal(t, c.refused, resolved == nil, c.text); c.refused {
			expect(t, findings, expectation{Code: check.UnsafeText, Line: 2, Mentions: []string{"does not quote"}})
		} else {
			require.Equal(t, c.text, renderedText(t, given, resolved[0]))
		}
	}
}

func TestLiveTextStaysTextUnderAnotherChart(t *testing.T) {
	t.Parallel()
	const text = `http://me:pass@host/{{ fail "run" }}${A}`
	given := filling(dataChart(t, asItIs), text)
	resolved, _ := check.Run(t.Context(), given)
	for _, data := range []string{throughTpl, throughTpl, asItIs} {
		live, err := yaml.Marshal(resolved[0].Written)
		require.NoError(t, err)
		given = check.Values{
			Component: given.Component, Release: given.Release, Charts: dataChart(t, data),
			Text: string(live), Live: true, Filled: resolved[0].Filled,
		}
		var findings []check.Finding
		resolved, findings = check.Run(t.Context(), given)
		require.Empty(t, findings)
		require.Equal(t, text, renderedText(t, given, resolved[0]))
	}
}

func TestEachChartOfARunGetsItsOwnListAddedTo(t *testing.T) {
	t.Parallel()
	given := check.Values{Component: component.NA, Stored: stored("list+: ['${env:A}']"), References: map[values.Reference]string{{Variable: "A"}: "own"}}
	for _, defaults := range []string{"list: [a]", "list: [b, c]"} {
		given.Charts = append(given.Charts, check.Layered{Chart: chartOf(t, "# {{ .Values.list }}", defaults)})
	}
	resolved, _ := check.Run(t.Context(), given)
	require.Equal(t, []any{"a", "own"}, resolved[0].Written["list"])
	require.Equal(t, []any{"b", "c", "own"}, resolved[1].Written["list"])
	require.Equal(t, []values.Filled{{Path: values.Path{"list", "2"}, End: 3}}, resolved[1].Filled)
}

func TestRunRefusesStoredValuesThatWereForced(t *testing.T) {
	t.Parallel()
	given := runValues(t, component.NA, "")
	for text, code := range map[string]check.Code{
		"a: [": check.YAMLSyntax, "logLevel: ${region}": check.PlaceholderInvalid, "nodeSelector+: [a]": check.AppendInvalid,
	} {
		given.Stored = stored(text)
		resolved, findings := check.Run(t.Context(), given)
		require.Nil(t, resolved, text)
		expect(t, findings, expectation{Code: code, Line: 1})
	}
}
