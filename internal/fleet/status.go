package fleet

import (
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Overview is a cluster as one actor may see it, with the status of each component.
type Overview struct {
	settings.Stored
	Components []Status
	Agent      cluster.Agent
}

// Presence says whether a component is in its cluster.
type Presence string

// The presences.
const (
	// Unknown is that of a component that no run has looked for.
	Unknown Presence = "unknown"
	Absent  Presence = "absent"
	// Incomplete is that of a first install that did not finish.
	Incomplete Presence = "incomplete"
	Installed  Presence = "installed"
	// External is that of a component which Argo CD or Flux manages.
	External Presence = "external"
)

// Condition is something about a cluster that needs attention.
type Condition string

// The conditions.
const (
	Behind    Condition = "behind"
	Ahead     Condition = "ahead"
	Pending   Condition = "pending"
	Drifted   Condition = "drifted"
	Unhealthy Condition = "unhealthy"
	Failed    Condition = "failed"
	// Silent is for an agent that has stopped reporting. It is the cluster's, and no component's.
	Silent Condition = "silent"
)

// AllConditions lists the conditions in the order in which they are shown.
var AllConditions = []Condition{Behind, Ahead, Pending, Drifted, Unhealthy, Failed, Silent}

// Status compares one component, as it was last seen, with its target.
type Status struct {
	cluster.State
	Component component.Name
	Presence  Presence
	// InstalledVersion is empty unless the component is installed.
	InstalledVersion string
	// Target is nil if no release has a chart for it.
	Target *catalog.Pin
	// Behind and Ahead compare the installed version with the target. Edited means that it may lack a saved change.
	Behind, Ahead, Edited bool
	// Edits says what has been saved since it was last applied. It may be empty although Edited holds.
	Edits []plan.Edit
	// Advice, if set, replaces the usual advice for Behind or Ahead.
	Advice string
	// Held means that what an upgrade would apply has been rolled back, so that nothing unattended applies it.
	Held bool
	// ManagedBy names who manages an External component.
	ManagedBy string
	// Adoptable means that the cluster has a Helm release of it whose values the console does not know.
	Adoptable bool
}

// Pending reports whether a manual upgrade has something to do for the component.
func (s Status) Pending() bool { return s.Behind || s.Edited }

// Conditions lists the component's.
func (s Status) Conditions() []Condition {
	holds := map[Condition]bool{
		Behind: s.Behind, Ahead: s.Ahead, Pending: s.Edited,
		Drifted: s.Drifted(), Unhealthy: s.Unhealthy(), Failed: s.FailedRun != 0,
	}
	return slices.DeleteFunc(slices.Clone(AllConditions), func(condition Condition) bool { return !holds[condition] })
}

// PendingChanges reports whether a manual upgrade has something to do.
func (o Overview) PendingChanges() bool { return slices.ContainsFunc(o.Components, Status.Pending) }

// Adoptable reports whether the adopt command has something to do.
func (o Overview) Adoptable() bool {
	return slices.ContainsFunc(o.Components, func(status Status) bool { return status.Adoptable })
}

// ObservedAt returns when a run or the agent last looked at the cluster. It is zero while the state is unknown.
func (o Overview) ObservedAt() time.Time {
	stored := o.Cluster.ObservedAt()
	if !stored.IsZero() && o.Agent.ObservedAt.After(stored) {
		return o.Agent.ObservedAt
	}
	return stored
}

// Conditions lists those that any component has, and the agent's.
func (o Overview) Conditions() []Condition {
	return slices.DeleteFunc(slices.Clone(AllConditions), func(condition Condition) bool {
		if condition == Silent {
			return !o.Agent.Silent
		}
		return !slices.ContainsFunc(o.Components, func(status Status) bool { return slices.Contains(status.Conditions(), condition) })
	})
}

func overviewOf(actor auth.Actor, stored settings.Stored, desired plan.Desired, agent cluster.Agent) Overview {
	overview := Overview{Stored: stored, Components: Statuses(stored, desired), Agent: agent}
	overview.Settings, overview.Sets = stored.Settings.ShownTo(actor), stored.Sets.ShownTo(actor)
	return overview
}

// Statuses returns one for each component that the cluster should have, in the same order.
func Statuses(stored settings.Stored, desired plan.Desired) (statuses []Status) {
	for _, each := range desired.Components {
		statuses = append(statuses, StatusOf(stored.Cluster, desired, each))
	}
	return statuses
}

// StatusOf compares one component with what it should be. Stored statuses come from it too, so when it comes to answer
// otherwise, raise rules.
func StatusOf(of cluster.Cluster, desired plan.Desired, wanted plan.Component) Status {
	installed, isInstalled := of.Installed[wanted.Name]
	status := Status{State: of.States[wanted.Name], Component: wanted.Name, InstalledVersion: installed.Version, Target: wanted.Target}
	status.ManagedBy = plan.ManagedBy(status.Seen, status.Found)
	isStranger := isInstalled && installed.Applied.Record == nil && status.AppliedRun == 0 && status.ManagedBy == ""
	status.Adoptable = isStranger || slices.ContainsFunc(status.Found, plan.Controller.Adoptable)
	switch {
	case status.ManagedBy != "":
		// No run may change it, so a refusal would count as a failure for ever.
		status.Presence, status.FailedRun = External, 0
	case isInstalled:
		status.Presence = Installed
	case status.Seen.Exists() || status.UnfinishedRun != 0:
		status.Presence = Incomplete
	case status.SeenAt.IsZero():
		status.Presence = Unknown
	default:
		status.Presence = Absent
	}
	if status.Presence == Installed && wanted.Target != nil {
		live := status.Seen.LiveChart(installed.Version)
		status.Behind, status.Ahead = compare(desired.Catalog, live, *wanted.Target)
		status.Advice = desired.Advice(wanted, live)
		status.Edits = desired.Edits(installed.Applied, wanted)
		status.Edited = status.UnfinishedRun != 0 || installed.Applied.Outdated || len(status.Edits) > 0
		status.Held = status.Past.Hold.Covers(desired, wanted, installed.Version, installed.Applied)
	}
	return status
}

// compare ranks a sample below any real chart, whatever their versions.
func compare(published catalog.Catalog, live catalog.Live, target catalog.Pin) (behind, ahead bool) {
	if mismatch := published.Mismatch(live, target); mismatch != catalog.NoMismatch {
		return mismatch == catalog.SampleToReal, mismatch == catalog.RealToSample
	}
	version, err := semver.NewVersion(live.Version)
	return target.Ahead(live.Version), err == nil && target.Downgrades(version)
}
