package run

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const mostNodeClaimsNamed = 5

func (p *planner) planUninstall() error {
	if claims := p.facts.nodeClaims; len(claims) > 0 {
		return refusal.Conflict.Errorf("The cluster still has NodeClaims (%d, such as %s). Without the Node Autoscaler, nothing would ever remove their machines. "+
			"Move their pods elsewhere, delete the NodePools, wait until no NodeClaim is left, and run the command again.",
			len(claims), strings.Join(claims[:min(len(claims), mostNodeClaimsNamed)], ", "))
	}
	var crds []string
	for _, component := range slices.Backward(p.cluster.Provider.Components()) {
		if len(p.facts.history(component)) > 0 {
			p.addStep(plannedStep{Component: component})
		} else {
			p.reply.note("The %s is not installed.", component.Names().Title)
		}
		for _, published := range p.catalog {
			for _, crd := range published.Charts[p.cluster.Provider.Slot(component)].CRDs {
				if p.facts.has("CustomResourceDefinition", crd.Name) {
					crds = append(crds, crd.Name)
				}
			}
		}
	}
	if slices.Sort(crds); len(crds) > 0 {
		p.reply.set("crds-stay", strings.Join(slices.Compact(crds), ", "))
	}
	p.reply.flag("namespace-stays", p.facts.namespacePhase != "")
	p.reply.set("done", "Done: neither autoscaler is installed.")
	return nil
}
