package fleet

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Overview is a cluster as one actor may see it, with the status of each component.
type Overview struct {
	settings.Stored
	Components []Status
}

// Status compares one component with its target.
type Status struct {
	Component component.Name
	// InstalledVersion is empty if the component is not installed.
	InstalledVersion string
	// Target is nil if no release has a chart for it.
	Target *catalog.Pin
	// Behind and Edited are the two reasons for pending changes.
	Behind, Edited bool
}

// Pending reports whether a manual upgrade has something to do for the component.
func (s Status) Pending() bool { return s.Behind || s.Edited }

// PendingChanges reports whether a manual upgrade has something to do.
func (o Overview) PendingChanges() bool { return slices.ContainsFunc(o.Components, Status.Pending) }

func overviewOf(actor auth.Actor, stored settings.Stored, desired plan.Desired) Overview {
	overview := Overview{Stored: stored}
	overview.Settings = stored.Settings.ShownTo(actor)
	for _, each := range desired.Components {
		installed, isInstalled := stored.Installed[each.Name]
		status := Status{Component: each.Name, InstalledVersion: installed.Version, Target: each.Target}
		if isInstalled && each.Target != nil {
			status.Behind, status.Edited = each.Target.Ahead(installed.Version), desired.EditedSince(installed.Applied, each)
		}
		overview.Components = append(overview.Components, status)
	}
	return overview
}
