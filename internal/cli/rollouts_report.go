package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
)

func changeName(change api.RolloutChange) string {
	if change.ValueSet != nil {
		return "value set " + change.ValueSet.Name
	}
	return "release " + valueOf(change.TargetRelease)
}

func statusLine(of api.Rollout) string {
	line := fmt.Sprintf("Rollout %d (%s): %s", of.ID, printable(of.Name), of.Status)
	if of.Cause != nil {
		line += ". " + oneLine(*of.Cause)
	}
	return line + "\n"
}

// stageTitle gives a stage's number, selector and rules.
func stageTitle(number int, stage api.RolloutStage) string {
	parts := []string{cmp.Or(oneLine(stage.Selector), "every cluster left")}
	if stage.MaxParallel > 0 {
		parts = append(parts, fmt.Sprintf("%d at once", stage.MaxParallel))
	}
	if stage.Soak != "0s" {
		parts = append(parts, "soak "+stage.Soak)
	}
	if stage.Manual {
		parts = append(parts, "manual")
	}
	return fmt.Sprintf("Stage %d (%s)", number, strings.Join(parts, "; "))
}

// stageLines gives each stage's counts, and under it those of its first clusters that are neither waiting nor done.
func stageLines(of api.Rollout) string {
	var lines strings.Builder
	for i, stage := range of.Stages {
		fmt.Fprintf(&lines, "%s: %s\n", stageTitle(i+1, stage), countsText(stage.Counts))
		for _, each := range valueOf(stage.Clusters) {
			if each.State != api.RolloutClusterStateDone && each.State != api.RolloutClusterStateWaiting {
				lines.WriteString("  " + clusterLine(each))
			}
		}
	}
	return lines.String()
}

func countsText(counts api.RolloutCounts) string {
	var parts []string
	for _, each := range []struct {
		count int
		state string
	}{
		{counts.Done, "done"}, {counts.Soaking, "soaking"}, {counts.Applying, "applying"},
		{counts.Failed, "failed"}, {counts.Skipped, "skipped"}, {counts.Waiting, "waiting"},
	} {
		if each.count > 0 {
			parts = append(parts, fmt.Sprint(each.count, " ", each.state))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no cluster")
}

func clusterLine(of api.RolloutCluster) string {
	line := printable(of.ClusterName) + ": " + string(of.State)
	if of.Note != nil {
		line += ". " + oneLine(*of.Note+" "+valueOf(of.Finding))
	}
	return line + "\n"
}

// movedLines gives the rollback of each cluster that an aborted release reached. It goes by ID, since names repeat.
func movedLines(of api.Rollout) string {
	if of.Moved == nil {
		return ""
	} else if len(*of.Moved) == 0 {
		return "No cluster had moved.\n"
	}
	var lines strings.Builder
	fmt.Fprintf(&lines, "%s moved. To roll one back, run its line in its kube context:\n",
		plaintext.Count(len(*of.Moved), "cluster"))
	for _, each := range *of.Moved {
		fmt.Fprintf(&lines, "  cloudpilot-console run rollback %s  # %s\n", each.ClusterID, printable(each.ClusterName))
	}
	return lines.String()
}

// advise says what a person can do about a rollout that does not go on by itself.
func (s *Session) advise(on api.Rollout) {
	switch {
	case on.Status == api.RolloutStatusPaused:
		s.remark("`rollouts resume %d` goes on, and `rollouts abort %[1]d` ends it.", on.ID)
	case on.Status == api.RolloutStatusHalted:
		s.remark("`rollouts resume %d` tries again, `rollouts skip %[1]d CLUSTER` leaves a cluster out, "+
			"and `rollouts abort %[1]d` ends it.", on.ID)
	case on.Status == api.RolloutStatusAborted && on.Change.ValueSet != nil:
		s.remark("Every cluster has the set as it was. " +
			"Those that had applied the change are pending until their next run.")
	}
}

// coverageLines gives what the check of a new rollout found: who is in which stage, and who is left out or needs a run.
func coverageLines(started api.StartedRollout) string {
	var lines strings.Builder
	for i, stage := range started.Stages {
		var names []string
		for _, each := range valueOf(stage.Clusters) {
			names = append(names, each.ClusterName)
		}
		fmt.Fprintf(&lines, "%s\n  %s\n", stageTitle(i+1, stage), someClusters(names, stage.Total))
	}
	if count := started.UncoveredCount; count > 0 {
		var names []string
		for _, each := range started.Uncovered {
			names = append(names, each.ClusterName)
		}
		fmt.Fprintf(&lines, "In no stage, and so left as they are\n  %s\n", someClusters(names, count))
	}
	if count := started.UnattendedCount; count > 0 {
		fmt.Fprintf(&lines, "Nothing would apply it to %s, so the rollout will wait for a run there\n%s",
			plaintext.Count(count, "cluster"), reasonLines(started.Unattended))
	}
	for _, warning := range started.Warnings {
		fmt.Fprintf(&lines, "warning: %s\n", oneLine(warning))
	}
	return lines.String()
}

func someClusters(names []string, count int) string {
	if count == 0 {
		return "no cluster"
	}
	return clusterNames(names, count, false)
}

// reasonLines names the clusters of each reason, which come one group after another.
func reasonLines(clusters []api.NotedCluster) string {
	var lines strings.Builder
	var names []string
	for i, each := range clusters {
		names = append(names, each.ClusterName)
		if reason := valueOf(each.Reason); i+1 == len(clusters) || valueOf(clusters[i+1].Reason) != reason {
			fmt.Fprintf(&lines, "  %s\n    %s\n", someClusters(names, len(names)), oneLine(reason))
			names = nil
		}
	}
	return lines.String()
}
