package preview

import (
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// WithdrawnRelease is the finding of a cluster whose own target is a release that has been withdrawn.
const WithdrawnRelease check.Code = "withdrawn-release"

func withdrawnWarnings(desired plan.Desired) []check.Finding {
	for _, each := range desired.Components {
		if each.Target != nil && each.Target.Release.Withdrawn {
			return []check.Finding{{Code: WithdrawnRelease, Severity: check.Warning, Message: fmt.Sprintf(
				"Release %s is withdrawn. Manual commands still apply it, and unattended ones do not. "+
					"Choose another release as the targetRelease, or follow the channel.", each.Target.Release.Version)}}
		}
	}
	return nil
}
