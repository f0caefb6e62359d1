package fleetfile

import (
	"cmp"
	"errors"
	"path"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
)

// overlays reads a manifest as an import does, but one object at a time, so that a mistake has a place.
func (r *reader) overlays(file string) (overlay.Set, map[string]*yaml.Node) {
	d := r.open(file)
	roots, _ := d.parse()
	if len(roots) == 0 {
		return nil, nil
	}
	all, nodes := overlay.Set{}, map[string]*yaml.Node{}
	for _, root := range roots {
		if key := repeatedKey(root); key != nil {
			d.refuse(d.place(key), overlay.Invalid, "The duplicate key %.120q repeats one above. Keep one.", key.Value)
			continue
		}
		found, err := importDocument(root)
		if err != nil {
			message := strings.ReplaceAll(err.Error(), "Document 1 of the manifest", "This document")
			at := root
			if field, ok := errors.AsType[*overlay.FieldError](err); ok {
				at = nodeAt(root, field.Path, field.InKey)
			}
			d.refuse(d.place(at), overlay.Invalid, "%s", message)
		}
		objects := objectsIn(root)
		for _, name := range found.Names() {
			object := cmp.Or(objects[name], root)
			if first := nodes[name]; first != nil {
				d.refuse(d.place(object), overlay.Invalid,
					"The NodeOverlay on line %d is named %.80q too. Rename or remove one.", first.Line, name)
			}
			all[name], nodes[name] = found[name], object
		}
	}
	return all, nodes
}

// importDocument goes by way of JSON, in which the size of stored overlays is measured. Their YAML may be far longer.
func importDocument(root *yaml.Node) (overlay.Set, error) {
	text, err := yaml.Marshal(root)
	if err == nil {
		text, err = overlay.ToJSON(text)
	}
	if err != nil {
		return nil, err
	}
	return overlay.Import(text)
}

// LocateOverlay places a finding about one of the NodeOverlays that were read.
func (c Cluster) LocateOverlay(finding check.Finding) Finding {
	at := Place{File: path.Join(c.Folder, OverlaysFile)}
	name, _, _ := strings.Cut(strings.TrimPrefix(finding.Message, overlay.Kind+" "), ":")
	if root := c.overlays[name]; root != nil {
		node := nodeAt(root, finding.Path, false)
		at.Line, at.Column = node.Line, node.Column
	}
	return at.At(finding)
}

// objectsIn returns the items of a list, by name. It has none for a document that is one object.
func objectsIn(root *yaml.Node) map[string]*yaml.Node {
	objects := map[string]*yaml.Node{}
	if _, items := child(root, "items"); items != nil {
		for _, item := range items.Content {
			objects[nodeAt(item, "metadata.name", false).Value] = item
		}
	}
	return objects
}

// repeatedKey returns the first key that its mapping has had before, or nil.
func repeatedKey(node *yaml.Node) *yaml.Node {
	seen := map[string]bool{}
	for i, each := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[each.Value] {
				return each
			}
			seen[each.Value] = true
		} else if key := repeatedKey(each); key != nil {
			return key
		}
	}
	return nil
}

// nodeAt follows a path such as spec.requirements[0].key as far as it leads, to the value or else to its key.
func nodeAt(node *yaml.Node, dotted string, toKey bool) *yaml.Node {
	key := node
	for step := range strings.FieldsFuncSeq(dotted, func(char rune) bool { return strings.ContainsRune(".[]", char) }) {
		nextKey, next := child(node, step)
		if next == nil {
			break
		}
		key, node = nextKey, next
	}
	if toKey {
		return key
	}
	return node
}

// child returns a mapping's entry by name or a list's item by number, or nil. An item is its own key.
func child(node *yaml.Node, step string) (key, value *yaml.Node) {
	if i, err := strconv.Atoi(step); node.Kind == yaml.SequenceNode && err == nil && i >= 0 && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if node.Content[i].Value == step {
			return node.Content[i], node.Content[i+1]
		}
	}
	return nil, nil
}
