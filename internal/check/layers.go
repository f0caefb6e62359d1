package check

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// AppendInvalid is a key+ in stored values that cannot add to a list.
const AppendInvalid Code = "append-invalid"

// findAppends notes each key+ of a stored document. One that is in error is reported, and left out.
func (c *checker) findAppends(d *document) {
	for _, found := range d.entries {
		key, marked := strings.CutSuffix(found.path[len(found.path)-1], values.AppendMark)
		value, present := found.path.Lookup(d.tree)
		if !marked || !present || key == "" || slices.ContainsFunc(d.appends, found.path.Contains) {
			continue
		}
		parent, _ := valueAt(found.path[:len(found.path)-1], d.tree).(values.Tree)
		_, isList := value.([]any)
		_, replaces := parent[key]
		var problem string
		switch {
		case len(d.leafPath(found.path)) < len(found.path):
			problem = "is within an item of a list, which has nothing below it to add to. Remove the +."
		case !isList:
			problem = "adds to a list, and its value is not one. " +
				"Start each item with -, or remove the +: maps merge without it."
		case replaces:
			problem = "adds to a list that the key without + replaces. Keep one of the two."
		default:
			d.appends = append(d.appends, found.path)
			continue
		}
		c.add(d.atPath(found.path).finding(Error, AppendInvalid, "%.120s %s", found.path, problem))
		d.faulty = true
		delete(parent, key+values.AppendMark)
	}
}

// withoutMark returns the path of the list that a key+ adds to.
func withoutMark(path values.Path) values.Path {
	return path[:len(path)-1].Child(strings.TrimSuffix(path[len(path)-1], values.AppendMark))
}

// merged is all that was written for one chart, as one document whose entries point into their own texts.
type merged struct {
	*document
	// each holds the values of every text, lowest first, with the whole list in the place of a key+.
	each []values.Layer
	// around are the console's own layers.
	around values.Layers
}

// merge lays documents over each other, lowest first.
func (c *checker) merge(target Layered, documents []*document) merged {
	all := merged{document: &document{tree: values.Tree{}}, around: target.Layers}
	for _, d := range documents {
		if len(d.tree) > 0 || d.faulty {
			c.lay(&all, target.Chart, d)
		}
		// A finding with no path of its own points at the cluster's highest text. No set is known to be at fault.
		if d.field != "" && d.set == "" {
			all.layer, all.field, all.within, all.variable = d.layer, d.field, d.within, d.variable
		}
	}
	all.byPath = make(map[string]int, len(all.entries))
	for i, found := range all.entries {
		all.byPath[pathKey(found.path)] = i
	}
	return all
}

func (c *checker) lay(all *merged, chart Chart, d *document) {
	tree, moved := c.appended(all, chart, d)
	c.hidden(all, d)
	for path, value := range values.Leaves(all.tree) {
		// What a lower text has removed stays removed when a higher one puts a map there.
		_, wasMap := value.(values.Tree)
		if _, isMap := valueAt(path, tree).(values.Tree); isMap && !wasMap {
			all.around.Generated = path.Without(all.around.Generated)
		}
	}
	all.tree = loader.MergeMaps(all.tree, tree)
	isGone := func(path values.Path) bool {
		_, stays := path.Lookup(all.tree)
		return !stays || path.SetIn(d.tree)
	}
	all.entries = slices.DeleteFunc(all.entries, func(found entry) bool { return isGone(found.path) })
	all.unfilled = slices.DeleteFunc(all.unfilled, func(found unfilled) bool { return isGone(found.path) })
	for _, found := range d.entries {
		found.path = moved(found.path)
		all.entries = append(all.entries, found)
	}
	for _, found := range d.unfilled {
		all.unfilled = append(all.unfilled, unfilled{moved(found.path), found.pieces})
	}
	all.each = append(all.each, values.Layer{Origin: d.layer, Tree: tree})
	all.generated, all.faulty = d.generated, all.faulty || d.faulty
}

// appended returns a document's tree with the whole list in the place of each key+, and where that moves its paths.
func (c *checker) appended(all *merged, chart Chart, d *document) (values.Tree, func(values.Path) values.Path) {
	if len(d.appends) == 0 {
		return d.tree, func(path values.Path) values.Path { return path }
	}
	// Values that the chart cannot take are reported by the render.
	below, _ := chart.Effective(loader.MergeMaps(all.around.Generated, all.tree))
	tree, before := values.Clone(d.tree), map[string]int{}
	for _, marked := range d.appends {
		path := withoutMark(marked)
		own, _ := valueAt(marked, tree).([]any)
		parent, _ := valueAt(marked[:len(marked)-1], tree).(values.Tree)
		delete(parent, marked[len(marked)-1])
		lower, isList := valueAt(path, below).([]any)
		if !isList && truthy(valueAt(path, below)) {
			c.add(d.atPath(marked).finding(Error, AppendInvalid,
				"%.120s adds to a list, and the value below it is not one. "+
					"Remove the +, and write what chart %s takes there.", marked, chart))
			all.faulty = true
			continue
		}
		path.Set(tree, append(append([]any{}, lower...), own...))
		before[pathKey(marked)] = len(lower)
	}
	return tree, func(path values.Path) values.Path {
		marked := d.leafPath(path)
		shift, isAppend := before[pathKey(marked)]
		if !isAppend {
			return path
		}
		path = slices.Concat(withoutMark(marked), path[len(marked):])
		if len(path) > len(marked) {
			index, _ := strconv.Atoi(path[len(marked)]) // It is an item's.
			path[len(marked)] = strconv.Itoa(index + shift)
		}
		return path
	}
}

// hidden reports the cluster's stored values that Pre Run's variable takes the place of. To override a set is normal.
func (c *checker) hidden(all *merged, upper *document) {
	if upper.isStored() {
		return
	}
	for path, value := range values.Leaves(all.tree) {
		own, found := path.Lookup(upper.tree)
		_, isMap := value.(values.Tree)
		_, isList := value.([]any)
		repeats := found && (reflect.DeepEqual(own, value) || isList && truthy(value) && includes(own, value))
		if !isMap && !repeats && path.SetIn(upper.tree) && !c.full(Overridden) {
			at := slices.IndexFunc(all.entries, func(found entry) bool {
				return found.in.set == "" && slices.Equal(found.path, path)
			})
			if at >= 0 {
				c.add(all.entries[at].place(path).finding(Warning, Overridden,
					"Pre Run hides this stored value: %s sets %.120s too, and is the higher layer. "+
						"Remove one of the two.",
					upper.variable.Name, path))
			}
		}
	}
}

// setBelow reports whether any text but the highest that has a path gives it a value.
func (m merged) setBelow(path values.Path) bool {
	return slices.ContainsFunc(m.each, func(layer values.Layer) bool { return valueAt(path, layer.Tree) != nil })
}

// writersOf returns the entry of each text that has a share in the list at a path, lowest first.
// All but the first add to it.
func (m merged) writersOf(list values.Path) (writers []entry) {
	for _, found := range m.entries {
		if slices.Equal(found.path, list) {
			writers = append(writers, found)
		}
	}
	return writers
}
