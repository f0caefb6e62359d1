// Package fields compares Kubernetes objects field by field, with no schema. It does no I/O.
package fields

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Path leads to a field. An item of a list is named in brackets, as in containers[controller].image.
// The empty path is the whole object.
type Path []string

func (p Path) String() string {
	if len(p) == 0 {
		return "."
	}
	return strings.ReplaceAll(strings.Join(p, "."), ".[", "[")
}

// Overlaps reports whether one of two paths is the other or lies under it.
func (p Path) Overlaps(other Path) bool {
	shared := min(len(p), len(other))
	return slices.Equal(p[:shared], other[:shared])
}

// Lookup returns the value at the path, or nil.
func (p Path) Lookup(value any) any {
	for _, name := range p {
		parts, _ := partsOf(value)
		value = parts[name]
	}
	return value
}

// IsItem reports whether a name in a path stands for an item of a list.
func IsItem(name string) bool { return strings.HasPrefix(name, "[") }

// itemKeys are the fields by which Kubernetes tells a list's items apart. A mount and a port also have a name,
// which need not be unique, so that comes after them.
var itemKeys = []string{"mountPath", "containerPort", "port", "name", "topologyKey"}

func itemName(item map[string]any) (string, bool) {
	for _, key := range itemKeys {
		if value, found := item[key]; found {
			return fmt.Sprintf("[%v]", value), true
		}
	}
	return "", false
}

// partsOf returns a map's entries, or a list's items by name. A list whose items have no names has no parts.
func partsOf(value any) (parts map[string]any, divisible bool) {
	switch value := value.(type) {
	case nil:
		return nil, true
	case map[string]any:
		return value, true
	case []any:
		parts = map[string]any{}
		for _, each := range value {
			item, _ := each.(map[string]any)
			name, named := itemName(item)
			if !named || parts[name] != nil {
				return nil, false
			}
			parts[name] = item
		}
		return parts, true
	}
	return nil, false
}

// Change is one field that differs. Before or After is nil where the field is absent.
type Change struct {
	Path          Path
	Before, After any
}

// Diff returns the fields in which two values differ, in order of path. The order of named items does not count.
func Diff(before, after any) []Change { return diff(nil, before, after) }

func diff(at Path, before, after any) (changes []Change) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	old, oldDivides := partsOf(before)
	next, nextDivides := partsOf(after)
	wholeItem := len(at) > 0 && IsItem(at[len(at)-1]) && (before == nil || after == nil)
	if !oldDivides || !nextDivides || wholeItem || len(old)+len(next) == 0 {
		return []Change{{Path: at, Before: before, After: after}}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(next))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		changes = append(changes, diff(append(slices.Clip(at), name), old[name], next[name])...)
	}
	return changes
}
