// Package protocol defines what a runner and the console say to each other, as JSON, on the routes under /installer.
//
// A command outlives an upgrade of the console, and a team may pin its client. So a message may gain fields, and
// those that it has must keep their meaning. Only an adoption sends the console a user's Helm values, and nothing
// sends it a manifest rendered from them.
package protocol

import (
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Version is that of the messages below. A runner sends it, so that a console can tell what the runner can do.
// From 2 on, a runner reports the live state and guards CRDs. From 3 on, it adopts, rolls back and fills references.
const Version = 3

// The variables in which a command tells the runner where the console is, and who is asking.
const (
	ConsoleURLVariable = "CLOUDPILOT_CONSOLE_URL"
	TokenVariable      = "CLOUDPILOT_TOKEN"
)

// Variables are those of the command's environment that are set, by name.
type Variables map[string]string

// StartVariables lists those that a StartRequest carries.
var StartVariables = append(
	[]string{"CLUSTER_ID", component.NA.Spec().PinVariable, component.WA.Spec().PinVariable}, inputs.Names...)

// StartRequest begins a run with a command's token.
type StartRequest struct {
	// Version is 0 for the shell installer.
	Version   int       `json:"version"`
	Variables Variables `json:"variables"`
}

// Started says what a run is for, and what it has to look at.
type Started struct {
	// Credential takes the token's place for the rest of the run.
	Credential string         `json:"credential"`
	Kind       plan.Kind      `json:"kind"`
	Options    inputs.Options `json:"options"`
	Messages   plan.Messages  `json:"messages"`

	// Record holds the fields of the cluster's record.
	Record values.Record `json:"record,omitempty"`
	// Releases are those that the run may change.
	Releases map[component.Name]component.Release `json:"releases,omitempty"`
	// Watched are those whose state it reports, which are all of the cluster's.
	Watched map[component.Name]Watched `json:"watched,omitempty"`
	// LeaderLease, Chart and OverlayResource, if set, name the Leases, the other controllers and the NodeOverlays to list.
	// Only a runner of version 2 reads Chart.
	LeaderLease     string `json:"leaderLease,omitempty"`
	Chart           string `json:"chart,omitempty"`
	OverlayResource string `json:"overlayResource,omitempty"`

	// Scaleway is set for the kind that sends settings there, which asks for no plan.
	Scaleway *ScalewayRequest `json:"scaleway,omitempty"`
}

// Watched says what to look at for one component's state.
type Watched struct {
	Release component.Release `json:"release"`
	// Baseline is a revision that holds what the console last applied, or 0.
	Baseline int `json:"baseline,omitempty"`
	// Charts names those that are published for it.
	Charts []string `json:"charts,omitempty"`
	// CRDs names those of its target chart, and OverlayResource that of its NodeOverlays.
	CRDs            []string `json:"crds,omitempty"`
	OverlayResource string   `json:"overlayResource,omitempty"`
	// Applied lists those of them that the console is known to have applied, and that should therefore exist.
	Applied []Object `json:"applied,omitempty"`
}

// Object names one that has no namespace.
type Object struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// ScalewayRequest is a PATCH for Scaleway's API.
type ScalewayRequest struct {
	Path string `json:"path"`
	Body string `json:"body"`
}

// Nodes reports a cluster's nodes, which the console keeps for its checks and pages.
// They are apart from the facts so that a large cluster's do not hold up the plan.
type Nodes struct {
	KubeSystemUID string                `json:"kubeSystemUID"`
	Cloud         cloud.Evidence        `json:"cloud,omitzero"`
	Nodes         placement.PackedNodes `json:"nodes"`
}

// Planned answers plan.Facts.
type Planned struct {
	// Again means that there is no plan yet, since an earlier run may still be alive. The runner asks again.
	Again bool      `json:"again,omitempty"`
	Plan  plan.Plan `json:"plan"`
}

// ApproveRequest says that the preflight has passed, and asks for the right to change the releases.
type ApproveRequest struct {
	KubeSystemUID string `json:"kubeSystemUID"`
}

// OneLine makes text from a cluster or a terminal safe to store and to print, by replacing its control characters.
func OneLine(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsControl(char) {
			return ' '
		}
		return char
	}, text)
}

// CheckUID refuses a report that does not say which cluster it is about.
func CheckUID(kubeSystemUID string) error {
	if uuid.Validate(kubeSystemUID) != nil {
		return refusal.Malformed.Errorf("The installer's report has no UID for the kube-system namespace.")
	}
	return nil
}
