package plan

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const mostNodeClaimsNamed = 5

func (p *planner) planUninstall() error {
	if claims := p.ownNodeClaims(); len(claims) > 0 {
		return Fault(refusal.Conflict.Errorf("The cluster still has NodeClaims (%d, such as %s). "+
			"Without the Node Autoscaler, nothing would ever remove their machines. "+
			"Move their pods elsewhere, delete the NodePools, wait until no NodeClaim is left, and run the command again.",
			len(claims), strings.Join(claims[:min(len(claims), mostNodeClaimsNamed)], ", ")), component.NA)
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
	// What else is in these is the cluster's own, and must not look like something to clean up.
	p.plan.KeptNamespaces = slices.DeleteFunc(p.plan.KeptNamespaces, func(name string) bool {
		return name == metav1.NamespaceSystem || name == metav1.NamespaceDefault
	})
	p.plan.Done = "Done: neither autoscaler is installed."
	return nil
}

// ownNodeClaims lists those that the installed Node Autoscaler looks after. Karpenters share the NodeClaim CRD, and
// each has its own group for node classes. In doubt, a claim counts.
func (p *planner) ownNodeClaims() []string {
	history := p.Facts.Histories[component.NA]
	if !history.exists() {
		return nil
	}
	groups := p.groupsOfChart(history.live().ChartVersion)
	return slices.DeleteFunc(slices.Clone(p.Facts.NodeClaims), func(name string) bool {
		claim, known := p.Facts.ClaimGroups[name]
		return known && (!slices.Contains(groups, claim.Own) || claim.Class != "" && !slices.Contains(groups, claim.Class))
	})
}

// nodeClassGroups are those of Karpenter's own charts.
var nodeClassGroups = map[values.Provider]string{
	values.AWS: "karpenter.k8s.aws", values.Azure: "karpenter.azure.com", values.GCP: "karpenter.k8s.gcp",
}

// groupsOfChart lists the API groups of one version of the Node Autoscaler's chart. If no release says, it lists
// all that the chart may have.
func (p *planner) groupsOfChart(version string) (groups []string) {
	possible := []string{"karpenter.sh", nodeClassGroups[p.Desired.Provider]}
	for _, release := range p.Desired.Catalog {
		chart := release.Charts[p.Desired.Provider.Slot(component.NA)]
		for _, crd := range chart.CRDs {
			possible = append(possible, crd.Group)
			if chart.Version == version {
				groups = append(groups, crd.Group)
			}
		}
	}
	if groups == nil {
		return possible
	}
	return groups
}
