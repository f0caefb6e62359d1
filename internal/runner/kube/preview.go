package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/csaupgrade"
)

// PreviewApplies returns what Helm's server-side applies, one after the other, would make of a live object.
//
// A dry run can show only one apply. It also keeps what Helm 3 wrote, which Helm first takes over, and then drops if
// the chart has. In those cases the applies are done here, and the API server adds its defaults and webhooks.
func (c *Cluster) PreviewApplies(ctx context.Context, live *Object, manifests []*Object) (*Object, error) {
	byHelm3 := slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == HelmManager && entry.Operation == metav1.ManagedFieldsOperationUpdate
	})
	if len(manifests) == 1 && !byHelm3 {
		if trial, err := c.TryApply(ctx, manifests[0], HelmManager); err == nil {
			return trial.Result, nil
		}
	}
	merged, err := applyLocally(live, manifests)
	if err != nil {
		// This client's schemas may be older than the cluster's.
		trial, err := c.TryApply(ctx, manifests[len(manifests)-1], HelmManager)
		return trial.Result, err
	}
	if result, err := c.tryPatch(ctx, live, types.JSONPatchType, replacing(live, merged)); err == nil {
		return result, nil
	}
	// The preflight has passed it, so it is an object whose CRD is about to change.
	return merged, ctx.Err()
}

// replacing returns a JSON patch that gives a live object another's content. A merge patch would take a null in that
// content for a removal, where an apply takes it for an empty value.
func replacing(live, next *Object) []byte {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	var patch []operation
	put := func(parent string, before, after map[string]any) {
		either := sets.KeySet(before).Union(sets.KeySet(after)).Delete("metadata")
		for _, key := range sets.List(either) {
			patch = append(patch, operation{"add", parent + key, after[key]})
		}
	}
	before, after := Content(live), Content(next)
	put("/", before, after)
	metadataBefore, _ := before["metadata"].(map[string]any)
	metadataAfter, _ := after["metadata"].(map[string]any)
	put("/metadata/", metadataBefore, metadataAfter)
	encoded, _ := json.Marshal(patch) // It came from YAML or JSON.
	return encoded
}

// PreviewMerge returns what Helm's own three-way merge would make of a live object. old is its last manifest.
func (c *Cluster) PreviewMerge(ctx context.Context, live, old, next *Object) (*Object, error) {
	before, after := encode(cmp.Or(old, live).Object), encode(next.Object)
	typed, err := scheme.Scheme.New(live.GroupVersionKind())
	if err != nil {
		// For a custom resource, Helm sends only what the chart has changed.
		patch, err := jsonpatch.CreateMergePatch(before, after)
		if err != nil {
			return nil, err
		}
		return c.tryPatch(ctx, live, types.MergePatchType, patch)
	}
	rules, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(before, after, encode(live.Object), rules, true)
	if err != nil {
		return nil, err
	}
	return c.tryPatch(ctx, live, types.StrategicMergePatchType, patch)
}

func (c *Cluster) tryPatch(ctx context.Context, object *Object, kind types.PatchType, patch []byte) (*Object, error) {
	return c.patch(ctx, object, kind, patch, metav1.PatchOptions{FieldManager: HelmManager, DryRun: dryRun})
}

func encode(content map[string]any) []byte {
	encoded, _ := json.Marshal(content) // It came from YAML or JSON.
	return encoded
}

// builtInSchemas takes a tenth of a second to load, so only a run that needs them does.
var builtInSchemas = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// applyLocally uses the API server's own merging code.
func applyLocally(live *Object, manifests []*Object) (*Object, error) {
	kind, schemas := live.GroupVersionKind(), managedfields.NewDeducedTypeConverter()
	if scheme.Scheme.Recognizes(kind) {
		schemas = builtInSchemas()
	}
	manager, err := managedfields.NewDefaultFieldManager(schemas, oneVersion{}, unstructuredscheme.NewUnstructuredDefaulter(),
		unstructuredscheme.NewUnstructuredCreator(), kind, kind.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	var merged runtime.Object = live.DeepCopy()
	if err := csaupgrade.UpgradeManagedFields(merged, sets.New(HelmManager), HelmManager); err != nil {
		return nil, err
	}
	for _, manifest := range manifests {
		manifest = manifest.DeepCopy()
		manifest.SetNamespace(live.GetNamespace())
		if merged, err = manager.Apply(merged, manifest, HelmManager, true); err != nil {
			return nil, err
		}
	}
	return merged.(*Object), nil
}

// oneVersion converts nothing, since all that is merged has the live object's version.
type oneVersion struct{ runtime.ObjectConvertor }

// ConvertToVersion is all that a field manager calls.
func (oneVersion) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}
