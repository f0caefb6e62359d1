package placement

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// maxSimulatedPods bounds the work. A workload that gets this far is taken to fit.
const maxSimulatedPods = 200

// crowdingRule limits how many of a workload's own pods share a value of one node label.
type crowdingRule struct {
	topologyKey, description string
	// pods counts what has been placed in each domain.
	pods map[string]int
	// limit returns the most that a domain may hold, as things stand.
	limit func() int
}

func crowdingRules(f filter, nodes []Node) (rules crowding) {
	if affinity := f.workload.Pod.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		for _, term := range affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if f.repelsOwnPods(term) {
				rules = append(rules, crowdingRule{
					topologyKey: term.TopologyKey,
					description: "required anti-affinity allows one pod for each " + term.TopologyKey,
					pods:        map[string]int{},
					limit:       func() int { return 1 },
				})
			}
		}
	}
	for _, constraint := range f.hardSpread {
		// For spread, unlike for affinity, the scheduler takes an empty selector to match no pod.
		selector := constraint.LabelSelector
		if f.selectsOwnPods(selector) && len(selector.MatchLabels)+len(selector.MatchExpressions)+len(constraint.MatchLabelKeys) > 0 {
			rules = append(rules, f.spreadRule(constraint, nodes))
		}
	}
	return rules
}

// repelsOwnPods takes any namespace selector to match, since the labels of namespaces are not reported.
func (f filter) repelsOwnPods(term corev1.PodAffinityTerm) bool {
	elsewhere := len(term.Namespaces) > 0 && term.NamespaceSelector == nil && !slices.Contains(term.Namespaces, f.workload.Namespace)
	othersOnly := slices.ContainsFunc(term.MismatchLabelKeys, labels.Set(f.workload.PodLabels).Has)
	return !elsewhere && !othersOnly && f.selectsOwnPods(term.LabelSelector)
}

func (f filter) selectsOwnPods(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(f.workload.PodLabels))
}

func (f filter) spreadRule(constraint corev1.TopologySpreadConstraint, nodes []Node) crowdingRule {
	pods := map[string]int{}
	for _, node := range nodes {
		if f.countsForSpread(constraint, node) {
			pods[node.Labels[constraint.TopologyKey]] = 0
		}
	}
	return crowdingRule{
		topologyKey: constraint.TopologyKey,
		description: fmt.Sprintf("topologySpreadConstraints allows a skew of %d over %s", constraint.MaxSkew, constraint.TopologyKey),
		pods:        pods,
		limit: func() int {
			if len(pods) == 0 || constraint.MinDomains != nil && len(pods) < int(*constraint.MinDomains) {
				return int(constraint.MaxSkew)
			}
			return slices.Min(slices.Collect(maps.Values(pods))) + int(constraint.MaxSkew)
		},
	}
}

// countsForSpread reports whether the node makes a domain. By default a tainted one does, although it takes no pod.
func (f filter) countsForSpread(constraint corev1.TopologySpreadConstraint, node Node) bool {
	for _, other := range f.hardSpread {
		if _, ok := node.Labels[other.TopologyKey]; !ok {
			return false
		}
	}
	if policy := constraint.NodeAffinityPolicy; (policy == nil || *policy == corev1.NodeInclusionPolicyHonor) && !f.selects(node) {
		return false
	}
	if policy := constraint.NodeTaintsPolicy; policy != nil && *policy == corev1.NodeInclusionPolicyHonor {
		_, tainted := f.untolerated(node)
		return !tainted
	}
	return true
}

// crowding is all the rules of one workload.
type crowding []crowdingRule

// obstacle returns a function that names the rule which keeps the next pod off a node, or gives "".
func (c crowding) obstacle() func(Node) string {
	limits := make([]int, len(c))
	for i, rule := range c {
		limits[i] = rule.limit()
	}
	return func(node Node) string {
		for i, rule := range c {
			if domain, ok := node.Labels[rule.topologyKey]; ok && rule.pods[domain] >= limits[i] {
				return rule.description
			}
		}
		return ""
	}
}

// add counts a pod that was placed on a node.
func (c crowding) add(node Node) {
	for _, rule := range c {
		if domain, ok := node.Labels[rule.topologyKey]; ok {
			rule.pods[domain]++
		}
	}
}

// place puts pods on the nodes one at a time, as the scheduler does. It returns how many found one,
// and the rule that stopped the next.
func place(wanted int, eligible []Node, rules crowding) (placed int, stoppedBy string) {
	if len(eligible) == 0 {
		return 0, ""
	}
	for placed = range min(wanted, maxSimulatedPods) {
		obstacle := rules.obstacle()
		free := slices.IndexFunc(eligible, func(node Node) bool { return obstacle(node) == "" })
		if free < 0 {
			return placed, obstacle(eligible[len(eligible)-1])
		}
		rules.add(eligible[free])
	}
	return wanted, ""
}
