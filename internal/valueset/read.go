package valueset

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ErrNotFound is the refusal for a name that no set has.
var ErrNotFound = refusal.NotFound.Errorf("There is no value set of that name.")

var errLimited = refusal.Forbidden.Errorf(
	"A key that is limited to one cluster sees only the value sets that its cluster has, and not their history.")

// Seen returns the sets that an actor sees. One who is limited to a cluster sees that cluster's.
func (s *Store) Seen(ctx context.Context, actor auth.Actor) (Sets, error) {
	if err := actor.Require(auth.Read); err != nil {
		return nil, err
	}
	if actor.ClusterID == nil {
		sets, err := s.Current(ctx, s.db.Queries)
		return sets.ShownTo(actor), err
	}
	row, err := s.db.ClusterGet(ctx, *actor.ClusterID)
	if err != nil && !postgres.NoRow(err) {
		return nil, fmt.Errorf("read a cluster: %w", err)
	}
	sets, err := s.Load(ctx, s.db.Queries, row.ValueSets)
	return sets.ShownTo(actor), err
}

// List returns the sets that an actor sees, by name.
func (s *Store) List(ctx context.Context, actor auth.Actor, request paging.Request) (paging.Page[Set], error) {
	sets, errSets := s.Seen(ctx, actor)
	after, errCursor := paging.Start(request, "")
	if err := cmp.Or(errSets, errCursor); err != nil {
		return paging.Page[Set]{}, err
	}
	sets = slices.DeleteFunc(sets, func(set Set) bool { return set.Name <= after })
	slices.SortFunc(sets, func(a, b Set) int { return cmp.Compare(a.Name, b.Name) })
	return paging.Of(request, sets, func(set Set) string { return set.Name }, func(set Set) (Set, error) { return set, nil })
}

// Deleted returns, by name, the deletions of the sets that have not been brought back.
func (s *Store) Deleted(ctx context.Context, actor auth.Actor, request paging.Request) (paging.Page[Set], error) {
	after, errCursor := paging.Start(request, "")
	if err := cmp.Or(actor.Require(auth.Read), errCursor); err != nil {
		return paging.Page[Set]{}, err
	} else if actor.ClusterID != nil {
		return paging.Page[Set]{}, errLimited
	}
	rows, err := s.db.ValueSetRevisionListDeleted(ctx,
		db.ValueSetRevisionListDeletedParams{After: after, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Set]{}, fmt.Errorf("list the deleted value sets: %w", err)
	}
	return paging.Of(request, rows, func(row db.ValueSetRevision) string { return row.Name }, setOf)
}

// Get returns the current revision of a set.
func (s *Store) Get(ctx context.Context, actor auth.Actor, name string) (Set, error) {
	sets, err := s.Seen(ctx, actor)
	switch set, found := sets.Find(name); {
	case err != nil || found:
		return set, err
	case actor.ClusterID != nil:
		return Set{}, errLimited
	}
	return Set{}, ErrNotFound
}

// Reach counts, by name, the clusters that have each of some sets and that the actor sees.
func (s *Store) Reach(ctx context.Context, actor auth.Actor, sets ...Set) (map[string]int, error) {
	reach := map[string]int{}
	if actor.ClusterID != nil {
		own, err := s.Seen(ctx, actor)
		for _, set := range own {
			reach[set.Name] = 1
		}
		return reach, err
	}
	names := make([]string, len(sets))
	for i, set := range sets {
		names[i] = set.Name
	}
	rows, err := s.db.ClusterCountByValueSet(ctx, names)
	if err != nil {
		return nil, fmt.Errorf("count the clusters of value sets: %w", err)
	}
	for _, row := range rows {
		reach[row.Name] = int(row.Count)
	}
	return reach, nil
}

// Revisions returns the revisions of a set, newest first. A deleted set keeps them.
func (s *Store) Revisions(ctx context.Context, actor auth.Actor, name string, request paging.Request,
) (paging.Page[Set], error) {
	before, errCursor := paging.Start[int64](request, math.MaxInt64)
	if err := cmp.Or(mayReadHistory(actor, name), errCursor); err != nil {
		return paging.Page[Set]{}, err
	}
	rows, err := s.db.ValueSetRevisionList(ctx,
		db.ValueSetRevisionListParams{Name: name, Before: before, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Set]{}, fmt.Errorf("list the revisions of value set %s: %w", name, err)
	} else if len(rows) == 0 && request.Cursor == "" {
		return paging.Page[Set]{}, ErrNotFound
	}
	key := func(row db.ValueSetRevision) int64 { return row.Revision }
	return paging.Of(request, rows, key, func(row db.ValueSetRevision) (Set, error) {
		set, err := setOf(row)
		return set.ShownTo(actor), err
	})
}

// At returns one revision of a set.
func (s *Store) At(ctx context.Context, actor auth.Actor, name string, revision int64) (Set, error) {
	if err := mayReadHistory(actor, name); err != nil {
		return Set{}, err
	}
	row, err := s.db.ValueSetRevisionGet(ctx, db.ValueSetRevisionGetParams{Name: name, Revision: revision})
	if postgres.NoRow(err) {
		return Set{}, refusal.NotFound.Errorf("Value set %s has no revision %d.", name, revision)
	} else if err != nil {
		return Set{}, fmt.Errorf("read revision %d of value set %s: %w", revision, name, err)
	}
	set, err := setOf(row)
	return set.ShownTo(actor), err
}

// mayReadHistory refuses a key that is limited to a cluster, since an earlier revision may have been for others.
func mayReadHistory(actor auth.Actor, name string) error {
	switch err := actor.Require(auth.Read); {
	case err != nil:
		return err
	case actor.ClusterID != nil:
		return errLimited
	case ValidateName(name) != nil:
		return ErrNotFound
	}
	return nil
}
