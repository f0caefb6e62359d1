package run

import (
	"fmt"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// clockSlack allows for the difference between the console's clock and a cluster's.
const clockSlack = 30 * time.Second

// planner turns the facts of a cluster into steps. It does no I/O.
type planner struct {
	kind    Kind
	cluster cluster.Cluster
	// settings are those of the command's revision.
	settings cluster.Settings
	request  request
	options  inputs.Options
	catalog  release.Catalog
	facts    facts
	now      time.Time

	reply Reply
	plan  plan
}

func (p *planner) planCharts() error {
	if p.facts.namespacePhase == "Terminating" {
		return refusal.Conflict.Errorf("Namespace %s is being deleted. Wait until it is gone, and run the command again.", values.Namespace)
	}
	var outcomes []string
	sample := false
	for _, component := range p.kind.components(p.cluster.Provider) {
		if !p.applies(component) {
			continue
		}
		target, ok := p.request.pin(p.catalog, p.cluster.Provider, component)
		if !ok {
			p.reply.warn("The %s stays as it is: the target release has no chart for it.", component.Names().Title)
			continue
		}
		if err := p.planComponent(component, target); err != nil {
			return err
		}
		outcomes = append(outcomes, fmt.Sprintf("the %s is at %s", component.Names().Title, target.Version))
		sample = sample || target.Release.Sample
	}
	if len(outcomes) == 0 {
		return refusal.Conflict.Errorf("There is nothing to upgrade: no autoscaler that the target release has a chart for is installed in this cluster. Run an install command first.")
	}
	if sample {
		p.reply.note("These are sample charts, which scale nothing.")
	}
	p.reply.set("done", "Done: "+strings.Join(outcomes, ", and ")+".")
	return nil
}

// applies reports whether the run has to do with a component. Nobody watches an unattended upgrade, so it does not retry a failed first install.
func (p *planner) applies(component values.Component) bool {
	live := p.facts.history(component)
	_, deployed := live.good()
	return p.kind.installs() || deployed || p.kind == Upgrade && live.exists()
}

func (p *planner) planComponent(component values.Component, target release.Pin) error {
	live := p.facts.history(component)
	if component == values.NA && !live.exists() {
		if err := p.checkNoOtherKarpenter(); err != nil {
			return err
		}
	}
	path, from := []release.Pin{target}, (*semver.Version)(nil)
	if good, ok := live.good(); ok {
		var err error
		from = good.chartVersion()
		if path, err = p.pathFrom(component, from, target); err != nil {
			return err
		}
	}
	if p.kind == AutoUpgrade && from != nil && !target.Ahead(from.Original()) && !target.Downgrades(from) && live.recovery().reason == "" {
		p.reply.note("The %s is current.", component.Names().Title)
		return nil
	}
	var chosen map[values.Choice]any
	if component == values.WA && p.kind != AutoUpgrade {
		var err error
		if chosen, err = p.workloadChoices(target.Recipe); err != nil {
			return err
		}
	}
	for i, pin := range path {
		step := chartStep{component: component, pin: pin, from: from, chosen: chosen, first: i == 0, last: i == len(path)-1}
		if err := p.addChartStep(step); err != nil {
			return err
		}
		from = semver.MustParse(pin.Version)
	}
	return nil
}

// pathFrom returns the charts to apply over a live version, and refuses a jump that was not allowed.
func (p *planner) pathFrom(component values.Component, live *semver.Version, target release.Pin) ([]release.Pin, error) {
	steps, title := []release.Pin{target}, component.Names().Title
	var jump, fix string
	switch {
	case live == nil:
		jump = fmt.Sprintf("The version of the live %s cannot be read, so going to %s may be a downgrade.", title, target.Version)
	case target.Downgrades(live):
		jump = fmt.Sprintf("The %s is at %s, so going to %s would be a downgrade.", title, live.Original(), target.Version)
		fix = " Choose a newer targetRelease."
	default:
		published := p.catalog.Path(live, target, p.settings.FollowedChannel())
		fix = " Use the upgrade command, which goes through each published minor."
		if !p.kind.installs() {
			steps, fix = published, " Publish a release with that minor to the cluster's channel."
		}
		if skipped := release.Skipped(live, steps, published); len(skipped) > 0 {
			jump = fmt.Sprintf("The %s is at %s, so going to %s would skip minor %s.", title, live.Original(), target.Version, strings.Join(skipped, ", "))
		}
	}
	if jump != "" && !p.options.AllowVersionJump {
		return nil, refusal.Conflict.Errorf("%s%s To go on anyway, export CLOUDPILOT_ALLOW_VERSION_JUMP=true.", jump, fix)
	} else if jump != "" {
		p.reply.warn("%s CLOUDPILOT_ALLOW_VERSION_JUMP allows it.", jump)
	}
	return steps, nil
}

// checkNoOtherKarpenter keeps two controllers from fighting over the same nodes.
func (p *planner) checkNoOtherKarpenter() error {
	for _, held := range p.facts.leases {
		// The pods of an uninstalled release of ours may not have let go yet.
		ours := held.namespace == values.Namespace && strings.HasPrefix(held.holder, values.NA.Names().Release+"-")
		if held.holder != "" && !ours && (held.expires.IsZero() || held.expires.Add(clockSlack).After(p.now)) {
			return refusal.Conflict.Errorf("Another Karpenter is running: %s holds the lease %s/karpenter-leader-election. "+
				"Two would fight over the same nodes. Uninstall it or scale it to zero, and run the command again.", clean(held.holder), held.namespace)
		}
	}
	return nil
}
