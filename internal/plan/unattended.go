package plan

import (
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
)

// Attempt is a change that a run set out to make to one component. If the run fails, it is kept with the component,
// so that the agent does not repeat it.
type Attempt struct {
	Run     int64  `json:"run,omitempty"`
	Version string `json:"version"`
	// Inputs are those that it was to leave. With KeptValues they are the ones that had been applied before.
	Inputs     Inputs `json:"inputs,omitzero"`
	KeptValues bool   `json:"keptValues,omitempty"`
	LeaveCRDs  bool   `json:"leaveCRDs,omitempty"`
	// Bystander means that the run failed on another component, before it got to this one.
	Bystander bool `json:"bystander,omitempty"`
	// HandEdits are those that the component had, if the run was to stop for them and changed nothing.
	HandEdits []Drift `json:"handEdits,omitempty"`
}

// Attempt describes what a run of this kind is to do with a component that has a target.
func (d Desired) Attempt(kind Kind, of Component, applied Inputs) Attempt {
	attempt := Attempt{
		Version: of.Target.Version, Inputs: applied, KeptValues: kind == AutoUpgrade, LeaveCRDs: d.LeaveCRDs,
	}
	if !attempt.KeptValues {
		attempt.Inputs = d.inputsOfRun(of, *of.Target)
	}
	return attempt
}

// RepeatedBy reports whether a run of this kind would try the same again. drift is what the component has now.
func (a Attempt) RepeatedBy(kind Kind, desired Desired, of Component, drift []Drift) bool {
	isGone := func(edit Drift) bool { return !slices.Contains(drift, edit) }
	switch {
	case a.Run == 0 || of.Target == nil || a.Version != of.Target.Version || a.LeaveCRDs != desired.LeaveCRDs:
		return false
	case len(a.HandEdits) > 0 && desired.OverwriteDrift, slices.ContainsFunc(a.HandEdits, isGone):
		return false
	}
	return kind == AutoUpgrade && a.KeptValues || desired.repeats(a.Inputs, of)
}

// CoversTarget reports whether the upgrade from a version to a target was rolled back.
func (h Hold) CoversTarget(target catalog.Pin, version string) bool {
	return target.Ahead(version) && slices.Contains(h.Versions, target.Version)
}

// CoversEdits reports whether the saved changes that a component with a target lacks were rolled back.
func (h Hold) CoversEdits(desired Desired, of Component, applied Inputs) bool {
	return desired.EditedSince(applied, of) &&
		slices.ContainsFunc(h.Inputs, func(held Inputs) bool { return !held.Outdated && desired.repeats(held, of) })
}

const (
	// mostRepairs is how often in a row the agent puts drift right that keeps coming back.
	mostRepairs = 3
	// repairLasts is how long a component has to stay right for the count to start anew.
	repairLasts = time.Hour
)

// Repairs is what keeps the agent from putting the same drift right for ever. Its methods return a changed copy.
type Repairs struct {
	// Count is how many there were in a row, and At the time of the last.
	Count int       `json:"count,omitempty"`
	At    time.Time `json:"at,omitzero"`
	// Left is the drift that applying did not undo, such as a field that the chart does not set.
	Left []Drift `json:"left,omitempty"`
}

// Due reports whether applying again is worth a try against this drift.
func (r Repairs) Due(drift []Drift) bool { return r.Count < mostRepairs && r.anyNew(drift) }

func (r Repairs) anyNew(drift []Drift) bool {
	return slices.ContainsFunc(drift, func(edit Drift) bool { return !slices.Contains(r.Left, edit) })
}

// Next counts one more.
func (r Repairs) Next(now time.Time) Repairs { return Repairs{Count: r.Count + 1, At: now} }

// Seen takes the drift that a look has found.
func (r Repairs) Seen(drift []Drift, now time.Time) Repairs {
	r.Left = slices.DeleteFunc(slices.Clone(r.Left), func(edit Drift) bool { return !slices.Contains(drift, edit) })
	if len(r.Left) == 0 {
		r.Left = nil
	}
	if !r.anyNew(drift) && now.Sub(r.At) > repairLasts {
		r.Count, r.At = 0, time.Time{}
	}
	return r
}
