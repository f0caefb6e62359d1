package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// filter decides whether one node would take one pod of a workload.
type filter struct {
	workload    Workload
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	hardSpread  []corev1.TopologySpreadConstraint
	requests    corev1.ResourceList
	// candidate is filled anew for each node, since making thousands of these is most of a check.
	candidate *corev1.Node
}

func newFilter(workload Workload) filter {
	f := filter{
		workload:    workload,
		affinity:    nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: workload.Pod}),
		tolerations: slices.Concat(workload.Pod.Tolerations, addedTolerations(workload)),
		requests:    Requests(workload.Pod),
		candidate:   &corev1.Node{},
	}
	for _, constraint := range workload.Pod.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable == corev1.DoNotSchedule {
			f.hardSpread = append(f.hardSpread, constraint)
		}
	}
	return f
}

// addedTolerations are those that Kubernetes gives a pod by itself.
func addedTolerations(workload Workload) []corev1.Toleration {
	added := []corev1.Toleration{
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	}
	if workload.OnEveryNode() {
		for _, key := range []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable} {
			added = append(added, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	return added
}

// obstacle returns what keeps a pod off the node, as words that follow "a node", or "" if nothing does.
func (f filter) obstacle(node Node) string { return cmp.Or(f.ruleObstacle(node), f.sizeObstacle(node)) }

func (f filter) sizeObstacle(node Node) string {
	name := shortOf(node, f.requests, nil)
	if name == "" {
		return ""
	}
	wanted := f.requests[name]
	return fmt.Sprintf("with less than %s %s allocatable, even when empty", &wanted, name)
}

// ruleObstacle leaves the node's size aside.
func (f filter) ruleObstacle(node Node) string {
	if name := f.workload.Pod.NodeName; name != "" && name != node.Name {
		return "not named " + name
	}
	if !f.selects(node) {
		return f.missingLabel(node)
	}
	if taint, found := f.untolerated(node); found {
		return "with the untolerated taint " + taint.ToString()
	}
	for _, constraint := range f.hardSpread {
		if _, ok := node.Labels[constraint.TopologyKey]; !ok {
			return fmt.Sprintf("without the label %s, which topologySpreadConstraints needs", constraint.TopologyKey)
		}
	}
	return ""
}

func (f filter) selects(node Node) bool {
	f.candidate.Name, f.candidate.Labels = node.Name, node.Labels
	// A term that does not parse matches nothing, here as in the scheduler.
	matches, _ := f.affinity.Match(f.candidate)
	return matches
}

func (f filter) untolerated(node Node) (corev1.Taint, bool) {
	taints := node.Taints
	if node.Unschedulable {
		taints = append(slices.Clip(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	// Where the API server admits Gt and Lt in a toleration, the scheduler honours them.
	const comparisonOperators = true
	return scheduling.FindMatchingUntoleratedTaint(logr.Discard(), taints, f.tolerations, func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule
	}, comparisonOperators)
}

// missingLabel words the refusal of a node that the selector or the affinity does not select.
func (f filter) missingLabel(node Node) string {
	selector := f.workload.Pod.NodeSelector
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if value, ok := node.Labels[key]; !ok || value != selector[key] {
			return fmt.Sprintf("without the label %s=%s", key, selector[key])
		}
	}
	var terms []string
	for _, term := range f.workload.Pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		var requirements []string
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			requirements = append(requirements, strings.TrimSpace(
				fmt.Sprintf("%s %s %s", requirement.Key, requirement.Operator, strings.Join(requirement.Values, ","))))
		}
		terms = append(terms, strings.Join(requirements, " and "))
	}
	return fmt.Sprintf("outside the node affinity (%s)", strings.Join(terms, ", or "))
}
