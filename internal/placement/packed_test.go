package placement

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestPackedNodesComeBackWholeWithEachLabelWrittenOnce(t *testing.T) {
	cordoned := node("c", "", "batch", taint("team", corev1.TaintEffectNoSchedule))
	cordoned.Unschedulable = true
	for name, nodes := range map[string][]Node{
		"None":    nil,
		"Several": {node("a", "east", "apps"), node("b", "east", "apps"), cordoned},
	} {
		t.Run(name, func(t *testing.T) {
			encoded, err := json.Marshal(Pack(nodes))
			require.NoError(t, err)
			var packed PackedNodes
			require.NoError(t, json.Unmarshal(encoded, &packed))
			require.NoError(t, packed.Check())
			require.Equal(t, nodes, packed.Unpack())
			require.LessOrEqual(t, strings.Count(string(encoded), "east"), 1)
		})
	}
}

func TestPackedNodesThatCannotBeUnpackedAreRefused(t *testing.T) {
	large := `{"labels": [["a", "` + strings.Repeat("x", 1<<20) + `"]], "nodes": [` + strings.Repeat(`{"labels": [0]},`, 32) + `{}]}`
	for want, text := range map[string]string{
		"label 1, of 1":    `{"labels": [["a", "b"]], "nodes": [{"labels": [1]}]}`,
		"label -1, of 0":   `{"nodes": [{"labels": [-1]}]}`,
		"more than 32 MiB": large,
	} {
		var packed PackedNodes
		require.NoError(t, json.Unmarshal([]byte(text), &packed))
		require.ErrorContains(t, packed.Check(), want)
	}
}
