package plan

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// pathFrom returns the charts to apply over a live version, and refuses a jump that was not allowed.
func (p *planner) pathFrom(live *semver.Version, of Component) ([]catalog.Pin, error) {
	steps, jump, fix := p.stepsFrom(live, of)
	chart := p.Facts.Histories[of.Name].liveChart()
	advice := p.Desired.Advice(of, chart)
	switch mismatch := p.Desired.Catalog.Mismatch(chart, *of.Target); {
	case mismatch == catalog.SampleToReal:
		follows := continues(chart, *of.Target)
		// Within one major version, a minor that is missing is as likely a cause.
		if follows && jump != "" && live != nil && live.Major() == semver.MustParse(of.Target.Version).Major() {
			advice += fmt.Sprintf(" If the target was made from the sample, it can be upgraded in place. %s%s", jump, fix)
		}
		return p.pathFromSample(of, advice, steps, follows && jump == "")
	case mismatch == catalog.RealToSample:
		return nil, refusal.Conflict.Errorf("%s", advice)
	case jump == "":
		return steps, nil
	case p.Options.AllowVersionJump:
		p.plan.Messages.Warn("%s CLOUDPILOT_ALLOW_VERSION_JUMP allows it.", jump)
		return steps, nil
	case advice != "":
		jump, fix = advice, ""
	}
	return nil, refusal.Conflict.Errorf("%s%s To go on anyway, export CLOUDPILOT_ALLOW_VERSION_JUMP=true.", jump, fix)
}

// stepsFrom returns the charts to apply and, if they make a jump, what it is and how to avoid it.
func (p *planner) stepsFrom(live *semver.Version, of Component) (steps []catalog.Pin, jump, fix string) {
	target, title := *of.Target, of.Name.Spec().Title
	steps = []catalog.Pin{target}
	if live == nil {
		return steps, fmt.Sprintf("The version of the live %s cannot be read, so going to %s may be a downgrade.",
			title, target.Version), ""
	}
	going := fmt.Sprintf("The %s is at %s, so going to %s", title, live.Original(), target.Version)
	if target.Downgrades(live) {
		return steps, going + " would be a downgrade.", " Choose a newer targetRelease."
	}
	published := p.Desired.Path(live, target)
	if _, isInstall := p.Kind.Installs(); !isInstall {
		steps = published
	}
	const useUpgrade = " Use the upgrade command, which goes through each published minor."
	if skipped := catalog.Skipped(live, steps, published); len(skipped) > 0 {
		fix = " Publish a release with that minor to the cluster's channel. If the chart never had it, " +
			"publish the chart after the gap again, with upgradesFrom naming the version before the gap."
		if pin, ok := p.Desired.Catalog.WithdrawnAmong(skipped, target.Slot, p.Desired.Channel); ok {
			fix = fmt.Sprintf(" Release %s, which has %s, is withdrawn. Offer it again, or publish another patch of that minor.",
				pin.Release.Version, pin.Version)
		}
		if len(steps) < len(published) {
			fix = useUpgrade
		}
		return steps, fmt.Sprintf("%s would skip minor %s.", going, strings.Join(skipped, ", ")), fix
	}
	if step, ok := catalog.Unreachable(live, steps); ok {
		fix = " Publish a release with that version to the cluster's channel."
		if len(steps) < len(published) {
			fix = useUpgrade
		}
		return steps, fmt.Sprintf("%s would skip %s, the oldest version that %s upgrades from.",
			going, step.UpgradesFrom, step.Version), fix
	}
	return steps, "", ""
}

// Jump says why an upgrade would refuse to take a component from a version to its target, or returns "".
func (d Desired) Jump(of Component, version string) string {
	live, _ := semver.NewVersion(version) // One that cannot be read is a jump too.
	upgrade := &planner{Request: Request{Kind: Upgrade, Desired: d}}
	_, jump, _ := upgrade.stepsFrom(live, of)
	return jump
}

// continues reports whether a real chart looks like a later version of a live sample, as one made from it would.
func continues(sample catalog.Live, target catalog.Pin) bool {
	return (sample.Name == "" || sample.Name == target.Name) && target.Ahead(sample.Version)
}

// pathFromSample keeps the steps only if they continue the sample. The preflight then says whether they can be applied.
func (p *planner) pathFromSample(of Component, advice string, steps []catalog.Pin, follow bool) ([]catalog.Pin, error) {
	if !follow {
		if !p.Options.AllowVersionJump {
			return nil, refusal.Conflict.Errorf("%s", advice)
		}
		steps = []catalog.Pin{*of.Target}
	}
	p.plan.Messages.Warn("The live %s is a sample. If the cluster refuses the real chart in its place, "+
		"uninstall the sample, and run the install command.", of.Name.Spec().Title)
	return steps, nil
}
