package protocol

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// Journal is a run's own account so far. The run only appends to it, and sends it whole each time,
// so a report that is lost or repeated does no harm.
type Journal struct {
	Events []Event `json:"events"`
}

// Event is one entry of a journal.
type Event struct {
	// Seconds is the time by the run's clock. Only the differences between events count.
	Seconds float64   `json:"seconds"`
	Type    EventType `json:"type"`
	Text    string    `json:"text,omitempty"`
	Number  int       `json:"number,omitempty"`

	Component component.Name    `json:"component,omitempty"`
	Seen      *plan.Observation `json:"seen,omitempty"`
}

// ChangesState reports whether the event bears on the status of a component.
func (e Event) ChangesState() bool {
	return slices.Contains([]EventType{Changing, Abandoned, Undone, Applied, Observed, End}, e.Type)
}

// Progressed answers a journal.
type Progressed struct {
	// Revoked tells the run to end its step and to start no other.
	Revoked bool `json:"revoked,omitempty"`
	// TakenOverBy, if set, is the run that now has its releases. It must not write to the cluster again.
	TakenOverBy int64 `json:"takenOverBy,omitempty"`
	// OthersAtWork means that another run may be using a namespace which this one has made.
	OthersAtWork bool `json:"othersAtWork,omitempty"`
}

// EventType says what an event means. The console passes over one that it does not know.
type EventType string

// The types of event.
const (
	// Step begins a step, whose name is the Text.
	Step EventType = "step"
	// Note, Warning and Failure add a line to the current step.
	Note    EventType = "note"
	Warning EventType = "warn"
	Failure EventType = "fail"
	// Changing says that the plan's step with this Number, from 1, is about to change its release. Applied says that
	// it has been carried out, and Undone that the release is as it was before it.
	Changing EventType = "changing"
	Applied  EventType = "applied"
	Undone   EventType = "undone"
	// Abandoned says that the step with this Number has failed, and is about to be rolled back.
	Abandoned EventType = "abandoned"
	// Observed gives what was Seen of a Component after the run had changed it.
	Observed EventType = "observed"
	// AtFault names a Component that the run has failed on.
	AtFault EventType = "at-fault"
	// Released says that the run is done with the cluster, though Post Run may follow.
	Released EventType = "released"
	// End ends the run, with the exit status as its Number.
	End EventType = "end"
)
