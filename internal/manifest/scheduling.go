package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (f *findings) checkScheduling(at values.Path, pod corev1.PodSpec) {
	f.checkLabels(at.Child("nodeSelector"), pod.NodeSelector)
	for i, toleration := range pod.Tolerations {
		f.checkToleration(path(at, "tolerations", i), toleration)
	}
	for i, constraint := range pod.TopologySpreadConstraints {
		at := path(at, "topologySpreadConstraints", i)
		if constraint.MaxSkew < 1 || constraint.TopologyKey == "" {
			f.add(at, "needs a topologyKey, and a maxSkew of 1 or more")
		}
		oneOf(f, at.Child("whenUnsatisfiable"), constraint.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	}
	if pod.Affinity == nil {
		return
	}
	if nodes := pod.Affinity.NodeAffinity; nodes != nil {
		f.checkNodeAffinity(path(at, "affinity", "nodeAffinity"), nodes)
	}
	if pods := pod.Affinity.PodAntiAffinity; pods != nil {
		for i, term := range pods.RequiredDuringSchedulingIgnoredDuringExecution {
			if term.TopologyKey == "" {
				f.add(path(at, "affinity", "podAntiAffinity", required, i), "needs a topologyKey")
			}
		}
	}
}

func (f *findings) checkToleration(at values.Path, toleration corev1.Toleration) {
	// A misspelt field has been reported, and would only be reported again as what its absence leads to.
	for _, problem := range f.problems {
		if at.Contains(problem.Path) {
			return
		}
	}
	oneOf(f, at.Child("operator"), toleration.Operator, "", corev1.TolerationOpEqual, corev1.TolerationOpExists, corev1.TolerationOpLt, corev1.TolerationOpGt)
	oneOf(f, at.Child("effect"), toleration.Effect, "", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	switch {
	case toleration.Key != "":
		f.checkLabelKey(at.Child("key"), toleration.Key)
	case toleration.Operator != corev1.TolerationOpExists:
		f.add(at, "has no key, so it needs operator: Exists")
	}
	if toleration.Operator == corev1.TolerationOpExists && toleration.Value != "" {
		f.add(at.Child("value"), "must be left out with operator: Exists; or use operator: Equal")
	} else {
		f.checkLabelValue(at.Child("value"), toleration.Value)
	}
	if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
		f.add(at.Child("tolerationSeconds"), "needs effect: NoExecute")
	}
}

func (f *findings) checkNodeAffinity(at values.Path, affinity *corev1.NodeAffinity) {
	if selector := affinity.RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		if len(selector.NodeSelectorTerms) == 0 {
			f.add(path(at, required, "nodeSelectorTerms"), "needs at least one term; to have none, set nodeAffinity: null")
		}
		for i, term := range selector.NodeSelectorTerms {
			f.checkTerm(path(at, required, "nodeSelectorTerms", i), term)
		}
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		if term.Weight < 1 || term.Weight > 100 {
			f.add(path(at, preferred, i, "weight"), "must be from 1 to 100")
		}
		f.checkTerm(path(at, preferred, i, "preference"), term.Preference)
	}
}

func (f *findings) checkTerm(at values.Path, term corev1.NodeSelectorTerm) {
	for i, requirement := range term.MatchExpressions {
		at := path(at, "matchExpressions", i)
		f.checkLabelKey(at.Child("key"), requirement.Key)
		switch given := requirement.Values; requirement.Operator {
		case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
			if len(given) == 0 {
				f.add(at, "needs values with operator %s", requirement.Operator)
			}
		case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
			if len(given) > 0 {
				f.add(at.Child("values"), "must be left out with operator %s", requirement.Operator)
			}
		case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
			if len(given) != 1 || !isInteger(given[0]) {
				f.add(at, "needs one whole number, in quotes, with operator %s", requirement.Operator)
			}
		default:
			f.add(at.Child("operator"), "must be one of [In NotIn Exists DoesNotExist Gt Lt]")
		}
	}
}
