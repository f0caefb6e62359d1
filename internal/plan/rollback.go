package plan

import (
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// planRollback returns each component that the last changing run changed to the revision from before that run.
func (p *planner) planRollback() error {
	run, changes := p.lastChanges()
	if run == 0 {
		return refusal.Conflict.Errorf("There is nothing to roll back: no run is on record that changed the " +
			"chart or the values of an autoscaler here. One from before the console could roll back does not count. " +
			"For that, use helm history and helm rollback.")
	}
	var outcomes, installed []string
	for _, each := range p.Desired.Components {
		title := each.Name.Spec().Title
		change, changed := changes[each.Name]
		switch {
		case changed && change.Before.Revision == 0:
			installed = append(installed, title)
		case changed:
			if err := p.addReturn(each, change); err != nil {
				return Fault(err, each.Name)
			}
			outcomes = append(outcomes, fmt.Sprintf("the %s is back at %s", title, change.Before.Version))
		case p.Facts.Histories[each.Name].exists():
			p.plan.Messages.Note("The %s stays as it is: run %d did not change it.", title, run)
		}
	}
	if len(outcomes) == 0 {
		return refusal.Conflict.Errorf("There is nothing to roll back to: the last run that changed anything, "+
			"run %d, was the first install of the %s. To remove it, use the uninstall command.",
			run, strings.Join(installed, " and the "))
	}
	for _, title := range installed {
		p.plan.Messages.Warn("The %s stays as it is: run %d was its first install.", title, run)
	}
	if changes[p.plan.Steps[0].Component].IsRollback {
		p.plan.Messages.Warn("Run %d was itself a rollback, so this brings back what it took away.", run)
	}
	p.plan.Messages.Note("This returns to the charts and values from before run %d. "+
		"The CRDs, the NodeOverlays and the console's settings stay as they are.", run)
	p.plan.Done = "Done: " + strings.Join(outcomes, ", and ") + "."
	return nil
}

// lastChanges returns the last run that changed a release, or 0, with what it did to each.
func (p *planner) lastChanges() (run int64, changes map[component.Name]Change) {
	for _, each := range p.Desired.Components {
		last := p.Past[each.Name].Settled(p.Facts.Histories[each.Name]).Last()
		if last.Run > run {
			run, changes = last.Run, map[component.Name]Change{}
		}
		if last.Run == run && run != 0 {
			changes[each.Name] = last
		}
	}
	return run, changes
}

// addReturn adds the one step that undoes a change, however many it took.
func (p *planner) addReturn(of Component, undone Change) error {
	history := p.Facts.Histories[of.Name]
	target, err := undone.revisionBefore(of, history)
	if err != nil {
		return err
	}
	live, _ := history.Deployed()
	inputs := undone.Before.Inputs
	inputs.OverlaysSHA256 = p.Applied[of.Name].OverlaysSHA256
	step := Step{
		Component: of.Name, Release: of.Release, Chart: Chart{Name: target.Chart, Version: target.ChartVersion},
		Action: returnAction(of.Name, live, target), First: true, Last: true, ShowDiff: p.Options.PlanOnly,
		ReturnTo: target.Number, LiveRevision: live.Number, From: live.ChartVersion, Inputs: &inputs,
		CRDs: UntouchedCRDs, StopOnDrift: p.Desired.StopOnDrift, Hold: new(p.holdAfter(undone, of, live)),
	}
	change := p.changeOf(of, target.ChartVersion, &inputs)
	change.IsRollback, step.KeptRevisions = true, p.Past[of.Name].keptRevisions(change)
	if live.Content != target.Content {
		step.Change = change
	} else {
		p.plan.Messages.Note("Release %s was last deployed with that chart and those values already.",
			of.Release.Name)
	}
	p.addRecovery(&step, history)
	p.plan.Steps = append(p.plan.Steps, step)
	return nil
}

// revisionBefore finds the revision to go back to, or says why it is lost.
func (c Change) revisionBefore(of Component, history History) (Revision, error) {
	target := history.revision(c.Before.Revision)
	live, deployed := history.Deployed()
	var cause string
	switch {
	case !history.exists():
		cause = "has been uninstalled since"
	case !deployed || !c.Before.isOf(live) || target.Number != 0 && target.ChartVersion != c.Before.Version:
		cause = "has been installed anew since"
	case target.Number == 0:
		cause = fmt.Sprintf("no longer has revision %d in Helm's history", c.Before.Revision)
	default:
		return target, nil
	}
	return Revision{}, refusal.Conflict.Errorf("The %s cannot go back to before run %d: release %s %s. "+
		"Nothing was changed. It had chart %s. To get there, restore the earlier settings, target a release "+
		"with that chart, and run the install command with CLOUDPILOT_ALLOW_VERSION_JUMP=true.",
		of.Name.Spec().Title, c.Run, of.Release.Name, cause, c.Before.Version)
}

func returnAction(name component.Name, live, target Revision) string {
	title := name.Spec().Title
	if live.ChartVersion == target.ChartVersion {
		return fmt.Sprintf("Roll back %s %s to the values of revision %d", title, target.ChartVersion, target.Number)
	}
	return fmt.Sprintf("Roll back %s from %s to %s, as in revision %d",
		title, live.ChartVersion, target.ChartVersion, target.Number)
}
