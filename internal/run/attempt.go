package run

import (
	"reflect"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// attemptsOf describes what a run sets out to do with each component, if it installs or upgrades.
func attemptsOf(kind plan.Kind, desired plan.Desired, of settings.Stored) map[component.Name]plan.Attempt {
	if kind == plan.Rollback || kind == plan.Uninstall {
		return nil
	}
	attempts := map[component.Name]plan.Attempt{}
	for _, each := range desired.TouchedBy(kind) {
		if each.Target != nil {
			attempts[each.Name] = desired.Attempt(kind, each, of.Installed[each.Name].Applied)
		}
	}
	return attempts
}

// recordAttempt keeps a change that the run has given up, so that the agent does not repeat it.
func (a *active) recordAttempt(name component.Name, status Status, isBystander bool) {
	attempt, attempted := a.request.Attempts[name]
	state := a.cluster.States[name]
	_, installed := a.cluster.Installed[name]
	done := state.AppliedRun > a.row.ID || state.AppliedRun == a.row.ID && state.Seen.Version == attempt.Version
	// A command that got no plan failed for its machine or its kube context, which says nothing about the change.
	counts := a.caller.Agent != nil || status == Failed && a.row.Plan != nil
	if !attempted || !installed || done || !counts {
		return
	}
	attempt.Run, attempt.Bystander = a.row.ID, isBystander
	// The same change may have failed on this component before, which still counts.
	if earlier := state.Attempt; attempt.Bystander && !earlier.Bystander && earlier.Version == attempt.Version &&
		reflect.DeepEqual(earlier.Inputs, attempt.Inputs) {
		return
	}
	if a.request.StopOnDrift && !a.approved() && !attempt.Bystander {
		attempt.HandEdits = state.Seen.Drift
	}
	state.Attempt = attempt
	a.cluster.States[name] = state
}

// beginChange notes that a step is about to change its release.
func (a *active) beginChange(step storedStep) {
	state := a.cluster.States[step.Component]
	keepsValues := a.caller.Agent != nil && a.caller.Kind == plan.AutoUpgrade
	state.UnfinishedUpgrade = keepsValues && (state.UnfinishedRun == 0 || state.UnfinishedUpgrade)
	a.cluster.States[step.Component] = state
	a.cluster.BeginChange(step.Component, a.row.ID)
}

// finishChange notes that a step was applied, which ends an earlier failure to do the same.
func (a *active) finishChange(step storedStep) {
	before := a.cluster.States[step.Component]
	a.cluster.FinishChange(step.Component, a.row.ID, step.Version, step.Inputs)
	state := a.cluster.States[step.Component]
	ended := step.Last && a.caller.Kind != plan.Rollback && (step.Inputs != nil || before.Attempt.KeptValues)
	if !ended && step.Version != "" {
		state.Attempt = before.Attempt
	}
	if a.caller.Agent != nil && slices.Contains(a.caller.Agent.Repairs, step.Component) {
		state.Repairs = before.Repairs.Next(time.Now())
	}
	a.cluster.States[step.Component] = state
}

// recordLeftDrift notes what the agent's run has not put right, and another would not either.
func (a *active) recordLeftDrift(name component.Name) {
	if state := a.cluster.States[name]; a.caller.Kind == plan.AutoApply && state.AppliedRun == a.row.ID {
		state.Repairs.Left = state.Seen.Drift
		a.cluster.States[name] = state
	}
}
