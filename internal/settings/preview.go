package settings

import (
	"context"

	"github.com/google/uuid"
	"github.com/oapi-codegen/nullable"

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

// SuggestPlacement returns the Pre Run that puts a cluster's pods where a request asks, and the check of that text alone.
func (s *Store) SuggestPlacement(ctx context.Context, actor auth.Actor, id uuid.UUID, request preview.PlacementRequest,
) (preRun string, result check.Result, err error) {
	plain, err := s.Check(ctx, actor, id, Draft{PreRunCommand: nullable.NewNullableWithValue("")})
	if err != nil {
		return "", check.Result{}, err
	}
	if preRun, err = request.PreRun(plain); err != nil {
		return "", check.Result{}, err
	}
	result, err = s.Check(ctx, actor, id, Draft{PreRunCommand: nullable.NewNullableWithValue(preRun)})
	return preRun, result, err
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
