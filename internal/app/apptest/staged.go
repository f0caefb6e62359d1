package apptest

import (
	"fmt"
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

// The versions of the AWS chart in the sample releases 0.8.0 and 0.8.1.
const (
	OldChart = "0.18.0"
	NewChart = "0.18.1"
)

// AddInEnv adds an AWS cluster with the label env, which has release 0.8.0 as its target and installed.
func (c *Console) AddInEnv(env, name string) string {
	c.tb.Helper()
	id := c.AddCluster("aws", name)
	c.Call(http.MethodPatch, "/clusters/"+id, Object{"labels": Object{"env": env}}).Expect(http.StatusOK)
	c.Save(id, Object{"targetRelease": "0.8.0"})
	c.SeeReady(id, OldChart)
	return id
}

// SeeReady stores what a run would have: that a version of the Node Autoscaler is installed and ready.
func (c *Console) SeeReady(clusterID, version string) {
	c.tb.Helper()
	_, err := c.DB.Pool.Exec(c.tb.Context(), `
		UPDATE cluster SET installed = jsonb_build_object('na', jsonb_build_object('version', $2::text, 'at', now())),
			states = jsonb_build_object('na', jsonb_build_object('seenAt', now(),
				'seen', jsonb_build_object('status', 'deployed', 'version', $2::text, 'sample', true)))
		WHERE id = $1`, clusterID, version)
	require.NoError(c.tb, err)
}

// SeeFailure stores an upgrade of the Node Autoscaler that has failed, and returns the run's ID.
func (c *Console) SeeFailure(clusterID string) (run int64) {
	c.tb.Helper()
	require.NoError(c.tb, c.DB.Pool.QueryRow(c.tb.Context(), `
		WITH failed AS (
			INSERT INTO run (cluster_id, kind, revision, started_by, status, request, steps, finished_at)
			VALUES ($1, 'upgrade', 0, 'robin', 'failed', '{}', '[]', now()) RETURNING id
		)
		UPDATE cluster SET states = jsonb_set(states, '{na,failedRun}', to_jsonb(failed.id))
		FROM failed WHERE cluster.id = $1 RETURNING failed.id`, clusterID).Scan(&run))
	return run
}

// Nudge has a running rollout look at its clusters and give the turns that are due, with no worker to wait for.
func (c *Console) Nudge(rolloutID int64) api.Rollout {
	c.tb.Helper()
	path := fmt.Sprint("/rollouts/", rolloutID)
	c.Call(http.MethodPost, path+"/pause", nil).Expect(http.StatusOK)
	return Data[api.Rollout](c.Call(http.MethodPost, path+"/resume", nil))
}
