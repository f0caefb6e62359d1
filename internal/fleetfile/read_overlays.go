package fleetfile

import (
	"path"
	"slices"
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
		found, err := importDocument(root)
		if err != nil {
			message := strings.ReplaceAll(err.Error(), "Document 1 of the manifest", "This document")
			d.refuse(d.place(root), overlay.Invalid, "%s", message)
		}
		for _, name := range found.Names() {
			if first := nodes[name]; first != nil {
				d.refuse(d.place(root), overlay.Invalid,
					"The NodeOverlay on line %d is named %.80q too. Rename or remove one.", first.Line, name)
			}
			all[name], nodes[name] = found[name], root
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
		node := nodeAt(root, finding.Path)
		at.Line, at.Column = node.Line, node.Column
	}
	return at.At(finding)
}

// nodeAt follows a path such as spec.requirements[0].key as far as it leads.
func nodeAt(node *yaml.Node, dotted string) *yaml.Node {
	for step := range strings.FieldsFuncSeq(dotted, func(char rune) bool { return strings.ContainsRune(".[]", char) }) {
		index, err := strconv.Atoi(step)
		if node.Kind == yaml.MappingNode {
			index, err = 1+slices.IndexFunc(node.Content, func(key *yaml.Node) bool { return key.Value == step }), nil
		}
		if err != nil || index < 0 || index >= len(node.Content) || node.Kind == yaml.MappingNode && index%2 == 0 {
			break
		}
		node = node.Content[index]
	}
	return node
}
