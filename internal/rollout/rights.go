package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Authorize also refuses an actor who is limited to one cluster, since a rollout is about many.
func Authorize(actor auth.Actor, permission auth.Permission) error {
	if err := actor.Require(permission); err != nil || actor.ClusterID == nil {
		return err
	}
	return refusal.Forbidden.Errorf("A key that is limited to one cluster can neither see nor change rollouts.")
}

// checkWithin refuses a stage that could ever match a cluster which the actor does not see, since clusters join their
// stages later too. The check of a value set refuses one that is not the actor's own.
func (r Request) checkWithin(actor auth.Actor) error {
	for i, stage := range r.Stages {
		if !actor.Covers(stage.Selector) {
			return refusal.Forbidden.Errorf("You are limited to the clusters that match %q, and the selector of "+
				"stage %d could match others. Add %[1]q to it.", actor.Selector, i+1)
		}
	}
	return nil
}

// sees reports whether an actor may read a rollout and, with the permission, steer it. One with a selector sees
// those that they could have started, for as long as all the clusters in them are theirs.
func (s *Service) sees(ctx context.Context, queries *db.Queries, actor auth.Actor, row db.Rollout) (bool, error) {
	if actor.Selector.Empty() {
		return true, nil
	}
	selectors, err := s.selectorsOf(ctx, queries, row)
	if err != nil || slices.ContainsFunc(selectors, func(each label.Selector) bool { return !actor.Covers(each) }) {
		return false, err
	}
	params := db.RolloutClusterAnyOutsideParams{RolloutID: row.ID, Path: actor.Selector.JSONPath()}
	hasOthers, err := queries.RolloutClusterAnyOutside(ctx, params)
	if err != nil {
		return false, fmt.Errorf("read the clusters of rollout %d: %w", row.ID, err)
	}
	return !hasOthers, nil
}

// selectorsOf returns those of a rollout's stages, and of its value set before and after.
func (s *Service) selectorsOf(ctx context.Context, queries *db.Queries, row db.Rollout) ([]label.Selector, error) {
	rollout, err := s.decode(ctx, queries, row)
	if err != nil {
		return nil, err
	}
	var selectors []label.Selector
	for _, stage := range rollout.Stages {
		selectors = append(selectors, stage.Selector)
	}
	set := rollout.Change.ValueSet
	if set == nil {
		return selectors, nil
	}
	selectors = append(selectors, set.Selector)
	params := db.ValueSetRevisionGetParams{Name: set.Name, Revision: *set.BaseRevision}
	before, err := queries.ValueSetRevisionGet(ctx, params)
	if postgres.NoRow(err) || err == nil && before.Deleted {
		return selectors, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the value set of rollout %d: %w", row.ID, err)
	}
	selector, err := label.ParseSelector(before.Selector)
	return append(selectors, selector), err
}

// open returns the row of a rollout that the actor sees.
func (s *Service) open(ctx context.Context, queries *db.Queries, actor auth.Actor, id int64) (db.Rollout, error) {
	row, err := queries.RolloutGet(ctx, id)
	if err != nil {
		return db.Rollout{}, readError(err)
	}
	if seen, err := s.sees(ctx, queries, actor, row); err != nil {
		return db.Rollout{}, err
	} else if !seen {
		return db.Rollout{}, ErrNotFound
	}
	return row, nil
}

// checkSeen is open for a caller that needs no row. It makes no query for an actor with no selector.
func (s *Service) checkSeen(ctx context.Context, queries *db.Queries, actor auth.Actor, id int64) error {
	if actor.Selector.Empty() {
		return nil
	}
	_, err := s.open(ctx, queries, actor, id)
	return err
}
