package rollout

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Place puts clusters that were added or relabelled in their stages of every rollout in progress. It is a
// cluster.PlacedHook. No step changes a stage or gives a turn meanwhile, since tx holds the value sets.
func (s *Service) Place(ctx context.Context, tx *db.Queries, ids []uuid.UUID) error {
	rows, err := tx.RolloutListUnfinished(ctx)
	if err != nil {
		return fmt.Errorf("list the rollouts in progress: %w", err)
	} else if len(rows) == 0 {
		return nil
	}
	published, err := s.Releases.CatalogThrough(ctx, tx)
	if err != nil {
		return err
	}
	for _, row := range rows {
		step, err := scope{s, tx, published}.stepOn(ctx, row)
		if err == nil {
			err = step.place(ctx, ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// place leaves alone the clusters that have been given the change, and those that were skipped.
func (s *step) place(ctx context.Context, ids []uuid.UUID) error {
	reached, err := s.reachedAmong(ctx, s.subject, ids)
	if err != nil {
		return err
	}
	found, errCover := s.cover(ctx, s.Rollout, reached)
	members, errMembers := s.membersByID(ctx, ids...)
	if err := cmp.Or(errCover, errMembers); err != nil {
		return err
	}
	leaving := db.RolloutClusterDeleteParams{RolloutID: s.ID}
	for _, member := range members {
		if _, isCovered := found.stages[member.ClusterID]; member.Previous != nil || member.State == Skipped {
			delete(found.stages, member.ClusterID)
		} else if !isCovered {
			leaving.ClusterIds = append(leaving.ClusterIds, member.ClusterID)
		}
	}
	if err := s.queries.RolloutClusterDelete(ctx, leaving); err != nil {
		return fmt.Errorf("take clusters out of rollout %d: %w", s.ID, err)
	}
	return s.enlist(ctx, found)
}

// enlist has clusters wait in their stages. One whose stage is over waits in the current one.
func (s *step) enlist(ctx context.Context, found coverage) error {
	params := db.RolloutClusterAssignParams{RolloutID: s.ID, ClusterIds: found.members()}
	for _, id := range params.ClusterIds {
		params.Stages = append(params.Stages, int32(max(found.stages[id], s.Current)))
	}
	if err := s.queries.RolloutClusterAssign(ctx, params); err != nil {
		return fmt.Errorf("give the clusters of rollout %d their stages: %w", s.ID, err)
	}
	hold := func(of settings.Stored) (settings.Stored, error) { return s.subject.hold(of), nil }
	return s.rewrite(ctx, s.actor(), params.ClusterIds, hold)
}
