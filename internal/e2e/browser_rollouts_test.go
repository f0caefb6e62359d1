package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// startShownRollout returns the address of a console whose first rollout has halted in its second stage.
func startShownRollout(t *testing.T) string {
	t.Helper()
	console := apptest.Start(t, apptest.Config{})
	ids := map[string]string{}
	for _, team := range []string{"billing", "checkout", "search"} {
		for _, env := range []string{"dev", "staging", "prod"} {
			ids[team+"-"+env] = console.AddInEnv(env, team+"-"+env)
		}
	}
	stages := []apptest.Object{
		{"selector": "env=dev"},
		{"selector": "env=staging", "maxParallel": 2, "soak": "30m"},
		{"selector": "env=prod", "maxParallel": 1, "soak": "1h", "manual": true},
	}
	request := apptest.Object{"change": apptest.Object{"targetRelease": "0.8.1"}, "stages": stages}
	id := apptest.Data[api.Rollout](console.Call(http.MethodPost, "/rollouts", request)).ID
	for _, name := range []string{"billing-dev", "checkout-dev", "search-dev"} {
		console.SeeReady(ids[name], apptest.NewChart)
	}
	console.Nudge(id)
	console.SeeReady(ids["billing-staging"], apptest.NewChart)
	console.SeeFailure(ids["checkout-staging"])
	require.Equal(t, api.RolloutStatusHalted, console.Nudge(id).Status)
	return console.Server.URL
}
