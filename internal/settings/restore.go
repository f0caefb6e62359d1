package settings

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// RestoreRequest asks for an earlier revision back.
type RestoreRequest struct {
	Revision int64
	// PreRunOnly leaves every other setting as it is.
	PreRunOnly bool
	// BaseRevision and Force are as in a Draft.
	BaseRevision *int64
	Force        bool
}

func (r RestoreRequest) apply(current, earlier Settings) Settings {
	if !r.PreRunOnly {
		return earlier
	}
	current.PreRunCommand = earlier.PreRunCommand
	return current
}

// RestorePreview is what restoring the whole of a revision would change.
type RestorePreview struct {
	// BaseRevision is the current revision, from which the changes lead.
	BaseRevision int64
	Changes      []Change
}

// Restored is the outcome of a restore.
type Restored struct {
	Saved
	Changes []Change
}

// PreviewRestore compares the current settings with a revision's. It saves nothing.
func (s *Store) PreviewRestore(ctx context.Context, actor auth.Actor, id uuid.UUID, number int64,
) (RestorePreview, error) {
	current, err := s.Open(ctx, actor, id, auth.ReadShell)
	if err != nil {
		return RestorePreview{}, err
	}
	earlier, err := current.settingsAt(ctx, s.db.Queries, number)
	if err != nil {
		return RestorePreview{}, err
	}
	return RestorePreview{current.Revision, Diff(current.Settings, earlier)}, nil
}

// Restore saves an earlier revision's settings as a new revision, even if they are the same as the current ones.
func (s *Store) Restore(ctx context.Context, actor auth.Actor, id uuid.UUID, request RestoreRequest) (Restored, error) {
	stored, err := s.Open(ctx, actor, id, auth.EditValues)
	if err != nil {
		return Restored{}, err
	}
	earlier, err := stored.settingsAt(ctx, s.db.Queries, request.Revision)
	if err != nil {
		return Restored{}, err
	}
	var replaced Settings
	saved, err := s.save(ctx, actor, id, change{
		baseRevision: request.BaseRevision, restoredFrom: &request.Revision, force: request.Force,
		apply: func(current Settings) Settings {
			replaced = current // The last call is the one under the lock.
			return request.apply(current, earlier)
		},
	})
	if err != nil {
		return Restored{}, err
	}
	return Restored{saved, Diff(replaced, saved.Settings)}, nil
}

// AlreadyRestored reports whether the revision after a request's base is that very restore, as it is when a form was
// sent twice.
func (s *Store) AlreadyRestored(ctx context.Context, actor auth.Actor, id uuid.UUID, request RestoreRequest,
) (bool, error) {
	stored, err := s.Open(ctx, actor, id, auth.EditValues)
	if err != nil || request.BaseRevision == nil {
		return false, err
	}
	base := *request.BaseRevision
	row, err := s.db.ClusterRevisionGet(ctx, db.ClusterRevisionGetParams{ClusterID: id, Revision: base + 1})
	if postgres.NoRow(err) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("read revision %d of cluster %s: %w", base+1, id, err)
	}
	next, err := revisionOf(s.db.Keys(), row)
	if err != nil || next.RestoredFrom == nil || *next.RestoredFrom != request.Revision || next.Author != actor.Name {
		return false, err
	}
	before, err := stored.settingsAt(ctx, s.db.Queries, base)
	if err != nil {
		return false, err
	}
	earlier, err := stored.settingsAt(ctx, s.db.Queries, request.Revision)
	if err != nil {
		return false, err
	}
	return len(Diff(request.apply(before, earlier), next.Settings)) == 0, nil
}
