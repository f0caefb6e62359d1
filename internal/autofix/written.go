package autofix

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// written is one component's values as a text has them.
type written struct {
	yaml string
	// tree is nil unless the YAML is known, valid and has no duplicate key.
	tree values.Tree
	// spansAround returns the parts of the text that may hold the YAML around an offset.
	spansAround func(offset int) []span
}

// valuesReader returns the values that a text holds: Pre Run has both components', and a stored text only one's.
type valuesReader func(text string) [2]written

// valuesIn returns NA's and WA's values in a Pre Run for the same cluster.
func (s source) valuesIn(text string) (both [2]written) {
	read, err := s.with(text)
	if err != nil {
		return both
	}
	for i, comp := range component.All {
		variable, _ := read.environment.Lookup(comp.Spec().ValuesVariable)
		both[i].yaml = variable.Value.String()
		both[i].spansAround = func(offset int) []span { return spansAround(text, offset, variable.Value) }
		if parsed, err := parse(both[i].yaml); err == nil && variable.Value.Known() {
			both[i].tree = parsed.tree
		}
	}
	return both
}

func storedValuesIn(text string) [2]written {
	parsed, _ := parse(text) // The tree is then nil.
	return [2]written{{text, parsed.tree, func(int) []span { return []span{{0, len(text)}} }}}
}

// ends returns where a finding's key is, or nil, and where it belongs. A key that adds to a list keeps its mark.
func (w written) ends(finding check.Finding) (from, to values.Path) {
	if from = split(w.tree, finding.Path); from != nil {
		return from, destination(from, finding.Suggestion)
	}
	if from = split(w.tree, finding.Path+values.AppendMark); from != nil {
		return from, otherForm(destination(otherForm(from), finding.Suggestion))
	}
	return nil, nil
}

// otherForm returns a path with the mark added to its last key, or taken from it. Values may have only one of the two.
func otherForm(path values.Path) values.Path {
	key, marked := strings.CutSuffix(path[len(path)-1], values.AppendMark)
	if !marked {
		key += values.AppendMark
	}
	return append(slices.Clone(path[:len(path)-1]), key)
}
