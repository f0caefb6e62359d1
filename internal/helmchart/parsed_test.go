package helmchart

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// requireLikeHelm renders twice, so that nothing of one render may be left for the next.
func requireLikeHelm(t *testing.T, archive []byte, given values.Tree) {
	t.Helper()
	chart, err := Load(archive)
	require.NoError(t, err)
	require.NotNil(t, chart.parsed())
	release := component.Release{Name: "one", Namespace: "two"}
	want, err := chart.renderByHelm(t.Context(), release, given, nil)
	require.NoError(t, err)
	for range 2 {
		top, err := topValues(chart.loaded, release, given, nil)
		require.NoError(t, err)
		require.Equal(t, want, chart.parsed().render(top, &meter{ctx: t.Context()}))
	}
}

func TestParsedSamplesRenderAsInHelm(t *testing.T) {
	t.Parallel()
	releases, err := samples.Releases()
	require.NoError(t, err)
	for _, chart := range releases[len(releases)-1].Charts {
		requireLikeHelm(t, chart.Archive, values.Tree{
			"settings": values.Tree{"clusterName": "a"}, "podAnnotations": values.Tree{"a": "b"},
			"controller": values.Tree{"settings": values.Tree{"projectID": "a", "clusterName": "a"}},
		})
	}
}

func TestParsedTemplatesRenderAsInHelm(t *testing.T) {
	t.Parallel()
	for _, template := range []string{
		`{{ toJson . }} {{ typeOf . }} {{ typeOf .Values }} {{ .Files.Get "note" }} {{ .Values.missing }}`,
		`{{ tpl "" . }}|{{ tpl " \n" . }}|{{ tpl "a<no value>}}" . | len }}|{{ lookup "v1" "Secret" "a" "b" }}`,
		`{{ required "a" .Values.list }} {{ required "a" false }} {{ include "shared" . }} {{ len (include "none" .) }}`,
		`{{ $a := fromYaml "a: {b: 1}" }}{{ $a }}{{ $_ := set $a.a "b" 2 }}{{ fromYaml "- a" }}{{ fromYaml "" }}`,
		`{{ .Chart.Mark }}{{ .Values.mark }}{{ $_ := set .Chart "Mark" 1 }}{{ $_ := set .Values "mark" 1 }}`,
	} {
		requireLikeHelm(t, charttest.Of(t, "demo", "1.0.0", map[string]string{
			"templates/a.yaml": template, "templates/b.yaml": template, "note": "text", "values.yaml": "list: [1]",
			"templates/_a.tpl":   `{{ define "shared" }}a{{ end }}{{ define "none" }}{{ .Values.missing }}{{ end }}`,
			"templates/_b.tpl":   `{{ define "shared" }}b{{ end }}`,
			"templates/a/_a.tpl": `{{ define "shared" }}deep{{ end }}`,
		}), nil)
	}
}

func TestAFunctionThatHelmChangesIsLeftToHelm(t *testing.T) {
	t.Parallel()
	for template, want := range map[string]string{
		`{{ fromJson "[" | len }}`: "1", `{{ dict "a" 1 | toToml }}`: "a = 1\n", `{{ tpl "{{ 1 }}" . }}`: "1",
		`{{ env "HOME" }}`: "",
	} {
		chart, err := Load(charttest.Of(t, "demo", "1.0.0", map[string]string{"templates/a.yaml": template}))
		require.NoError(t, err)
		files, err := chart.Render(t.Context(), component.Release{}, nil)
		require.Equal(t, want == "", err != nil, template)
		require.Equal(t, want, files["demo/templates/a.yaml"])
	}
}
