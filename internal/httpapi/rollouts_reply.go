package httpapi

import (
	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout/detail"
)

func rolloutOf(actor auth.Actor, of detail.Rollout) api.Rollout {
	reply := api.Rollout{
		ID: of.ID, Name: of.Name, Status: api.RolloutStatus(of.Status), Cause: optional(of.Cause),
		Change: rolloutChangeOf(actor, of.Change), Stage: of.Current + 1, Stages: convertAll(of.Stages, stageOf),
		Approver:  optional(of.Approver),
		CreatedBy: of.CreatedBy, CreatedAt: optional(of.CreatedAt), UpdatedAt: optional(of.UpdatedAt),
		FinishedAt: of.FinishedAt,
	}
	for i, first := range of.First {
		reply.Stages[i].Clusters = new(convertAll(first, rolloutClusterOf))
	}
	if of.Moved != nil {
		reply.Moved = new(convertAll(of.Moved, func(member rollout.Member) api.MovedCluster {
			id := member.ClusterID.String()
			return api.MovedCluster{
				ClusterID: id, ClusterName: member.Name, Rollback: api.BasePath + "/clusters/" + id + "/rollback/sh",
			}
		}))
	}
	return reply
}

func rolloutChangeOf(actor auth.Actor, change rollout.Change) api.RolloutChange {
	set := change.ValueSet
	if set == nil {
		return api.RolloutChange{TargetRelease: &change.TargetRelease}
	}
	shown := api.RolloutValueSet{
		Name: set.Name, Selector: new(set.Selector.String()), Priority: &set.Priority, BaseRevision: set.BaseRevision,
	}
	if actor.Can(auth.ReadShell) {
		shown.NaValues, shown.WaValues = &set.NAValues, &set.WAValues
	}
	return api.RolloutChange{ValueSet: &shown}
}

func stageOf(stage rollout.StageProgress) api.RolloutStage {
	return api.RolloutStage{
		Selector: stage.Selector.String(), MaxParallel: stage.MaxParallel, Soak: detail.SoakText(stage.Soak),
		Manual: stage.Manual, Total: stage.Total(),
		Counts: api.RolloutCounts{
			Waiting: stage.Count(rollout.Waiting), Applying: stage.Count(rollout.Applying),
			Soaking: stage.Count(rollout.Soaking), Done: stage.Count(rollout.Done),
			Failed: stage.Count(rollout.Failed), Skipped: stage.Count(rollout.Skipped),
		},
	}
}

func rolloutClusterOf(member rollout.Member) api.RolloutCluster {
	return api.RolloutCluster{
		ClusterID: member.ClusterID.String(), ClusterName: member.Name, Stage: member.Stage + 1,
		State: api.RolloutClusterState(member.State), Note: optional(member.Note), Finding: optional(member.Finding),
		FailedRun: optional(member.FailedRun), TurnAt: member.TurnAt, ReadyAt: member.ReadyAt,
		Moved: optional(member.Moved),
	}
}

func coverageOf(checked rollout.Checked) api.RolloutCoverage {
	coverage := api.RolloutCoverage{
		Uncovered: notedClusters(checked.Uncovered, ""), UncoveredCount: checked.Uncovered.Count,
		Unattended: []api.NotedCluster{}, Warnings: append([]string{}, checked.Warnings...),
	}
	for _, group := range checked.Unattended {
		coverage.Unattended = append(coverage.Unattended, notedClusters(group.Clusters, group.Reason)...)
		coverage.UnattendedCount += group.Clusters.Count
	}
	return coverage
}

func notedClusters(clusters preview.Clusters, reason string) []api.NotedCluster {
	return convertAll(clusters.Named, func(named preview.ClusterName) api.NotedCluster {
		return api.NotedCluster{ClusterID: named.ID.String(), ClusterName: named.Name, Reason: optional(reason)}
	})
}
