package valueset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Store keeps value sets. Package changeset changes them, since each change has to be checked against clusters.
type Store struct {
	db *postgres.DB
	// loaded holds revisions by ID. They never change.
	loaded *lru.Cache[int64, Set]
}

// NewStore returns the sets in a database.
func NewStore(database *postgres.DB) *Store {
	loaded, _ := lru.New[int64, Set](MaxCount + 50) // It fails only for a size below 1.
	return &Store{db: database, loaded: loaded}
}

// Load returns the revisions with some IDs, in that order.
func (s *Store) Load(ctx context.Context, queries *db.Queries, ids []int64) (Sets, error) {
	sets := make(Sets, len(ids))
	var missing []int64
	for i, id := range ids {
		var found bool
		if sets[i], found = s.loaded.Get(id); !found {
			missing = append(missing, id)
		}
	}
	if missing == nil {
		return sets, nil
	}
	rows, err := queries.ValueSetRevisionListByID(ctx, missing)
	if err != nil {
		return nil, fmt.Errorf("read value sets: %w", err)
	} else if len(rows) < len(missing) {
		return nil, fmt.Errorf("read value sets: one of the revisions %v is not in the database", missing)
	}
	for _, row := range rows {
		set, err := s.setOf(row)
		if err != nil {
			return nil, err
		}
		sets[slices.Index(ids, row.ID)] = set
		s.loaded.Add(row.ID, set)
	}
	return sets, nil
}

// Current returns every set that exists.
func (s *Store) Current(ctx context.Context, queries *db.Queries) (Sets, error) {
	ids, err := queries.ValueSetList(ctx)
	if err != nil {
		return nil, fmt.Errorf("list value sets: %w", err)
	}
	sets, err := s.Load(ctx, queries, ids)
	slices.SortFunc(sets, byLayer)
	return sets, err
}

// Hold returns every set, and keeps them as they are until tx ends. It has to come before any cluster is locked.
func (s *Store) Hold(ctx context.Context, tx *db.Queries) (Sets, error) {
	if err := tx.ValueSetHold(ctx); err != nil {
		return nil, fmt.Errorf("hold the value sets: %w", err)
	}
	return s.Current(ctx, tx)
}

// Stage stores a revision for a rollout, and returns it with its ID. The set stays as it is.
func Stage(ctx context.Context, tx *db.Queries, set Set) (Set, error) {
	set.Staged = true
	return insert(ctx, tx, set)
}

func insert(ctx context.Context, tx *db.Queries, set Set) (Set, error) {
	na, errNA := tx.SealText(ctx, encryption.SetNAValues.Of(set.Name, set.Revision), set.NAValues)
	wa, errWA := tx.SealText(ctx, encryption.SetWAValues.Of(set.Name, set.Revision), set.WAValues)
	if err := cmp.Or(errNA, errWA); err != nil {
		return Set{}, fmt.Errorf("seal value set %s: %w", set.Name, err)
	}
	stored, err := tx.ValueSetRevisionInsert(ctx, db.ValueSetRevisionInsertParams{
		Name: set.Name, Revision: set.Revision, Selector: set.Selector.String(), Priority: int32(set.Priority),
		NaValues: na, WaValues: wa, Staged: set.Staged,
		Deleted: set.Deleted, Changed: set.Changed, RestoredFrom: set.RestoredFrom, Author: set.Author,
		Approver: set.Approver,
	})
	if err != nil {
		return Set{}, fmt.Errorf("store revision %d of value set %s: %w", set.Revision, set.Name, err)
	}
	set.ID, set.CreatedAt = stored.ID, stored.CreatedAt
	return set, nil
}

// Write stores a revision, in a transaction that has locked the sets, and returns it with its ID.
// The caller then gives it to the clusters, and calls Record.
func Write(ctx context.Context, tx *db.Queries, set Set) (_ Set, err error) {
	if set, err = insert(ctx, tx, set); err != nil {
		return Set{}, err
	}
	if set.Deleted {
		err = tx.ValueSetDelete(ctx, set.Name)
	} else {
		err = tx.ValueSetPut(ctx, db.ValueSetPutParams{Name: set.Name, RevisionID: set.ID})
	}
	if err != nil {
		return Set{}, fmt.Errorf("change value set %s: %w", set.Name, err)
	}
	return set, nil
}

// Record writes the audit event of a revision, with the clusters that it reached.
func (s Set) Record(ctx context.Context, tx *db.Queries, actor auth.Actor, reached []uuid.UUID) error {
	event := audit.Event{Ref: audit.Ref{Kind: audit.SetRevision, Number: s.Revision, Name: s.Name}, Reached: reached}
	event.Action, event.Detail = s.event()
	return actor.RecordEvent(ctx, tx, event)
}

func (s Set) event() (action audit.Action, detail string) {
	action, detail = audit.ValueSetSave, fmt.Sprintf("%s, revision %d", s.Name, s.Revision)
	switch {
	case s.Deleted:
		return audit.ValueSetDelete, detail
	case s.RestoredFrom != nil:
		action, detail = audit.ValueSetRestore, fmt.Sprintf("%s, from revision %d", detail, *s.RestoredFrom)
	}
	if len(s.Changed) > 0 {
		detail += ": " + strings.Join(s.Changed, ", ")
	}
	return action, detail
}

func (s *Store) setOf(row db.ValueSetRevision) (Set, error) {
	selector, err := label.ParseSelector(row.Selector)
	if err != nil {
		return Set{}, fmt.Errorf("decode revision %d of value set %s: %s", row.Revision, row.Name, err.Error())
	}
	na, errNA := s.db.Keys().UnsealText(encryption.SetNAValues.Of(row.Name, row.Revision), row.NaValues)
	wa, errWA := s.db.Keys().UnsealText(encryption.SetWAValues.Of(row.Name, row.Revision), row.WaValues)
	if err := cmp.Or(errNA, errWA); err != nil {
		return Set{}, fmt.Errorf("read value set %s: %w", row.Name, err)
	}
	return Set{
		ID: row.ID, Name: row.Name, Revision: row.Revision,
		Content: Content{Selector: selector, Priority: int(row.Priority), NAValues: na, WAValues: wa},
		Deleted: row.Deleted, Staged: row.Staged, Changed: row.Changed, RestoredFrom: row.RestoredFrom,
		Author: row.Author, Approver: row.Approver, CreatedAt: row.CreatedAt,
	}, nil
}
