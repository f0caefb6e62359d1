package web

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

type overviewView struct {
	Notes     []note
	LatestRun *run.Run
	Rollouts  clusterRollouts
}

// AllWell reports whether the cluster was seen, and nothing is left to do for it.
func (o overviewView) AllWell() bool {
	return !slices.ContainsFunc(o.Notes, func(each note) bool { return each.Topic != topicExternal })
}

func overviewPage(v *visit) error {
	latest, err := v.latestRun()
	if err != nil {
		return err
	}
	advisor := advisor{cluster: *v.Cluster, path: v.ClusterPath(), latest: latest}
	if advisor.failed, err = v.failedRuns(v.Cluster.Components); err != nil {
		return err
	}
	rollouts, err := v.clusterRollouts()
	if err != nil {
		return err
	}
	return v.render("overview", overviewView{Rollouts: rollouts, Notes: advisor.notes(), LatestRun: latest})
}

// failedRuns reads the runs that the components have failed in, but for those that are no longer kept.
func (v *visit) failedRuns(components []fleet.Status) (map[int64]*run.Run, error) {
	runs := map[int64]*run.Run{}
	for _, status := range components {
		if status.FailedRun == 0 {
			continue
		}
		found, err := v.Runs.Get(v.ctx, v.Actor, v.Cluster.ID, status.FailedRun)
		if err == nil {
			runs[found.ID] = &found
		} else if !refusal.NotFound.Is(err) {
			return nil, err
		}
	}
	return runs, nil
}

// OnOverview reports whether the page is its cluster's overview, which says in full what the heading hints at.
func (v *visit) OnOverview() bool { return v.r.URL.Path == v.ClusterPath() }
