package changeset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ErrStaleSet is the refusal of an edit whose base is not the set's current revision.
var ErrStaleSet = refusal.Conflict.Errorf(
	"The value set has changed since baseRevision. Read it again, and reapply your edit.")

// RejectedError is the refusal of a change that has a finding of severity error.
type RejectedError struct {
	// Outcome is what the change would have done, with all the findings.
	Outcome
	// First is the first finding that stops it.
	First preview.GroupedFinding
	// Forceable means that the same change would pass if it were forced.
	Forceable bool
}

func (e *RejectedError) Error() string {
	if e.First.Clusters.Count == 0 {
		return e.First.Placed()
	}
	return fmt.Sprintf("%s This concerns %s.", e.First.Placed(), e.First.Clusters)
}

// Unwrap makes the error a refusal of kind Invalid.
func (e *RejectedError) Unwrap() error { return refusal.Invalid.Errorf("%s", e.Error()) }

// blocks reports whether a finding stops the change.
func (o Options) blocks(finding check.Finding) bool {
	return finding.IsError() && (!o.Force || !finding.Forceable())
}

func (o Options) rejection(outcome Outcome) error {
	at := slices.IndexFunc(outcome.Findings, func(each preview.GroupedFinding) bool { return o.blocks(each.Finding) })
	if at < 0 {
		return nil
	}
	o.Force = true
	stopped := slices.ContainsFunc(outcome.Findings, func(each preview.GroupedFinding) bool { return o.blocks(each.Finding) })
	return &RejectedError{Outcome: outcome, First: outcome.Findings[at], Forceable: !stopped}
}

// EditError is the refusal of one edit among several.
type EditError struct {
	// Set is the name of the set, or else Cluster the ID of the cluster.
	Set     string
	Cluster uuid.UUID
	// Cause is the refusal that the edit would have got alone.
	Cause *refusal.Error
	name  string
}

func (e *EditError) Error() string { return e.name + ": " + e.Cause.Message }

// Unwrap makes the error a refusal of its cause's kind.
func (e *EditError) Unwrap() error { return e.Cause.Kind.Errorf("%s", e.Error()) }

// blame says which edit a refusal is about, where the request has several.
func (r Request) blame(edit EditError, err error) error {
	var isRefusal bool
	if edit.Cause, isRefusal = errors.AsType[*refusal.Error](err); !isRefusal || len(r.Sets)+len(r.Clusters) == 1 {
		return err
	}
	return &edit
}
