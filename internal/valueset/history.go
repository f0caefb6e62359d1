package valueset

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// An earlier revision may have been for other clusters. So an actor with a selector reads only the history of their
// own sets, and in that only the revisions that were their own.

// ErrNotOwn is the refusal of a revision that reaches further than the actor's selector.
var ErrNotOwn = refusal.Forbidden.Errorf(
	"This value set is, or was then, also for clusters that you do not see. " +
		"You can neither change that nor read its history.")

// Deleted returns, by name, the deletions of the sets that have not been brought back.
func (s *Store) Deleted(ctx context.Context, actor auth.Actor, request paging.Request) (paging.Page[Set], error) {
	after, errCursor := paging.Start(request, "")
	if err := cmp.Or(actor.Require(auth.Read), errCursor); err != nil {
		return paging.Page[Set]{}, err
	} else if actor.ClusterID != nil {
		return paging.Page[Set]{}, errLimited
	}
	read := func(after string) ([]db.ValueSetRevision, error) {
		params := db.ValueSetRevisionListDeletedParams{After: after, RowLimit: request.Rows()}
		return s.db.ValueSetRevisionListDeleted(ctx, params)
	}
	key := func(row db.ValueSetRevision) string { return row.Name }
	isOwn := func(row db.ValueSetRevision) (bool, error) { return s.isOwn(ctx, actor, row) }
	rows, err := paging.Gather(request, after, read, key, isOwn)
	if err != nil {
		return paging.Page[Set]{}, fmt.Errorf("list the deleted value sets: %w", err)
	}
	return paging.Of(request, rows, key, s.setOf)
}

// Revisions returns the revisions of a set, newest first. A deleted set keeps them.
func (s *Store) Revisions(ctx context.Context, actor auth.Actor, name string, request paging.Request,
) (paging.Page[Set], error) {
	before, errCursor := paging.Start[int64](request, math.MaxInt64)
	if err := cmp.Or(s.mayReadHistory(ctx, actor, name), errCursor); err != nil {
		return paging.Page[Set]{}, err
	}
	read := func(before int64) ([]db.ValueSetRevision, error) {
		params := db.ValueSetRevisionListParams{Name: name, Before: before, RowLimit: request.Rows()}
		return s.db.ValueSetRevisionList(ctx, params)
	}
	key := func(row db.ValueSetRevision) int64 { return row.Revision }
	isOwn := func(row db.ValueSetRevision) (bool, error) { return s.isOwn(ctx, actor, row) }
	rows, err := paging.Gather(request, before, read, key, isOwn)
	if err != nil {
		return paging.Page[Set]{}, fmt.Errorf("list the revisions of value set %s: %w", name, err)
	} else if len(rows) == 0 && request.Cursor == "" {
		return paging.Page[Set]{}, ErrNotFound
	}
	return paging.Of(request, rows, key, func(row db.ValueSetRevision) (Set, error) {
		set, err := s.setOf(row)
		return set.ShownTo(actor), err
	})
}

// At returns one revision of a set.
func (s *Store) At(ctx context.Context, actor auth.Actor, name string, revision int64) (Set, error) {
	if err := s.mayReadHistory(ctx, actor, name); err != nil {
		return Set{}, err
	}
	row, err := s.db.ValueSetRevisionGet(ctx, db.ValueSetRevisionGetParams{Name: name, Revision: revision})
	if postgres.NoRow(err) {
		return Set{}, refusal.NotFound.Errorf("Value set %s has no revision %d.", name, revision)
	} else if err != nil {
		return Set{}, fmt.Errorf("read revision %d of value set %s: %w", revision, name, err)
	}
	if own, err := s.isOwn(ctx, actor, row); err != nil || !own {
		return Set{}, cmp.Or(err, ErrNotOwn)
	}
	set, err := s.setOf(row)
	return set.ShownTo(actor), err
}

// isOwn reports whether a revision is only for the actor's clusters. A deletion counts as what it deleted.
func (s *Store) isOwn(ctx context.Context, actor auth.Actor, row db.ValueSetRevision) (_ bool, err error) {
	if actor.Selector.Empty() {
		return true, nil
	}
	if row.Deleted {
		deleted := db.ValueSetRevisionGetParams{Name: row.Name, Revision: row.Revision - 1}
		if row, err = s.db.ValueSetRevisionGet(ctx, deleted); err != nil {
			return false, fmt.Errorf("read revision %d of value set %s: %w", deleted.Revision, deleted.Name, err)
		}
	}
	set, err := s.setOf(row)
	return err == nil && actor.Covers(set.Selector), err
}

// mayReadHistory answers for a set that the actor does not see as for one that does not exist.
func (s *Store) mayReadHistory(ctx context.Context, actor auth.Actor, name string) error {
	switch err := actor.Require(auth.Read); {
	case err != nil:
		return err
	case actor.ClusterID != nil:
		return errLimited
	case ValidateName(name) != nil:
		return ErrNotFound
	case actor.Selector.Empty():
		return nil
	}
	params := db.ValueSetRevisionListParams{Name: name, Before: math.MaxInt64, RowLimit: 1}
	newest, err := s.db.ValueSetRevisionList(ctx, params)
	if err != nil {
		return fmt.Errorf("read value set %s: %w", name, err)
	} else if len(newest) == 0 {
		return ErrNotFound
	}
	if own, err := s.isOwn(ctx, actor, newest[0]); err != nil || own {
		return err
	}
	if _, err := s.Get(ctx, actor, name); err != nil {
		return err
	}
	return ErrNotOwn
}
