package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// leaveForeign takes the components that are someone else's out of a run which would change them, and refuses the
// run if it is left with nothing to do.
func (p *planner) leaveForeign() error {
	touched := p.Desired.TouchedBy(p.Kind)
	_, isInstall := p.Kind.Installs()
	var causes sentences
	ownsOne, leavesRelease, adoptable := false, false, false
	for _, each := range touched {
		exists := p.Facts.Histories[each.Name].exists()
		adoptable = adoptable || slices.ContainsFunc(p.Facts.Found[each.Name], Controller.Adoptable)
		cause := p.whyForeign(each)
		if cause == "" {
			ownsOne = ownsOne || exists
			continue
		}
		causes.add("%s", cause)
		leavesRelease = leavesRelease || exists
		p.Desired.Components = slices.DeleteFunc(slices.Clone(p.Desired.Components), func(other Component) bool {
			return other.Name == each.Name
		})
	}
	switch {
	case ownsOne || p.Kind == Uninstall && !leavesRelease:
	case len(causes) > 0:
		return refusal.Conflict.Errorf("%s Nothing was changed.", strings.Join(causes, " "))
	case adoptable && !isInstall:
		return refusal.Conflict.Errorf("No autoscaler is installed under this record's release names, but the cluster "+
			"has one. %s", offerAdoption(p.Desired.Record[values.ClusterName]))
	}
	for _, cause := range causes {
		p.plan.Messages.Warn("%s", cause)
	}
	return nil
}

// whyForeign says why a component is not the console's to change, or returns "".
func (p *planner) whyForeign(of Component) string {
	title, history := of.Name.Spec().Title, p.Facts.Histories[of.Name]
	if owner := ManagedBy(p.Facts.Seen[of.Name], p.Facts.Found[of.Name]); owner != "" {
		return managedElsewhere(title, owner)
	}
	// A slip in a record's names must not replace or remove some other application.
	chart := history.live().Chart
	isOurs := of.Release == of.Name.Spec().DefaultRelease || of.Adoption != nil || chart == "" ||
		of.Name.HasChart(chart, p.Desired.ChartNames(of.Name))
	if history.exists() && !isOurs {
		return fmt.Sprintf("Helm release %s has the chart %s, which is not a %s that this console knows, so it is "+
			"left alone. Publish that chart, or correct the record's release name.", of.Release, chart, title)
	}
	return ""
}

func managedElsewhere(title, owner string) string {
	return fmt.Sprintf("The %s is managed by %s, which would undo any change, so it is left alone. "+
		"Change it there; the Values page has a values file for that.", title, owner)
}
