package check

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about how the customer's layer meets the others.
const (
	Overridden           Code = "overridden"
	ListReplaced         Code = "list-replaced"
	NoEffect             Code = "no-effect"
	StorageClassInValues Code = "storage-class-in-values"
	DigestPinned         Code = "digest-pinned"
)

func (s *subject) merging() {
	if len(s.written.tree) == 0 {
		return
	}
	var err error
	if s.below, err = s.chart.Effective(s.layers.Generated); err != nil {
		return
	}
	s.overridden()
	for path, value := range values.Leaves(s.written.tree) {
		lower, _ := path.Lookup(s.below)
		if _, explicit := path.Lookup(s.layers.Explicit); explicit {
			continue
		}
		switch lower := lower.(type) {
		case []any:
			s.listReplaced(path, lower, value)
		case values.Tree:
			if empty, ok := value.(values.Tree); ok && len(empty) == 0 && len(lower) > 0 {
				s.add(s.atPath(path).finding(Warning, NoEffect, "%s: {} clears nothing, since Helm merges maps key by key. Set a key to null to remove it, or the whole of %[1]s.", path))
			}
		}
		if path[len(path)-1] == "tag" && (!reflect.DeepEqual(value, lower) || s.written.isUnfilled(path)) {
			s.digestPinned(path)
		}
	}
	if path, ok := s.chart.Recipe.Paths[values.StorageClass]; ok {
		if class := valueAt(path, s.written.tree); class != nil && class != "" {
			s.add(s.atPath(path).finding(Warning, StorageClassInValues, "The installer does not choose the storage class by %s: it may check another class, and a volume's class cannot change later. "+
				"Remove this, and export STORAGE_CLASS or use the storageClass setting.", path))
		}
	}
}

// idleNulls reports each null that has nothing below it to remove.
// unknown holds the paths that the chart ignores anyway.
func (s *subject) idleNulls(unknown []values.Path) {
	for path, value := range values.Leaves(s.customer) {
		if value != nil || s.written.generated || s.full(NoEffect) || s.chart.hasDefault(path) {
			continue
		}
		isUnknown := slices.ContainsFunc(unknown, func(other values.Path) bool { return other.Contains(path) })
		if _, removes := path.Lookup(s.below); removes || s.written.setBelow(path) || isUnknown || s.reported(path) {
			continue
		}
		beside, _ := valueAt(path[:len(path)-1], s.below).(values.Tree)
		fix := "Give it a value, or remove the line."
		if meant := spelling.Nearest(path[len(path)-1], values.SortedKeys(beside)); meant != "" {
			fix = "Did you mean " + meant + "?"
		}
		s.add(s.atPath(path).finding(Warning, NoEffect, "%.120s is null and removes nothing, since neither the chart nor the installer sets it. %s", path, fix))
	}
}

func (s *subject) overridden() {
	for path, wins := range values.Leaves(s.layers.Explicit) {
		// A map that replaces the customer's whole is judged whole.
		for cleared := range values.Leaves(s.layers.Cleared) {
			if cleared.Contains(path) {
				path = cleared
				wins, _ = path.Lookup(s.layers.Explicit)
			}
		}
		for length := 1; length <= len(path); length++ {
			value, set := path[:length].Lookup(s.written.tree)
			if !set {
				break
			}
			if _, isMap := value.(values.Tree); length == len(path) && !reflect.DeepEqual(value, wins) || length < len(path) && !isMap {
				s.add(s.atPath(path[:length]).finding(Warning, Overridden, "The installer sets %s after your values, so this does not have its effect. %s", path, s.insteadOf(path)))
				break
			}
		}
	}
}

// insteadOf says how to change what the installer sets.
func (s *subject) insteadOf(path values.Path) string {
	for choice, fix := range map[values.Choice]string{
		values.NodeAgent:         "Use the enableNodeAgent setting.",
		values.StorageClass:      "Use STORAGE_CLASS or the storageClass setting.",
		values.OverlayGate:       "It is on while the cluster has NodeOverlays; remove this, or them.",
		values.Tracefs:           "Remove this or NODE_AGENT_TRACEFS_ENABLED.",
		values.NodeAgentSelector: "Remove this or NODE_AGENT_NODE_SELECTOR.",
	} {
		if slices.Equal(s.chart.Recipe.Paths[choice], path) {
			return fix
		}
	}
	if slices.ContainsFunc(s.chart.Recipe.Images, func(image values.Image) bool { return slices.Equal(image.Path, path) }) {
		return "Remove this, or unset the imageSource setting."
	}
	return "Remove this; the value comes from the cluster's record or the release's profile."
}

func (s *subject) listReplaced(path values.Path, lower []any, value any) {
	list, _ := value.([]any)
	if path[len(path)-1] == "nodeSelectorTerms" && len(lower) == 1 {
		s.termReplaced(path, lower[0], list)
		return
	}
	var lost []string
	for _, item := range lower {
		if !slices.ContainsFunc(list, func(own any) bool { return standsFor(own, item) }) {
			lost = append(lost, itemName(item))
		}
	}
	if len(lost) == 0 {
		return
	}
	finding := s.atReplacement(path).finding(Warning, ListReplaced,
		"A list replaces the one below it, so %s loses %s. Repeat in your list whatever you still want.",
		path, strings.Join(lost, ", "))
	if s.isStored(path) && len(list) > 0 {
		finding.Message += " To add to that list, write " + path[len(path)-1] + values.AppendMark + " as the key."
		finding.Suggestion = path.String() + values.AppendMark
	}
	s.add(finding)
}

// atReplacement returns the place of the text that replaces a list, to which higher ones may have added.
func (s *subject) atReplacement(list values.Path) place {
	if writers := s.written.writersOf(list); len(writers) > 1 {
		return writers[0].place(list)
	}
	return s.atPath(list)
}

// termReplaced is for a list of alternatives, where repeating the default as an entry of its own would let
// pods onto more nodes.
func (s *subject) termReplaced(path values.Path, lower any, terms []any) {
	if slices.ContainsFunc(terms, func(own any) bool { return !includes(own, lower) }) {
		s.add(s.atReplacement(path).finding(Warning, ListReplaced,
			"A list replaces the one below it, so %s loses %s. A node has to match only one term, "+
				"so add what you still want to the expressions of each of your terms, and not as a term of its own.",
			path, itemName(lower)))
	}
}

// includes reports whether a value has all of another: each of its keys, and each of its lists' entries.
func includes(whole, part any) bool {
	switch part := part.(type) {
	case values.Tree:
		tree, isMap := whole.(values.Tree)
		for key, child := range part {
			if !includes(tree[key], child) {
				return false
			}
		}
		return isMap
	case []any:
		list, isList := whole.([]any)
		return isList && !slices.ContainsFunc(part, func(item any) bool {
			return !slices.ContainsFunc(list, func(own any) bool { return includes(own, item) })
		})
	}
	return whole == part
}

// identifyingKeys are those by which Kubernetes' lists tell their entries apart.
var identifyingKeys = []string{"name", "key", "topologyKey"}

// standsFor reports whether an entry is another, perhaps edited on purpose, or is a toleration of every taint.
func standsFor(own, lower any) bool {
	ownMap, _ := own.(values.Tree)
	lowerMap, _ := lower.(values.Tree)
	for _, key := range identifyingKeys {
		if name, ok := lowerMap[key].(string); ok {
			return ownMap[key] == name || key == "key" && len(ownMap) == 1 && ownMap["operator"] == "Exists"
		}
	}
	return includes(own, lower)
}

func itemName(item any) string {
	fields, _ := item.(values.Tree)
	for _, key := range identifyingKeys {
		if name, ok := fields[key].(string); ok {
			return name
		}
	}
	encoded, _ := json.Marshal(item) // It came from JSON.
	return fmt.Sprintf("%.160s", encoded)
}

func (s *subject) digestPinned(tag values.Path) {
	path := tag[:len(tag)-1].Child("digest")
	digest, _ := path.Lookup(s.effective)
	if _, own := path.Lookup(s.written.tree); !own && digest != nil && digest != "" {
		s.add(s.atPath(tag).finding(Warning, DigestPinned, "The chart pins this image by %s, which wins over any tag. Set that to the new image's digest, or to \"\".", path))
	}
}
