package overlay

import (
	"cmp"
	"encoding/json"
	"errors"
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

// stray refuses the first field that does not belong at this level.
func (f fields) stray(where, prefix string, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		problem := "is not a field. Check its spelling and its indentation, or remove it."
		switch meant := spelling.Nearest(name, known); {
		case slices.Contains(known, name):
			continue
		case slices.Contains(specFields, name):
			problem = "is outside spec, where it has no effect. Indent it under spec."
		case meant != "":
			problem = fmt.Sprintf("is not a field. Did you mean %s?", meant)
		}
		cause := refusal.Invalid.Errorf("%s: %s%.80s %s", where, prefix, name, problem)
		return &FieldError{Path: prefix + name, InKey: true, Cause: cause}
	}
	return nil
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
		return under("kind", refusal.Invalid.Errorf("The manifest must hold only objects of kind NodeOverlay. It has one of kind %.40q, named %.80q.", kind, name))
	case name != "":
		where = fmt.Sprintf("NodeOverlay %.80s", name)
	}
	if err := object.misplaced(where); err != nil {
		return err
	}
	if name == "" {
		return under("metadata.name",
			refusal.Invalid.Errorf("%s needs metadata.name, as a string such as spot-discount.", where))
	}
	if _, repeated := s[name]; repeated {
		return refusal.Invalid.Errorf("The manifest has two NodeOverlays named %.80q. Rename or remove one.", name)
	}
	spec, err := ParseSpec(object["spec"])
	if err != nil {
		placed := &FieldError{Path: "spec", Cause: refusal.Invalid.Errorf("%s: %v", where, err)}
		if inner, ok := errors.AsType[*FieldError](err); ok {
			placed.Path, placed.InKey = "spec."+inner.Path, inner.InKey
		}
		return placed
	}
	s[name] = spec
	return nil
}

func (f fields) misplaced(where string) error {
	// Karpenter may add to status, so only the fields of spec are out of place there.
	status := f.child("status")
	maps.DeleteFunc(status, func(name string, _ json.RawMessage) bool { return !slices.Contains(specFields, name) })
	return cmp.Or(f.stray(where, "", objectFields), f.child("metadata").stray(where, "metadata.", metadataFields),
		status.stray(where, "status.", nil))
}

func (s Set) addList(list fields, where string) error {
	if err := list.stray(where, "", listFields); err != nil {
		return err
	}
	var items []json.RawMessage
	if written, has := list["items"]; has && json.Unmarshal(written, &items) != nil {
		return under("items", refusal.Invalid.Errorf("%s: items must be a list, with a dash before each object.", where))
	}
	for i, item := range items {
		if err := s.add(item, fmt.Sprintf("%s (item %d)", where, i+1)); err != nil {
			return under(fmt.Sprintf("items[%d]", i), err)
		}
	}
	return nil
}
