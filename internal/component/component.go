// Package component describes the things that the console installs. It holds data only.
package component

import "slices"

// Name identifies a component, as the API spells it.
type Name string

// The Node Autoscaler and the Workload Autoscaler.
const (
	NA Name = "na"
	WA Name = "wa"
)

// Release says where a component lives in a cluster: the name and the namespace of its Helm release.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

func (r Release) String() string { return r.Namespace + "/" + r.Name }

// The annotations with which Helm marks an object as a release's.
const (
	NameAnnotation      = "meta.helm.sh/release-name"
	NamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// ReleaseOf returns the release that an object's annotations name, which is zero if they name none.
func ReleaseOf(annotations map[string]string) Release {
	return Release{Name: annotations[NameAnnotation], Namespace: annotations[NamespaceAnnotation]}
}

// Spec is what sets one component apart from the other.
type Spec struct {
	Title          string
	DefaultRelease Release
	// Charts are the names by which an install of it is known even if no release has its chart.
	Charts []string
	// ValuesVariable holds the customer's YAML, and PinVariable shows the chart's version.
	ValuesVariable, PinVariable string
	// LeaderLease is the Lease by which another installation of the same controller shows itself.
	LeaderLease string
	// NodeAgent names its DaemonSet, and MetricsStorage its StatefulSet, if it has them.
	NodeAgent, MetricsStorage string
	// TakesOverlays says that NodeOverlays are delivered with it.
	TakesOverlays bool
}

// DefaultNamespace is the namespace of both default releases.
const DefaultNamespace = "cloudpilot"

var specs = map[Name]Spec{
	NA: {
		Title:          "Node Autoscaler",
		DefaultRelease: Release{Name: "cloudpilot", Namespace: DefaultNamespace},
		Charts:         []string{"karpenter", "aws-optimizer", "azure-optimizer", "gcp-optimizer"},
		ValuesVariable: "CLOUDPILOT_NA_HELM_VALUES",
		PinVariable:    "CLOUDPILOT_REBALANCE_VERSION",
		LeaderLease:    "karpenter-leader-election",
		TakesOverlays:  true,
	},
	WA: {
		Title:          "Workload Autoscaler",
		DefaultRelease: Release{Name: "workload-autoscaler", Namespace: DefaultNamespace},
		Charts:         []string{"workload-autoscaler"},
		ValuesVariable: "CLOUDPILOT_WA_HELM_VALUES",
		PinVariable:    "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION",
		NodeAgent:      "cloudpilot-node-agent",
		MetricsStorage: "cloudpilot-victoria-metrics",
	},
}

// All lists the components in the order of installing.
var All = []Name{NA, WA}

// Spec returns the component's description.
func (n Name) Spec() Spec { return specs[n] }

// HasChart reports whether a chart is one of the component's usual ones, or one of those that are published for it.
func (n Name) HasChart(chart string, published []string) bool {
	return slices.Contains(n.Spec().Charts, chart) || slices.Contains(published, chart)
}
