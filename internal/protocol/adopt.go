package protocol

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// AdoptRequest holds the releases that the run's plan has named. It is the one message that has a user's values.
type AdoptRequest struct {
	KubeSystemUID string                         `json:"kubeSystemUID"`
	Releases      map[component.Name]LiveRelease `json:"releases"`
}

// LiveRelease is what an adoption keeps of a Helm release.
type LiveRelease struct {
	Values values.Tree      `json:"values"`
	Seen   plan.Observation `json:"seen"`
	// CRDOwner names whoever else keeps its CRDs up to date, if anyone does.
	CRDOwner string `json:"crdOwner,omitempty"`
	// VariableIsSet means that Pre Run or the terminal exports values for it, which go above the stored ones.
	VariableIsSet bool `json:"variableIsSet,omitempty"`
}

// Adopted says what was stored.
type Adopted struct {
	Messages plan.Messages `json:"messages"`
}
