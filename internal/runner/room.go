package runner

import (
	"context"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// podFields are those of a workload whose change starts pods.
var podFields = []fields.Path{{"spec", "template"}, {"spec", "replicas"}}

// markUnchanged notes the workloads that all of a component's steps leave running as they are.
func markUnchanged(steps []*step) {
	last := steps[len(steps)-1]
	for _, s := range steps {
		for i, workload := range s.report.Workloads {
			startsPods := func(each change) bool {
				return each.id.isOf(workload) && slices.ContainsFunc(podFields, func(path fields.Path) bool {
					return !reflect.DeepEqual(path.Lookup(each.live), path.Lookup(each.planned))
				})
			}
			s.report.Workloads[i].Unchanged = s.isLive(workload) && !slices.ContainsFunc(last.changes, startsPods)
		}
	}
}

// readQuotas adds to a step's report its namespace's quotas, and the pods that count against them.
func (r *runner) readQuotas(ctx context.Context, s *step) (err error) {
	namespace := s.Release.Namespace
	if s.newNamespaces[namespace] {
		return nil
	}
	var pods []corev1.Pod
	if s.report.Quotas, err = r.cluster.Quotas(ctx, namespace); len(s.report.Quotas) > 0 {
		pods, err = r.cluster.PodsIn(ctx, namespace)
	}
	if err != nil {
		return r.cluster.Unreadable(err)
	}
	// One that the chart brings is about to change.
	s.report.Quotas = slices.DeleteFunc(s.report.Quotas, func(quota corev1.ResourceQuota) bool {
		return slices.ContainsFunc(s.objects, func(object *kube.Object) bool { return kube.Describe(object) == "ResourceQuota/"+quota.Name })
	})
	for i, workload := range s.report.Workloads {
		for _, pod := range pods {
			if isPodOf(workload.Workload, &pod) {
				s.report.Workloads[i].LivePods = append(s.report.Workloads[i].LivePods, pod.Spec)
			}
		}
	}
	return nil
}

func isPodOf(workload placement.Workload, pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	if owner == nil || pod.Namespace != workload.Namespace || owner.Kind != podOwners[workload.Kind].Kind {
		return false
	}
	// A ReplicaSet is named after its Deployment and its template.
	return strings.TrimSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"]) == workload.Name
}

// residents returns what lists a node's pods for plan.Preflight. It reads each node's once.
func (r *runner) residents(ctx context.Context) func(placement.Node, placement.Workload) ([]placement.Resident, error) {
	read := map[string][]corev1.Pod{}
	return func(node placement.Node, besides placement.Workload) (residents []placement.Resident, err error) {
		if _, known := read[node.Name]; !known {
			pods, err := r.cluster.PodsOn(ctx, node.Name)
			if err != nil {
				return nil, err
			}
			read[node.Name] = pods
		}
		for _, pod := range read[node.Name] {
			if !isPodOf(besides, &pod) {
				residents = append(residents, placement.Resident{Priority: ptr.Deref(pod.Spec.Priority, 0), Requests: placement.Requests(pod.Spec)})
			}
		}
		return residents, nil
	}
}
