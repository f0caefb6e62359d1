package preview

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ValueChange is a change of one value. A list is one value.
type ValueChange struct {
	Component component.Name
	// Path is dotted.
	Path string
	// Before and After are nil where there is no value. They are the effective values, unless the change is hidden.
	Before, After any
	// HiddenBy is the higher layer that keeps the change from having an effect, if one does. Before and After are
	// then what the lower layer says.
	HiddenBy values.Origin
}

// Items returns what a list gains and loses. Both are nil for another value, and for a list that is only reordered.
func (c ValueChange) Items() (added, removed []any) {
	before, wasList := c.Before.([]any)
	after, isList := c.After.([]any)
	if !wasList && c.Before != nil || !isList && c.After != nil {
		return nil, nil
	}
	return without(after, before), without(before, after)
}

// without takes one item from a list for each of the others.
func without(list, others []any) (left []any) {
	counts := map[string]int{}
	for _, other := range others {
		counts[encode(other)]++
	}
	for _, item := range list {
		key := encode(item)
		if counts[key]--; counts[key] < 0 {
			left = append(left, item)
		}
	}
	return left
}

// valueChanges lists the effective values that differ between two previews, and the edits that are hidden.
func valueChanges(name component.Name, before, after check.Preview) (changes []ValueChange) {
	differences(nil, before.Effective, after.Effective, func(path values.Path, old, next any) {
		changes = append(changes, ValueChange{Component: name, Path: path.String(), Before: old, After: next})
	})
	var origins []values.Origin
	for _, layer := range slices.Concat(after.Texts, before.Texts) {
		if !slices.Contains(origins, layer.Origin) {
			origins = append(origins, layer.Origin)
		}
	}
	for _, origin := range origins {
		changes = append(changes, hiddenChanges(name, origin, before, after)...)
	}
	return changes
}

// hiddenChanges lists what one layer changes under a higher one.
func hiddenChanges(name component.Name, origin values.Origin, before, after check.Preview) (changes []ValueChange) {
	old, wasBelow := layerOf(before, origin)
	next, isBelow := layerOf(after, origin)
	differences(nil, old, next, func(written values.Path, from, to any) {
		path := written[:len(written)-1].Child(strings.TrimSuffix(written[len(written)-1], values.AppendMark))
		hider := highestWith(path, isBelow)
		if _, stays := written.Lookup(next); !stays {
			// A value that goes makes no difference only if it was hidden already, and something still is above.
			if hider = highestWith(path, wasBelow); !path.SetIn(treeOf(after, hider)) {
				return
			}
		}
		if hider != "" {
			changes = append(changes, ValueChange{name, path.String(), from, to, hider})
		}
	})
	return changes
}

// layersOf returns all that a preview has above the generated layer, lowest first.
func layersOf(preview check.Preview) []values.Layer {
	explicit := values.Layer{Origin: values.Explicit, Tree: preview.Layers.Explicit}
	// A map that is cleared first hides the keys that the explicit one lacks too.
	for path := range values.Leaves(preview.Layers.Cleared) {
		explicit.Tree = path.With(explicit.Tree, nil)
	}
	return append(slices.Clip(preview.Texts), explicit)
}

// layerOf returns what one text says, and the layers above it.
func layerOf(preview check.Preview, origin values.Origin) (tree values.Tree, above []values.Layer) {
	layers := layersOf(preview)
	for i, layer := range layers {
		if layer.Origin == origin {
			return layer.Tree, layers[i+1:]
		}
	}
	return nil, nil
}

func treeOf(preview check.Preview, origin values.Origin) values.Tree {
	tree, _ := layerOf(preview, origin)
	return tree
}

// highestWith names the highest layer that replaces the value at a path. One that adds to a list does not.
func highestWith(path values.Path, layers []values.Layer) values.Origin {
	for _, layer := range slices.Backward(layers) {
		if path.SetIn(layer.Tree) {
			return layer.Origin
		}
	}
	return ""
}

// differences reports, in order of key, each leaf in which two trees differ. A missing map is like an empty one.
func differences(at values.Path, before, after values.Tree, report func(path values.Path, old, next any)) {
	keys := append(values.SortedKeys(before), values.SortedKeys(after)...)
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		old, had := before[key]
		next, has := after[key]
		oldMap, wasMap := old.(values.Tree)
		nextMap, isMap := next.(values.Tree)
		switch {
		case had == has && reflect.DeepEqual(old, next):
		case (wasMap || !had) && (isMap || !has):
			differences(at.Child(key), oldMap, nextMap, report)
		default:
			report(at.Child(key), old, next)
		}
	}
}
