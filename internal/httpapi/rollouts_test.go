package httpapi_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func rolloutTo(release string, stages ...object) object {
	return object{"change": object{"targetRelease": release}, "stages": stages}
}

func statesOf(clusters []api.RolloutCluster) (states []string) {
	for _, each := range clusters {
		states = append(states, each.ClusterName+" "+string(each.State))
	}
	return states
}

func TestAReleasesRolloutThroughItsRoutes(t *testing.T) {
	t.Parallel()
	c := start(t)
	dev, first, second := c.AddInEnv("dev", "dev"), c.AddInEnv("prod", "prod-1"), c.AddInEnv("prod", "prod-2")
	lab := c.AddInEnv("lab", "lab")
	request := with(object{"name": "to-0.8.1"}, rolloutTo("0.8.1",
		object{"selector": "env=dev"}, object{"selector": "env=prod", "maxParallel": 1, "soak": "90m", "manual": true},
		object{"selector": "env=none"}))

	tried := apptest.Data[api.StartedRollout](c.Call("POST", "/rollouts?dryRun=true", request))
	require.Equal(t, []string{"prod-1 waiting", "prod-2 waiting"}, statesOf(*tried.Stages[1].Clusters))
	require.Equal(t, []api.NotedCluster{{ClusterID: lab, ClusterName: "lab"}}, tried.Uncovered)
	require.Equal(t, 1, tried.UncoveredCount)
	require.Contains(t, strings.Join(tried.Warnings, ""), "Stage 3")
	require.Empty(t, get[api.RolloutPage](c, "/rollouts").Items)

	unseen := c.AddCluster("aws", "unseen")
	tried = apptest.Data[api.StartedRollout](c.Call("POST", "/rollouts?dryRun=true",
		rolloutTo("0.8.1", object{"selector": "!env"})))
	require.Equal(t, []any{1, unseen}, []any{tried.UnattendedCount, tried.Unattended[0].ClusterID})
	require.Contains(t, *tried.Unattended[0].Reason, "installed")

	started := apptest.Data[api.StartedRollout](c.Call("POST", "/rollouts", request))
	path := fmt.Sprint("/rollouts/", started.ID)
	post := func(verb string) api.Rollout { return apptest.Data[api.Rollout](c.Call("POST", path+verb, nil)) }
	require.Equal(t, api.RolloutStatusRunning, started.Status)
	require.Equal(t, []string{"dev applying"}, statesOf(*started.Stages[0].Clusters))
	stage := get[api.Rollout](c, path).Stages[1]
	stage.Clusters = nil
	require.Equal(t, api.RolloutStage{
		Selector: "env=prod", MaxParallel: 1, Soak: "1h30m", Manual: true,
		Total: 2, Counts: api.RolloutCounts{Waiting: 2},
	}, stage)
	c.Call("POST", "/rollouts", request).Expect(409)

	require.Equal(t, api.RolloutStatusPaused, post("/pause").Status)
	c.SeeReady(dev, apptest.NewChart)
	gated := post("/resume")
	require.Equal(t, []any{api.RolloutStatusPaused, 2}, []any{gated.Status, gated.Stage})
	post("/resume")
	run := c.SeeFailure(first)
	halted := c.Nudge(started.ID)
	require.Contains(t, *halted.Cause, "prod-1")
	require.Equal(t, &run, (*halted.Stages[1].Clusters)[0].FailedRun)
	require.Len(t, get[api.RolloutPage](c, "/rollouts?status=halted").Items, 1)
	require.Empty(t, get[api.RolloutPage](c, "/rollouts?status=running").Items)

	require.Equal(t, 1, post("/clusters/" + second + "/skip").Stages[1].Counts.Skipped)
	c.Call("POST", path+"/clusters/"+lab+"/skip", nil).Expect(404)
	clusters := func(query string) api.RolloutClusterPage {
		return get[api.RolloutClusterPage](c, path+"/clusters"+query)
	}
	require.Equal(t, []string{"prod-2 skipped"}, statesOf(clusters("?cursor="+*clusters("?limit=2").NextCursor).Items))
	require.Equal(t, []string{"dev done"}, statesOf(clusters("?stage=1").Items))
	require.Equal(t, []string{"prod-1 failed"}, statesOf(clusters("?state=failed").Items))

	moved := *post("/abort").Moved
	require.Equal(t, []api.MovedCluster{
		{ClusterID: dev, ClusterName: "dev", Rollback: api.BasePath + "/clusters/" + dev + "/rollback/sh"},
	}, moved)
	require.Equal(t, moved, *get[api.Rollout](c, path).Moved)
	c.Call("POST", path+"/resume", nil).Expect(409, "ended")
}

func TestASetsRolloutIsCheckedAndHidesItsValuesFromViewers(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.AddInEnv("dev", "dev")
	waiting := c.AddInEnv("prod", "prod")
	request := func(values string) object {
		stages := []object{{"selector": "env=dev", "manual": true}, {}}
		return object{"change": object{"valueSet": object{"name": "base", "naValues": values}}, "stages": stages}
	}
	const unfilled = "podLabels: {word: hunter2, team: '${labels.team}'}"
	require.Contains(t, c.Call("POST", "/rollouts", request(unfilled)).Expect(422).Body, `"clusters":["dev","prod"]`)
	c.Call("POST", "/rollouts?force=true&dryRun=true", request(unfilled)).Expect(200)

	body := `{"change": {"valueSet": {"name": "base", "naValues": "podLabels: {word: hunter2}"}},
		"stages": [{"manual": true}]}`
	streamed := httptest.NewRecorder()
	c.Router.ServeHTTP(streamed, newRequest(t, c, "POST", api.BasePath+"/rollouts", body,
		"X-API-KEY", c.Key, "Accept", api.ProgressType))
	require.Regexp(t, `(?s)^\{"progress":.*\n\{"code":200,.*"path":"podLabels`, streamed.Body.String())
	path := fmt.Sprint("/rollouts/", get[api.RolloutPage](c, "/rollouts").Items[0].ID)

	viewer := c.As(*c.NewKey("viewer", "").Key)
	for _, route := range []string{"/rollouts", path} {
		require.Contains(t, c.Call("GET", route, nil).Body, "hunter2")
		require.NotRegexp(t, "hunter2|naValues", viewer.Call("GET", route, nil).Expect(200).Body)
	}
	for _, route := range []string{"", "/setting", "/values/na", "/upgrade/sh"} {
		require.NotContains(t, c.Call("GET", "/clusters/"+waiting+route, nil).Expect(200).Body, "hunter2")
	}
	require.Nil(t, apptest.Data[api.Rollout](c.Call("POST", path+"/abort", nil)).Moved)
}

func TestBadRolloutRequestsAreRefused(t *testing.T) {
	t.Parallel()
	c, _, _ := startWithCluster(t)
	for cause, stage := range map[string]object{
		"soak time of stage 2 must be like": {"soak": "2d"}, "from 0 to 30 days": {"soak": "-1s"},
		"Stage 2: The selector": {"selector": "env in ("}, "negative limit": {"maxParallel": -1},
	} {
		c.Call("POST", "/rollouts", rolloutTo("0.9.0", object{}, stage)).Expect(422, cause)
	}
	c.Call("POST", "/rollouts", rolloutTo("0.9.0", object{"soak": 600})).Expect(400, "soak")
	c.Call("POST", "/rollouts", rolloutTo("0.9.0", object{"gate": true})).Expect(400, "gate")
	c.Call("POST", "/rollouts", object{}).Expect(422)
	for _, query := range []string{"?status=stuck", "/1/clusters?state=stuck", "/1/clusters?stage=0"} {
		c.Call("GET", "/rollouts"+query, nil).Expect(400)
	}
	for _, id := range []string{"seven", "99999999999999999999"} {
		c.Call("GET", "/rollouts/"+id, nil).Expect(404)
	}
}
