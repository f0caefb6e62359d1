package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// dryRun has the API server check a step's objects and CRDs. Helm's own dry run sends it nothing, and so passes
// invalid objects and changes to immutable fields.
func (r *runner) dryRun(ctx context.Context, s *step) error {
	objects := slices.Concat(s.outdatedCRDs, dryRunObjects(s.Step, s.objects, r.facts))
	faults, clientSide, edited := make([]error, len(objects)), make([]bool, len(objects)), make([]bool, len(objects))
	err := kube.ForEach(objects, func(i int, object *kube.Object) error {
		isCRD, manager := i < len(s.outdatedCRDs), kube.HelmManager
		if isCRD {
			manager = kube.ConsoleManager
		}
		result, err := r.cluster.TryApply(ctx, object, manager)
		switch {
		// An apply keeps fields that the new object rules out, such as rollingUpdate beside Recreate, and Helm's own
		// merge drops them. So an object also passes if it is good as a replacement.
		case err != nil && !isCRD && s.LiveRevision > 0 && r.cluster.CanReplace(ctx, object):
			clientSide[i] = true
		case err != nil:
			faults[i] = fmt.Errorf("%s: %w", kube.Describe(object), err)
		case s.ShowDiff && !isCRD && helm.HookEvents(object) == "":
			live, err := r.cluster.Live(ctx, object)
			edited[i] = !reflect.DeepEqual(kube.Content(live), kube.Content(result))
			return err
		}
		return nil
	})
	for i, object := range objects {
		s.change.ClientSide = s.change.ClientSide || clientSide[i]
		if edited[i] {
			s.liveEdits = append(s.liveEdits, kube.Describe(object))
		}
	}
	return cmp.Or(errors.Join(faults...), err)
}

// dryRunObjects returns copies of a step's objects that the cluster can judge as it is now.
func dryRunObjects(step plan.Step, rendered []*kube.Object, facts plan.Facts) (objects []*kube.Object) {
	_, namespaceExists := facts.Namespaces[step.Release.Namespace]
	newNamespaces := map[string]bool{step.Release.Namespace: !namespaceExists}
	newKinds := map[schema.GroupKind]bool{}
	for _, crd := range step.Chart.CRDs {
		newKinds[schema.GroupKind{Group: crd.Group, Kind: crd.Kind}] = true
	}
	for _, object := range rendered {
		switch object.GetKind() {
		case "Namespace":
			newNamespaces[object.GetName()] = true
		case "CustomResourceDefinition":
			group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
			newKinds[schema.GroupKind{Group: group, Kind: kind}] = true
		}
	}
	for _, object := range rendered {
		if newKinds[object.GroupVersionKind().GroupKind()] {
			continue
		}
		object = object.DeepCopy()
		// In a namespace that does not exist yet, NotFound would hide every other error.
		if newNamespaces[object.GetNamespace()] {
			object.SetNamespace(metav1.NamespaceDefault)
		}
		// The ServiceAccount may be one that the chart has yet to make.
		if object.GetKind() == "Pod" {
			unstructured.RemoveNestedField(object.Object, "spec", "serviceAccountName")
		}
		if helm.HookEvents(object) == "" {
			helm.MarkOwner(object, step.Release)
		} else if object.GetKind() == "Job" || object.GetKind() == "Pod" {
			// Helm makes a hook anew, so one that is left over must not count as a change to it.
			object.SetName(fmt.Sprintf("%.54s-dry-run", object.GetName()))
		}
		objects = append(objects, object)
	}
	return objects
}
