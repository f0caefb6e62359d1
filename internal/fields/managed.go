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

// bookkeeping are the annotations that kubectl writes for itself, as for "rollout restart".
var bookkeeping = []string{
	"kubectl.kubernetes.io/restartedAt", "kubectl.kubernetes.io/last-applied-configuration", "kubernetes.io/change-cause",
}

// SetByHand returns the fields that only a person's tool has written. Defaults and what webhooks add have no
// manager, and so are not among them.
func SetByHand(managed []metav1.ManagedFieldsEntry) (paths []Path) {
	if !slices.ContainsFunc(managed, isByHand) {
		return nil
	}
	byHand, byOthers := fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range managed {
		var owned fieldpath.Set
		if entry.FieldsV1 == nil || owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())) != nil {
			continue
		}
		if isByHand(entry) {
			byHand = byHand.Union(&owned)
		} else {
			byOthers = byOthers.Union(&owned)
		}
	}
	byHand.Leaves().Difference(byOthers).Iterate(func(leaf fieldpath.Path) {
		if path := pathOf(leaf); !slices.Contains(bookkeeping, path[len(path)-1]) {
			paths = append(paths, path)
		}
	})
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
