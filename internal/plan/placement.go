package plan

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// mustCover says what has to be true for each supplier to make a node for a namespace's pods.
var mustCover = map[placement.Supplier]string{
	placement.Fargate:         "a Fargate profile",
	placement.AutoMode:        "a node pool of EKS Auto Mode",
	placement.Autopilot:       "a compute class of GKE Autopilot",
	placement.UnknownSupplier: "a Fargate profile, or a node pool that scales from zero,",
}

// NodesSuffice reports whether the nodes so far show that all is well with placement, whatever the others are like.
// More nodes can only help, but for a DaemonSet or a hard spread, and those matter only if their pods are started.
func (p Preflight) NodesSuffice(reports []Report) bool {
	for _, report := range reports {
		for _, workload := range report.Workloads {
			if !workload.Unchanged && workload.DependsOnEveryNode() {
				return false
			}
			p.checkPlacement(workload, report.Step)
		}
	}
	return len(p.misfits)+len(p.warnings) == 0
}

// checkPlacement refuses pods that no node would take, unless one may be made for them.
func (p *Preflight) checkPlacement(workload Workload, step Step) {
	fit := placement.Check(workload.Workload, p.Nodes)
	if fit.OK() {
		p.checkRoom(workload, fit, step)
		return
	}
	bySize := fit.TooSmall > 0
	supplier := placement.SupplierOf(workload.Workload, p.Nodes)
	switch {
	case workload.OnEveryNode() && (!bySize || supplier != placement.NoSupplier), p.SkipPlacement:
		p.warnings.add("%s", fit.Explain())
	case supplier != placement.NoSupplier:
		p.warnings.add("%s gets no node of those that exist now. The run goes on, since nodes may be made on demand: "+
			"%s has to cover namespace %s and these pods.", workload, mustCover[supplier], workload.Namespace)
	case bySize && step.Component != component.NA && !workload.OnEveryNode() && slices.ContainsFunc(p.Nodes, placement.Node.IsKarpenters):
		p.warnings.add("%s The run goes on, since Karpenter makes nodes on demand: a NodePool has to allow a larger one.", fit.Explain())
	case bySize:
		p.misfits.add("%s", fit.Explain())
		p.fixes.add("Add larger nodes, or set lower requests in %s.", step.WhereToWrite())
	default:
		p.misfits.add("%s", fit.Explain())
		p.fixes.add("Add nodes, or set selectors and tolerations that match in %s.", step.WhereToWrite())
	}
}

// checkRoom warns of what it takes to start a workload's pods on nodes that are in use.
func (p *Preflight) checkRoom(workload Workload, fit placement.Fit, step Step) {
	if workload.OnEveryNode() && fit.TooSmall > 0 {
		p.warnings.add("%s is too large for %s, even when empty, and will not run there.", workload, plaintext.Count(fit.TooSmall, "node"))
	}
	if p.PodsOn == nil || workload.Unchanged || !step.Last {
		return
	}
	room, err := placement.FindRoom(workload.Workload, p.Nodes, func(node placement.Node) ([]placement.Resident, error) {
		return p.PodsOn(node, workload.Workload)
	})
	if err != nil {
		p.warnings.add("The nodes' pods could not be listed, so it is not known whether %s has room: %v", workload, err)
	}
	if room.Preempted > 0 {
		p.warnings.add("%s will preempt about %s of lower priority to make room.", workload, plaintext.Count(room.Preempted, "pod"))
	}
	if room.Pending > 0 {
		p.warnings.add("%s has no free room now for %s, which will be Pending until there is.", workload, plaintext.Count(room.Pending, "pod"))
	}
}
