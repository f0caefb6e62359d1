package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// DuplicateListKey is two entries with one key in a list of a rendered object, such as a variable that is set twice.
const DuplicateListKey Code = "duplicate-list-key"

// mostCopiesNamed keeps a message short where an entry is repeated many times.
const mostCopiesNamed = 4

func (s *subject) duplicate(object manifest.Object, duplicate manifest.Duplicate) {
	if s.full(DuplicateListKey) || s.isStandIn(duplicate.Key) {
		return
	}
	var own values.Path
	var sources []string
	unclaimed := s.listEntries(duplicate.Field, duplicate.Key)
	numbers := s.holdersOf(duplicate.Copies[0][duplicate.Field])
	// Charts put their own entries first, so of two equal copies the later one is the values'.
	for _, copied := range slices.Backward(duplicate.Copies[:min(len(duplicate.Copies), mostCopiesNamed)]) {
		source := "the chart's template"
		isCopied := func(path values.Path) bool { return includes(copied, valueAt(path, s.effective)) }
		if at := slices.IndexFunc(unclaimed, isCopied); at >= 0 {
			entry := unclaimed[at]
			unclaimed, source = slices.Delete(unclaimed, at, at+1), s.listWithLayer(entry)
			if own == nil && s.wrote(entry) {
				own = entry
			}
		} else if path := s.sourceOf(duplicate.Key, copied["value"]); path != nil {
			source += ", which fills it from " + s.withLayer(path)
		} else if len(numbers) > 0 {
			source, numbers = source+", which fills it from "+s.withLayer(numbers[0]), numbers[1:]
		}
		sources = slices.Insert(sources, 0, "one from "+source)
	}
	severity, fix := Error, "Keep one: remove your entry, and set the other's value if you want to change it."
	if own == nil {
		fix = "Make them differ."
		own = s.blameObject(object, func(again manifest.Object) bool {
			return slices.ContainsFunc(again.Duplicates, func(other manifest.Duplicate) bool { return other.Key == duplicate.Key })
		})
	}
	if own == nil {
		severity, fix = Warning, "Your values do not cause this; the release needs another chart or profile."
	}
	if own != nil || !s.partial() {
		s.add(s.atPath(own).finding(severity, DuplicateListKey, "Kubernetes would refuse a %s whose %s has several entries with the %s %.80s: %s. %s",
			object.Kind, duplicate.List[len(duplicate.List)-1], duplicate.Field, duplicate.Key, strings.Join(sources, ", and "), fix))
	}
}

// listEntries returns the path of each entry, in any list of the effective values, that has a key in a field.
// The last comes first.
func (s *subject) listEntries(field, key string) (paths []values.Path) {
	var search func(at values.Path, value any)
	search = func(at values.Path, value any) {
		list, _ := value.([]any)
		for i, item := range list {
			entry, _ := item.(values.Tree)
			own := at.Child(strconv.Itoa(i))
			if entry[field] != nil && fmt.Sprint(entry[field]) == key {
				paths = append(paths, own)
			}
			for path, value := range values.Leaves(entry) {
				search(slices.Concat(own, path), value)
			}
		}
	}
	for _, leaf := range s.effectiveLeaves() {
		search(leaf.path, leaf.value)
	}
	slices.Reverse(paths)
	return paths
}

// holdersOf returns the effective values that have a key, if that is a number such as a port.
// A word may be a coincidence.
func (s *subject) holdersOf(key any) (paths []values.Path) {
	for path, value := range values.Leaves(s.effective) {
		if _, isNumber := value.(float64); isNumber && fmt.Sprint(value) == fmt.Sprint(key) {
			paths = append(paths, path)
		}
	}
	return paths
}

// listWithLayer names an item's list, and the layer that wrote the item.
func (s *subject) listWithLayer(item values.Path) string {
	if s.wrote(item) {
		return fmt.Sprintf("%.120s in the %s layer", item[:len(item)-1], s.written.entry(item).in.layer)
	}
	return s.withLayer(item[:len(item)-1])
}

// withLayer names a value and its layer. What is within a list has the list's.
func (s *subject) withLayer(path values.Path) string {
	leaf := path
	for len(leaf) > 0 && s.origins[leaf.String()] == "" {
		leaf = leaf[:len(leaf)-1]
	}
	return fmt.Sprintf("%.120s in the %s layer", path, s.origins[leaf.String()])
}
