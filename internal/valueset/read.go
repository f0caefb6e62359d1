package valueset

import (
	"cmp"
	"context"
	"fmt"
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
		sets, errSets := s.Current(ctx, s.db.Queries)
		view, errView := s.ViewOf(ctx, s.db.Queries, actor)
		if err := cmp.Or(errSets, errView); err != nil {
			return nil, err
		}
		return slices.DeleteFunc(sets, func(set Set) bool { return !view.Reads(set) }).ShownTo(actor), nil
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
	rows, err := s.db.ClusterCountByValueSet(ctx,
		db.ClusterCountByValueSetParams{Names: names, Within: actor.Selector.OptionalJSONPath()})
	if err != nil {
		return nil, fmt.Errorf("count the clusters of value sets: %w", err)
	}
	for _, row := range rows {
		reach[row.Name] = int(row.Count)
	}
	return reach, nil
}
