package valueset

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// View says which sets an actor with a selector may read. One with no limit may read all.
type View struct {
	store   *Store
	queries *db.Queries
	actor   auth.Actor
	// had holds the revisions that the actor's clusters have.
	had Sets
}

// ViewOf makes no query for an actor with no selector.
func (s *Store) ViewOf(ctx context.Context, queries *db.Queries, actor auth.Actor) (View, error) {
	// An approver may read a set through clusters that are not the author's.
	if actor.Approval != nil {
		actor.Selector = actor.Approval.Selector
	}
	view := View{store: s, queries: queries, actor: actor}
	if actor.Selector.Empty() {
		return view, nil
	}
	ids, err := queries.ClusterListValueSets(ctx, actor.Selector.JSONPath())
	if err != nil {
		return View{}, fmt.Errorf("list the value sets of clusters: %w", err)
	}
	view.had, err = s.Load(ctx, queries, ids)
	return view, err
}

// Reads holds for a set that is only for the actor's clusters, for all of them, or for one that there is.
func (v View) Reads(set Set) bool {
	sameSelector := func(had Set) bool { return had.Selector.String() == set.Selector.String() }
	return v.actor.Covers(set.Selector) || v.actor.Selector.Implies(set.Selector) ||
		slices.ContainsFunc(v.had, sameSelector)
}

var errGain = refusal.Forbidden.Errorf("These labels would give the cluster a value set that none of your clusters " +
	"has, and that is not yours. Ask an operator who is not limited to make this change.")

// CheckGains refuses a cluster's new labels if they bring it a set that the actor could not read before: one of sets,
// or one that a rollout is giving out.
func (v View) CheckGains(ctx context.Context, labels label.Set, sets Sets) error {
	if v.actor.Selector.Empty() {
		return nil
	}
	if slices.ContainsFunc(sets, func(set Set) bool { return !v.Reads(set) }) {
		return errGain
	}
	staged, err := v.staged(ctx)
	if err != nil {
		return err
	}
	for _, set := range staged.Matching(labels) {
		if v.Reads(set) {
			continue
		}
		// The actor's clusters may be waiting for it already.
		both := set.Selector.And(v.actor.Selector)
		waiting, err := v.queries.ClusterListReached(ctx, db.ClusterListReachedParams{Path: both.JSONPath()})
		if err != nil {
			return fmt.Errorf("list the clusters that a staged value set reaches: %w", err)
		} else if len(waiting) == 0 {
			return errGain
		}
	}
	return nil
}

func (v View) staged(ctx context.Context) (Sets, error) {
	rollouts, err := v.queries.RolloutListUnfinished(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the rollouts in progress: %w", err)
	}
	var ids []int64
	for _, rollout := range rollouts {
		if rollout.StagedRevision != nil {
			ids = append(ids, *rollout.StagedRevision)
		}
	}
	return v.store.Load(ctx, v.queries, ids)
}
