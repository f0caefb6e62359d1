package lines

import (
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// With returns the reply with lines for the installer to print.
func (r Reply) With(messages plan.Messages) Reply {
	r.print(messages)
	return r
}

// Connected writes the answer to a connect.
func Connected(connected protocol.Connected) (reply Reply) {
	for _, question := range connected.Questions {
		reply.set("consult", string(question))
	}
	return reply.With(connected.Messages)
}

// Exchanged writes the answer to an exchange.
func Exchanged(exchanged protocol.Exchanged) (reply Reply) {
	reply.setText("command", exchanged.Command)
	return reply
}

// Started writes the answer to a start.
func Started(started protocol.Started) (reply Reply) {
	reply.print(started.Messages)
	reply.set("credential", started.Credential)
	reply.set("timeout", strconv.Itoa(started.Options.TimeoutSeconds))
	reply.flag("plan-only", started.Options.PlanOnly)
	reply.flag("check-leases", started.LeaderLease != "")
	reply.set("overlay-resource", started.OverlayResource)
	for _, name := range component.All {
		reply.set("release", started.Releases[name].Name)
	}
	if request := started.Scaleway; request != nil {
		reply.set("request-path", request.Path)
		reply.set("request-body", request.Body)
	}
	return reply
}

// Planned writes a plan that was made from these facts. Each step's words start with its number.
func Planned(planned protocol.Planned, facts plan.Facts) (reply Reply) {
	if planned.Again {
		reply.flag("again", true)
		return reply
	}
	made := planned.Plan
	reply.print(made.Messages)
	for i, step := range made.Steps {
		prefix := strconv.Itoa(i+1) + "."
		reply.set(prefix+"release", step.Release.Name)
		reply.set(prefix+"title", step.Title())
		if !step.Removes() {
			reply.chart(prefix, step, facts)
			reply.liveRelease(prefix, step, facts.Histories[step.Component])
			reply.overlays(prefix, step.Overlays)
		}
	}
	reply.set("crds-stay", strings.Join(made.KeptCRDs, ", "))
	reply.flag("namespace-stays", len(made.KeptNamespaces) > 0)
	reply.set("done", made.Done)
	reply.set("steps", strconv.Itoa(len(made.Steps)))
	return reply
}

// toolboxValues are the values of the installer's toolbox chart.
type toolboxValues struct {
	MissingNamespaces []string `json:"missingNamespaces"`
	OwnKinds          []string `json:"ownKinds"`
	Diff              bool     `json:"diff"`
}

func (r *Reply) chart(prefix string, step plan.Step, facts plan.Facts) {
	toolbox := toolboxValues{MissingNamespaces: []string{}, OwnKinds: []string{}, Diff: step.ShowDiff}
	if _, exists := facts.Namespaces[step.Release.Namespace]; !exists {
		toolbox.MissingNamespaces = []string{step.Release.Namespace}
	}
	for _, crd := range step.Chart.CRDs {
		toolbox.OwnKinds = append(toolbox.OwnKinds, crd.Group+"/"+crd.Kind)
	}
	r.set(prefix+"action", step.Action)
	r.set(prefix+"chart", step.Chart.SHA256)
	r.set(prefix+"crds", step.Chart.CRDsSHA256)
	r.set(prefix+"crd-names", step.Chart.CRDNames())
	if !step.KeepLiveValues {
		r.set(prefix+"variable", step.Component.Spec().ValuesVariable)
	}
	r.flag(prefix+"show-diff", step.ShowDiff)
	r.setJSON(prefix+"generated", step.Layers.Generated)
	r.setJSON(prefix+"cleared", step.Layers.Cleared)
	r.setJSON(prefix+"explicit", step.Layers.Explicit)
	r.setJSON(prefix+"toolbox", toolbox)
}

func (r *Reply) liveRelease(prefix string, step plan.Step, history plan.History) {
	r.flag(prefix+"first-install", step.FirstInstall)
	if step.LiveRevision > 0 {
		r.set(prefix+"live-revision", strconv.Itoa(step.LiveRevision))
	}
	if step.First {
		r.set(prefix+"last-revision", strconv.Itoa(history.Newest().Number))
	}
	r.set(prefix+"recover", step.RecoveryReason)
	r.flag(prefix+"recover-by-rollback", step.Recovery == plan.RollBack)
	r.flag(prefix+"recover-by-uninstall", step.Recovery == plan.Clear)
}

func (r *Reply) overlays(prefix string, overlays plan.Overlays) {
	r.set(prefix+"pruned-overlays", strings.Join(overlays.Pruned, " "))
	r.setText(prefix+"overlays", overlays.Manifest)
	r.set(prefix+"overlay-names", strings.Join(overlays.Names, ", "))
	r.flag(prefix+"overlay-crd-is-current", overlays.CRDIsCurrent)
}
