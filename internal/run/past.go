package run

import (
	"context"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

func (a *active) past(name component.Name) plan.Past { return a.cluster.States[name].Past }

// recordIntent notes what an approved run is about to change. That is the last call that the console is sure to get.
func (a *active) recordIntent(ctx context.Context) error {
	for _, step := range a.plan.Steps {
		switch past := a.past(step.Component); {
		case step.Hold != nil:
			a.cluster.SetPast(step.Component, past.BeginRollback(step.Change, *step.Hold))
		case step.Change != nil:
			a.cluster.SetPast(step.Component, past.Begin(a.row.ID, *step.Change))
		}
	}
	return a.cluster.StoreState(ctx, a.tx)
}

// recordInPast follows a step that was applied.
func (a *active) recordInPast(step storedStep, endsRun bool) {
	if step.Version == "" {
		return
	}
	past, isRollback := a.past(step.Component), a.caller.Kind == plan.Rollback
	// A look at the cluster while this run was silent may have found nothing changed yet.
	if step.Change != nil && !isRollback {
		past = past.Begin(a.row.ID, *step.Change).Left(a.row.ID, 0)
	}
	past.Hold = past.Hold.After(step.Version, step.Inputs != nil && !isRollback)
	a.cluster.SetPast(step.Component, past)
	if isRollback && endsRun {
		for _, each := range a.plan.Steps {
			a.cluster.SetPast(each.Component, a.past(each.Component).FinishRollback(a.row.ID))
		}
	}
}

// recordLeft notes the run's last revision, so that a later one by hand is not taken for its own.
func (a *active) recordLeft(name component.Name, seen plan.Observation) {
	if seen.Status == "deployed" {
		a.cluster.SetPast(name, a.past(name).Left(a.row.ID, seen.Revision))
	}
}

// cancelUntouched forgets the change of a component that the run has ended without changing. The shell installer does
// not say when it begins a step, so for that only Helm's history tells.
func (a *active) cancelUntouched(name component.Name) {
	state := a.cluster.States[name]
	untouched := state.AppliedRun != a.row.ID && state.UnfinishedRun == 0
	if a.request.seesLiveState() && untouched && len(state.Past.Changes) > 0 {
		a.cluster.SetPast(name, state.Past.Cancel(a.row.ID))
	}
}
