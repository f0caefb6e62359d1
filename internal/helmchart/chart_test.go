package helmchart_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/engine"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func load(t *testing.T, files map[string]string) *helmchart.Chart {
	t.Helper()
	chart, err := helmchart.Load(charttest.Of(t, "demo", "1.0.0", files))
	require.NoError(t, err)
	return chart
}

// byHelm renders the chart as it was written.
func byHelm(t *testing.T, chart *helmchart.Chart, given values.Tree) (map[string]string, error) {
	t.Helper()
	plain, err := chart.Copy()
	require.NoError(t, err)
	top, err := util.ToRenderValues(plain, given, common.ReleaseOptions{}, nil)
	require.NoError(t, err)
	return engine.Render(plain, top)
}

func TestLimitsChangeNoOutput(t *testing.T) {
	t.Parallel()
	for _, template := range []string{
		"", "a {{ .Values.missing }} {{ 1.0 }} {{ 'a' }} {{ '\"' }} {{ -3 }} {{ .Values.list }} {{ nil | toJson }}",
		"a \n {{- .Values.text -}} \n b {{ 3 -}} \n c {{ 3\n-}} d", "{{ \"}}\\\"\" }} {{ `}}\"\n` }} {{ \"a -}}\" | upper }} {{ \"a\" | }}",
		"{{ $a := 1 }}{{ $a = \"b\" }}{{ $a }}{{ (dict \"a\" (list 1)).a }}{{ $none := .Values.missing }}{{ $none }}{{ kindOf $none }}",
		"a {{ range .Values.list }} \n {{- . }} {{ else }} b {{ end }}", "{{ range .Values.list -}} \n a {{ end }}", "{{ range .Values.list }}{{ end }}",
		"{{ range .Values.list }} {{- /* a */ -}} {{ if eq . 1.0 }}{{ continue }}{{ else if . }}{{ . }}{{ break }}{{ end }}{{ end }}",
		"{{/* {{ a */}} \n {{- define \"a\" }} x{{ . }} {{ end -}} \n {{ include \"a\" 1 }}{{ template \"a\" 2 }}{{ block \"b\" 3 }}{{ . }}{{ end }}",
		`{{ define "shared" }} {{ end }}{{ include "shared" . }}`, "\uFEFF{{ with .Values.text }}\r\n{{ . }}{{ else with 1 }}b{{ end }}",
		`{{ tpl "{{ include \"shared\" . }}" . }}{{ "a\nb" | indent 2 }}{{ "a" | nindent 2 }}{{ repeat 2 "a" }}{{ seq 2 }}{{ untilStep 0 4 2 }}`,
		`{{ . | tpl "{{ 1 }}"}}{{ (tpl (print "{{" ` + "`\") |\"`" + ` "}}") $|fromYaml).a }}{{ if tpl $.Values.text . }}{{ tpl
			"{{ tpl .Values.text . }}" . | upper }}{{ end }}{{ template "shared" tpl (tpl "a" .) . }}{{ . | tpl .Values.text -}}`,
		"{{ .Values.missing.key }}", "{{ range }}", "{{ tpl .Values.missing . }}", `{{ tpl "{{" . }}`, `{{ tpl "{{ fail 1 }}" . }}`,
	} {
		chart := load(t, map[string]string{
			"templates/a.yaml": template, "templates/z/_helpers.tpl": `{{ define "shared" }}kept{{ end }}`, "values.yaml": "{text: t, list: [1, 2, 3]}",
		})
		want, wantErr := byHelm(t, chart, nil)
		got, err := chart.Render(t.Context(), component.Release{}, nil)
		require.Equal(t, wantErr == nil, err == nil, "%q: %v", template, err)
		require.NotContains(t, fmt.Sprint(err), "meter")
		if err == nil {
			require.Equal(t, want, got, "%q", template)
		}
	}
}

func TestRenderStopsAtEachLimit(t *testing.T) {
	t.Parallel()
	const count = "(int $.Values.count)"
	for template, cause := range map[string]string{
		"{{ range until " + count + " }}{{ range until " + count + " }}{{ end }}{{ end }}":                                      "loops",
		`{{ with tpl "{{ tpl .Values.loop . }}" . }}{{ end }}`:                                                                  "loops",
		"{{ range mul 1000000 " + count + " }}{{ end }}":                                                                        "loops",
		`{{ define "a" }}{{ if . }}{{ template "a" sub . 1 }}{{ template "a" sub . 1 }}{{ end }}{{ end }}{{ template "a" 60 }}`: "loops",
		"{{ range until " + count + ` }}{{ repeat ` + count + ` "a" }}{{ end }}`:                                                "MiB",
		`{{ $a := "a" }}{{ range until ` + count + " }}{{ $a = print $a $a }}{{ end }}":                                         "MiB",
		`{{ $a := list 1 }}{{ range until ` + count + " }}{{ $a = concat $a $a }}{{ end }}":                                     "MiB",
		`{{ repeat ` + count + ` "a" | repeat ` + count + " | len }}":                                                           "MiB",
		`{{ "a" | indent (int (mul 1000000 ` + count + ")) }}":                                                                  "more than 10000",
	} {
		for _, files := range []map[string]string{
			{"templates/a.yaml": template},
			{"Chart.yaml": "{apiVersion: v2, name: demo, version: 1.0.0, dependencies: [{name: sub}]}",
				"charts/sub.tgz": string(charttest.Of(t, "sub", "1.0.0", map[string]string{"templates/a.yaml": template}))},
		} {
			given := values.Tree{"count": 9000.0, "loop": "{{ range 1000000000 }}{{ end }}"}
			_, err := load(t, files).Render(t.Context(), component.Release{}, values.Path{"sub"}.With(given, given))
			require.True(t, errors.As(err, new(helmchart.LimitError)), "%s: %v", template, err)
			require.ErrorContains(t, err, cause, template)
		}
	}
}

func TestRenderEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := load(t, map[string]string{"templates/a.yaml": "{{ range 10 }}a{{ end }}"}).Render(ctx, component.Release{}, nil)
	require.ErrorIs(t, err, context.Canceled)
}

func TestNullRemovesAKeyWhetherOrNotItHasADefault(t *testing.T) {
	t.Parallel()
	chart := load(t, map[string]string{"values.yaml": "{top: 1, map: {a: 1, b: 2}, empty: {}}", "templates/a.yaml": "{{ toJson .Values }}"})
	var given values.Tree
	require.NoError(t, yaml.Unmarshal([]byte("{top: null, other: null, map: {a: null, c: null}, empty: {in: {a: null}}, list: [{a: null}]}"), &given))
	const want = `{"empty":{"in":{}},"list":[{"a":null}],"map":{"b":2}}`

	previewed, err := chart.Render(t.Context(), component.Release{}, given)
	require.NoError(t, err)
	installed, err := byHelm(t, chart, chart.ForHelm(given))
	require.NoError(t, err)
	effective, err := chart.Effective(given)
	require.NoError(t, err)
	encoded, err := yaml.Marshal(effective)
	require.NoError(t, err)

	require.JSONEq(t, want, previewed["demo/templates/a.yaml"])
	require.Equal(t, previewed, installed)
	require.YAMLEq(t, want, string(encoded))
	require.Contains(t, given, "other", "the caller's values stay as they were")
}
