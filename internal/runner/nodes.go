package runner

import (
	"context"
	"sync"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// nodeList is the cluster's nodes while they are listed in the background.
type nodeList struct {
	// first gets the first page, or is closed without one. all waits for the last.
	first chan []placement.Node
	all   func() ([]placement.Node, error)
}

// listNodes lists the nodes and reports them in the background. On a large cluster that takes longer than the rest of a run.
func (r *runner) listNodes(ctx context.Context, evidence func() (cloud.Evidence, error)) {
	first := make(chan []placement.Node, 1)
	r.nodes = nodeList{first: first, all: sync.OnceValues(func() ([]placement.Node, error) {
		defer close(first)
		var once sync.Once
		return r.cluster.Nodes(ctx, func(sofar []placement.Node) { once.Do(func() { first <- sofar }) })
	})}
	report := protocol.Nodes{KubeSystemUID: r.facts.KubeSystemUID}
	r.background.Go(func() {
		nodes, err := r.nodes.all()
		if err == nil {
			report.Cloud, err = evidence()
		}
		if err != nil {
			return // The preflight reports it, if it needs them.
		}
		ctx, cancel := context.WithTimeout(ctx, longestOutage)
		defer cancel()
		report.Nodes = placement.Pack(nodes)
		// They only inform the console's own checks and pages. A run does not fail for want of them.
		_ = r.console.tell(ctx, "nodes", report, nil)
	})
}

// neededBy returns the nodes that a preflight has to judge, which are the first page if that suffices.
func (l nodeList) neededBy(preflight plan.Preflight, reports []plan.Report) ([]placement.Node, error) {
	if preflight.Nodes = <-l.first; len(preflight.Nodes) > 0 && preflight.NodesSuffice(reports) {
		return preflight.Nodes, nil
	}
	return l.all()
}
