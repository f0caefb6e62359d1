package fields

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// handTools are how the field managers of people's own tools begin. Any other manager is taken for a controller.
// Lens writes as node-fetch, and a dashboard as its browser.
var handTools = []string{"kubectl", "k9s", "oc", "curl", "Mozilla", "node-fetch", "Lens", "headlamp"}

// kubectlsOwn are the annotations that kubectl writes for itself, as for "rollout restart".
var kubectlsOwn = []string{
	"kubectl.kubernetes.io/restartedAt", "kubectl.kubernetes.io/last-applied-configuration", "kubernetes.io/change-cause",
}

// SetByHand returns the fields that only a person's tool has written. What a webhook adds has no manager, and so
// is not among them.
func SetByHand(managed []metav1.ManagedFieldsEntry) []Path {
	byHand := ownedBy(managed, isByHand).Leaves()
	if byHand.Empty() {
		return nil
	}
	byOthers := ownedBy(managed, func(entry metav1.ManagedFieldsEntry) bool { return !isByHand(entry) })
	return slices.DeleteFunc(pathsOf(byHand.Difference(byOthers)), func(path Path) bool { return slices.Contains(kubectlsOwn, path[len(path)-1]) })
}

// IsManagedBy reports whether a manager has a field, a part of it, or a whole that holds it.
func IsManagedBy(managed []metav1.ManagedFieldsEntry, manager string, path Path) bool {
	return slices.ContainsFunc(managed, func(entry metav1.ManagedFieldsEntry) bool {
		own := ownedBy(managed, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == manager && other.Operation == entry.Operation
		})
		// An update also has each map that it has made. Once the map's last field is taken, that looks like a whole.
		tellsWholes := entry.Operation == metav1.ManagedFieldsOperationApply
		return slices.ContainsFunc(pathsOf(own.Leaves()), func(leaf Path) bool {
			return leaf.Overlaps(path) && (len(leaf) >= len(path) || tellsWholes)
		})
	})
}

// SetByOthers returns the fields that any manager but one has.
func SetByOthers(managed []metav1.ManagedFieldsEntry, manager string) []Path {
	return pathsOf(ownedBy(managed, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != manager }).Leaves())
}

func ownedBy(managed []metav1.ManagedFieldsEntry, counts func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range managed {
		var owned fieldpath.Set
		if counts(entry) && entry.FieldsV1 != nil && owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) == nil {
			all = all.Union(&owned)
		}
	}
	return all
}

func pathsOf(set *fieldpath.Set) (paths []Path) {
	set.Iterate(func(managed fieldpath.Path) { paths = append(paths, pathOf(managed)) })
	return paths
}

func isByHand(entry metav1.ManagedFieldsEntry) bool {
	isTool := func(tool string) bool { return strings.HasPrefix(entry.Manager+"-", tool+"-") }
	return entry.Subresource != "status" && slices.ContainsFunc(handTools, isTool)
}

// pathOf stops at a list whose items have no names.
func pathOf(managed fieldpath.Path) (path Path) {
	for _, element := range managed {
		if element.FieldName != nil {
			path = append(path, *element.FieldName)
			continue
		}
		item := map[string]any{}
		if element.Key != nil {
			for _, key := range *element.Key {
				item[key.Name] = key.Value.Unstructured()
			}
		}
		name, named := itemName(item)
		if !named {
			break
		}
		path = append(path, name)
	}
	return path
}
