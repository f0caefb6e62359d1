package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// maxNamed is how many clusters one group names.
const maxNamed = 1000

// coverage sorts the clusters that a change is about by their stages.
type coverage struct {
	// reached holds them all. stages has the index of the first stage that matches each, if one does.
	reached []uuid.UUID
	stages  map[uuid.UUID]int
	// covered has an item for each stage.
	covered   []preview.Clusters
	uncovered preview.Clusters
	// claimed are those that a stage matches, and whose target another rollout is changing. claimant is one such.
	claimed  preview.Clusters
	claimant db.RolloutClusterListClaimedRow
}

func (r Rollout) stageOf(labels label.Set) int {
	return slices.IndexFunc(r.Stages, func(stage StageProgress) bool { return stage.Selector.Matches(labels) })
}

func (s scope) cover(ctx context.Context, rollout Rollout, subject subject) (coverage, error) {
	reached, err := s.queries.ClusterListReached(ctx, subject.reach())
	if err != nil {
		return coverage{}, fmt.Errorf("list the clusters that a rollout reaches: %w", err)
	}
	rows, err := s.queries.ClusterListLabels(ctx, reached)
	if err != nil {
		return coverage{}, fmt.Errorf("read the labels of clusters: %w", err)
	}
	claims, err := s.claims(ctx, rollout)
	if err != nil {
		return coverage{}, err
	}
	found := coverage{stages: map[uuid.UUID]int{}, covered: make([]preview.Clusters, len(rollout.Stages))}
	for _, row := range rows {
		var labels label.Set
		if err := json.Unmarshal(row.Selectable, &labels); err != nil {
			return coverage{}, fmt.Errorf("decode the labels of cluster %s: %w", row.ID, err)
		}
		found.reached = append(found.reached, row.ID)
		name, stage := preview.ClusterName{ID: row.ID, Name: row.Name}, rollout.stageOf(labels)
		switch claim, isClaimed := claims[row.ID]; {
		case stage < 0:
			found.uncovered.Add(name, maxNamed)
		case isClaimed:
			found.claimed.Add(name, maxNamed)
			found.claimant = claim
		default:
			found.stages[row.ID] = stage
			found.covered[stage].Add(name, maxNamed)
		}
	}
	return found, nil
}

// claims is empty for a value set, which has one rollout at a time whatever the clusters.
func (s scope) claims(ctx context.Context, rollout Rollout) (map[uuid.UUID]db.RolloutClusterListClaimedRow, error) {
	claims := map[uuid.UUID]db.RolloutClusterListClaimedRow{}
	if rollout.Change.ValueSet != nil {
		return claims, nil
	}
	rows, err := s.queries.RolloutClusterListClaimed(ctx, rollout.ID)
	if err != nil {
		return nil, fmt.Errorf("list the clusters of other rollouts: %w", err)
	}
	for _, row := range rows {
		claims[row.ClusterID] = row
	}
	return claims, nil
}

func (c coverage) members() []uuid.UUID { return slices.Collect(maps.Keys(c.stages)) }

// refusal says why a rollout with this coverage may not start.
func (c coverage) refusal(change Change) error {
	switch {
	case c.claimed.Count > 0:
		return refusal.Conflict.Errorf("Another rollout is changing the target release of %s. "+
			"Wait for rollout %d, %q, to end, abort it, or leave those clusters out.",
			c.claimed, c.claimant.ID, c.claimant.Name)
	case len(c.reached) == 0:
		return refusal.Invalid.Errorf("There is no cluster that %s would reach.", change)
	case len(c.stages) == 0:
		return refusal.Invalid.Errorf("No stage covers any of the clusters that %s would reach: %s. Check the selectors.",
			change, c.uncovered)
	case len(c.stages) > MaxClusters:
		return refusal.Invalid.Errorf("The stages cover %d clusters, and a rollout may have %d. Split it in several.",
			len(c.stages), MaxClusters)
	}
	return nil
}

// assign brings the waiting clusters in line with a coverage: new ones join, and relabelled ones move or leave.
// One whose stage is over joins the current stage. It reports whether that has gained any.
func (s *step) assign(ctx context.Context, found coverage) (gained bool, err error) {
	members, err := s.members(ctx, MemberFilter{})
	if err != nil {
		return false, err
	}
	wanted, joining := maps.Clone(found.stages), maps.Clone(found.stages)
	var leaving []uuid.UUID
	for _, member := range members {
		stage, isCovered := wanted[member.ClusterID]
		delete(joining, member.ClusterID)
		if member.State != Waiting || isCovered && max(stage, s.Current) == member.Stage {
			delete(wanted, member.ClusterID)
		} else if !isCovered {
			leaving = append(leaving, member.ClusterID)
		}
	}
	params := db.RolloutClusterAssignParams{RolloutID: s.ID}
	for id, stage := range wanted {
		params.ClusterIds, params.Stages = append(params.ClusterIds, id), append(params.Stages, int32(max(stage, s.Current)))
		gained = gained || stage <= s.Current
	}
	err = errors.Join(s.queries.RolloutClusterAssign(ctx, params),
		s.queries.RolloutClusterDelete(ctx, db.RolloutClusterDeleteParams{RolloutID: s.ID, ClusterIds: leaving}))
	if err != nil {
		return false, fmt.Errorf("give the clusters of rollout %d their stages: %w", s.ID, err)
	}
	hold := func(of settings.Stored) (settings.Stored, error) { return s.subject.hold(of), nil }
	return gained, s.rewrite(ctx, s.actor(), slices.Collect(maps.Keys(joining)), hold)
}
