package rollout

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// sight is what the console knows of a cluster, as far as a rollout cares.
type sight struct {
	// given means that it should have the change, and applied that it was seen to.
	given, applied bool
	// obstacle says why no agent would apply it, or is "".
	obstacle string
	// rolledBack means that what it lacks has been rolled back.
	rolledBack bool

	// unhealthy lists the components that are, and unhealthyAt is when any last was.
	unhealthy   []string
	unhealthyAt time.Time
	// lookedAt is when a run or its agent last looked. watched means that it has an agent, which will look again.
	lookedAt time.Time
	watched  bool

	// These are the IDs of runs, or 0. The holding one may change its releases.
	newestRun, holdingRun, failedRun int64
}

// signs are what is known of some clusters beside their rows.
type signs struct {
	agents map[uuid.UUID]struct{}
	runs   map[uuid.UUID]db.RolloutClusterListRunsRow
}

func (s scope) signsOf(ctx context.Context, clusters []settings.Stored) (found signs, err error) {
	ids := make([]uuid.UUID, len(clusters))
	for i, each := range clusters {
		ids[i] = each.ID
	}
	runs, err := s.queries.RolloutClusterListRuns(ctx, ids)
	if err != nil {
		return signs{}, fmt.Errorf("read the runs of a rollout's clusters: %w", err)
	}
	found.runs = map[uuid.UUID]db.RolloutClusterListRunsRow{}
	for _, row := range runs {
		found.runs[row.ClusterID] = row
	}
	return found, err
}

func (s scope) see(subject subject, of settings.Stored, signs signs) sight {
	agent, watched := signs.agents[of.ID]
	seen := sight{
		given: subject.isGiven(of), lookedAt: of.ObservedAt(), watched: watched,
		newestRun: signs.runs[of.ID].Newest, holdingRun: signs.runs[of.ID].Holding,
	}
	_ = agent
	desired := of.Resolve(s.published)
	installed, lacking := false, false
	for i, status := range fleet.Statuses(of, desired) {
		seen.failedRun = max(seen.failedRun, status.FailedRun)
		if status.Presence != fleet.Installed {
			continue
		}
		installed = true
		if !status.Seen.Healthy() {
			seen.unhealthy = append(seen.unhealthy, "the "+status.Component.Spec().Title)
		}
		if status.UnhealthyAt.After(seen.unhealthyAt) {
			seen.unhealthyAt = status.UnhealthyAt
		}
		if subject.lackedBy(status) || status.UnfinishedRun != 0 {
			lacking, seen.rolledBack = true, seen.rolledBack || status.Held
			seen.obstacle = cmp.Or(seen.obstacle, status.Advice)
			if status.Behind || status.Ahead {
				seen.obstacle = cmp.Or(seen.obstacle, desired.Jump(desired.Components[i], status.InstalledVersion))
			}
		}
	}
	seen.applied = installed && !lacking
	if !installed {
		seen.obstacle = "No autoscaler is known to be installed there. Run an install or the status command, or skip it."
	}
	return seen
}

// isSame reports whether a turn leaves a cluster with the values that it had. A release's turn never counts as that,
// since a cluster may have had the target and not the release.
func (s scope) isSame(before, given settings.Stored) bool {
	return !maps.Equal(before.Pins, given.Pins) && given.Resolve(s.published).SharedEdit(before.Resolve(s.published)) == ""
}
