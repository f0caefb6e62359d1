package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Edit is one change of a record.
type Edit struct {
	RecordRevision   int64
	Changes          []FieldChange
	Author, Approver string
	CreatedAt        time.Time
}

// FieldChange is what an edit did to one field. "" is unset.
type FieldChange struct {
	Field values.Field `json:"field"`
	From  string       `json:"from"`
	To    string       `json:"to"`
}

// Edits returns the history of a record, newest first.
func (s *Store) Edits(ctx context.Context, actor auth.Actor, id uuid.UUID, request paging.Request) (paging.Page[Edit], error) {
	if _, err := s.Open(ctx, actor, id, auth.Read); err != nil {
		return paging.Page[Edit]{}, err
	}
	before, err := paging.Start[int64](request, math.MaxInt64)
	if err != nil {
		return paging.Page[Edit]{}, err
	}
	rows, err := s.db.ClusterEditList(ctx, db.ClusterEditListParams{ClusterID: id, Before: before, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Edit]{}, fmt.Errorf("list the edits of cluster %s: %w", id, err)
	}
	return paging.Of(request, rows, func(row db.ClusterEdit) int64 { return row.RecordRevision }, editOf)
}

// EditAt returns the edit that made a revision of a record.
func (s *Store) EditAt(ctx context.Context, actor auth.Actor, id uuid.UUID, revision int64) (Edit, error) {
	cursor, _ := paging.CursorAfter(revision + 1) // It is a number.
	edits, err := s.Edits(ctx, actor, id, paging.Request{Cursor: cursor, Limit: 1})
	if err != nil {
		return Edit{}, err
	} else if len(edits.Items) == 0 || edits.Items[0].RecordRevision != revision {
		return Edit{}, refusal.NotFound.Errorf("This cluster's record has no edit %d.", revision)
	}
	return edits.Items[0], nil
}

// RecordAt returns the record as it was at an earlier revision, as a stale command needs it.
func (c Cluster) RecordAt(ctx context.Context, queries *db.Queries, revision int64) (Record, error) {
	record := c.Record
	if revision == record.RecordRevision {
		return record, nil
	}
	rows, err := queries.ClusterEditListSince(ctx, db.ClusterEditListSinceParams{ClusterID: c.ID, After: revision})
	if err != nil {
		return Record{}, fmt.Errorf("list the edits of cluster %s: %w", c.ID, err)
	}
	for _, row := range rows {
		edit, err := editOf(row)
		if err != nil {
			return Record{}, err
		}
		for _, change := range edit.Changes {
			record.undo(change)
		}
	}
	record.RecordRevision = revision
	return record, nil
}

func editOf(row db.ClusterEdit) (Edit, error) {
	edit := Edit{RecordRevision: row.RecordRevision, Author: row.Author, Approver: row.Approver, CreatedAt: row.CreatedAt}
	if err := json.Unmarshal(row.Changes, &edit.Changes); err != nil {
		return Edit{}, fmt.Errorf("decode edit %d of cluster %s: %w", row.RecordRevision, row.ClusterID, err)
	}
	return edit, nil
}

// storeEdit writes the record of a locked cluster, with the changes that led to it as its next revision.
func (c Cluster) storeEdit(ctx context.Context, tx *db.Queries, actor auth.Actor, changes []FieldChange) error {
	revision := c.RecordRevision + 1
	err := tx.ClusterUpdateRecord(ctx, db.ClusterUpdateRecordParams{
		ID: c.ID, RecordRevision: revision, Labels: c.encodedLabels(),
		ProjectID: c.ProjectID, Location: c.Location, Identity: c.Identity, ProviderClusterID: c.ProviderClusterID,
		NaRelease: c.NARelease.Name, NaNamespace: c.NARelease.Namespace,
		WaRelease: c.WARelease.Name, WaNamespace: c.WARelease.Namespace,
	})
	if err != nil {
		return fmt.Errorf("change cluster %s: %w", c.ID, err)
	}
	encoded, _ := json.Marshal(changes) // They are strings.
	err = tx.ClusterEditInsert(ctx, db.ClusterEditInsertParams{
		ClusterID: c.ID, RecordRevision: revision, Changes: encoded, Author: actor.Name, Approver: actor.Approver(),
	})
	if err != nil {
		return fmt.Errorf("store edit %d of cluster %s: %w", revision, c.ID, err)
	}
	return nil
}
