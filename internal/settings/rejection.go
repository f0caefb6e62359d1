package settings

import (
	"context"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// RejectedError is the refusal of settings that have a finding of severity error.
type RejectedError struct {
	// First is the first finding that stops the save.
	First    check.Finding
	Findings []check.Finding
	// Forceable means that the same save would pass if it were forced.
	Forceable bool
}

func (e *RejectedError) Error() string { return e.First.Placed() }

// Unwrap makes the error a refusal of kind Invalid.
func (e *RejectedError) Unwrap() error { return refusal.Invalid.Errorf("%s", e.Error()) }

// rejection returns a RejectedError if the save answers for an error among its findings.
func (s *Store) rejection(ctx context.Context, stored Stored, next Settings, findings []check.Finding, force bool,
) error {
	blocking := slices.DeleteFunc(slices.Clone(findings), func(finding check.Finding) bool {
		return !finding.IsError() || force && finding.Forceable()
	})
	// Only the texts are compared, so no releases are needed.
	change := preview.Change{Before: stored.Resolve(nil), After: stored.with(next).Resolve(nil)}
	if change.MayPredate(blocking) {
		existing, err := s.check(ctx, stored, preview.Save)
		if err != nil {
			return err
		}
		blocking = change.AnswersFor(blocking, existing.Findings)
	}
	if len(blocking) == 0 {
		return nil
	}
	forceable := !slices.ContainsFunc(blocking, func(finding check.Finding) bool { return !finding.Forceable() })
	return &RejectedError{First: blocking[0], Findings: findings, Forceable: forceable}
}
