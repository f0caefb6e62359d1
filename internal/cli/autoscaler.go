package cli

import (
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type autoscalerCommands struct {
	Get    getAutoscaler    `cmd:"" help:"Show the settings that are set."`
	Set    setAutoscaler    `cmd:"" help:"Change some. The others stay as they are."`
	Export exportAutoscaler `cmd:"" help:"Print them as values for the cluster-autoscaler chart."`
}

func (autoscalerCommands) Help() string {
	return examples("autoscaler set prod --expander least_waste --scale-down-disabled=false", "autoscaler set prod --unset expander", "autoscaler export prod > values.yaml")
}

type getAutoscaler struct{ clusterArgument }

func (g getAutoscaler) Run(c *Client) error {
	return c.describe(onCluster[api.AutoscalerConfig](c, g.Cluster, func(id string) (*http.Response, error) { return c.api.GetAutoscalerConfig(c.Context, id) }))
}

type setAutoscaler struct {
	clusterArgument
	ScaleDownDisabled             *bool    `help:"Never remove nodes."`
	ScaleDownDelayAfterAdd        *string  `placeholder:"10m" help:"How long after adding a node none is removed."`
	ScaleDownUnneededTime         *string  `placeholder:"10m" help:"How long a node must be unneeded before it is removed."`
	ScaleDownUtilizationThreshold *float64 `placeholder:"0.5" help:"The share of a node in use under which it may be removed."`
	Estimator                     *string  `help:"Only binpacking."`
	Expander                      *string  `help:"random, most_pods, least_waste, priority or price."`
	IgnoreDaemonsetsUtilization   *bool    `help:"Leave DaemonSet pods out of that share."`
	BalanceSimilarNodeGroups      *bool    `help:"Keep like node groups the same size."`
	ExpendablePodsPriorityCutoff  *int64   `placeholder:"-10" help:"Pods of a lower priority neither add a node nor keep one. Write a negative number after =."`
	MaxGracefulTerminationSec     *int64   `placeholder:"600" help:"How long a removed node's pods may take to stop."`
	Unset                         []string `placeholder:"SETTING" help:"Settings to unset, by their flags' names."`
	BaseRevision                  *int64   `placeholder:"N" help:"Refuse unless this is the current revision."`
	proposeFlags
}

func (s setAutoscaler) Run(c *Client) error {
	patch := api.AutoscalerPatch{
		BaseRevision:      s.BaseRevision,
		ScaleDownDisabled: given(s.ScaleDownDisabled), ScaleDownDelayAfterAdd: given(s.ScaleDownDelayAfterAdd), ScaleDownUnneededTime: given(s.ScaleDownUnneededTime),
		ScaleDownUtilizationThreshold: given(s.ScaleDownUtilizationThreshold), Estimator: given(s.Estimator), Expander: given(s.Expander),
		IgnoreDaemonsetsUtilization: given(s.IgnoreDaemonsetsUtilization), BalanceSimilarNodeGroups: given(s.BalanceSimilarNodeGroups),
		ExpendablePodsPriorityCutoff: given(s.ExpendablePodsPriorityCutoff), MaxGracefulTerminationSec: given(s.MaxGracefulTerminationSec),
	}
	err := unset(s.Unset, map[string]unsettable{
		"scale-down-disabled": &patch.ScaleDownDisabled, "scale-down-delay-after-add": &patch.ScaleDownDelayAfterAdd, "scale-down-unneeded-time": &patch.ScaleDownUnneededTime,
		"scale-down-utilization-threshold": &patch.ScaleDownUtilizationThreshold, "estimator": &patch.Estimator, "expander": &patch.Expander,
		"ignore-daemonsets-utilization": &patch.IgnoreDaemonsetsUtilization, "balance-similar-node-groups": &patch.BalanceSimilarNodeGroups,
		"expendable-pods-priority-cutoff": &patch.ExpendablePodsPriorityCutoff, "max-graceful-termination-sec": &patch.MaxGracefulTerminationSec,
	})
	if err != nil {
		return err
	}
	return c.describe(onCluster[api.AutoscalerConfig](c, s.Cluster, func(id string) (*http.Response, error) { return c.api.PatchAutoscalerConfig(c.Context, id, nil, patch) }))
}

type exportAutoscaler struct{ clusterArgument }

func (e exportAutoscaler) Run(c *Client) error {
	return c.printFile(e.Cluster, func(id string) (*http.Response, error) { return c.api.GetAutoscalerValues(c.Context, id) })
}
