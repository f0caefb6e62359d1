package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// sight is what the console knows of a cluster, as far as a rollout cares.
type sight struct {
	// given means that it should have the change, and applied that it was seen to.
	given, applied bool
	// obstacle says why no agent would apply it, and agentWaits why its agent has not. Either may be "".
	obstacle, agentWaits string
	// rolledBack means that what it lacks has been rolled back, and byHand that someone has run Helm on that.
	rolledBack, byHand bool

	// unhealthy lists the components that are, and unhealthyAt is when any last was.
	unhealthy   []string
	unhealthyAt time.Time
	// lookedAt is when a run or its agent last looked. watched means that it has an agent, which will look again.
	lookedAt        time.Time
	watched, silent bool

	// These are the IDs of runs, or 0. The holding one may change its releases.
	newestRun, holdingRun, failedRun int64
}

// signs are what is known of some clusters beside their rows.
type signs struct {
	agents map[uuid.UUID]cluster.Agent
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
	found.agents, err = cluster.ReadAgents(ctx, s.queries, ids...)
	return found, err
}

func (s scope) see(subject subject, of settings.Stored, concerns []component.Name, signs signs) sight {
	agent, desired := signs.agents[of.ID], of.Resolve(s.published)
	seen := sight{
		given: subject.isGiven(of), lookedAt: later(of.ObservedAt(), agent.ObservedAt), watched: agent.Exists(), silent: agent.Silent,
		newestRun: signs.runs[of.ID].Newest, holdingRun: signs.runs[of.ID].Holding,
	}
	installed, lacking := false, false
	for i, status := range fleet.Statuses(of, desired) {
		seen.failedRun = max(seen.failedRun, status.FailedRun)
		if status.Presence != fleet.Installed {
			continue
		}
		installed, seen.unhealthyAt = true, later(seen.unhealthyAt, status.UnhealthyAt)
		// A run that was cut off leaves it halfway, until the next one finishes the change or fails.
		if !status.Seen.Healthy() && status.UnfinishedRun == 0 {
			seen.unhealthy = append(seen.unhealthy, status.Component.Spec().Title)
		}
		if slices.Contains(concerns, status.Component) && (subject.lackedBy(status) || status.UnfinishedRun != 0) {
			lacking = true
			seen.rolledBack, seen.byHand = seen.rolledBack || status.Held, seen.byHand || changedWithHelm(status)
			seen.obstacle = cmp.Or(seen.obstacle, noWayTo(desired, desired.Components[i], status))
		}
	}
	switch {
	case !installed:
		seen.obstacle = "No autoscaler is known to be installed there. Run an install or the status command, or skip it."
	case lacking:
		seen.obstacle = cmp.Or(seen.obstacle, subject.whyNoAgent(agent, of.Cluster, desired))
		seen.agentWaits = strings.Join(agent.Waiting, " ")
	default:
		seen.applied = true
	}
	return seen
}

// noWayTo says why an upgrade would refuse to take a component to its target, or returns "".
func noWayTo(desired plan.Desired, of plan.Component, status fleet.Status) string {
	switch {
	case of.Target == nil:
		return fmt.Sprintf("Its target release has no chart for the %s, so no run changes that.", of.Name.Spec().Title)
	case status.Behind || status.Ahead:
		return cmp.Or(status.Advice, desired.Jump(of, status.InstalledVersion))
	}
	return ""
}

func changedWithHelm(status fleet.Status) bool {
	return slices.ContainsFunc(status.Seen.Drift, plan.Drift.IsOfRelease)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
