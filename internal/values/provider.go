// Package values builds the Helm values of an install from a profile, in layers. It does no I/O.
package values

import "github.com/cloudpilotconsole/cloudpilot-console/internal/component"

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
func (p Provider) Components() []component.Name {
	if p.HasNA() {
		return []component.Name{component.NA, component.WA}
	}
	return []component.Name{component.WA}
}

// Slot is the place of a chart in a release: a cloud, for its Node Autoscaler, or WASlot.
type Slot string

// WASlot holds the Workload Autoscaler's chart, which serves every provider.
const WASlot Slot = "workloadAutoscaler"

// Slots lists every slot.
var Slots = []Slot{Slot(AWS), Slot(Azure), Slot(GCP), WASlot}

// Slot returns where a release keeps the component's chart for this provider.
func (p Provider) Slot(comp component.Name) Slot {
	if comp == component.WA {
		return WASlot
	}
	return Slot(p)
}
