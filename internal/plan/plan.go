// Package plan decides what a run does, from what a cluster should have and what was seen in it. It does no I/O.
//
// Runners outlive an upgrade of the console, so the JSON of these types may gain fields and must lose none.
package plan

import (
	"errors"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
)

// Request is all that a plan is made from.
type Request struct {
	Kind    Kind
	Desired Desired
	Options inputs.Options
	Facts   Facts
	// Applied holds the inputs that each component was last installed with.
	Applied map[component.Name]Inputs
	// Unfinished holds the components that a run began to change, and neither finished nor rolled back.
	Unfinished map[component.Name]bool
	// Past holds what a rollback knows of each component.
	Past map[component.Name]Past
	// ForTerraform means that Terraform asked for the command.
	ForTerraform bool
	// ForAgent means that an agent does the run.
	ForAgent bool
	Now      time.Time
}

// Plan is what a run is to do.
type Plan struct {
	Steps []Step `json:"steps"`
	// Adoptees are what an adoption has in the place of steps.
	Adoptees []Adoptee `json:"adoptees,omitempty"`
	Messages Messages  `json:"messages,omitempty"`
	// Done is the line that ends a run which succeeds.
	Done string `json:"done"`
	// RefusalHint follows a refusal of pods that do not fit.
	RefusalHint string `json:"refusalHint,omitempty"`
	// KeptNamespaces and KeptCRDs are what an uninstall leaves behind.
	KeptNamespaces []string `json:"keptNamespaces,omitempty"`
	KeptCRDs       []string `json:"keptCRDs,omitempty"`
}

// Message is a line for a run to print.
type Message struct {
	Text    string `json:"text"`
	Warning bool   `json:"warning,omitempty"`
}

// Messages are lines for a run to print, in order.
type Messages []Message

// Note adds a line.
func (m *Messages) Note(format string, args ...any) {
	*m = append(*m, Message{Text: fmt.Sprintf(format, args...)})
}

// Warn adds a warning.
func (m *Messages) Warn(format string, args ...any) {
	*m = append(*m, Message{Text: fmt.Sprintf(format, args...), Warning: true})
}

// FaultError is an error that some components are the cause of. The others of a run have not failed.
type FaultError struct {
	Components []component.Name
	Err        error
}

func (e *FaultError) Error() string { return e.Err.Error() }

func (e *FaultError) Unwrap() error { return e.Err }

// Fault marks an error as some components'. It returns nil for nil.
func Fault(err error, components ...component.Name) error {
	if err == nil {
		return nil
	}
	return &FaultError{Components: components, Err: err}
}

// AtFault returns the components that an error was marked with.
func AtFault(err error) []component.Name {
	if fault, ok := errors.AsType[*FaultError](err); ok {
		return fault.Components
	}
	return nil
}

// planner holds a plan while it is made.
type planner struct {
	Request
	plan Plan
}

// Make returns the plan for a request, or the refusal that says why there is none.
func Make(request Request) (Plan, error) {
	p := &planner{Request: request}
	decide := p.planCheckedCharts
	switch request.Kind {
	case Uninstall:
		decide = p.planUninstall
	case Rollback:
		decide = p.planRollback
	case Status:
		decide = p.describeState
	case Adopt:
		decide = p.planAdoption
	default:
	}
	if err := p.leaveForeign(); err != nil {
		return Plan{}, err
	}
	if err := decide(); err != nil {
		return Plan{}, err
	}
	return p.plan, nil
}
