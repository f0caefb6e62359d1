package runner

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

var (
	workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "Pod"}
	// providedKinds are those that pods depend on, and that a chart may bring with it.
	providedKinds = []string{"Secret", "PriorityClass", "StorageClass"}
)

// reportOf describes a step's objects for plan.Preflight. It also returns the object of each of the report's workloads.
func reportOf(step plan.Step, objects []*kube.Object) (report plan.Report, workloads []runtime.Object, err error) {
	report.Step = step
	for _, object := range objects {
		if slices.Contains(providedKinds, object.GetKind()) {
			report.Provided = append(report.Provided, kube.Describe(object))
		}
		hook := helm.HookEvents(object)
		runs := hook == "" || strings.Contains(hook, "install") || strings.Contains(hook, "upgrade") || step.Returns()
		if !runs || !slices.Contains(workloadKinds, object.GetKind()) {
			continue
		}
		typed, err := scheme.Scheme.New(object.GroupVersionKind())
		if err != nil {
			continue // It is a custom resource with the name of a built-in kind.
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
			return plan.Report{}, nil, fmt.Errorf("%s: %w", kube.Describe(object), err)
		}
		template, _, replicas := manifest.PodsOf(typed)
		if template == nil {
			continue
		}
		workload := plan.Workload{Secrets: neededSecrets(template.Spec), Workload: placement.Workload{
			Kind: object.GetKind(), Name: object.GetName(), Namespace: object.GetNamespace(),
			Replicas: replicas, PodLabels: template.Labels, Pod: template.Spec,
		}}
		if set, isSet := typed.(*appsv1.StatefulSet); isSet {
			workload.StorageClasses = kube.StorageClassesOf(set)
		}
		report.Workloads, workloads = append(report.Workloads, workload), append(workloads, typed)
	}
	return report, workloads, nil
}

// neededSecrets lists the Secrets that a pod names, but for the optional ones.
func neededSecrets(pod corev1.PodSpec) (names []string) {
	need := func(name string, optional *bool) {
		if !ptr.Deref(optional, false) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, secret := range pod.ImagePullSecrets {
		need(secret.Name, nil)
	}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			need(volume.Secret.SecretName, volume.Secret.Optional)
		}
		for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				need(source.Secret.Name, source.Secret.Optional)
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				need(source.SecretRef.Name, source.SecretRef.Optional)
			}
		}
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				need(from.SecretKeyRef.Name, from.SecretKeyRef.Optional)
			}
		}
	}
	return names
}
