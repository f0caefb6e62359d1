package settings

import (
	"context"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// update saves a change that does not touch Pre Run. It does not check Pre Run, which may hold an error that was forced in.
// edit must not change a map that the settings already hold.
func (s *Store) update(ctx context.Context, actor auth.Actor, id uuid.UUID, baseRevision *int64,
	edit func(Stored, *Settings, catalog.Catalog) ([]check.Finding, error),
) (saved Saved, err error) {
	if err := actor.Require(auth.EditValues); err != nil {
		return Saved{}, err
	}
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return Saved{}, err
	}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		current, err := s.Lock(ctx, tx, actor, id)
		if err != nil {
			return err
		}
		if (change{baseRevision: baseRevision}).stale(current) {
			return ErrStaleRevision
		}
		saved.Settings = current.Settings
		if saved.Findings, err = edit(current, &saved.Settings, published); err != nil {
			return err
		}
		if err := current.Settings.Permit(actor, saved.Settings); err != nil {
			return err
		}
		saved.Revision, err = Checked{Before: current, Settings: saved.Settings, Findings: saved.Findings}.
			commit(ctx, tx, actor)
		return err
	})
	return saved, err
}

// PatchAutoscaler merges fields into the cluster autoscaler's settings.
func (s *Store) PatchAutoscaler(ctx context.Context, actor auth.Actor, id uuid.UUID, patch clusterautoscaler.Patch, baseRevision *int64) (Saved, error) {
	return s.update(ctx, actor, id, baseRevision, func(of Stored, settings *Settings, _ catalog.Catalog) (_ []check.Finding, err error) {
		settings.Autoscaler, err = settings.Autoscaler.Apply(patch, of.Provider)
		return nil, err
	})
}
