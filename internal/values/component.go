// Package values builds the Helm values of an install from a profile, in layers. It does no I/O.
package values

// Namespace is where both releases live.
const Namespace = "cloudpilot"

// Component is one of the two things that the console installs.
type Component string

// The Node Autoscaler and the Workload Autoscaler.
const (
	NA Component = "na"
	WA Component = "wa"
)

// Names are what a component is called, in each place that names it.
type Names struct {
	Title string
	// Release is the Helm release.
	Release string
	// ValuesVariable holds the customer's YAML, and PinVariable shows the chart's version.
	ValuesVariable, PinVariable string
}

// Names returns the component's names.
func (c Component) Names() Names {
	if c == NA {
		return Names{"Node Autoscaler", "cloudpilot", "CLOUDPILOT_NA_HELM_VALUES", "CLOUDPILOT_REBALANCE_VERSION"}
	}
	return Names{"Workload Autoscaler", "workload-autoscaler", "CLOUDPILOT_WA_HELM_VALUES", "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"}
}

// Provider is where a cluster runs.
type Provider string

// The providers.
const (
	AWS       Provider = "aws"
	Azure     Provider = "azure"
	GCP       Provider = "gcp"
	Scaleway  Provider = "scaleway"
	Universal Provider = "universal"
)

// Providers lists every provider.
var Providers = []Provider{AWS, Azure, GCP, Scaleway, Universal}

// HasNA reports whether there is a Node Autoscaler for the provider.
func (p Provider) HasNA() bool { return p == AWS || p == Azure || p == GCP }

// Components lists what the provider's clusters can run, in the order of installing.
func (p Provider) Components() []Component {
	if p.HasNA() {
		return []Component{NA, WA}
	}
	return []Component{WA}
}

// Slot is the place of a chart in a release: a cloud, for its Node Autoscaler, or WASlot.
type Slot string

// WASlot holds the Workload Autoscaler's chart, which serves every provider.
const WASlot Slot = "workloadAutoscaler"

// Slots lists every slot.
var Slots = []Slot{Slot(AWS), Slot(Azure), Slot(GCP), WASlot}

// Slot returns where a release keeps the component's chart for this provider.
func (p Provider) Slot(component Component) Slot {
	if component == WA {
		return WASlot
	}
	return Slot(p)
}
