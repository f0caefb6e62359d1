package valueset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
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
		set, err := setOf(row)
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
	stored, err := tx.ValueSetRevisionInsert(ctx, db.ValueSetRevisionInsertParams{
		Name: set.Name, Revision: set.Revision, Selector: set.Selector.String(), Priority: int32(set.Priority),
		NaValues: set.NAValues, WaValues: set.WAValues, Staged: set.Staged,
		Deleted: set.Deleted, Changed: set.Changed, RestoredFrom: set.RestoredFrom, Author: set.Author,
	})
	if err != nil {
		return Set{}, fmt.Errorf("store revision %d of value set %s: %w", set.Revision, set.Name, err)
	}
	set.ID, set.CreatedAt = stored.ID, stored.CreatedAt
	return set, nil
}

// Write stores a revision and its audit event, in a transaction that has locked the sets, and returns it with its ID.
func Write(ctx context.Context, tx *db.Queries, actor auth.Actor, set Set) (_ Set, err error) {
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
	action, detail := set.event()
	return set, actor.Record(ctx, tx, action, nil, detail)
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

func setOf(row db.ValueSetRevision) (Set, error) {
	selector, err := label.ParseSelector(row.Selector)
	if err != nil {
		return Set{}, fmt.Errorf("decode revision %d of value set %s: %s", row.Revision, row.Name, err.Error())
	}
	return Set{
		ID: row.ID, Name: row.Name, Revision: row.Revision,
		Content: Content{Selector: selector, Priority: int(row.Priority), NAValues: row.NaValues, WAValues: row.WaValues},
		Deleted: row.Deleted, Staged: row.Staged, Changed: row.Changed, RestoredFrom: row.RestoredFrom,
		Author: row.Author, CreatedAt: row.CreatedAt,
	}, nil
}
