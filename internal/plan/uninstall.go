package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const mostNodeClaimsNamed = 5

func (p *planner) planUninstall() error {
	if claims := p.Facts.NodeClaims; len(claims) > 0 {
		return refusal.Conflict.Errorf("The cluster still has NodeClaims (%d, such as %s). "+
			"Without the Node Autoscaler, nothing would ever remove their machines. "+
			"Move their pods elsewhere, delete the NodePools, wait until no NodeClaim is left, and run the command again.",
			len(claims), strings.Join(claims[:min(len(claims), mostNodeClaimsNamed)], ", "))
	}
	keptCRDs := map[string]bool{}
	for _, each := range slices.Backward(p.Desired.Components) {
		title := each.Name.Spec().Title
		if len(p.Facts.Histories[each.Name]) > 0 {
			p.plan.Steps = append(p.plan.Steps, Step{Component: each.Name, Release: each.Release, Action: "Uninstall " + title})
		} else {
			p.plan.Messages.Note("The %s is not installed.", title)
		}
		for _, release := range p.Desired.Catalog {
			for _, crd := range release.Charts[p.Desired.Provider.Slot(each.Name)].CRDs {
				if slices.Contains(p.Facts.CRDs, crd.Name) {
					keptCRDs[crd.Name] = true
				}
			}
		}
	}
	p.plan.KeptCRDs, p.plan.KeptNamespaces = slices.Sorted(maps.Keys(keptCRDs)), slices.Sorted(maps.Keys(p.Facts.Namespaces))
	p.plan.Done = "Done: neither autoscaler is installed."
	return nil
}
