package cluster

import (
	"context"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/autoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
)

// amend makes a revision for a change that has nothing to do with Pre Run, so that an error forced into that does not stop it.
// edit must not change a map that the settings already hold.
func (s *Store) amend(ctx context.Context, actor auth.Actor, id uuid.UUID, baseRevision *int64,
	edit func(Cluster, *Settings, release.Catalog) ([]check.Finding, error),
) (saved Saved, err error) {
	if err := actor.RequireOn(id, auth.Operate); err != nil {
		return Saved{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Saved{}, err
	}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		current, err := Lock(ctx, tx, id)
		if err != nil {
			return err
		}
		if (change{baseRevision: baseRevision}).stale(current) {
			return ErrStaleRevision
		}
		saved.Settings = current.Settings
		if saved.Findings, err = edit(current, &saved.Settings, catalog); err != nil {
			return err
		}
		saved.Revision, err = current.advance(ctx, tx, actor, saved.Settings, nil)
		return err
	})
	return saved, err
}

// PatchAutoscaler merges fields into the cluster autoscaler's settings.
func (s *Store) PatchAutoscaler(ctx context.Context, actor auth.Actor, id uuid.UUID, patch autoscaler.Patch, baseRevision *int64) (Saved, error) {
	return s.amend(ctx, actor, id, baseRevision, func(of Cluster, settings *Settings, _ release.Catalog) (_ []check.Finding, err error) {
		settings.Autoscaler, err = settings.Autoscaler.Apply(patch, of.Provider)
		return nil, err
	})
}
