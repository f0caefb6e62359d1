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
func OverlayFindings(desired plan.Desired, names ...string) (findings []check.Finding) {
	var target catalog.Pin
	if autoscaler, _ := desired.Component(component.NA); autoscaler.Target != nil {
		target = *autoscaler.Target
	}
	for _, name := range names {
		findings = append(findings, overlay.Check(name, desired.Overlays[name], desired.Provider, target.OverlayCRD)...)
	}
	if len(names) == 0 || slices.ContainsFunc(findings, check.Finding.IsError) {
		return findings
	}
	if problem := target.OverlayProblem(); target.Release != nil && problem != "" {
		findings = append(findings, check.Finding{Code: overlay.Unsupported, Severity: check.Warning, Message: problem + " Runs will stop until then."})
	}
	if len(names) == 1 {
		return append(findings, desired.Overlays.Conflicts(names[0])...)
	}
	return append(findings, desired.Overlays.Conflicts("")...)
}

// overlayWarnings are for a save that may have moved the target to one that cannot take the overlays.
// They never stop the save; a run does that.
func overlayWarnings(desired plan.Desired) []check.Finding {
	findings := slices.DeleteFunc(OverlayFindings(desired, desired.Overlays.Names()...), func(finding check.Finding) bool {
		return !finding.IsError() && finding.Code != overlay.Unsupported
	})
	for i := range findings {
		findings[i].Severity = check.Warning
	}
	return findings
}
