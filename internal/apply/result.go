package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Action is what becomes of a cluster, a value set or a file.
type Action string

// The actions. Keep is for what the files lack, and only pruning would delete.
const (
	Add    Action = "add"
	Edit   Action = "change"
	Delete Action = "delete"
	Keep   Action = "keep"
)

// Change is one cluster or value set that differs.
type Change struct {
	Action Action
	// Cluster is nil for a value set.
	Cluster *cluster.Record
	Name    string
	Diffs   []Diff
}

// Diff is how one file, or one setting, differs.
type Diff struct {
	Name   string
	Action Action
	// Hunks are those of a unified diff.
	Hunks string
}

// Finding is a finding, with the file that it points into if there is one.
type Finding struct {
	preview.GroupedFinding
	File string
}

// Result is what a request did, or would do.
type Result struct {
	// Stored means that something was changed.
	Stored   bool
	Changes  []Change
	Findings []Finding
	Values   []preview.GroupedChange
	// OmittedFindings and OmittedValues count what the check had no room for.
	OmittedFindings, OmittedValues int
	// Affected counts the clusters that it reaches.
	Affected int
}

// RejectedError is the refusal of a request that has a finding of severity error.
type RejectedError struct {
	Result
	message string
	// Forceable means that the same request would pass if it were forced.
	Forceable bool
}

func (e *RejectedError) Error() string { return e.message }

// Unwrap makes the error a refusal of kind Invalid.
func (e *RejectedError) Unwrap() error { return refusal.Invalid.Errorf("%s", e.message) }

func findingsOf(inFiles []fleetfile.Finding) (findings []Finding) {
	for _, each := range inFiles {
		findings = append(findings, Finding{preview.GroupedFinding{Finding: each.Finding}, each.File})
	}
	return findings
}

// rejectFor returns the refusal for a mistake in the files, which no force gets past.
func (r Result) rejectFor(first fleetfile.Finding) error {
	message := fmt.Sprintf("%s:%d:%d: %s", first.File, max(first.Line, 1), max(first.Column, 1), first.Message)
	return &RejectedError{Result: r, message: message}
}

// finish adds what package changeset made of the request. locate gives a finding its files.
func (r Result) finish(outcome changeset.Outcome, err error, options changeset.Options,
	locate func(preview.GroupedFinding) []Finding,
) (Result, error) {
	rejected, isRejected := errors.AsType[*changeset.RejectedError](err)
	if isRejected {
		outcome = rejected.Outcome
	} else if err != nil {
		return Result{}, explainRace(err)
	}
	r.Values, r.Affected = outcome.Values, outcome.Affected
	r.OmittedFindings, r.OmittedValues = outcome.OmittedFindings, outcome.OmittedValues
	for _, group := range outcome.Findings {
		r.Findings = append(r.Findings, locate(group)...)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	slices.SortFunc(r.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.kind(), b.kind()), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.ID().String(), b.ID().String()))
	})
	if isRejected {
		return Result{}, &RejectedError{Result: r, message: rejected.Error(), Forceable: rejected.Forceable}
	}
	r.Stored = !options.DryRun && slices.ContainsFunc(r.Changes, func(each Change) bool { return each.Action != Keep })
	return r, nil
}

// kind puts value sets before clusters, as their layers are.
func (c Change) kind() int {
	if c.Cluster == nil {
		return 0
	}
	return 1
}

// ID returns that of the cluster, or zero for a value set.
func (c Change) ID() uuid.UUID {
	if c.Cluster == nil {
		return uuid.Nil
	}
	return c.Cluster.DeriveID()
}

// explainRace words the refusal of a stale revision for someone who never named one.
func explainRace(err error) error {
	cause, prefix := err, ""
	if blamed, ok := errors.AsType[*changeset.EditError](err); ok {
		cause, prefix = blamed.Cause, strings.TrimSuffix(blamed.Error(), blamed.Cause.Message)
	}
	for _, stale := range []error{settings.ErrStaleRevision, cluster.ErrEditedMeanwhile, changeset.ErrStaleSet} {
		if errors.Is(cause, stale) {
			return refusal.Conflict.Errorf("%sSomeone else has saved meanwhile, so nothing was changed. "+
				"Look at the difference again, and then try again.", prefix)
		}
	}
	return err
}
