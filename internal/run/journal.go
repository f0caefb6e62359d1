package run

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	maxSteps        = 1000
	maxNameBytes    = 200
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

// journal is a run's own account so far. The installer only appends to it, and sends it whole each time,
// so a report that is lost or repeated does no harm.
type journal struct {
	entries int
	steps   []Step
	// applied holds the number of each step of the plan that has been carried out, by the entry that says so.
	applied map[int]int
	// released means that the installer is done with the cluster.
	released bool
	// exitStatus is nil until the run has ended.
	exitStatus *int
}

// parseJournal reads lines of "seconds verb text". Times are taken relative to the first line, which is at
// started, so the installer's clock may be wrong.
func parseJournal(text string, started time.Time) journal {
	parsed := journal{steps: []Step{}, applied: map[int]int{}}
	var origin float64
	for line := range strings.Lines(text) {
		line, whole := strings.CutSuffix(line, "\n")
		if !whole || parsed.exitStatus != nil {
			break
		}
		stamp, rest, _ := strings.Cut(line, " ")
		verb, detail, _ := strings.Cut(rest, " ")
		seconds, _ := strconv.ParseFloat(stamp, 64)
		if parsed.entries++; parsed.entries == 1 {
			origin = seconds
		}
		elapsed := seconds - origin
		if math.IsNaN(elapsed) {
			elapsed = 0
		}
		elapsed = min(max(elapsed, 0), credentialTTL.Seconds())
		parsed.add(started.Add(time.Duration(elapsed*float64(time.Second))).Truncate(time.Millisecond), verb, clean(detail))
	}
	return parsed
}

func (j *journal) add(at time.Time, verb, detail string) {
	switch verb {
	case "step":
		j.finishStep(at)
		if len(j.steps) < maxSteps {
			j.steps = append(j.steps, Step{Name: cut(detail, maxNameBytes), Status: StepRunning, StartedAt: at})
		}
	case "note", "warn", "fail":
		j.annotate(verb, detail)
	case "applied":
		j.applied[j.entries], _ = strconv.Atoi(detail)
	case "released":
		j.released = true
	case "end":
		j.finishStep(at)
		j.released, j.exitStatus = true, new(1)
		if status, err := strconv.Atoi(detail); err == nil {
			j.exitStatus = &status
		}
	}
}

func (j *journal) annotate(verb, detail string) {
	if len(j.steps) == 0 {
		return
	}
	step := &j.steps[len(j.steps)-1]
	step.Message = cut(strings.TrimPrefix(step.Message+"\n"+detail, "\n"), maxMessageBytes)
	if verb == "fail" {
		step.Status = StepFailed
	} else if verb == "warn" && step.Status != StepFailed {
		step.Status = StepWarned
	}
}

func (j *journal) finishStep(at time.Time) {
	if len(j.steps) == 0 {
		return
	}
	step := &j.steps[len(j.steps)-1]
	step.FinishedAt = &at
	if step.Status == StepRunning {
		step.Status = StepSucceeded
	}
}

func cut(text string, bytes int) string { return strings.ToValidUTF8(text[:min(len(text), bytes)], "") }
