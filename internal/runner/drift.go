package runner

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// objectID tells objects apart, whatever their API version.
type objectID struct {
	schema.GroupKind
	namespace, name string
}

func idOf(object *kube.Object) objectID {
	return objectID{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (id objectID) String() string { return id.Kind + "/" + id.name }

func releaseID(name string) objectID {
	return objectID{GroupKind: schema.GroupKind{Kind: plan.ReleaseKind}, name: name}
}

// edit is a field that was changed by hand. Its path is empty if the object was deleted.
type edit struct {
	object objectID
	path   fields.Path
}

func (e edit) drift() plan.Drift { return plan.Drift{Object: e.object.String(), Path: e.path.String()} }

func editsAt(object objectID, paths []fields.Path) (edits []edit) {
	for _, path := range paths {
		edits = append(edits, edit{object, path})
	}
	return edits
}

// drift returns the edits as the console is told of them. A path may hold a key of the live values.
func (s state) drift() (drift []plan.Drift) {
	if len(s.edits) == 0 {
		return nil
	}
	hide, filled := s.redactor(), s.mask()
	for _, each := range s.edits[:min(len(s.edits), plan.MostDrift)] {
		object, path := filled.text(each.object.String()), filled.text(each.path.String())
		drift = append(drift, plan.Drift{Object: object, Path: hide.inKeys(path)})
	}
	return drift
}

// mask hides what references were filled with in any revision.
func (s state) mask() mask { return mask{}.with(filledIn(s.history)...) }

// redactor hides the values of every revision.
func (s state) redactor() redactor {
	var trees []values.Tree
	for _, revision := range s.history {
		trees = append(trees, revision.Values)
	}
	hide := newRedactor(nil, trees...)
	for _, text := range filledIn(s.history) {
		hide.add(text, maskedText)
	}
	return hide
}

// unknownChange is the path of a release's edit once Helm has forgotten the revision to compare it with.
var unknownChange = fields.Path{"revision"}

// editsOfRelease finds what a helm that was run by hand has changed since the baseline revision.
func editsOfRelease(name string, found state, baseline int) []edit {
	if baseline == 0 || found.seen.Revision == 0 {
		return nil
	}
	applied := found.revision(baseline)
	if applied.Number == 0 {
		return []edit{{releaseID(name), unknownChange}}
	}
	var paths []fields.Path
	for _, change := range fields.Diff(releaseContent(applied), releaseContent(found.revision(found.seen.Revision))) {
		paths = append(paths, change.Path)
	}
	return editsAt(releaseID(name), paths)
}

// releaseContent describes a revision as an object would be, so that two can be compared.
func releaseContent(revision helm.Revision) values.Tree {
	return values.Tree{"chart": values.Tree{"version": revision.ChartVersion}, "values": normalized(revision.Values)}
}

// editsOfObjects compares each live object with its manifest. What a later revision left when it failed is no hand edit.
func (r *runner) editsOfObjects(ctx context.Context, found state) []edit {
	edits := make([][]edit, len(found.applied))
	_ = kube.ForEach(found.applied, func(i int, manifest *kube.Object) error {
		id := idOf(manifest)
		live := found.live[id]
		// A first install that failed may never have made it.
		if live == nil && found.seen.Revision == 0 {
			return nil
		}
		paths := r.editedPaths(ctx, live, manifest)
		for _, attempt := range found.attempts {
			if attempted := byID(attempt)[id]; len(paths) > 0 && (attempted != nil || live == nil) {
				others := r.editedPaths(ctx, live, attempted)
				paths = slices.DeleteFunc(paths, func(path fields.Path) bool { return !slices.ContainsFunc(others, path.Overlaps) })
			}
		}
		edits[i] = editsAt(id, paths)
		return nil
	})
	return slices.Concat(edits...)
}

func byID(objects []*kube.Object) map[objectID]*kube.Object {
	all := map[objectID]*kube.Object{}
	for _, object := range objects {
		all[idOf(object)] = object
	}
	return all
}

func (r *runner) editedPaths(ctx context.Context, live, manifest *kube.Object) []fields.Path {
	switch {
	case manifest == nil:
		return nil
	case live == nil:
		return []fields.Path{nil}
	case isUntouched(live, manifest):
		return nil
	}
	if !r.watching {
		if trial, err := r.cluster.TryApply(ctx, manifest, kube.HelmManager); err == nil {
			return editedPaths(live, manifest, trial.Result)
		}
	}
	return editedPathsOffline(live, manifest)
}

// editedPathsOffline does without a dry run. Whoever changes or removes a field takes it from Helm, so one that Helm
// still manages differs only by what a webhook or the API server made of it.
func editedPathsOffline(live, manifest *kube.Object) []fields.Path {
	// If the cluster is too new for this client's schemas, the field managers still tell of most edits.
	restored, _ := kube.PredictApply(live, manifest)
	return slices.DeleteFunc(editedPaths(live, manifest, restored), func(path fields.Path) bool {
		wasAdded := path.Lookup(live.Object) != nil && !sets(manifest, path)
		return !wasAdded && fields.IsManagedBy(live.GetManagedFields(), kube.HelmManager, path)
	})
}

// isUntouched spares most objects a dry run. An edit either gives a field another manager, or removes it.
func isUntouched(live, manifest *kube.Object) bool {
	byOthers := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != kube.HelmManager && entry.Subresource != "status"
	}
	// The API server does not keep an empty string, or a namespace on a kind that has none.
	removed := func(change fields.Change) bool {
		return change.Before == nil && change.After != "" && change.Path.String() != "metadata.namespace"
	}
	return !slices.ContainsFunc(live.GetManagedFields(), byOthers) && !slices.ContainsFunc(fields.Diff(live.Object, manifest.Object), removed)
}

// editedPaths returns the manifest's fields that applying it again would put back, and the fields that were added
// by hand. restored is the result of that apply, or nil if it is not known.
func editedPaths(live, manifest, restored *kube.Object) (paths []fields.Path) {
	add := func(path fields.Path) {
		if !slices.ContainsFunc(paths, path.Overlaps) {
			paths = append(paths, path)
		}
	}
	if restored != nil {
		taken := fields.SetByOthers(live.GetManagedFields(), kube.HelmManager)
		for _, change := range fields.Diff(kube.Content(live), kube.Content(restored)) {
			// Whoever changes a field becomes its manager, but a webhook does not.
			byOthers := change.Before == nil || slices.ContainsFunc(taken, change.Path.Overlaps)
			if byOthers && (change.After == nil || sets(manifest, change.Path)) {
				add(change.Path)
			}
		}
	}
	for _, path := range fields.SetByHand(live.GetManagedFields()) {
		if path.Lookup(live.Object) != nil && (restored == nil || !sets(manifest, path)) {
			add(addedPart(manifest, path))
		}
	}
	return paths
}

func sets(manifest *kube.Object, path fields.Path) bool {
	// A Secret's stringData is stored as data.
	if len(path) > 0 && path[0] == "data" && slices.Concat(fields.Path{"stringData"}, path[1:]).Lookup(manifest.Object) != nil {
		return true
	}
	return path.Lookup(manifest.Object) != nil
}

// addedPart shortens a path to the item of a list that was added whole, such as a container.
func addedPart(manifest *kube.Object, path fields.Path) fields.Path {
	for i, name := range path {
		if fields.IsItem(name) && !sets(manifest, path[:i+1]) {
			return path[:i+1]
		}
	}
	return path
}

// crdSchemas is all of a CRD that counts. kubectl also manages the defaults of one that it has made.
var crdSchemas = fields.Path{"spec", "versions"}

// editsBesideRelease finds the hand edits of the CRDs and NodeOverlays that the console has applied. No manifest of
// theirs is stored, so only their field managers tell.
func (r *runner) editsBesideRelease(ctx context.Context, watched protocol.Watched) (edits []edit, err error) {
	objects, err := r.cluster.CRDMetadata(ctx, watched.CRDs)
	if err == nil && watched.OverlayResource != "" {
		var overlays []metav1.PartialObjectMetadata
		overlays, err = r.cluster.Metadata(ctx, watched.OverlayResource)
		objects = append(objects, overlays...)
	}
	missing := slices.Clone(watched.Applied)
	for _, object := range objects {
		id := objectID{GroupKind: object.GroupVersionKind().GroupKind(), name: object.Name}
		missing = slices.DeleteFunc(missing, func(each protocol.Object) bool { return each.Kind == id.Kind && each.Name == id.name })
		isOurs := slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kube.ConsoleManager })
		for _, path := range fields.SetByHand(object.ManagedFields) {
			if isOurs && (id.Kind != kube.CRDKind || path.Overlaps(crdSchemas)) {
				edits = append(edits, edit{id, path})
			}
		}
	}
	for _, each := range missing {
		edits = append(edits, edit{object: objectID{GroupKind: schema.GroupKind{Group: each.Group, Kind: each.Kind}, name: each.Name}})
	}
	return edits, err
}
