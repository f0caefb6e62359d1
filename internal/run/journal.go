package run

import (
	"math"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

const (
	maxSteps        = 1000
	maxNameBytes    = 200
	maxPathBytes    = 500
	maxMessageBytes = 8 << 10
)

// StepStatus is how a step stands.
type StepStatus string

// The statuses of a step.
const (
	StepRunning   StepStatus = "running"
	StepSucceeded StepStatus = "succeeded"
	StepWarned    StepStatus = "warned"
	StepFailed    StepStatus = "failed"
)

// Step is one line of a run's output, with what was printed under it.
type Step struct {
	Name       string     `json:"name"`
	Status     StepStatus `json:"status"`
	StartedAt  time.Time  `json:"startedAt"`
	FinishedAt *time.Time `json:"finishedAt,omitempty"`
	Message    string     `json:"message,omitempty"`
}

// progress is what a journal comes to.
type progress struct {
	entries int
	steps   []Step
	atFault []component.Name
	// released means that the run is done with the cluster.
	released bool
	// exitStatus is nil until the run has ended.
	exitStatus *int
}

// interrupted reports whether a signal has ended the run, which shells and the runner report as 128 plus its number.
func (p *progress) interrupted() bool { return p.exitStatus != nil && *p.exitStatus > 128 }

// replay goes through a journal. Times are taken relative to its first event, which is at started, so the run's
// clock may be wrong.
func replay(journal protocol.Journal, started time.Time) progress {
	result := progress{steps: []Step{}}
	for _, event := range journal.Events {
		if result.exitStatus != nil {
			break
		}
		elapsed := event.Seconds - journal.Events[0].Seconds
		if math.IsNaN(elapsed) {
			elapsed = 0
		}
		elapsed = min(max(elapsed, 0), command.CredentialTTL.Seconds())
		result.entries++
		result.add(started.Add(time.Duration(elapsed*float64(time.Second))).Truncate(time.Millisecond), event)
	}
	return result
}

func (p *progress) add(at time.Time, event protocol.Event) {
	text := protocol.OneLine(event.Text)
	switch event.Type {
	case protocol.Step:
		p.finishStep(at)
		if len(p.steps) < maxSteps {
			p.steps = append(p.steps, Step{Name: cut(text, maxNameBytes), Status: StepRunning, StartedAt: at})
		}
	case protocol.Note, protocol.Warning, protocol.Failure:
		p.annotate(event.Type, text)
	case protocol.AtFault:
		p.atFault = append(p.atFault, event.Component)
	case protocol.Released:
		p.released = true
	case protocol.End:
		p.finishStep(at)
		p.released, p.exitStatus = true, &event.Number
	default:
	}
}

func (p *progress) annotate(kind protocol.EventType, text string) {
	if len(p.steps) == 0 {
		return
	}
	step := &p.steps[len(p.steps)-1]
	step.Message = cut(strings.TrimPrefix(step.Message+"\n"+text, "\n"), maxMessageBytes)
	if kind == protocol.Failure {
		step.Status = StepFailed
	} else if kind == protocol.Warning && step.Status != StepFailed {
		step.Status = StepWarned
	}
}

func (p *progress) finishStep(at time.Time) {
	if len(p.steps) == 0 {
		return
	}
	step := &p.steps[len(p.steps)-1]
	step.FinishedAt = &at
	if step.Status == StepRunning {
		step.Status = StepSucceeded
	}
}

func cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }
