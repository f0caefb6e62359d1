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
	target, title := *of.Target, of.Name.Spec().Title
	steps := []catalog.Pin{target}
	var jump, fix string
	switch {
	case live == nil:
		jump = fmt.Sprintf("The version of the live %s cannot be read, so going to %s may be a downgrade.", title, target.Version)
	case target.Downgrades(live):
		jump = fmt.Sprintf("The %s is at %s, so going to %s would be a downgrade.", title, live.Original(), target.Version)
		fix = " Choose a newer targetRelease."
	default:
		published := p.Desired.Path(live, target)
		fix = " Use the upgrade command, which goes through each published minor."
		if _, isInstall := p.Kind.Installs(); !isInstall {
			steps, fix = published, " Publish a release with that minor to the cluster's channel."
		}
		if skipped := catalog.Skipped(live, steps, published); len(skipped) > 0 {
			jump = fmt.Sprintf("The %s is at %s, so going to %s would skip minor %s.",
				title, live.Original(), target.Version, strings.Join(skipped, ", "))
		}
	}
	if jump == "" {
		return steps, nil
	}
	if !p.Options.AllowVersionJump {
		return nil, refusal.Conflict.Errorf("%s%s To go on anyway, export CLOUDPILOT_ALLOW_VERSION_JUMP=true.", jump, fix)
	}
	p.plan.Messages.Warn("%s CLOUDPILOT_ALLOW_VERSION_JUMP allows it.", jump)
	return steps, nil
}
