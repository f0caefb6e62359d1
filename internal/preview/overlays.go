package preview

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// OverlayFindings checks the named overlays of a cluster against its target, and against the others.
func OverlayFindings(desired plan.Desired, names ...string) []check.Finding {
	findings := againstTarget(desired, names)
	if len(names) == 0 || slices.ContainsFunc(findings, check.Finding.IsError) {
		return findings
	}
	only := ""
	if len(names) == 1 {
		only = names[0]
	}
	return slices.Concat(findings, desired.Overlays.Conflicts(only), desired.Overlays.Shadowed(only, overlayTarget(desired).OverlayCRD))
}

func overlayTarget(desired plan.Desired) catalog.Pin {
	if autoscaler, _ := desired.Component(component.NA); autoscaler.Target != nil {
		return *autoscaler.Target
	}
	return catalog.Pin{}
}

func againstTarget(desired plan.Desired, names []string) (findings []check.Finding) {
	target := overlayTarget(desired)
	for _, name := range names {
		findings = append(findings, overlay.Check(name, desired.Overlays[name], desired.Provider, target.OverlayCRD)...)
	}
	if len(names) == 0 || slices.ContainsFunc(findings, check.Finding.IsError) {
		return findings
	}
	if problem := target.OverlayProblem(); target.Release != nil && problem != "" {
		findings = append(findings, check.Finding{Code: overlay.Unsupported, Severity: check.Warning, Message: problem + " Runs will stop until then."})
	}
	return findings
}

// overlayWarnings are for a save that may have moved the target to one that cannot take the overlays.
// They never stop the save; a run does that.
func overlayWarnings(desired plan.Desired) []check.Finding {
	findings := slices.DeleteFunc(againstTarget(desired, desired.Overlays.Names()), func(finding check.Finding) bool {
		return !finding.IsError() && finding.Code != overlay.Unsupported
	})
	for i := range findings {
		findings[i].Severity = check.Warning
	}
	return findings
}
