package cluster

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Named is a cluster as the keys and the audit log show it. It may have been deleted.
type Named struct {
	ID      uuid.UUID
	Name    string
	Deleted bool
	// Place tells it from other clusters with its name. It is empty if there is none, and for a deleted one.
	Place string
}

// Names returns the clusters that have these IDs, or had them.
func (s *Store) Names(ctx context.Context, actor auth.Actor, ids []uuid.UUID) (map[uuid.UUID]Named, error) {
	found, err := s.named(ctx, actor, ids, "")
	byID := make(map[uuid.UUID]Named, len(found))
	for _, named := range found {
		byID[named.ID] = named
	}
	return byID, err
}

// Find returns the clusters that have a name or an ID, or had it. Deleted ones come last.
func (s *Store) Find(ctx context.Context, actor auth.Actor, nameOrID string) ([]Named, error) {
	// The parser takes other spellings too, such as 32 hexadecimal digits, which could be a name. So both are tried.
	var ids []uuid.UUID
	if id, err := uuid.Parse(nameOrID); err == nil {
		ids = append(ids, id)
	}
	if !utf8.ValidString(nameOrID) || strings.ContainsRune(nameOrID, 0) {
		nameOrID = "" // No cluster has such a name, and Postgres would refuse the text.
	}
	return s.named(ctx, actor, ids, nameOrID)
}

func (s *Store) named(ctx context.Context, actor auth.Actor, ids []uuid.UUID, name string) (found []Named, err error) {
	if err := actor.Require(auth.Administer); err != nil {
		return nil, err
	}
	existing, err := s.db.ClusterNameList(ctx, db.ClusterNameListParams{Ids: ids, Name: name})
	if err != nil {
		return nil, fmt.Errorf("read the names of clusters: %w", err)
	}
	for _, row := range existing {
		named := Named{ID: row.ID, Name: row.Name}
		if row.Shared {
			named.Place = strings.Join([]string{row.Provider, row.Region, row.AccountID}, ", ")
		}
		found = append(found, named)
	}
	deleted, err := s.db.ClusterNameListDeleted(ctx, db.ClusterNameListDeletedParams{Ids: ids, Name: name})
	if err != nil {
		return nil, fmt.Errorf("read the names of deleted clusters: %w", err)
	}
	for _, row := range deleted {
		found = append(found, Named{ID: row.ID, Name: row.Name, Deleted: true})
	}
	return found, nil
}
