package plan

import (
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// liveChart describes a chart that a run reported. Only a run that sends its name says whether it is a sample.
func liveChart(name, version string, sample bool) catalog.Live {
	live := catalog.Live{Name: name, Version: version}
	if name != "" {
		live.SaysSample = &sample
	}
	return live
}

func (h History) liveChart() catalog.Live {
	revision := h.live()
	return liveChart(revision.Chart, revision.ChartVersion, revision.Sample)
}

// LiveChart describes the chart that was seen, which is at a version.
func (o Observation) LiveChart(version string) catalog.Live {
	live := liveChart(o.Chart, version, o.Sample)
	live.Guess = true
	return live
}

// Advice says what to do about a live chart, where comparing its version with the target's would mislead.
// Otherwise it is "". The component must have a target.
func (d Desired) Advice(of Component, live catalog.Live) string {
	target, title := *of.Target, of.Name.Spec().Title
	switch d.Catalog.Mismatch(live, target) {
	case catalog.SampleToReal:
		// A Deployment's selector cannot change, and an upgrade would skip the checks of a first install.
		return fmt.Sprintf("The live %s is a sample, and its target, %s %s, is a real chart. "+
			"Remove the sample first, with `helm uninstall %s --namespace %s` or with the uninstall command, "+
			"which removes both autoscalers. Then run the install command. The sample's CRDs stay, and do no harm.",
			title, target.Name, target.Version, of.Release.Name, of.Release.Namespace)
	case catalog.RealToSample:
		return fmt.Sprintf("The live %s, at %s, is not a sample, and its target is only a sample, which scales nothing "+
			"and is never installed over a real chart. %s", title, live.Version, d.wayToRealTarget(target, live))
	default:
	}
	if release, ok := d.Catalog.WithdrawnWith(target.Slot, live); ok && !target.Ahead(live.Version) &&
		catalog.BareVersion(target.Version) != catalog.BareVersion(live.Version) {
		return fmt.Sprintf("The %s is at %s, of release %s, which is withdrawn, so going to %s would be a downgrade. "+
			"To go back, run the rollback command. To stay, choose %[3]s as the targetRelease, or publish a newer release.",
			title, live.Version, release.Version, target.Version)
	}
	return ""
}

func (d Desired) wayToRealTarget(sample catalog.Pin, live catalog.Live) string {
	for _, release := range d.Catalog {
		if pin, ok := release.Pin(sample.Slot); ok && !release.Sample && !release.Withdrawn &&
			(live.Name == "" || pin.Name == live.Name) {
			return fmt.Sprintf("Choose a real release, such as %s, as the targetRelease, and get a new command.",
				release.Version)
		}
	}
	if release, ok := d.Catalog.WithdrawnWith(sample.Slot, live); ok {
		return fmt.Sprintf("Release %s has the live chart, and is withdrawn. Offer it again, or publish another.",
			release.Version)
	}
	return fmt.Sprintf("Publish the real chart with `%s`, and get a new command.",
		catalog.PublishHint(sample.Slot, live.Name, live.Version))
}

// planCheckedCharts is planCharts for targets that may be applied at all.
func (p *planner) planCheckedCharts() error {
	for _, each := range p.Desired.TouchedBy(p.Kind) {
		if each.Target == nil || !p.applies(each.Name) {
			continue
		}
		if err := p.checkTarget(each); err != nil {
			return Fault(err, each.Name)
		}
	}
	return p.planCharts()
}

// checkTarget refuses a sample over a real chart, and a withdrawn release that nobody is asking for.
func (p *planner) checkTarget(of Component) error {
	history, target := p.Facts.Histories[of.Name], *of.Target
	if live := history.liveChart(); history.exists() && p.Desired.Catalog.Mismatch(live, target) == catalog.RealToSample {
		return refusal.Conflict.Errorf("%s", p.Desired.Advice(of, live))
	}
	if !target.Release.Withdrawn {
		return nil
	}
	withdrawn := fmt.Sprintf("Release %s, which has %s %s, is withdrawn.",
		target.Release.Version, of.Name.Spec().Title, target.Version)
	switch deployed, _ := history.Deployed(); {
	case deployed.ChartVersion == target.Version:
		p.plan.Messages.Warn("%s The cluster has that version already.", withdrawn)
	case of.Recalled:
		return refusal.Conflict.Errorf("This command is stale. %s Get a new command.", withdrawn)
	case p.Kind.Unattended():
		return refusal.Conflict.Errorf("%s An unattended upgrade does not apply it. "+
			"Choose another release as the targetRelease, or run the manual upgrade.", withdrawn)
	default:
		p.plan.Messages.Warn("%s It is applied because the cluster has it as the targetRelease.", withdrawn)
	}
	return nil
}
