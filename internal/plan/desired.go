package plan

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Desired is what a cluster should have, as settings.Resolve works it out. The preview, the command, the plan and
// the status all read it, and none of them reads the settings.
type Desired struct {
	Provider values.Provider
	Record   values.Record
	// Revision is that of the settings, and RecordRevision that of the record.
	Revision, RecordRevision int64
	// PreRun and PostRun are as they were saved.
	PreRun, PostRun string
	// Guards names the variables that must not be empty after Pre Run.
	Guards []string
	// Components are those that the cluster can run, in the order of installing.
	Components []Component
	// UnusedValues are those stored for a Node Autoscaler that the provider does not have.
	UnusedValues string

	// Catalog and Channel give the charts between a live version and a target.
	Catalog catalog.Catalog
	Channel catalog.Channel

	ImageSource, StorageClass string
	EnableNodeAgent           *bool
	AutoUpgrade, AutoApply    bool
	LeaveCRDs                 bool
	// With neither of these two, commands overwrite hand edits and the agent stops.
	StopOnDrift, OverwriteDrift bool
	Overlays                    overlay.Set
	Autoscaler                  clusterautoscaler.Config

	// only, if set, lists the components that a run may change.
	only []component.Name
}

// Component is what one component should be.
type Component struct {
	Name    component.Name
	Release component.Release
	// Target is nil if no release has a chart for it.
	Target *catalog.Pin
	// Recalled means that a command pinned the target, which has since been withdrawn and is no longer asked for.
	Recalled bool
	// Sets holds the texts of the cluster's value sets, lowest first.
	Sets []values.Stored
	// Values is the cluster's own YAML for it, as it was saved.
	Values string
	// Adoption is nil unless its release was adopted.
	Adoption *values.Adoption
}

// Component returns one of the components, if the cluster can run it.
func (d Desired) Component(name component.Name) (Component, bool) {
	at := slices.IndexFunc(d.Components, func(candidate Component) bool { return candidate.Name == name })
	if at < 0 {
		return Component{}, false
	}
	return d.Components[at], true
}

// TouchedBy returns the components that a run of this kind may change.
func (d Desired) TouchedBy(kind Kind) []Component {
	return slices.DeleteFunc(slices.Clone(d.Components), func(candidate Component) bool {
		return !kind.Touches(candidate.Name) || d.only != nil && !slices.Contains(d.only, candidate.Name)
	})
}

// ForAgent returns a copy for a run of the agent, which changes only these components.
func (d Desired) ForAgent(only []component.Name) Desired {
	d.only, d.StopOnDrift = only, !d.OverwriteDrift
	return d
}

// WithTargets returns a copy in which choose has picked each component's chart.
func (d Desired) WithTargets(choose func(component.Name, values.Slot) (catalog.Pin, bool)) Desired {
	d.Components = slices.Clone(d.Components)
	for i, each := range d.Components {
		d.Components[i].Target = nil
		if pin, ok := choose(each.Name, d.Provider.Slot(each.Name)); ok {
			d.Components[i].Target = &pin
		}
	}
	return d
}

// Pinned returns a copy whose targets come from the releases that a command names, whatever was published since.
func (d Desired) Pinned(releases map[component.Name]string) Desired {
	pinned := d.WithTargets(func(name component.Name, slot values.Slot) (catalog.Pin, bool) {
		if release, ok := d.Catalog.Find(releases[name]); ok {
			return release.Pin(slot)
		}
		return catalog.Pin{}, false
	})
	for i, each := range pinned.Components {
		if asked := d.Components[i].Target; each.Target != nil && each.Target.Release.Withdrawn {
			pinned.Components[i].Recalled = asked == nil || asked.Release != each.Target.Release
		}
	}
	return pinned
}

// ChartNames lists those of the charts that are published for a component.
func (d Desired) ChartNames(name component.Name) (names []string) {
	for _, release := range d.Catalog {
		if pin, ok := release.Pin(d.Provider.Slot(name)); ok && !slices.Contains(names, pin.Name) {
			names = append(names, pin.Name)
		}
	}
	return names
}

// Path lists the charts that lead from a live version to a target, which is the last.
func (d Desired) Path(live *semver.Version, target catalog.Pin) []catalog.Pin {
	return d.Catalog.Path(live, target, d.Channel)
}

// LeavesCRDs reports whether someone else manages a component's CRDs. Where an adoption turned manageCRDs off, that
// holds only for the component whose CRDs have a release of their own.
func (d Desired) LeavesCRDs(name component.Name) bool {
	hasOwner := func(each Component) bool { return each.Adoption != nil && each.Adoption.CRDOwner != "" }
	own, _ := d.Component(name)
	return d.LeaveCRDs && (hasOwner(own) || !slices.ContainsFunc(d.Components, hasOwner))
}

// Install returns what a chart's recipe is given, but for what a run chooses for the Workload Autoscaler.
func (d Desired) Install(pin catalog.Pin) values.Install {
	install := values.Install{Record: d.Record, ImageSource: pin.ImageSource(d.ImageSource), Chosen: map[values.Choice]any{}}
	for _, each := range d.Components {
		if d.Provider.Slot(each.Name) == pin.Slot {
			install.Adoption, install.AsAdopted = each.Adoption, each.Adoption.Keeps(pin.Version)
		}
	}
	if len(d.Overlays) > 0 && pin.OverlayProblem() == "" {
		install.Chosen[values.OverlayGate] = true
	}
	return install
}

// Outdates says why a command that was copied for an earlier Desired is stale, or returns "". A newly published release
// does not make it so, and nor does a change of labels or value sets that gives the cluster no other values.
func (d Desired) Outdates(copied Desired) string {
	edited := func(field values.Field) bool { return d.Record[field] != copied.Record[field] }
	switch shared := d.SharedEdit(copied); {
	case d.Revision != copied.Revision:
		return fmt.Sprintf("it has settings revision %d, and the settings have changed since (revision %d)",
			copied.Revision, d.Revision)
	case slices.ContainsFunc(values.Fields, edited):
		return "the cluster's record has been edited since it was copied"
	case shared == SetEdit:
		return "the cluster's value sets have changed since it was copied"
	case shared == LabelEdit:
		return "a label that the cluster's values use has changed since it was copied"
	}
	return ""
}
