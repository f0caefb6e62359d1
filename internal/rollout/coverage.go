package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// maxNamed is how many clusters one group names.
const maxNamed = 1000

// traits are what says whether a change is about a cluster, and in which stage.
type traits struct {
	preview.ClusterName
	labels label.Set
	// sets holds the IDs of the revisions that it has.
	sets []int64
	pins valueset.Pins
}

func idsOf(clusters []traits) []uuid.UUID {
	ids := make([]uuid.UUID, len(clusters))
	for i, each := range clusters {
		ids[i] = each.ID
	}
	return ids
}

// reachedInFleet returns all the clusters that a change is about.
func (s scope) reachedInFleet(ctx context.Context, subject subject) ([]traits, error) {
	all, err := s.queries.ClusterListReached(ctx, db.ClusterListReachedParams{Path: label.Selector{}.JSONPath()})
	if err != nil {
		return nil, fmt.Errorf("list clusters: %w", err)
	}
	return s.reachedAmong(ctx, subject, all)
}

func (s scope) reachedAmong(ctx context.Context, subject subject, ids []uuid.UUID) (reached []traits, err error) {
	rows, err := s.queries.ClusterListTraits(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the labels of clusters: %w", err)
	}
	for _, row := range rows {
		each := traits{ClusterName: preview.ClusterName{ID: row.ID, Name: row.Name}, sets: row.ValueSets}
		if err := cmp.Or(json.Unmarshal(row.Selectable, &each.labels), json.Unmarshal(row.PinnedSets, &each.pins)); err != nil {
			return nil, fmt.Errorf("decode cluster %s: %w", row.ID, err)
		}
		if subject.reaches(each) {
			reached = append(reached, each)
		}
	}
	return reached, nil
}

// coverage sorts the clusters that a change is about by their stages.
type coverage struct {
	reached []traits
	// stages has the index of the first stage that matches each, if one does.
	stages map[uuid.UUID]int
	// covered has an item for each stage.
	covered   []preview.Clusters
	uncovered preview.Clusters
	// claimed are those that a stage matches, and whose target another rollout is changing. claimant is one such.
	claimed  preview.Clusters
	claimant db.RolloutClusterListClaimedRow
}

// coverFleet refuses a rollout that may not start. It looks only at the clusters that the actor sees.
func (s scope) coverFleet(ctx context.Context, actor auth.Actor, rollout Rollout, subject subject) (coverage, error) {
	reached, err := s.reachedInFleet(ctx, subject)
	if err != nil {
		return coverage{}, err
	}
	reached = slices.DeleteFunc(reached, func(each traits) bool { return !actor.Sees(each.ID, each.labels) })
	found, err := s.cover(ctx, rollout, reached)
	return found, cmp.Or(err, found.refusal(actor, rollout.Change))
}

func (s scope) cover(ctx context.Context, rollout Rollout, reached []traits) (coverage, error) {
	claims, err := s.claims(ctx, rollout, idsOf(reached))
	if err != nil {
		return coverage{}, err
	}
	found := coverage{
		reached: reached, stages: map[uuid.UUID]int{}, covered: make([]preview.Clusters, len(rollout.Stages)),
	}
	for _, each := range reached {
		stage := slices.IndexFunc(rollout.Stages, func(stage StageProgress) bool { return stage.Selector.Matches(each.labels) })
		switch claim, isClaimed := claims[each.ID]; {
		case stage < 0:
			found.uncovered.Add(each.ClusterName, maxNamed)
		case isClaimed:
			found.claimed.Add(each.ClusterName, maxNamed)
			found.claimant = claim
		default:
			found.stages[each.ID] = stage
			found.covered[stage].Add(each.ClusterName, maxNamed)
		}
	}
	return found, nil
}

// claims is empty for a value set, which has one rollout at a time whatever the clusters.
func (s scope) claims(ctx context.Context, rollout Rollout, ids []uuid.UUID,
) (map[uuid.UUID]db.RolloutClusterListClaimedRow, error) {
	claims := map[uuid.UUID]db.RolloutClusterListClaimedRow{}
	if rollout.Change.ValueSet != nil {
		return claims, nil
	}
	rows, err := s.queries.RolloutClusterListClaimed(ctx, db.RolloutClusterListClaimedParams{ExceptID: rollout.ID, ClusterIds: ids})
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
func (c coverage) refusal(actor auth.Actor, change Change) error {
	switch {
	case c.claimed.Count > 0 && actor.Limited(): // The other rollout may be one that they do not see.
		return refusal.Conflict.Errorf("Another rollout is changing the target release of %s. "+
			"Wait for it to end, or leave those clusters out.", c.claimed)
	case c.claimed.Count > 0:
		return refusal.Conflict.Errorf("Another rollout is changing the target release of %s. "+
			"Wait for rollout %d, %q, to end, abort it, or leave those clusters out.",
			c.claimed, c.claimant.ID, c.claimant.Name)
	case len(c.stages)+c.uncovered.Count == 0:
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
