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

// rejection returns a RejectedError if a finding stops a save. An error that the stored settings already
// have, in a text that the save leaves alone, does not: it was forced in, or a release or a newer check has
// found it since.
func (s *Store) rejection(ctx context.Context, stored Stored, next Settings, findings []check.Finding, force bool,
) error {
	var existing *check.Result
	var blocking []check.Finding
	for _, finding := range findings {
		if !finding.IsError() || force && finding.Forceable() {
			continue
		}
		if leavesAlone(finding.Field, stored.Settings, next) {
			if existing == nil {
				result, err := s.check(ctx, stored, preview.Save)
				if err != nil {
					return err
				}
				existing = &result
			}
			if slices.ContainsFunc(existing.Findings, finding.SameAs) {
				continue
			}
		}
		blocking = append(blocking, finding)
	}
	if blocking == nil {
		return nil
	}
	forceable := !slices.ContainsFunc(blocking, func(finding check.Finding) bool { return !finding.Forceable() })
	return &RejectedError{First: blocking[0], Findings: findings, Forceable: forceable}
}

// leavesAlone reports whether a save keeps the text that a finding is about. One about no text is about the merged
// values, so each text that holds values has to be kept.
func leavesAlone(field check.Field, stored, next Settings) bool {
	fields := []check.Field{field}
	if field == "" {
		fields = []check.Field{check.NAValues, check.WAValues, check.PreRun}
	}
	return !slices.ContainsFunc(fields, func(each check.Field) bool { return stored.Text(each) != next.Text(each) })
}
