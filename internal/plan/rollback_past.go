package plan

import (
	"slices"
	"time"
)

// mostChanges bounds the changes that wait to be judged. Only the shell installer and older runners leave several,
// and Helm has forgotten the revisions of the oldest by then.
const mostChanges = 12

// Past is what the console keeps of a component in order to roll it back. Its methods return a changed copy.
type Past struct {
	// Changes are the last run that changed the release, and any later ones that may have, oldest first.
	Changes []Change `json:"changes,omitempty"`
	Hold    Hold     `json:"hold,omitzero"`
}

// Change is what one run set out to do to one release. It is noted before the run writes anything, so that it counts
// even if the run is never heard from again. Helm's history then tells whether anything changed.
type Change struct {
	Run int64 `json:"run"`
	// Before is zero for a first install.
	Before Checkpoint `json:"before,omitzero"`
	// Newest is the number of the release's last revision before the run, and After that after it, once it is known.
	Newest int `json:"newest,omitempty"`
	After  int `json:"after,omitempty"`
	// Version and Inputs are what the run was to leave. Inputs is nil if it kept the live values.
	Version string  `json:"version"`
	Inputs  *Inputs `json:"inputs,omitempty"`
	// IsRollback means that the run was itself a rollback.
	IsRollback bool `json:"isRollback,omitempty"`
	// Undoing is a rollback of this change that has not finished. Until it has, the next rollback finishes it.
	Undoing *Change `json:"undoing,omitempty"`
}

// Checkpoint is a revision to go back to. Its chart and values are in Helm's history, and never at the console.
type Checkpoint struct {
	Revision int    `json:"revision"`
	Version  string `json:"version"`
	// At is when it was live. Installed is its Revision.Installed, which the shell installer and older runners omit.
	At        time.Time `json:"at"`
	Installed time.Time `json:"installed,omitzero"`
	// Inputs are those that had been applied.
	Inputs Inputs `json:"inputs,omitzero"`
}

// isOf reports whether a revision belongs to the install that the checkpoint is from. A new one reuses the numbers.
func (c Checkpoint) isOf(revision Revision) bool {
	if c.Installed.IsZero() || revision.Installed.IsZero() {
		return !revision.Installed.After(c.At.Add(clockSlack))
	}
	return c.Installed.Equal(revision.Installed)
}

// changeOf describes a run that takes a component from its live revision to a chart version.
func (p *planner) changeOf(of Component, version string, inputs *Inputs) *Change {
	history := p.Facts.Histories[of.Name]
	change := &Change{Newest: history.Newest().Number, Version: version, Inputs: inputs}
	if live, deployed := history.Deployed(); deployed {
		change.Before = Checkpoint{
			Revision: live.Number, Version: live.ChartVersion, At: p.Now, Installed: live.Installed,
			Inputs: p.Applied[of.Name],
		}
		if p.Unfinished[of.Name] || slices.ContainsFunc(p.Facts.Seen[of.Name].Drift, Drift.IsOfRelease) {
			change.Before.Inputs.Outdated = true
		}
	}
	return change
}

// keptRevisions lists those that a run must not let Helm forget, if it makes this change.
func (p Past) keptRevisions(next *Change) (numbers []int) {
	for _, change := range append(slices.Clip(p.Changes), *next) {
		if change.Before.Revision != 0 {
			numbers = append(numbers, change.Before.Revision)
		}
		if change.Undoing != nil {
			numbers = append(numbers, change.Undoing.Before.Revision)
		}
	}
	return numbers
}

// Last returns the last change, which is zero if there is none.
func (p Past) Last() Change {
	if len(p.Changes) == 0 {
		return Change{}
	}
	return p.Changes[len(p.Changes)-1]
}

func (p Past) withLast(change Change) Past {
	p.Changes = append(slices.Clone(p.Changes[:len(p.Changes)-1]), change)
	return p
}

// Begin notes that a run may change the release.
func (p Past) Begin(run int64, change Change) Past {
	if change.Run = run; p.Last().Run != run {
		p.Changes = append(slices.Clone(p.Changes[max(len(p.Changes)-mostChanges+1, 0):]), change)
	}
	return p
}

// Left notes the revision that a run has left deployed.
func (p Past) Left(run int64, revision int) Past {
	last := p.Last()
	if last.Run != run {
		return p
	}
	last.After = revision
	return p.withLast(last)
}

// Cancel forgets a run that is known to have left the release as it was.
func (p Past) Cancel(run int64) Past {
	if p.Last().Run == run {
		p.Changes = p.Changes[:len(p.Changes)-1]
	}
	return p
}

// BeginRollback notes a rollback of the last change. undoing is nil if it changes neither chart nor values.
func (p Past) BeginRollback(undoing *Change, hold Hold) Past {
	p.Hold = hold
	if undoing == nil || len(p.Changes) == 0 {
		return p
	}
	last := p.Last()
	last.Undoing = undoing
	return p.withLast(last)
}

// FinishRollback makes a rollback that has returned every component the last change.
func (p Past) FinishRollback(run int64) Past {
	if undoing := p.Last().Undoing; undoing != nil {
		p.Changes = []Change{*undoing}
		p.Changes[0].Run = run
	}
	return p
}

// Settled drops the runs that the history shows to have changed nothing, and all before one that did.
func (p Past) Settled(history History) Past {
	for len(p.Changes) > 0 {
		last, newest := p.Last(), history.Newest()
		if last.After == 0 {
			last.After = newest.Number
		}
		before, after := history.revision(last.Before.Revision), history.revision(last.After)
		sameInstall := last.Before.Revision == 0 || before.Number != 0 && last.Before.isOf(before)
		known := sameInstall && before.Content != 0 && after.Content != 0
		switch {
		// While the release needs recovery, a run that reapplied it still counts: a rollback then only recovers it.
		case sameInstall && last.After == last.Newest,
			known && before.Content == after.Content && newest.Status == "deployed":
			p = p.Cancel(last.Run)
		case known && before.Content != after.Content:
			p.Changes = []Change{last}
			return p
		default:
			return p.withLast(last)
		}
	}
	return p
}
