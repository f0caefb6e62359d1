package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// mostCandidates keeps the search cheap. A label with more values than this is taken to be possible.
const mostCandidates = 100

// ImpossibleLabel returns a label on which a pod's selector and required affinity disagree, so that no node could
// ever match both. It is "" if some node could.
func ImpossibleLabel(pod corev1.PodSpec) (label string) {
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil || pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return ""
	}
	for _, term := range pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		byLabel := map[string][]corev1.NodeSelectorRequirement{}
		for _, requirement := range term.MatchExpressions {
			byLabel[requirement.Key] = append(byLabel[requirement.Key], requirement)
		}
		labels := slices.Sorted(maps.Keys(byLabel))
		at := slices.IndexFunc(labels, func(key string) bool { return !isPossible(key, byLabel[key], pod.NodeSelector) })
		if at < 0 {
			return ""
		}
		label = labels[at]
	}
	return label
}

// isPossible tries each value of one label that could make a difference.
func isPossible(key string, requirements []corev1.NodeSelectorRequirement, selector map[string]string) bool {
	candidates := []map[string]string{selector}
	if _, selected := selector[key]; !selected {
		candidates = append(candidates, map[string]string{key: "any other value"})
		for _, requirement := range requirements {
			if requirement.Operator == corev1.NodeSelectorOpGt || requirement.Operator == corev1.NodeSelectorOpLt {
				return true
			}
			for _, value := range requirement.Values {
				candidates = append(candidates, map[string]string{key: value})
			}
		}
	}
	affinity, err := nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}}})
	return err != nil || len(candidates) > mostCandidates || slices.ContainsFunc(candidates, func(labels map[string]string) bool {
		node := &corev1.Node{}
		node.Labels = labels
		return affinity.Match(node)
	})
}
