package plan

import (
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// Facts are what a run saw in a cluster. They hold names and states, and never a value or a manifest.
type Facts struct {
	KubeSystemUID string                     `json:"kubeSystemUID"`
	Histories     map[component.Name]History `json:"histories,omitempty"`
	Cloud         cloud.Evidence             `json:"cloud,omitzero"`
	// Seen holds the state of each component. The shell installer sends none.
	Seen map[component.Name]Observation `json:"seen,omitempty"`
	// Namespaces holds those of the releases' namespaces that exist.
	Namespaces      map[string]Namespace `json:"namespaces,omitempty"`
	StorageClasses  []StorageClass       `json:"storageClasses,omitempty"`
	PriorityClasses []string             `json:"priorityClasses,omitempty"`
	Leases          []Lease              `json:"leases,omitempty"`
	// Found has an entry for each component whose installs were searched for, even if there is none.
	Found map[component.Name][]Controller `json:"found,omitempty"`
	// Controllers are the running Karpenters that a runner of version 2 sends in place of that, for a first install.
	Controllers []Controller `json:"controllers,omitempty"`
	// Candidates are looked for only for an adoption.
	Candidates map[component.Name][]Candidate `json:"candidates,omitempty"`
	// Overlays holds the managed-by label of each NodeOverlay, by its name.
	Overlays map[string]string `json:"overlays,omitempty"`
	// CRDs and NodeClaims are looked at only for an uninstall.
	CRDs       []string `json:"crds,omitempty"`
	NodeClaims []string `json:"nodeClaims,omitempty"`
	// ClaimGroups says whose each NodeClaim is, by its name. The shell installer sends none.
	ClaimGroups map[string]ClaimGroups `json:"claimGroups,omitempty"`
}

// ClaimGroups are the API groups of a NodeClaim and of its node class, if it names one.
type ClaimGroups struct {
	Own   string `json:"own"`
	Class string `json:"class,omitempty"`
}

// Namespace is what matters of a release's namespace.
type Namespace struct {
	Terminating bool     `json:"terminating,omitempty"`
	Secrets     []string `json:"secrets,omitempty"`
	// StatefulSets holds the storage classes of each one's claim templates, and DaemonSets each one's host paths.
	StatefulSets map[string][]string `json:"statefulSets,omitempty"`
	DaemonSets   map[string][]string `json:"daemonSets,omitempty"`
}

// StorageClass is what decides whether a class suits the metrics volume.
type StorageClass struct {
	Name        string    `json:"name"`
	BindingMode string    `json:"bindingMode"`
	Created     time.Time `json:"created"`
	IsDefault   bool      `json:"isDefault,omitempty"`
}

// Lease is a leader lease of some Karpenter.
type Lease struct {
	Namespace string `json:"namespace"`
	Holder    string `json:"holder"`
	// Expires is zero if the lease does not say.
	Expires time.Time `json:"expires,omitzero"`
}

// storageClass finds a class by name or, for "", the default. Of several defaults Kubernetes takes the newest.
func (f Facts) storageClass(name string) (best StorageClass, found bool) {
	for _, class := range f.StorageClasses {
		if (class.Name == name || name == "" && class.IsDefault) && (!found || class.Created.After(best.Created)) {
			best, found = class, true
		}
	}
	return best, found
}
