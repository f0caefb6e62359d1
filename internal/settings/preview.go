package settings

import (
	"context"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

// Check returns the findings of a draft, and previews what it would install. It saves nothing.
func (s *Store) Check(ctx context.Context, actor auth.Actor, id uuid.UUID, draft Draft) (check.Result, error) {
	stored, err := s.Open(ctx, actor, id, auth.ReadShell)
	if err != nil {
		return check.Result{}, err
	}
	return s.check(ctx, stored.with(draft.ApplyTo(stored.Settings)), preview.Draft)
}

func (s *Store) check(ctx context.Context, stored Stored, priority preview.Priority) (check.Result, error) {
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return check.Result{}, err
	}
	if err := stored.Settings.validate(published); err != nil {
		return check.Result{}, err
	}
	return s.checker.Check(ctx, stored.Cluster, stored.Resolve(published), priority)
}

// PlacementDraft is a revision's Pre Run with a request's values merged in.
type PlacementDraft struct {
	preview.Placement
	// Base is what it was merged into, and Result the check of the merged text.
	Base   Stored
	Result check.Result
}

// Changes reports whether there is anything to save.
func (d PlacementDraft) Changes() bool { return d.PreRun != d.Base.Settings.PreRun() }

// DraftPlacement merges what puts a cluster's pods where a request asks into its saved values. It saves nothing.
func (s *Store) DraftPlacement(ctx context.Context, actor auth.Actor, id uuid.UUID, request preview.PlacementRequest,
) (draft PlacementDraft, err error) {
	if draft.Base, err = s.Open(ctx, actor, id, auth.ReadShell); err != nil {
		return PlacementDraft{}, err
	}
	if draft.Result, err = s.check(ctx, draft.Base, preview.Draft); err != nil {
		return PlacementDraft{}, err
	}
	draft.Placement, err = s.checker.Place(ctx, draft.Base.Cluster, draft.Base.Settings.PreRun(), draft.Result, request)
	if err != nil || !draft.Changes() {
		return draft, err
	}
	merged := draft.Base.Settings
	merged.PreRunCommand = &draft.PreRun
	draft.Result, err = s.check(ctx, draft.Base.with(merged), preview.Draft)
	return draft, err
}

// DefaultValues returns the values.yaml of a component's target chart, as it was written.
func (s *Store) DefaultValues(ctx context.Context, actor auth.Actor, id uuid.UUID, name component.Name) ([]byte, error) {
	_, desired, err := s.Desired(ctx, actor, id, auth.Read)
	if err != nil {
		return nil, err
	}
	return s.checker.DefaultValues(ctx, desired, name)
}

// InstallValues returns, as one file, the layers that a fresh install of a component would pass.
func (s *Store) InstallValues(ctx context.Context, actor auth.Actor, id uuid.UUID, name component.Name) ([]byte, error) {
	stored, desired, err := s.Desired(ctx, actor, id, auth.ReadShell)
	if err != nil {
		return nil, err
	}
	return s.checker.InstallValues(ctx, stored.Cluster, desired, name)
}
