package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestAutoscalerVerbs(t *testing.T) {
	t.Parallel()
	u, _, _ := connect(t)
	require.Equal(t, api.AutoscalerConfig{
		Revision: 1, ScaleDownDisabled: new(false), ScaleDownDelayAfterAdd: new("1m"), ScaleDownUnneededTime: new("2m"), ScaleDownUtilizationThreshold: new(0.4),
		Estimator: new("binpacking"), Expander: new("least_waste"), IgnoreDaemonsetsUtilization: new(true), BalanceSimilarNodeGroups: new(false),
		ExpendablePodsPriorityCutoff: new(int64(-1000000)), MaxGracefulTerminationSec: new(int64(0)),
	}, decoded[api.AutoscalerConfig](u, 0, "autoscaler set prod --scale-down-disabled=false --scale-down-delay-after-add 1m --scale-down-unneeded-time 2m "+
		"--scale-down-utilization-threshold 0.4 --estimator binpacking --expander least_waste --ignore-daemonsets-utilization --balance-similar-node-groups=false "+
		"--expendable-pods-priority-cutoff=-1000000 --max-graceful-termination-sec 0"))
	u.run(0, "autoscaler set prod --base-revision 1 --unset scale-down-delay-after-add,scale-down-unneeded-time,scale-down-utilization-threshold,"+
		"estimator,expander,ignore-daemonsets-utilization,balance-similar-node-groups,max-graceful-termination-sec")
	require.Equal(t, "expendablePodsPriorityCutoff: -1000000\nrevision: 2\nscaleDownDisabled: false\n", u.run(0, "autoscaler get prod"))
	require.Contains(t, u.run(0, "autoscaler export prod"), `expendable-pods-priority-cutoff: "-1000000"`)

	u.run(1, "autoscaler set prod --expander random --base-revision 1", "have changed")
	u.run(1, "autoscaler set prod --expander price", "expander must be")
	u.run(1, "command autoscaler-config prod", "Only a Scaleway cluster")
}
