package samples_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
)

func TestEveryValueIsExplainedAndRead(t *testing.T) {
	t.Parallel()
	for key, sample := range newest(t) {
		t.Run(key, func(t *testing.T) {
			t.Parallel()
			loaded := load(t, sample)
			leaves := leavesOf(defaults(t, loaded), nil)
			require.NotEmpty(t, leaves)
			for _, leaf := range leaves {
				name := strings.Join(leaf.path, ".")
				assert.NotEmpty(t, leaf.comment, "%s has no comment", name)
				base := map[string]any{
					"settings":       map[string]any{"clusterName": "demo"},
					"serviceMonitor": map[string]any{"enabled": name == "serviceMonitor.interval"},
				}
				changed := loader.MergeMaps(base, leaf.changed())
				assert.NotEqual(t, render(t, loaded, base), render(t, loaded, changed), "no template reads %s", name)
			}
		})
	}
}

// leaf is a scalar, list or empty map in values.yaml.
type leaf struct {
	path    []string
	comment string
	value   *yaml.Node
}

func defaults(t *testing.T, loaded *chart.Chart) *yaml.Node {
	t.Helper()
	i := slices.IndexFunc(loaded.Raw, func(file *common.File) bool { return file.Name == "values.yaml" })
	var document yaml.Node
	require.NoError(t, yaml.Unmarshal(loaded.Raw[i].Data, &document))
	return document.Content[0]
}

func leavesOf(mapping *yaml.Node, parent []string) []leaf {
	var leaves []leaf
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		path := append(slices.Clone(parent), key.Value)
		if value.Kind == yaml.MappingNode && len(value.Content) > 0 {
			leaves = append(leaves, leavesOf(value, path)...)
		} else {
			leaves = append(leaves, leaf{path: path, comment: key.HeadComment, value: value})
		}
	}
	return leaves
}

// changed returns overrides that give the leaf another value.
func (l leaf) changed() map[string]any {
	var value any = "changed"
	switch l.value.Tag {
	case "!!map":
		value = map[string]any{"changed": "changed"}
	case "!!seq":
		value = []any{"changed"}
	case "!!bool":
		value = l.value.Value != "true"
	}
	for _, key := range slices.Backward(l.path[1:]) {
		value = map[string]any{key: value}
	}
	return map[string]any{l.path[0]: value}
}

func render(t *testing.T, loaded *chart.Chart, overrides map[string]any) map[string]string {
	t.Helper()
	values, err := util.ToRenderValues(loaded, overrides, common.ReleaseOptions{Name: "cloudpilot"}, nil)
	require.NoError(t, err)
	output, err := engine.Render(loaded, values)
	require.NoError(t, err, "with %v", overrides)
	return output
}
