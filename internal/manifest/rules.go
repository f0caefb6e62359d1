package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The API server's own validation cannot be imported. These are its rules for the fields that values usually reach;
// the preflight's dry run applies the rest.

func path(at values.Path, keys ...any) values.Path {
	for _, key := range keys {
		at = at.Child(fmt.Sprint(key))
	}
	return at
}

func oneOf[T ~string](f *findings, at values.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		f.add(at, "must be one of %v", slices.DeleteFunc(allowed, func(word T) bool { return word == "" }))
	}
}

func (f *findings) checkObject(object any, kind string) {
	if meta, ok := object.(metav1.Object); ok {
		f.checkMetadata(values.Path{"metadata"}, meta.GetLabels(), meta.GetAnnotations())
		// The names of roles and their bindings may be almost anything.
		if name := meta.GetName(); !strings.Contains(kind, "Role") && meta.GetGenerateName() == "" {
			f.checkName(values.Path{"metadata", "name"}, name)
		}
	}
	switch object := object.(type) {
	case *appsv1.Deployment:
		at, strategy := values.Path{"spec", "strategy"}, object.Spec.Strategy
		oneOf(f, at.Child("type"), strategy.Type, "", appsv1.RecreateDeploymentStrategyType, appsv1.RollingUpdateDeploymentStrategyType)
		if strategy.Type == appsv1.RecreateDeploymentStrategyType && strategy.RollingUpdate != nil {
			f.add(at.Child("type"), "is Recreate, which rules out rollingUpdate; set rollingUpdate: null beside it")
		}
	case *appsv1.StatefulSet:
		for i, claim := range object.Spec.VolumeClaimTemplates {
			f.checkClaim(path(nil, "spec", "volumeClaimTemplates", i, "spec"), claim.Spec)
		}
	case *corev1.PersistentVolumeClaim:
		f.checkClaim(values.Path{"spec"}, object.Spec)
	case *policyv1.PodDisruptionBudget:
		if object.Spec.MinAvailable != nil && object.Spec.MaxUnavailable != nil {
			f.add(values.Path{"spec", "minAvailable"}, "cannot stand beside maxUnavailable; set one of them to null")
			f.alsoAt(values.Path{"spec", "maxUnavailable"})
		}
	}
}

func (f *findings) checkClaim(at values.Path, claim corev1.PersistentVolumeClaimSpec) {
	if claim.Resources.Requests.Storage().Sign() <= 0 {
		f.add(path(at, "resources", "requests", "storage"), "must be a size above zero, such as 10Gi")
	}
}

func (f *findings) checkName(at values.Path, name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		f.add(at, "must be a name of lower-case letters, digits, dots and hyphens")
	}
}

func (f *findings) checkMetadata(at values.Path, labels, annotations map[string]string) {
	f.checkLabels(at.Child("labels"), labels)
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		f.checkLabelKey(path(at, "annotations", key), strings.ToLower(key))
	}
}

func (f *findings) checkLabels(at values.Path, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		f.checkLabelKey(at.Child(key), key)
		f.checkLabelValue(at.Child(key), labels[key])
	}
}

// checkLabelKey checks the key of a map's entry, or a field that holds a key.
func (f *findings) checkLabelKey(at values.Path, key string) {
	add := f.add
	if strings.EqualFold(at[len(at)-1], key) {
		add = f.addOfShape
	}
	if !f.full() && len(validation.IsQualifiedName(key)) > 0 {
		add(at, "needs a key like example.com/name: up to 63 letters, digits and -_. after an optional domain")
	}
}

func (f *findings) checkLabelValue(at values.Path, value string) {
	if !f.full() && len(validation.IsValidLabelValue(value)) > 0 {
		f.add(at, "must be a label value: up to 63 letters, digits and -_. that start and end with a letter or digit")
	}
}

func (f *findings) checkPods(template *corev1.PodTemplateSpec, at values.Path, replicas *int32, owner any) {
	if replicas != nil && *replicas < 0 {
		f.add(values.Path{"spec", "replicas"}, "cannot be negative")
	}
	if at != nil {
		f.checkMetadata(at.Child("metadata"), template.Labels, template.Annotations)
	}
	if deployment, ok := owner.(*appsv1.Deployment); ok && deployment.Spec.Selector != nil {
		for _, key := range slices.Sorted(maps.Keys(deployment.Spec.Selector.MatchLabels)) {
			if labels.Set(template.Labels).Get(key) != deployment.Spec.Selector.MatchLabels[key] {
				f.add(path(at, "metadata", "labels", key), "is part of the Deployment's selector, and cannot be changed")
			}
		}
	}
	at, pod := at.Child("spec"), template.Spec
	f.checkScheduling(at, pod)
	oneOf(f, at.Child("dnsPolicy"), pod.DNSPolicy, "", corev1.DNSClusterFirst, corev1.DNSClusterFirstWithHostNet, corev1.DNSDefault, corev1.DNSNone)
	if pod.PriorityClassName != "" {
		f.checkName(at.Child("priorityClassName"), pod.PriorityClassName)
	}
	volumes := map[string]bool{}
	for _, volume := range pod.Volumes {
		volumes[volume.Name] = true
	}
	if set, ok := owner.(*appsv1.StatefulSet); ok {
		for _, claim := range set.Spec.VolumeClaimTemplates {
			volumes[claim.Name] = true
		}
	}
	for i, container := range pod.InitContainers {
		f.checkContainer(path(at, "initContainers", i), container, volumes)
	}
	for i, container := range pod.Containers {
		f.checkContainer(path(at, "containers", i), container, volumes)
	}
}

func (f *findings) checkContainer(at values.Path, container corev1.Container, volumes map[string]bool) {
	if len(validation.IsDNS1123Label(container.Name)) > 0 {
		f.add(at.Child("name"), "must be a name of lower-case letters, digits and hyphens")
	}
	if container.Image == "" {
		f.add(at, "needs an image")
	}
	oneOf(f, at.Child("imagePullPolicy"), container.ImagePullPolicy, "", corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	for i, variable := range container.Env {
		if variable.Name == "" || variable.Value != "" && variable.ValueFrom != nil {
			f.add(path(at, "env", i), "needs a name, and only one of value and valueFrom")
		}
	}
	for i, port := range container.Ports {
		if len(validation.IsValidPortNum(int(port.ContainerPort))) > 0 {
			f.add(path(at, "ports", i, "containerPort"), "must be a port from 1 to 65535")
		}
	}
	for i, mount := range container.VolumeMounts {
		if !volumes[mount.Name] {
			f.add(path(at, "volumeMounts", i, "name"), "names a volume that the pod does not have (it has %.200s)",
				cmp.Or(strings.Join(slices.Sorted(maps.Keys(volumes)), ", "), "none"))
		}
	}
	f.checkResources(at.Child("resources"), container.Resources)
}

func (f *findings) checkResources(at values.Path, resources corev1.ResourceRequirements) {
	for _, side := range []struct {
		key     string
		amounts corev1.ResourceList
	}{{"limits", resources.Limits}, {"requests", resources.Requests}} {
		for _, name := range slices.Sorted(maps.Keys(side.amounts)) {
			if amount := side.amounts[name]; amount.Sign() < 0 {
				f.add(path(at, side.key, name), "cannot be negative")
			}
			if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) &&
				name != corev1.ResourceCPU && name != corev1.ResourceMemory && name != corev1.ResourceEphemeralStorage {
				f.add(path(at, side.key, name), "is not a resource; the usual ones are cpu and memory")
				f.suggest(path(at, side.key, name), []string{"cpu", "memory", "ephemeral-storage"})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		if request, limit := resources.Requests[name], resources.Limits[name]; request.Cmp(limit) > 0 {
			f.add(path(at, "limits", name), "is below the request of %s; raise it, or lower the request", request.String())
			f.alsoAt(path(at, "requests", name))
		}
	}
}

// alsoAt names a second field that may be the one to fix in the last problem.
func (f *findings) alsoAt(at values.Path) {
	if last := &f.problems[len(f.problems)-1]; last.Other == nil {
		last.Other = at
	}
}

func isInteger(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}
