// Package placement works out which nodes a workload's pods fit, with the scheduler's own matching code.
// It looks at labels, taints and sizes, and not at affinity to other workloads' pods. It does no I/O.
package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

// Node is what the scheduler's filters read of a node.
type Node struct {
	Name          string            `json:"name"`
	Labels        map[string]string `json:"labels,omitempty"`
	Taints        []corev1.Taint    `json:"taints,omitempty"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
	// Allocatable is known only to a runner. A node without it holds any pod.
	Allocatable corev1.ResourceList `json:"-"`
}

// Workload is something that runs pods.
type Workload struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Replicas is how many pods run at once. Nil means one.
	Replicas  *int32            `json:"replicas"`
	PodLabels map[string]string `json:"podLabels"`
	Pod       corev1.PodSpec    `json:"pod"`
}

func (w Workload) String() string { return w.Kind + " " + w.Name }

// OnEveryNode reports whether the workload runs wherever it fits, and so needs no set number of nodes.
func (w Workload) OnEveryNode() bool { return w.Kind == "DaemonSet" }

// DependsOnEveryNode reports whether one more node could make the workload fit worse.
func (w Workload) DependsOnEveryNode() bool {
	return w.OnEveryNode() || len(newFilter(w).hardSpread) > 0
}

func (w Workload) wanted() int { return int(ptr.Deref(w.Replicas, 1)) }

// Fit says how a workload fits a cluster.
type Fit struct {
	Workload Workload
	// Placed is how many of the Wanted pods find a node.
	Wanted, Placed int
	// Eligible is how many of the Nodes would take one pod.
	Nodes, Eligible int
	// Obstacles counts the other nodes by what is in the way.
	Obstacles map[string]int
	// TooSmall counts those of them that have only their size in the way.
	TooSmall int
	// Crowding is the rule that keeps further pods off the eligible nodes, if one does.
	Crowding string
}

// OK reports whether every pod finds a node.
func (f Fit) OK() bool { return f.Placed >= f.Wanted }

// Check places a workload's pods on the nodes.
func Check(workload Workload, nodes []Node) Fit {
	fit := Fit{Workload: workload, Wanted: workload.wanted(), Nodes: len(nodes), Obstacles: map[string]int{}}
	filter := newFilter(workload)
	eligible := make([]Node, 0, len(nodes))
	for _, node := range nodes {
		if obstacle := filter.ruleObstacle(node); obstacle != "" {
			fit.Obstacles[obstacle]++
		} else if obstacle := filter.sizeObstacle(node); obstacle != "" {
			fit.Obstacles[obstacle]++
			fit.TooSmall++
		} else {
			eligible = append(eligible, node)
		}
	}
	fit.Eligible = len(eligible)
	fit.Placed, fit.Crowding = place(fit.Wanted, eligible, crowdingRules(filter, nodes))
	return fit
}

// maxObstaclesNamed keeps a message short where every node has a taint of its own.
const maxObstaclesNamed = 5

// Explain says why the workload does not fit, in a sentence.
func (f Fit) Explain() string {
	if f.Nodes == 0 {
		return fmt.Sprintf("%s fits no node, since the cluster has none.", f.Workload)
	}
	var reasons []string
	if f.Crowding != "" {
		reasons = append(reasons, f.Crowding)
	}
	obstacles := slices.SortedFunc(maps.Keys(f.Obstacles), func(a, b string) int {
		if more := f.Obstacles[b] - f.Obstacles[a]; more != 0 {
			return more
		}
		return strings.Compare(a, b)
	})
	for _, obstacle := range obstacles[:min(len(obstacles), maxObstaclesNamed)] {
		reasons = append(reasons, fmt.Sprintf("%s %s", plaintext.Count(f.Obstacles[obstacle], "node"), obstacle))
	}
	if f.Eligible == 0 {
		return fmt.Sprintf("%s fits no node: %s.", f.Workload, strings.Join(reasons, "; "))
	}
	return fmt.Sprintf("%s needs room for %s and has it for %d, on %s: %s.",
		f.Workload, plaintext.Count(f.Wanted, "pod"), f.Placed, plaintext.Count(f.Eligible, "eligible node"), strings.Join(reasons, "; "))
}
