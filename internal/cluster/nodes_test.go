package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

func TestStoredNodesAreReadInBothForms(t *testing.T) {
	one := []placement.Node{{Name: "a", Labels: map[string]string{"pool": "apps"}}}
	for stored, want := range map[string][]placement.Node{
		`null`: nil,
		`[{"name": "a", "labels": {"pool": "apps"}}]`:                                               one,
		`{"labels": [["zone", "east"], ["pool", "apps"]], "nodes": [{"name": "a", "labels": [1]}]}`: one,
	} {
		nodes, err := decodeNodes([]byte(stored))
		require.NoError(t, err)
		require.Equal(t, want, nodes, stored)
	}
}
