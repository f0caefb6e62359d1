package plan

import (
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// planCharts plans an install or an upgrade.
func (p *planner) planCharts() error {
	var outcomes []string
	sample := false
	for _, each := range p.Desired.TouchedBy(p.Kind) {
		if p.Facts.Namespaces[each.Release.Namespace].Terminating {
			return refusal.Conflict.Errorf(
				"Namespace %s is being deleted. Wait until it is gone, and run the command again.", each.Release.Namespace)
		}
		if !p.applies(each.Name) {
			continue
		}
		if each.Target == nil {
			p.plan.Messages.Warn("The %s stays as it is: the target release has no chart for it.", each.Name.Spec().Title)
			continue
		}
		if live, _ := p.Facts.Histories[each.Name].Deployed(); p.skipsHeld(each, live.ChartVersion) {
			outcomes = append(outcomes, fmt.Sprintf("the %s stays at %s", each.Name.Spec().Title, live.ChartVersion))
			continue
		}
		if err := p.planComponent(each); err != nil {
			return Fault(err, each.Name)
		}
		outcomes = append(outcomes, fmt.Sprintf("the %s is at %s", each.Name.Spec().Title, each.Target.Version))
		sample = sample || each.Target.Release.Sample
	}
	if len(outcomes) == 0 {
		return refusal.Conflict.Errorf("There is nothing to upgrade: no autoscaler that the target release has a chart for " +
			"is installed in this cluster. Run an install command first.")
	}
	if sample {
		p.plan.Messages.Note("These are sample charts, which scale nothing.")
	}
	p.plan.Done = "Done: " + strings.Join(outcomes, ", and ") + "."
	if p.ForTerraform && p.Kind == InstallNA && shell.Normalize(p.Desired.PreRun) == "" {
		p.plan.RefusalHint = fmt.Sprintf("This cluster has no Pre Run yet, and Terraform saves pre_run_command only after the first install. "+
			"Save it in the console first, in Settings or with `cloudpilot-console pre-run save %s FILE`, and apply again.",
			p.Desired.Record[values.ClusterID])
	}
	return nil
}

// applies reports whether the run is for a component, given what is live.
// Nobody watches an unattended upgrade, so it does not retry a first install that failed.
func (p *planner) applies(name component.Name) bool {
	history := p.Facts.Histories[name]
	_, deployed := history.Deployed()
	_, isInstall := p.Kind.Installs()
	return isInstall || deployed || p.Kind == Upgrade && history.exists()
}

func (p *planner) planComponent(of Component) (err error) {
	history, target := p.Facts.Histories[of.Name], *of.Target
	if of.Name.Spec().LeaderLease != "" && !history.exists() {
		if err := p.checkNoOtherController(of); err != nil {
			return err
		}
	}
	path := []catalog.Pin{target}
	deployed, wasDeployed := history.Deployed()
	from := deployed.Version()
	if wasDeployed {
		if path, err = p.pathFrom(from, of); err != nil {
			return err
		}
	}
	recovery, _ := history.recovery()
	current := from != nil && !target.Ahead(from.Original()) && !target.Downgrades(from)
	cutShort, resumes := p.resumed(of)
	if p.Kind == AutoUpgrade && current && recovery == NoRecovery && !resumes {
		p.noteNothingToDo(of)
		return nil
	}
	var chosen map[values.Choice]any
	if of.Name.Spec().NodeAgent != "" && p.Kind != AutoUpgrade {
		if chosen, err = p.workloadChoices(of); err != nil {
			return err
		}
	}
	if wasDeployed {
		p.warnOfHeld(of, deployed.ChartVersion, path)
	}
	first := len(p.plan.Steps)
	if err := p.addChartSteps(of, from, path, chosen); err != nil {
		return err
	}
	steps := p.plan.Steps[first:]
	change := p.changeOf(of, target.Version, steps[len(steps)-1].Inputs)
	if len(steps) == 1 && steps[0].Recovery == RollBack && p.upgradesOver(of) {
		steps[0].Recovery = UpgradeOver
		steps[0].RecoveryReason = "An earlier run was cut short in this same upgrade, so this one finishes it."
	}
	if resumes {
		// The two runs are one change, which a rollback takes back whole.
		steps[0].ResumesFrom, change.Before, change.Newest = history.previous(), cutShort.Before, cutShort.Newest
	}
	for i := range steps {
		steps[i].Change, steps[i].KeptRevisions = change, p.Past[of.Name].keptRevisions(change)
	}
	return nil
}

// noteNothingToDo calls a component current only if it also works.
func (p *planner) noteNothingToDo(of Component) {
	title, seen := of.Name.Spec().Title, p.Facts.Seen[of.Name]
	switch {
	case p.Unfinished[of.Name]:
		p.plan.Messages.Warn("The %s has its target version, but its last run did not finish. Run the manual upgrade.", title)
	case !seen.Healthy():
		p.plan.Messages.Warn("The %s has its target version, but is not ready: %s.", title, seen.Problems())
	default:
		p.plan.Messages.Note("The %s is current.", title)
	}
}
