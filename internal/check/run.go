package check

import (
	"context"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Values are the values that a run is about to pass for one component.
type Values struct {
	Component component.Name
	Release   component.Release
	// Stored go under Text. Record fills their placeholders, and References their references.
	Stored     []values.Stored
	Record     values.Record
	References map[values.Reference]string
	// Text is the customer's YAML, wherever it came from.
	Text string
	// Live means that Text is the release's own values, into which the layers were merged when it was installed.
	// Filled then says where in them an earlier run filled references.
	Live   bool
	Filled []values.Filled
	// Charts are those that the run applies, in order.
	Charts []Layered
}

// Resolved is what one chart of a run is given: Layers.Around(Written).
type Resolved struct {
	// Written holds the stored values and the customer's, merged and filled.
	Written values.Tree
	Layers  values.Layers
	Filled  []values.Filled
}

// Run gives a run's values the checks of a save. Lines and columns are those of the YAML. It returns the values of
// each chart, or nil if a text does not parse, has more than one meaning, or cannot be filled.
func Run(ctx context.Context, given Values) (resolved []Resolved, findings []Finding) {
	c, done := newChecker(ctx, given.Text)
	defer done()
	resolved, last := c.resolve(given)
	if resolved != nil {
		c.checkCharts(given.Component, given.Release, given.Charts, last, false)
	}
	return resolved, slices.DeleteFunc(c.sorted(), func(finding Finding) bool {
		// What a save leaves to the run, the run's dry run is about to see.
		return finding.Code == RuntimeValue || given.Live && slices.Contains(layerCodes, finding.Code)
	})
}

// Resolve is Run without the checks against the charts. With no references, it renders nothing.
func Resolve(ctx context.Context, given Values) ([]Resolved, []Finding) {
	c, done := newChecker(ctx, given.Text)
	defer done()
	resolved, _ := c.resolve(given)
	return resolved, c.sorted()
}

func (c *checker) resolve(given Values) (resolved []Resolved, last merged) {
	c.inRun, c.Record = true, given.Record
	target := given.Charts[len(given.Charts)-1].Chart
	documents, sure := c.storedValues(given.Component, given.Stored, target)
	variable := shell.Variable{Name: given.Component.Spec().ValuesVariable, Value: shell.Literal(given.Text)}
	written := c.inVariable(variable)
	written.generated, written.limits = given.Live, runLimits
	if !c.parse(written) || !sure {
		return nil, last
	}
	written.markFilled(given.Filled)
	c.scalars(written, target)
	c.secrets(written)
	if given.Text != "" || len(documents) == 0 {
		documents = append(documents, written)
	}
	for _, chart := range given.Charts {
		last = c.merge(chart, documents)
		var filled []values.Filled
		if !last.faulty && len(last.unfilled) > 0 {
			filled = c.fillReferences(last, chart.Chart, given.Release, given.References)
		}
		if last.faulty {
			return nil, last
		}
		resolved = append(resolved, Resolved{Written: last.tree, Layers: last.around, Filled: filled})
	}
	return resolved, last
}

// layerCodes would blame live values for what the console's own layers put there.
var layerCodes = []Code{Overridden, ListReplaced, StorageClassInValues}

// MayQuoteValues reports whether the message of a run's finding may hold a value, as the errors of Helm and of
// Kubernetes do. The other messages name only keys, and what the chart or the console sets.
func (f Finding) MayQuoteValues() bool { return f.Code == RenderFailed || f.Code == InvalidKubernetes }
