package settings

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Revision is the settings as one save left them.
type Revision struct {
	Number   int64
	Settings Settings
	// Changed names the settings that differ from the revision before.
	Changed      []string
	RestoredFrom *int64
	// Approver is "" for a change that nobody had to approve.
	Author, Approver string
	CreatedAt        time.Time
}

// Revisions returns a cluster's revisions, newest first.
func (s *Store) Revisions(ctx context.Context, actor auth.Actor, id uuid.UUID, request paging.Request) (paging.Page[Revision], error) {
	if _, err := s.Open(ctx, actor, id, auth.Read); err != nil {
		return paging.Page[Revision]{}, err
	}
	before, err := paging.Start[int64](request, math.MaxInt64)
	if err != nil {
		return paging.Page[Revision]{}, err
	}
	rows, err := s.db.ClusterRevisionList(ctx, db.ClusterRevisionListParams{ClusterID: id, Before: before, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Revision]{}, fmt.Errorf("list the revisions of cluster %s: %w", id, err)
	}
	return paging.Of(request, rows, func(row db.ClusterRevision) int64 { return row.Revision }, func(row db.ClusterRevision) (Revision, error) {
		revision, err := revisionOf(s.db.Keys(), row)
		revision.Settings = revision.Settings.ShownTo(actor)
		return revision, err
	})
}

// At returns the settings of one revision.
func (s *Store) At(ctx context.Context, actor auth.Actor, id uuid.UUID, number int64) (Settings, error) {
	found, err := s.Open(ctx, actor, id, auth.Read)
	if err != nil {
		return Settings{}, err
	}
	settings, err := found.settingsAt(ctx, s.db.Queries, number)
	return settings.ShownTo(actor), err
}

// settingsAt returns the settings of a revision. Revision 0 is the state before the first save.
func (c Stored) settingsAt(ctx context.Context, queries *db.Queries, number int64) (Settings, error) {
	switch number {
	case c.Revision:
		return c.Settings, nil
	case 0:
		return Settings{}, nil
	}
	row, err := queries.ClusterRevisionGet(ctx, db.ClusterRevisionGetParams{ClusterID: c.ID, Revision: number})
	if postgres.NoRow(err) {
		return Settings{}, refusal.NotFound.Errorf("This cluster has no revision %d. Its newest is %d.", number, c.Revision)
	} else if err != nil {
		return Settings{}, fmt.Errorf("read revision %d of cluster %s: %w", number, c.ID, err)
	}
	revision, err := revisionOf(queries.Keys(), row)
	return revision.Settings, err
}

func revisionOf(keys encryption.Keys, row db.ClusterRevision) (_ Revision, err error) {
	revision := Revision{
		Number: row.Revision, Changed: row.Changed, RestoredFrom: row.RestoredFrom,
		Author: row.Author, Approver: row.Approver, CreatedAt: row.CreatedAt,
	}
	cell := encryption.RevisionSettings.Of(row.ClusterID, row.Revision)
	if revision.Settings, err = decode(keys, cell, row.Settings); err != nil {
		return Revision{}, fmt.Errorf("decode revision %d of cluster %s: %w", row.Revision, row.ClusterID, err)
	}
	return revision, nil
}
