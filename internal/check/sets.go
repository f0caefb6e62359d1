package check

import (
	"context"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// SetConflict is a path that two value sets of the same priority set for one cluster.
const SetConflict Code = "set-conflict"

// SetText returns what can be said of one text of a value set with no cluster and no chart.
// The check of a cluster that has the set gives each of these findings too.
func SetText(ctx context.Context, comp component.Name, stored values.Stored) []Finding {
	c, done := newChecker(ctx, "")
	defer done()
	c.noCluster = true
	c.storedValues(comp, []values.Stored{stored}, Chart{})
	// Only a chart can say whether a number or a boolean is what it wants.
	return slices.DeleteFunc(c.sorted(), func(finding Finding) bool { return finding.Code == YAMLCoercion })
}

// setConflicts reports each path of a set that a lower one of the same priority has too. Only their names then
// decide between them.
func (c *checker) setConflicts(lower []*document, upper *document) {
	for _, other := range lower {
		if upper.set == "" || other.set == "" || other.priority != upper.priority {
			continue
		}
		for written, value := range values.Leaves(upper.tree) {
			path, adds := upper.target(written)
			outcome := upper.set + " wins"
			if adds {
				outcome = upper.set + " adds to the other's list"
			}
			if c.full(SetConflict) || !other.conflictsAt(path, value, adds) {
				continue
			}
			finding := upper.atPath(written).finding(Warning, SetConflict,
				"Value sets %s and %s both set %.120s, and both have priority %d. %s, since its name sorts later. "+
					"Give one of them a higher priority, or remove this from one.",
				other.set, upper.set, path, upper.priority, outcome)
			finding.Path, finding.OtherSet = path.String(), other.set
			c.add(finding)
		}
	}
}

// target returns the path that a leaf sets, and whether it adds to the list there.
func (d *document) target(leaf values.Path) (path values.Path, adds bool) {
	if slices.ContainsFunc(d.appends, leaf.Contains) {
		return withoutMark(leaf), true
	}
	return leaf, false
}

// conflictsAt reports whether the document's order against another text's value decides what a path has.
// Maps merge, and two additions to a list are both kept.
func (d *document) conflictsAt(path values.Path, value any, adds bool) bool {
	_, isMap := value.(values.Tree)
	if _, hasMap := valueAt(path, d.tree).(values.Tree); isMap && hasMap {
		return false
	}
	return path.SetIn(d.tree) || !adds && slices.ContainsFunc(d.appends, func(marked values.Path) bool {
		return slices.Equal(withoutMark(marked), path)
	})
}
