package run

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

func TestOnlyACurrentRunnerIsGivenAClusterWithReferences(t *testing.T) {
	t.Parallel()
	const reference = "a: ${env:A}"
	for _, c := range []struct {
		version       int
		kind          plan.Kind
		text, refusal string
	}{
		{0, plan.InstallNA, reference, "The shell installer cannot fill"},
		{2, plan.Upgrade, reference, "too old to fill"},
		{2, plan.AutoUpgrade, reference, "too old to fill or mask"},
		{3, plan.Upgrade, reference, ""},
		{0, plan.Uninstall, reference, "The shell installer cannot fill"},
		{0, plan.Upgrade, "a: $${env:A} ${region} # ${env:A}", ""},
	} {
		stored := plan.Component{Name: component.NA, Release: component.NA.Spec().DefaultRelease, Values: c.text}
		err := checkAble(request{Version: c.version}, c.kind, plan.Desired{Components: []plan.Component{stored}}, cluster.Cluster{})
		if c.refusal == "" {
			require.NoError(t, err, c)
		} else {
			require.ErrorContains(t, err, c.refusal, c)
		}
	}
}

func TestShellInstallerIsRefusedForWhatRunsHaveSeen(t *testing.T) {
	t.Parallel()
	type states = map[component.Name]cluster.State
	filled := map[component.Name]cluster.Installed{component.NA: {Applied: plan.Inputs{References: true}}}
	for says, seen := range map[string]cluster.Cluster{
		"what Flux manages":    {States: states{component.NA: {Seen: plan.Observation{Status: "deployed", ManagedBy: "Flux"}}}},
		"what Argo CD manages": {States: states{component.NA: {Found: []plan.Controller{{ManagedBy: "Argo CD"}}}}},
		"mask the references":  {Installed: filled},
	} {
		desired := plan.Desired{Components: []plan.Component{{Name: component.NA, Release: component.NA.Spec().DefaultRelease}}}
		require.ErrorContains(t, checkAble(request{}, plan.Upgrade, desired, seen), says)
	}
}
