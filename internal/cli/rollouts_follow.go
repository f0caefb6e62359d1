package cli

import (
	"fmt"
	"reflect"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// longestAbsence is how long the console may be away. A rollout outlasts a restart or an upgrade of it.
const longestAbsence = 10 * time.Minute

type followRollout struct{ rolloutArgument }

func (f followRollout) Run(c *Client) error {
	found, err := f.get(c)
	if err != nil {
		return err
	}
	return c.followRollout(rolloutID(found))
}

// followRollout prints what changes, until the rollout ends or halts. With --json it prints only how it then stands.
func (c *Client) followRollout(id string) error {
	follower := rolloutFollower{Client: c, id: id, clusters: map[string]string{}}
	var awaySince time.Time
	for {
		switch err := follower.look(); {
		case err == nil:
			awaySince = time.Time{}
		case Status(err) != ExitUnavailable || c.Context.Err() != nil:
			return err
		case awaySince.IsZero():
			awaySince = time.Now()
			c.remark("The console is not answering. Still trying.")
		case time.Since(awaySince) > longestAbsence:
			return err
		}
		switch last := follower.last; last.Status {
		case api.RolloutStatusSucceeded:
			return c.print(last, "")
		case api.RolloutStatusHalted, api.RolloutStatusAborted:
			if err := c.print(last, "%s", movedLines(last)); err != nil {
				return err
			}
			return fmt.Errorf("the rollout is %s", last.Status)
		}
		select {
		case <-c.Context.Done():
			return c.Context.Err()
		case <-time.After(followInterval):
		}
	}
}

// rolloutFollower remembers what has been printed.
type rolloutFollower struct {
	*Client
	id   string
	last api.Rollout
	// stage is the last one whose title was printed, and clusters holds the last line of each cluster, by ID.
	stage    int
	clusters map[string]string
}

// look prints what has changed since the last call. If it fails, the next call makes up for it.
func (f *rolloutFollower) look() error {
	now, err := rolloutArgument{f.id}.get(f.Client)
	if err != nil || reflect.DeepEqual(now, f.last) {
		return err
	}
	statusChanged := now.Status != f.last.Status || valueOf(now.Cause) != valueOf(f.last.Cause)
	if !f.JSON {
		clusters, err := f.rolloutClusters(f.id, api.ListRolloutClustersParams{})
		if err != nil {
			return err
		}
		// A rollout runs before its clusters move, and stops after.
		if statusChanged && now.Status == api.RolloutStatusRunning {
			_, _ = fmt.Fprint(f.Out, statusLine(now))
		}
		f.printClusters(now, clusters.Items)
		if statusChanged && now.Status != api.RolloutStatusRunning {
			_, _ = fmt.Fprint(f.Out, statusLine(now))
		}
	}
	if f.last = now; statusChanged {
		f.advise(now)
	}
	return nil
}

func (f *rolloutFollower) printClusters(of api.Rollout, clusters []api.RolloutCluster) {
	for _, each := range clusters {
		line := clusterLine(each)
		if line == f.clusters[each.ClusterID] || each.State == api.RolloutClusterStateWaiting {
			continue
		}
		if each.Stage != f.stage {
			f.stage = each.Stage
			_, _ = fmt.Fprintln(f.Out, "==>", stageTitle(each.Stage, of.Stages[each.Stage-1]))
		}
		f.clusters[each.ClusterID] = line
		_, _ = fmt.Fprint(f.Out, "    ", line)
	}
}
