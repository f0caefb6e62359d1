package overlay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
)

// The fields of each level of a manifest. As in the API server, letter case counts.
var (
	listFields     = []string{"apiVersion", "kind", "metadata", "items"}
	objectFields   = []string{"apiVersion", "kind", "metadata", "spec", "status"}
	specFields     = []string{"requirements", "price", "priceAdjustment", "capacity", "weight"}
	metadataFields = []string{
		"name", "generateName", "namespace", "selfLink", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "labels", "annotations", "ownerReferences", "finalizers", "managedFields",
	}
)

// fields are one level of an object.
type fields map[string]json.RawMessage

// text returns a field, or "" unless it is a string.
func (f fields) text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text)
	return text
}

// child returns a field, or nil unless it is a map.
func (f fields) child(name string) (child fields) {
	_ = json.Unmarshal(f[name], &child)
	return child
}

// stray says what is wrong with the first field that does not belong at this level, or returns "".
func (f fields) stray(prefix string, known []string) string {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		switch meant := spelling.Nearest(name, known); {
		case slices.Contains(known, name):
		case slices.Contains(specFields, name):
			return fmt.Sprintf("%s%s is outside spec, where it has no effect. Indent it under spec.", prefix, name)
		case meant != "":
			return fmt.Sprintf("%s%.80s is not a field. Did you mean %s?", prefix, name, meant)
		default:
			return fmt.Sprintf("%s%.80s is not a field. Check its spelling and its indentation, or remove it.", prefix, name)
		}
	}
	return ""
}

// add takes one object of a manifest, or a list of them. What the API server adds, such as status, is passed over.
// Any other field would be lost, so it is refused. where names the object until its own name is known.
func (s Set) add(document []byte, where string) error {
	var object fields
	if json.Unmarshal(document, &object) != nil {
		return refusal.Invalid.Errorf("%s is not a Kubernetes object, with kind, metadata and spec.", where)
	}
	kind, name := object.text("kind"), object.child("metadata").text("name")
	switch {
	case object == nil:
		return nil
	case strings.HasSuffix(kind, "List"):
		return s.addList(object, where)
	case kind == "":
		return refusal.Invalid.Errorf("%s has no kind. Write `kind: NodeOverlay` at its top level.", where)
	case kind != Kind:
		return refusal.Invalid.Errorf("The manifest must hold only objects of kind NodeOverlay. It has one of kind %.40q, named %.80q.", kind, name)
	case name != "":
		where = fmt.Sprintf("NodeOverlay %.80s", name)
	}
	if problem := object.misplaced(); problem != "" {
		return refusal.Invalid.Errorf("%s: %s", where, problem)
	}
	if name == "" {
		return refusal.Invalid.Errorf("%s needs metadata.name, as a string such as spot-discount.", where)
	}
	if _, repeated := s[name]; repeated {
		return refusal.Invalid.Errorf("The manifest has two NodeOverlays named %.80q. Rename or remove one.", name)
	}
	spec, err := ParseSpec(object["spec"])
	if err != nil {
		return refusal.Invalid.Errorf("%s: %v", where, err)
	}
	s[name] = spec
	return nil
}

func (f fields) misplaced() string {
	// Karpenter may add to status, so only the fields of spec are out of place there.
	status := f.child("status")
	maps.DeleteFunc(status, func(name string, _ json.RawMessage) bool { return !slices.Contains(specFields, name) })
	return cmp.Or(f.stray("", objectFields), f.child("metadata").stray("metadata.", metadataFields), status.stray("status.", nil))
}

func (s Set) addList(list fields, where string) error {
	if problem := list.stray("", listFields); problem != "" {
		return refusal.Invalid.Errorf("%s: %s", where, problem)
	}
	var items []json.RawMessage
	if written, has := list["items"]; has && json.Unmarshal(written, &items) != nil {
		return refusal.Invalid.Errorf("%s: items must be a list, with a dash before each object.", where)
	}
	for i, item := range items {
		if err := s.add(item, fmt.Sprintf("%s (item %d)", where, i+1)); err != nil {
			return err
		}
	}
	return nil
}
