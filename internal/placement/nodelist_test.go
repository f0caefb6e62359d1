package placement

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func TestNodeListComesBackWholeWithEachLabelWrittenOnce(t *testing.T) {
	cordoned := node("c", "", "batch", taint("team", corev1.TaintEffectNoSchedule))
	cordoned.Unschedulable = true
	for name, nodes := range map[string]NodeList{
		"none":    nil,
		"several": {node("a", "east", "apps"), node("b", "east", "apps"), cordoned},
	} {
		t.Run(name, func(t *testing.T) {
			encoded, err := json.Marshal(nodes)
			require.NoError(t, err)
			var decoded NodeList
			require.NoError(t, json.Unmarshal(encoded, &decoded))
			require.Equal(t, nodes, decoded)
			require.LessOrEqual(t, strings.Count(string(encoded), "east"), 1)
		})
	}
}

func TestNodeListReadsBothStoredForms(t *testing.T) {
	for _, stored := range []string{
		`[{"name": "a", "labels": {"pool": "apps"}}]`,
		`{"labels": [["zone", "east"], ["pool", "apps"]], "nodes": [{"name": "a", "labels": [1]}]}`,
	} {
		var decoded NodeList
		require.NoError(t, json.Unmarshal([]byte(stored), &decoded))
		require.Equal(t, NodeList{{Name: "a", Labels: map[string]string{"pool": "apps"}}}, decoded)
	}
}

func TestNodeListRefusesWhatItCannotUnpack(t *testing.T) {
	large := `{"labels": [["a", "` + strings.Repeat("x", 1<<20) + `"]], "nodes": [` + strings.Repeat(`{"labels": [0]},`, 32) + `{}]}`
	for want, text := range map[string]string{
		"label 1, of 1":    `{"labels": [["a", "b"]], "nodes": [{"labels": [1]}]}`,
		"label -1, of 0":   `{"nodes": [{"labels": [-1]}]}`,
		"more than 32 MiB": large,
	} {
		require.ErrorContains(t, json.Unmarshal([]byte(text), new(NodeList)), want)
	}
}
