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
		{0, plan.Uninstall, reference, ""},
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
