package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// recordFacts keeps what a run found before it changed anything. What it saw of a component that another run has
// been changing meanwhile is out of date, and that run reports its own.
func (a *active) recordFacts(ctx context.Context, facts plan.Facts) error {
	busy, err := a.tx.RunListChangedMeanwhile(ctx, a.row.ID)
	if err != nil {
		return fmt.Errorf("list the other runs of cluster %s: %w", a.cluster.ID, err)
	}
	TakeFacts(a.cluster.Cluster, a.caller.Kind, facts, componentsOf(busy))
	return a.cluster.StoreState(ctx, a.tx)
}

// TakeFacts puts what a run or an agent has seen into a cluster's state, in memory. It leaves out the busy components.
func TakeFacts(into cluster.Cluster, kind plan.Kind, facts plan.Facts, busy []component.Name) {
	for _, name := range into.Provider.Components() {
		seen, wasSeen := facts.Seen[name]
		switch {
		case slices.Contains(busy, name):
			continue
		case wasSeen:
			into.Observe(name, bounded(seen), facts.KubeSystemUID)
		case kind.Touches(name):
			into.ObserveHistory(name, facts.Histories[name], facts.KubeSystemUID)
		default:
			continue
		}
		into.SetPast(name, into.States[name].Past.Settled(facts.Histories[name]))
	}
	into.NoteFound(facts.Found, facts.KubeSystemUID)
}

// bounded makes an observation safe to keep in the cluster's row.
func bounded(seen plan.Observation) plan.Observation {
	text := func(given string) string { return cut(protocol.OneLine(given), maxPathBytes) }
	seen.Status, seen.Version, seen.StorageClass = text(seen.Status), text(seen.Version), text(seen.StorageClass)
	seen.Chart = text(seen.Chart)
	seen.ManagedBy = text(seen.ManagedBy)
	seen.Unready = slices.Clone(seen.Unready[:min(len(seen.Unready), plan.MostDrift)])
	for i, workload := range seen.Unready {
		seen.Unready[i] = text(workload)
	}
	seen.Drift = slices.Clone(seen.Drift[:min(len(seen.Drift), plan.MostDrift)])
	for i, drift := range seen.Drift {
		seen.Drift[i] = plan.Drift{Object: text(drift.Object), Path: text(drift.Path)}
	}
	return seen
}

// recordChanges takes the events of a journal that are new. They count only while the releases are this run's own,
// and the record has not been unbound.
func (a *active) recordChanges(ctx context.Context, events []protocol.Event) error {
	if !a.approved() || a.row.TakenOverBy != nil || a.cluster.KubeSystemUID != a.plan.KubeSystemUID {
		return nil
	}
	for _, event := range events {
		if event.Type == protocol.Observed && event.Seen != nil && slices.Contains(a.components(), event.Component) {
			a.cluster.Observe(event.Component, bounded(*event.Seen), a.plan.KubeSystemUID)
			a.recordLeft(event.Component, *event.Seen)
			a.recordLeftDrift(event.Component)
		}
		if event.Number < 1 || event.Number > len(a.plan.Steps) {
			continue
		}
		switch step := a.plan.Steps[event.Number-1]; event.Type {
		case protocol.Changing:
			a.beginChange(step)
		case protocol.Abandoned:
			for _, name := range a.components() {
				a.recordAttempt(name, Failed, name != step.Component)
			}
		case protocol.Undone:
			a.cluster.UndoChange(step.Component, a.row.ID)
		case protocol.Applied:
			if err := a.recordApplied(ctx, step); err != nil {
				return err
			}
			a.recordInPast(step, event.Number == len(a.plan.Steps))
		default:
		}
	}
	return nil
}

func (a *active) recordApplied(ctx context.Context, step storedStep) error {
	a.finishChange(step)
	outcome := "applied"
	if step.Version == "" {
		outcome = "removed"
	}
	return recordEvent(ctx, a.tx, a.caller, a.row.ID, audit.RunApply, outcome+" "+step.outline().Title())
}

// recordEnd notes which components a run has failed on. Where it does not say, they are all that it was for.
func (a *active) recordEnd(status Status, reported progress) {
	if a.request.Options.PlanOnly || a.row.TurnedAway || a.row.TakenOverBy != nil {
		return
	}
	atFault := slices.Concat(reported.atFault, a.plan.AtFault)
	_, isInstall := a.caller.Kind.Installs()
	for _, name := range a.components() {
		a.cancelUntouched(name)
		_, installed := a.cluster.Installed[name]
		concerned := isInstall || installed || a.cluster.States[name].Seen.Exists()
		switch {
		case status == Failed && (slices.Contains(atFault, name) || len(atFault) == 0 && concerned):
			a.cluster.Fail(name, a.row.ID)
		// An install that was refused left nothing to remove, and nothing more is expected of it.
		case status == Succeeded && a.caller.Kind == plan.Uninstall && !concerned:
			a.cluster.FinishChange(name, a.row.ID, "", nil)
		}
		if !reported.interrupted() {
			a.recordAttempt(name, status, status == Failed && a.cluster.States[name].FailedRun != a.row.ID)
		}
	}
}
