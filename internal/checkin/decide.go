package checkin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

const (
	noRights = "The agent may only read, so it applies nothing. " +
		"Give it the rights to apply, or run the upgrade command."
	manualRun = " A manual run is needed: the agent applies no edit."
	tryAgain  = " The agent does not repeat it until the change is edited, or someone asks for a retry."
)

// situation is all that a decision is made from.
type situation struct {
	cluster cluster.Cluster
	desired plan.Desired
	// Of the agent, only CanApply and Lacks count.
	agent cluster.Agent
	// preRun reads Pre Run once, and only if there is something to apply.
	preRun func() plan.PreRun
}

func situationOf(of cluster.Cluster, desired plan.Desired, agent cluster.Agent) situation {
	preRun := sync.OnceValue(func() plan.PreRun { return plan.ReadPreRun(desired.PreRun, desired.Record) })
	return situation{of, desired, agent, preRun}
}

// decision is what an agent is to do next.
type decision struct {
	// kind is "" if there is nothing.
	kind plan.Kind
	command.Assignment
	// waiting says what keeps it from the rest. It is never nil.
	waiting []string
}

// decide does no I/O. A run has one kind, so a component that needs the other waits for the next check-in.
func (s situation) decide() decision {
	made := decision{waiting: []string{}}
	for _, each := range s.desired.Components {
		status := fleet.StatusOf(s.cluster, s.desired, each)
		kind, waiting := s.next(each, status)
		if waiting != "" && !slices.Contains(made.waiting, waiting) {
			made.waiting = append(made.waiting, waiting)
		}
		if kind == "" || kind != cmp.Or(made.kind, kind) {
			continue
		}
		made.kind, made.Components = kind, append(made.Components, each.Name)
		if !status.Pending() {
			made.Repairs = append(made.Repairs, each.Name)
		}
	}
	return made
}

// next returns the kind of run that one component is to get, if any, and what the agent waits for.
func (s situation) next(of plan.Component, status fleet.Status) (kind plan.Kind, waiting string) {
	if status.Presence != fleet.Installed || of.Target == nil {
		return "", ""
	}
	repairs := s.desired.AutoApply && s.desired.OverwriteDrift && status.Drifted()
	edits := s.desired.AutoApply && (status.Edited && !status.UnfinishedUpgrade || len(status.Edits) > 0 || repairs)
	moves := (s.desired.AutoApply || s.desired.AutoUpgrade) && (status.Behind || status.UnfinishedUpgrade)
	if !edits && !moves {
		return "", ""
	}
	if !s.agent.CanApply {
		return "", noRights
	}
	if waiting = s.againstTarget(of, status); waiting != "" {
		return "", waiting
	}
	kind = plan.AutoUpgrade
	if s.desired.AutoApply {
		if against := s.againstSettings(of); against == "" {
			kind = plan.AutoApply
		} else if edits {
			waiting = against
		}
	}
	switch failure := s.failure(kind, of); {
	case kind == plan.AutoUpgrade && !moves:
		return "", waiting
	case failure != "" && waiting != "":
		return "", failure + " " + waiting
	case failure != "":
		return "", failure
	case !status.Pending() && !status.Repairs.Due(status.Seen.Drift):
		return "", fmt.Sprintf("The %s has hand edits that stay or come back when its values are applied, "+
			"so the agent leaves them. Undo them, put them into the values, or ask for a retry.", of.Name.Spec().Title)
	}
	return kind, waiting
}

// againstTarget says why nothing unattended may give a component its target chart, or returns "".
func (s situation) againstTarget(of plan.Component, status fleet.Status) string {
	title, target := of.Name.Spec().Title, *of.Target
	switch hold := status.Past.Hold; {
	case status.Ahead:
		return fmt.Sprintf("The %s is at %s, which is ahead of its target, %s. The agent never downgrades. "+
			"Choose a newer targetRelease.", title, status.InstalledVersion, target.Version)
	case status.Behind && target.Release.Withdrawn:
		return fmt.Sprintf("Release %s is withdrawn, so the agent does not apply it.", target.Release.Version)
	case hold.CoversTarget(target, status.InstalledVersion):
		return fmt.Sprintf("Run %d, which took the %s to %s, was rolled back.%s",
			hold.Run, title, target.Version, tryAgain)
	}
	return ""
}

// againstSettings says why the agent cannot apply the saved settings to a component with a target, or returns "".
func (s situation) againstSettings(of plan.Component) string {
	title, applied := of.Name.Spec().Title, s.cluster.Installed[of.Name].Applied
	switch hold := s.cluster.States[of.Name].Past.Hold; {
	case applied.Record == nil:
		return fmt.Sprintf("The console does not know the live values of the %s, and applying would replace them.%s "+
			"Adopt it, or run the upgrade command.", title, manualRun)
	case hold.CoversEdits(s.desired, of, applied):
		return fmt.Sprintf("Run %d, which applied the saved changes to the %s, was rolled back.%s",
			hold.Run, title, tryAgain)
	}
	return s.againstValues(of)
}

// againstValues says what the agent cannot know of a component's values, or returns "".
func (s situation) againstValues(of plan.Component) string {
	if problem := s.preRun().Problem; problem != "" {
		return problem + manualRun
	}
	if names := s.preRun().Unfilled(of, s.agent.Lacks); len(names) > 0 {
		return fmt.Sprintf("The stored values of the %s refer to %s, which neither Pre Run nor the agent's "+
			"environment sets.%s", of.Name.Spec().Title, strings.Join(names, ", "), manualRun)
	}
	return ""
}

// failure says which failed run a run of this kind would repeat, or returns "". A component that the run did not get
// to waits for as long as the one that it failed on does.
func (s situation) failure(kind plan.Kind, of plan.Component) string {
	repeats := func(each plan.Component) bool {
		state := s.cluster.States[each.Name]
		return state.Attempt.RepeatedBy(kind, s.desired, each, state.Seen.Drift)
	}
	if !repeats(of) {
		return ""
	}
	run := s.cluster.States[of.Name].Attempt.Run
	for _, each := range append([]plan.Component{of}, s.desired.Components...) {
		switch attempt, title := s.cluster.States[each.Name].Attempt, each.Name.Spec().Title; {
		case attempt.Run != run || attempt.Bystander || !repeats(each):
		case len(attempt.HandEdits) > 0:
			return fmt.Sprintf("Run %d was refused, and the %s has hand edits, which the agent leaves alone. "+
				"Put them into the values, undo them, or set onDrift to overwrite.", run, title)
		default:
			return fmt.Sprintf("Run %d failed to apply the change to the %s.%s", run, title, tryAgain)
		}
	}
	return ""
}
