package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// shownFleet fills a console for the pages to show. It stores what runs would have reported.
type shownFleet struct {
	*apptest.Console
	t        *testing.T
	settings *settings.Store
}

// startShownFleet returns the address of a console with 60 clusters, in three environments and two clouds.
// Five of them need attention.
func startShownFleet(t *testing.T) string {
	t.Helper()
	console := apptest.Start(t, apptest.Config{})
	profiles, err := app.ReadProfiles("")
	require.NoError(t, err)
	stored := settings.NewStore(console.DB, store.New(console.DB, profiles), valueset.NewStore(console.DB), nil)
	f := shownFleet{console, t, stored}

	ids := map[string]string{}
	teams := []string{"ads", "billing", "checkout", "data", "identity", "media", "mobile", "search", "shipping", "shop"}
	for i, team := range teams {
		for j, env := range []string{"dev", "staging", "prod"} {
			name, labels := team+"-"+env, apptest.Object{"env": env, "team": team}
			ids[name+"-us"] = f.add(name+"-us", "aws", "us-west-2", fmt.Sprint(471100250000+i*3071+j), labels)
			ids[name+"-eu"] = f.add(name+"-eu", "azure", "westeurope", "subscription-"+env, labels)
		}
	}
	gold := apptest.Object{"labels": apptest.Object{"tier": "gold"}}
	f.Call(http.MethodPatch, "/clusters/"+ids["checkout-prod-us"], gold).Expect(http.StatusOK)
	for name, set := range map[string]apptest.Object{
		"gold":   {"selector": "tier=gold", "naValues": "replicas: 3\n"},
		"silver": {"selector": "tier=silver", "naValues": "replicas: 2\nlogLevel: ${labels.log}\n"},
	} {
		f.Call(http.MethodPut, "/value-sets/"+name, set).Expect(http.StatusOK)
	}
	for i, name := range slices.Sorted(maps.Keys(ids)) {
		f.install(ids[name], time.Duration(i*i%173+2)*time.Minute, shownFaults[name])
	}
	f.Save(ids["data-dev-eu"], apptest.Object{"waValues": "podLabels: {cost-center: data}\n"})
	return console.Server.URL
}

// shownFault is what is wrong with a cluster's Node Autoscaler.
type shownFault struct {
	version, failure string
	seen             plan.Observation
}

var shownFaults = map[string]shownFault{
	"checkout-prod-us": {version: "0.18.1", failure: "Pod optimizer-0 does not tolerate the taint dedicated=system."},
	"search-prod-eu":   {seen: plan.Observation{Unready: []string{"Deployment azure-optimizer (0 of 2 pods ready)"}}},
	"media-staging-us": {seen: plan.Observation{Drift: []plan.Drift{{Object: "Service/optimizer", Path: "."}}}},
	"shop-dev-us":      {version: "0.17.0"},
}

func (f shownFleet) add(name, provider, region, account string, labels apptest.Object) string {
	record := apptest.Object{
		"clusterName": name, "cloudProvider": provider, "region": region, "accountID": account, "labels": labels,
	}
	return apptest.Data[struct{ ClusterID string }](f.Call(http.MethodPost, "/clusters", record)).ClusterID
}

func (f shownFleet) install(id string, age time.Duration, wrong shownFault) {
	ctx, at := f.t.Context(), time.Now().Add(-age)
	stored, desired, err := f.settings.Desired(ctx, auth.Console, uuid.MustParse(id), auth.Read)
	require.NoError(f.t, err)
	status, last := run.Succeeded, run.Step{Name: "Wait for the pods", Status: run.StepSucceeded, StartedAt: at}
	if wrong.failure != "" {
		status, last.Status, last.Message = run.Failed, run.StepFailed, wrong.failure
	}
	var runID int64
	require.NoError(f.t, f.DB.Pool.QueryRow(ctx, `
		INSERT INTO run (cluster_id, kind, revision, started_by, status, request, steps, started_at, finished_at)
		VALUES ($1, 'upgrade', 0, 'robin', $2, '{}', $3, $4, $4::timestamptz + interval '48 seconds') RETURNING id`,
		id, status, []run.Step{last}, at).Scan(&runID))

	for _, each := range desired.Components {
		state, version := cluster.State{SeenAt: at, AppliedRun: 1}, each.Target.Version
		if each.Name == component.NA {
			state.Seen, version = wrong.seen, cmp.Or(wrong.version, version)
			if wrong.failure != "" {
				state.FailedRun = runID
			}
		}
		state.Seen.Status, state.Seen.Version, state.Seen.Sample = "deployed", version, true
		stored.States[each.Name] = state
		applied := desired.Inputs(each.Name, *each.Target)
		stored.Installed[each.Name] = cluster.Installed{Version: version, Applied: applied}
	}
	require.NoError(f.t, stored.StoreState(ctx, f.DB.Queries))
}
