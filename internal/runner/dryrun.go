package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// dryRun has the API server check a step's objects and CRDs, and returns its warnings. Helm's own dry run sends it
// nothing, and so passes invalid objects and changes to immutable fields.
func (r *runner) dryRun(ctx context.Context, s *step) ([]string, error) {
	objects := slices.Concat(s.outdatedCRDs, dryRunObjects(s.Step, s.objects))
	faults, clientSide, warnings := make([]error, len(objects)), make([]bool, len(objects)), make([][]string, len(objects))
	_ = kube.ForEach(objects, func(i int, object *kube.Object) (err error) {
		var trial kube.Trial
		switch {
		case i < len(s.outdatedCRDs):
			trial, err = r.cluster.TryApply(ctx, object, kube.ConsoleManager)
		case s.newNamespaces[object.GetNamespace()] && r.cluster.IsNamespaced(object):
			err = r.validateElsewhere(ctx, object)
		default:
			trial, err = r.cluster.TryApply(ctx, object, kube.HelmManager)
			// An apply keeps fields that the new object rules out, such as rollingUpdate beside Recreate, and Helm's own
			// merge drops them. So an object also passes if it is good as a replacement.
			clientSide[i] = err != nil && s.LiveRevision > 0 && r.cluster.CanReplace(ctx, object)
		}
		if warnings[i] = trial.Warnings; err != nil && !clientSide[i] {
			faults[i] = fmt.Errorf("%s: %w", kube.Describe(object), err)
		}
		return nil
	})
	s.change.ClientSide = slices.Contains(clientSide, true)
	if err := errors.Join(faults...); err != nil {
		return slices.Concat(warnings...), rejection{"Kubernetes", err}
	}
	return slices.Concat(warnings...), nil
}

// validateElsewhere checks an object whose namespace does not exist yet, where NotFound would hide every other error.
// Only the object's own faults count, and not the policies or the objects of the namespace that stands in.
func (r *runner) validateElsewhere(ctx context.Context, object *kube.Object) error {
	object.SetNamespace(metav1.NamespaceDefault)
	_, err := r.cluster.TryApply(ctx, object, kube.HelmManager)
	if err == nil || kube.IsDenied(err) {
		return nil
	}
	if namesake, _ := r.cluster.Live(ctx, object); namesake != nil {
		return nil
	}
	return err
}

// missingNamespaces returns those that a step would make: its release's, and any that are among its objects.
func (r *runner) missingNamespaces(ctx context.Context, s *step) (map[string]bool, error) {
	_, exists := r.facts.Namespaces[s.Release.Namespace]
	missing := map[string]bool{s.Release.Namespace: !exists}
	for _, object := range s.objects {
		if object.GetKind() != "Namespace" {
			continue
		}
		live, err := r.liveObject(ctx, s.release, object)
		if err != nil {
			return nil, r.cluster.Unreadable(err)
		}
		missing[object.GetName()] = live == nil
	}
	return missing, nil
}

// dryRunObjects returns copies of a step's objects that the cluster can judge as it is now.
func dryRunObjects(step plan.Step, rendered []*kube.Object) (objects []*kube.Object) {
	newKinds := map[schema.GroupKind]bool{}
	for _, crd := range step.Chart.CRDs {
		newKinds[schema.GroupKind{Group: crd.Group, Kind: crd.Kind}] = true
	}
	for _, object := range kube.OnlyCRDs(rendered) {
		group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
		newKinds[schema.GroupKind{Group: group, Kind: kind}] = true
	}
	for _, object := range rendered {
		if newKinds[object.GroupVersionKind().GroupKind()] {
			continue
		}
		object = object.DeepCopy()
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
