package plan

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

// checkQuotas adds up all the replicas, less the pods that they replace. Admission judges one pod, on top of those.
func (p *Preflight) checkQuotas(report Report) {
	for _, quota := range report.Quotas {
		for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
			more, total, hard := growth(report, quota, name), quota.Status.Used[name].DeepCopy(), quota.Spec.Hard[name]
			if total.Add(more); more.Sign() > 0 && total.Cmp(hard) > 0 {
				p.refusals.add("The pods of %s would bring %s to %s, and ResourceQuota %s in namespace %s allows %s. Raise the quota.",
					report.Step.Title(), name, &total, quota.Name, quota.Namespace, &hard)
			}
		}
	}
}

// growth returns how much more of a resource a step's Deployments and StatefulSets take from a quota than they do now.
func growth(report Report, quota corev1.ResourceQuota, name corev1.ResourceName) (more resource.Quantity) {
	for _, workload := range report.Workloads {
		if workload.Namespace != quota.Namespace || workload.Kind != "Deployment" && workload.Kind != "StatefulSet" {
			continue
		}
		if covers(quota, workload.Pod) {
			all := usage(workload.Pod, name)
			all.Mul(int64(ptr.Deref(workload.Replicas, 1)))
			more.Add(all)
		}
		for _, pod := range workload.LivePods {
			if covers(quota, pod) {
				more.Sub(usage(pod, name))
			}
		}
	}
	return more
}

// covers knows the usual scope, a list of PriorityClasses. A quota with any other is left to admission.
func covers(quota corev1.ResourceQuota, pod corev1.PodSpec) bool {
	excludes := func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return scope.ScopeName != corev1.ResourceQuotaScopePriorityClass || scope.Operator != corev1.ScopeSelectorOpIn ||
			!slices.Contains(scope.Values, pod.PriorityClassName)
	}
	selector := ptr.Deref(quota.Spec.ScopeSelector, corev1.ScopeSelector{})
	return len(quota.Spec.Scopes) == 0 && !slices.ContainsFunc(selector.MatchExpressions, excludes)
}

func usage(pod corev1.PodSpec, name corev1.ResourceName) resource.Quantity {
	if name == corev1.ResourcePods || name == "count/pods" {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	if limited, isLimit := strings.CutPrefix(string(name), "limits."); isLimit {
		return resourcehelper.PodLimits(&corev1.Pod{Spec: pod}, resourcehelper.PodResourcesOptions{})[corev1.ResourceName(limited)]
	}
	return placement.Requests(pod)[corev1.ResourceName(strings.TrimPrefix(string(name), "requests."))]
}
