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
	// Text is the customer's YAML, wherever it came from.
	Text string
	// Live means that Text is the release's own values, into which the layers were merged when it was installed.
	Live bool
	// Charts are those that the run applies, in order.
	Charts []Layered
}

// Run gives a run's values the checks of a save. Lines and columns are those of the YAML.
// The tree is what Helm is to be given, and nil if the text does not parse or has more than one meaning.
func Run(ctx context.Context, given Values) (tree values.Tree, findings []Finding) {
	c, done := newChecker(ctx, given.Text)
	defer done()
	c.inRun = true
	variable := shell.Variable{Name: given.Component.Spec().ValuesVariable, Value: shell.Literal(given.Text)}
	written := &document{variable: variable, text: given.Text, generated: given.Live, byPath: map[string]int{}, limits: runLimits}
	if !c.parse(written) {
		return nil, c.sorted()
	}
	c.scalars(written, given.Charts[len(given.Charts)-1].Chart)
	c.secrets(written)
	c.checkCharts(given.Component, given.Release, given.Charts, written, false)
	return written.tree, slices.DeleteFunc(c.sorted(), func(finding Finding) bool {
		// What a save leaves to the run, the run's dry run is about to see.
		return finding.Code == RuntimeValue || given.Live && slices.Contains(layerCodes, finding.Code)
	})
}

// layerCodes would blame live values for what the console's own layers put there.
var layerCodes = []Code{Overridden, ListReplaced, StorageClassInValues}

// MayQuoteValues reports whether the message of a run's finding may hold a value, as the errors of Helm and of
// Kubernetes do. The other messages name only keys, and what the chart or the console sets.
func (f Finding) MayQuoteValues() bool { return f.Code == RenderFailed || f.Code == InvalidKubernetes }
