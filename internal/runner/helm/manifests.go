package helm

import (
	"cmp"
	"maps"
	"slices"

	helmkube "helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Manifests are what a chart rendered.
type Manifests struct {
	namespace, objects string
	hooks              []*releasev1.Hook
}

func manifestsOf(release *releasev1.Release) Manifests {
	return Manifests{namespace: release.Namespace, objects: release.Manifest, hooks: release.Hooks}
}

// Text returns the objects as Helm has stored them, without the hooks.
func (m Manifests) Text() string { return m.objects }

// Objects returns the objects and the hooks, each with a namespace. Tests are left out, since a run never makes them.
func (m Manifests) Objects() ([]*kube.Object, error) {
	text := m.objects
	for _, hook := range m.hooks {
		if !slices.Contains(hook.Events, releasev1.HookTest) {
			text += "\n---\n" + hook.Manifest
		}
	}
	objects, err := kube.Parse(text)
	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), m.namespace))
	}
	return objects, err
}

// Owned is Objects for only what Helm keeps in the cluster, as it applies that.
func (m Manifests) Owned(release component.Release) ([]*kube.Object, error) {
	objects, err := Manifests{namespace: m.namespace, objects: m.objects}.Objects()
	return Owned(objects, release), err
}

// Owned returns copies of the objects that are not hooks, marked as a release's.
func Owned(objects []*kube.Object, release component.Release) (owned []*kube.Object) {
	for _, object := range objects {
		if HookEvents(object) == "" {
			owned = append(owned, object.DeepCopy())
			MarkOwner(owned[len(owned)-1], release)
		}
	}
	return owned
}

// IsKept reports whether Helm leaves a live object in place when its chart no longer has it.
func IsKept(live *kube.Object) bool {
	return live.GetAnnotations()[helmkube.ResourcePolicyAnno] == helmkube.KeepPolicy
}

// HookEvents returns the events that an object is a hook for, as the chart wrote them, or "" if it is not a hook.
func HookEvents(object *kube.Object) string {
	events, _, _ := unstructured.NestedString(object.Object, "metadata", "annotations", releasev1.HookAnnotation)
	return events
}

// MarkOwner adds the label and the annotations that Helm puts on each object of a release but its hooks.
func MarkOwner(object *kube.Object, release component.Release) {
	for field, marks := range map[string]map[string]any{
		"labels":      {"app.kubernetes.io/managed-by": "Helm"},
		"annotations": {component.NameAnnotation: release.Name, component.NamespaceAnnotation: release.Namespace},
	} {
		path := values.Path{"metadata", field}
		// Anything but a map is left for the API server to refuse.
		if own, _ := path.Lookup(object.Object); own == nil {
			path.Set(object.Object, marks)
		} else if own, isMap := own.(values.Tree); isMap {
			maps.Copy(own, marks)
		}
	}
}
