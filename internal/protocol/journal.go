package protocol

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
	// Applied says that the plan's step with this Number, from 1, has been carried out.
	Applied EventType = "applied"
	// Released says that the run is done with the cluster, though Post Run may follow.
	Released EventType = "released"
	// End ends the run, with the exit status as its Number.
	End EventType = "end"
)
