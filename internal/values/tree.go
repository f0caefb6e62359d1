package values

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Tree is a map of Helm values.
type Tree = map[string]any

// Path leads from the root of a Tree to a value. Its keys may hold dots.
type Path []string

func (p Path) String() string { return strings.Join(p, ".") }

// Child returns a new path, one key longer.
func (p Path) Child(key string) Path { return append(slices.Clip(p), key) }

// Contains reports whether another path is this one or lies under it.
func (p Path) Contains(other Path) bool {
	return len(other) >= len(p) && slices.Equal(other[:len(p)], p)
}

// Lookup returns the value at the path. In a list, a key is an index.
func (p Path) Lookup(tree Tree) (value any, found bool) {
	value = tree
	for _, key := range p {
		if list, ok := value.([]any); ok {
			index, err := strconv.Atoi(key)
			if err != nil || index < 0 || index >= len(list) {
				return nil, false
			}
			value = list[index]
			continue
		}
		parent, _ := value.(Tree)
		if value, found = parent[key]; !found {
			return nil, false
		}
	}
	return value, true
}

// SetIn reports whether a tree has a value at the path, or one that replaces a map on the way to it.
func (p Path) SetIn(tree Tree) bool {
	for _, key := range p {
		value, found := tree[key]
		child, isMap := value.(Tree)
		if !isMap {
			return found
		}
		tree = child
	}
	return true
}

// Set puts a value at the path, replacing any ancestor that is not a map.
func (p Path) Set(tree Tree, value any) {
	for _, key := range p[:len(p)-1] {
		child, ok := tree[key].(Tree)
		if !ok {
			child = Tree{}
			tree[key] = child
		}
		tree = child
	}
	tree[p[len(p)-1]] = value
}

// Leaves yields, in order of key, every value that is not a map with entries. A list is a leaf, as it is to Helm's merge.
func Leaves(tree Tree) iter.Seq2[Path, any] {
	return func(yield func(Path, any) bool) { walkLeaves(nil, tree, yield) }
}

// SortedKeys returns a tree's own keys in order.
func SortedKeys(tree Tree) []string {
	keys := slices.AppendSeq(make([]string, 0, len(tree)), maps.Keys(tree))
	slices.Sort(keys)
	return keys
}

func walkLeaves(at Path, tree Tree, yield func(Path, any) bool) bool {
	for _, key := range SortedKeys(tree) {
		if child, ok := tree[key].(Tree); ok && len(child) > 0 {
			if !walkLeaves(at.Child(key), child, yield) {
				return false
			}
		} else if !yield(at.Child(key), tree[key]) {
			return false
		}
	}
	return true
}

// MapScalars returns a deep copy of a value in which all but the maps and the lists has gone through change.
func MapScalars(value any, change func(any) any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = MapScalars(item, change)
		}
		return list
	case Tree:
		tree := make(Tree, len(value))
		for key, item := range value {
			tree[key] = MapScalars(item, change)
		}
		return tree
	}
	return change(value)
}

// MapStrings returns a deep copy of a value in which each string, keys aside, has gone through change.
func MapStrings(value any, change func(string) string) any {
	return MapScalars(value, func(scalar any) any {
		if text, isString := scalar.(string); isString {
			return change(text)
		}
		return scalar
	})
}

// Clone returns a deep copy of a tree.
func Clone(tree Tree) Tree { return MapScalars(tree, func(scalar any) any { return scalar }).(Tree) }

// With returns a tree that has a value at the path. It copies only the maps on the way.
func (p Path) With(tree Tree, value any) Tree {
	changed := make(Tree, len(tree)+1)
	maps.Copy(changed, tree)
	if len(p) > 1 {
		child, _ := tree[p[0]].(Tree)
		value = p[1:].With(child, value)
	}
	changed[p[0]] = value
	return changed
}

// Without returns a tree that has nothing at the path. It copies only the maps on the way.
func (p Path) Without(tree Tree) Tree {
	changed := maps.Clone(tree)
	if len(p) == 1 {
		delete(changed, p[0])
	} else if child, ok := tree[p[0]].(Tree); ok {
		changed[p[0]] = p[1:].Without(child)
	}
	return changed
}

// Strings yields, in order of key, every string of a tree, also those within lists.
func Strings(tree Tree) iter.Seq2[Path, string] {
	return func(yield func(Path, string) bool) { walkStrings(nil, tree, yield) }
}

func walkStrings(at Path, value any, yield func(Path, string) bool) bool {
	switch value := value.(type) {
	case string:
		return yield(at, value)
	case []any:
		for i, item := range value {
			if !walkStrings(at.Child(strconv.Itoa(i)), item, yield) {
				return false
			}
		}
	case Tree:
		for _, key := range SortedKeys(value) {
			if !walkStrings(at.Child(key), value[key], yield) {
				return false
			}
		}
	}
	return true
}

// Replace changes a value that the tree has. Unlike Set, it reaches into lists.
func (p Path) Replace(tree Tree, value any) {
	if _, found := p.Lookup(tree); !found {
		return
	}
	switch parent, _ := p[:len(p)-1].Lookup(tree); parent := parent.(type) {
	case Tree:
		parent[p[len(p)-1]] = value
	case []any:
		index, _ := strconv.Atoi(p[len(p)-1]) // Lookup has read it.
		parent[index] = value
	}
}
