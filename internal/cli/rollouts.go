package cli

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type rolloutCommands struct {
	Start    startRollout        `cmd:"" help:"Check a release or a value set's change, and roll it out in stages."`
	List     listRollouts        `cmd:"" help:"List the rollouts, newest first."`
	Get      getRollout          `cmd:"" help:"Show one, with each stage's progress."`
	Clusters listRolloutClusters `cmd:"" help:"List its clusters, with their states."`
	Follow   followRollout       `cmd:"" help:"Print its changes until it ends. It fails on a halt or an abort."`
	Pause    pauseRollout        `cmd:"" help:"Give no more clusters their turn."`
	Resume   resumeRollout       `cmd:"" help:"Go on after a pause, at a manual stage, or after a halt."`
	Skip     skipCluster         `cmd:"" help:"Go on without one cluster."`
	Abort    abortRollout        `cmd:"" help:"End it. A value set is put back, and a release's rollbacks are printed."`
}

func (rolloutCommands) Help() string {
	return examples(
		"rollouts start --release 1.2.0 --stage env=dev:soak=10m --stage env=prod:max-parallel=2:manual --follow",
		"rollouts start --value-set base --na-values base.yaml --stage env=dev --stage env=prod --dry-run",
		"rollouts start --file rollout.yaml",
		"rollouts skip 7 prod-03",
		"rollouts resume 7 --follow")
}

type rolloutArgument struct {
	Rollout string `arg:"" help:"The rollout's ID, or its name for the newest of that name."`
}

func (a rolloutArgument) id(c *Client) (string, error) {
	if _, err := strconv.ParseUint(a.Rollout, 10, 63); err == nil {
		return a.Rollout, nil
	}
	found, err := c.rollouts(nil, 0)
	if err != nil {
		return "", err
	}
	for _, each := range found.Items {
		if each.Name == a.Rollout {
			return rolloutID(each), nil
		}
	}
	return "", fmt.Errorf("no rollout is named %q; `rollouts list` shows them", a.Rollout)
}

// call makes one request that is answered with the rollout.
func (a rolloutArgument) call(c *Client, request func(id string) (*http.Response, error)) (api.Rollout, error) {
	id, err := a.id(c)
	if err != nil {
		return api.Rollout{}, err
	}
	return data[api.Rollout](request(id)) //nolint:bodyclose // The reply's reader closes it.
}

func (a rolloutArgument) get(c *Client) (api.Rollout, error) {
	return a.call(c, func(id string) (*http.Response, error) { return c.api.GetRollout(c.Context, id) })
}

func rolloutID(of api.Rollout) string { return strconv.FormatInt(of.ID, 10) }

func (c *Client) rollouts(status *api.RolloutStatus, limit int) (list[api.Rollout], error) {
	return collect[api.Rollout](limit, func(cursor *string, size *int) (*http.Response, error) {
		return c.api.ListRollouts(c.Context, &api.ListRolloutsParams{Status: status, Cursor: cursor, Limit: size})
	})
}

func (c *Client) rolloutClusters(id string, params api.ListRolloutClustersParams) (list[api.RolloutCluster], error) {
	return collect[api.RolloutCluster](0, func(cursor *string, size *int) (*http.Response, error) {
		params.Cursor, params.Limit = cursor, size
		return c.api.ListRolloutClusters(c.Context, id, &params)
	})
}

type listRollouts struct {
	Status *api.RolloutStatus `enum:"running,paused,halted,succeeded,aborted" help:"One of ${enum}."`
	limitFlag
}

func (l listRollouts) Run(c *Client) error {
	found, err := c.rollouts(l.Status, l.Limit)
	if err != nil {
		return err
	}
	return table(c.Session, found, "ID NAME CHANGE STATUS STAGE DONE STARTED BY", func(each api.Rollout) []any {
		var done, total int
		for _, stage := range each.Stages {
			done, total = done+stage.Counts.Done, total+stage.Total
		}
		return []any{
			each.ID, each.Name, changeName(each.Change), each.Status,
			fmt.Sprintf("%d/%d", each.Stage, len(each.Stages)), fmt.Sprintf("%d/%d", done, total),
			valueOf(each.CreatedAt), each.CreatedBy,
		}
	})
}

type getRollout struct{ rolloutArgument }

func (g getRollout) Run(c *Client) error {
	found, err := g.get(c)
	if err != nil {
		return err
	}
	origin := fmt.Sprintf("It is of %s, and was started by %s.\n", changeName(found.Change),
		printable(authorText(found.CreatedBy, found.Approver)))
	if err := c.print(found, "%s", statusLine(found)+origin+stageLines(found)+movedLines(found)); err != nil {
		return err
	}
	c.advise(found)
	return nil
}

type listRolloutClusters struct {
	rolloutArgument
	Stage *int                     `placeholder:"N" help:"Only those of one stage, from 1."`
	State *api.RolloutClusterState `enum:"waiting,applying,soaking,done,failed,skipped" help:"One of ${enum}."`
}

func (l listRolloutClusters) Run(c *Client) error {
	id, err := l.id(c)
	if err != nil {
		return err
	}
	found, err := c.rolloutClusters(id, api.ListRolloutClustersParams{Stage: l.Stage, State: l.State})
	if err != nil {
		return err
	}
	return table(c.Session, found, "STAGE CLUSTER STATE ID NOTE", func(each api.RolloutCluster) []any {
		return []any{each.Stage, each.ClusterName, each.State, each.ClusterID, oneLine(valueOf(each.Note))}
	})
}

// reportSteered shows how a rollout stands after a verb that changed it.
func (c *Client) reportSteered(steered api.Rollout, err error) error {
	if err != nil {
		return err
	}
	if err := c.print(steered, "%s", statusLine(steered)+movedLines(steered)); err != nil {
		return err
	}
	c.advise(steered)
	return nil
}

type pauseRollout struct{ rolloutArgument }

func (p pauseRollout) Run(c *Client) error {
	return c.reportSteered(p.call(c, func(id string) (*http.Response, error) {
		return c.api.PauseRollout(c.Context, id)
	}))
}

type resumeRollout struct {
	rolloutArgument
	Follow bool `help:"Then follow it."`
}

func (r resumeRollout) Run(c *Client) error {
	resumed, err := r.call(c, func(id string) (*http.Response, error) { return c.api.ResumeRollout(c.Context, id) })
	if err == nil && r.Follow {
		return c.followRollout(rolloutID(resumed))
	}
	return c.reportSteered(resumed, err)
}

type skipCluster struct {
	rolloutArgument
	clusterArgument
}

func (s skipCluster) Run(c *Client) error {
	cluster, err := c.clusterID(s.Cluster)
	if err != nil {
		return err
	}
	steered, err := s.call(c, func(id string) (*http.Response, error) {
		return c.api.SkipRolloutCluster(c.Context, id, cluster)
	})
	return c.reportSteered(steered, c.done(err, "Skipped %s.", s.Cluster))
}

type abortRollout struct{ rolloutArgument }

func (a abortRollout) Run(c *Client) error {
	return c.reportSteered(a.call(c, func(id string) (*http.Response, error) {
		return c.api.AbortRollout(c.Context, id)
	}))
}
