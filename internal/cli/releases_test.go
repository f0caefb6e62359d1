package cli

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestImpactNamesTheClusterAndTheSet(t *testing.T) {
	t.Parallel()
	own := api.Finding{Code: "unknown-key", Severity: "warning", Message: "No.", Field: new("naValues"), Line: new(2)}
	shared := own
	shared.Set = new("base")
	require.Equal(t,
		"prod naValues:2:1: warning: No. [unknown-key]\nprod <set base naValues>:2:1: warning: No. [unknown-key]\n",
		impactLines([]api.Impact{{ClusterName: "prod", Findings: []api.Finding{own, shared}}}))
}
