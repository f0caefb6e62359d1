package httpapi_test

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestSpecificationIsValid(t *testing.T) {
	t.Parallel()
	document, err := openapi3.NewLoader().LoadFromData(api.Specification)
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
}

func TestBadRequestsGetTheEnvelope(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	for _, test := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{"GET", "/nothing", "", 404, "route"},
		{"GET", "/../../nothing", "", 404, "route"},
		{"DELETE", "/clusters", "", 405, "method"},
		{"BREW", "/clusters", "", 405, "method"},
		{"GET", "/clusters/demo", "", 404, "cluster"},
		{"GET", "/clusters/%00", "", 404, "cluster"},
		{"GET", "/clusters/" + unknownID + "/setting", "", 404, "cluster"},
		{"GET", "/clusters/" + unknownID + "/runs", "", 404, "cluster"},
		{"GET", "/releases/9.9.9", "", 404, "release"},
		{"GET", "/installers/%00%ff", "", 404, "installer"},
		{"DELETE", "/keys/mine", "", 404, "key"},
		{"GET", "/clusters?limit=many", "", 400, "limit"},
		{"GET", "/clusters?limit=0", "", 400, "limit"},
		{"GET", "/clusters?limit=1001", "", 400, "from 1 to 1000"},
		{"GET", "/clusters?cursor=!", "", 400, "cursor"},
		{"GET", "/releases?cursor=" + base64.RawURLEncoding.EncodeToString([]byte(`"9.9.9"`)), "", 400, "cursor"},
		{"GET", "/audit?cluster_id=demo", "", 400, "cluster_id"},
		{"GET", "/agent/sh?provider=aws", "", 400, "cluster_name"},
		{"POST", path + "/setting/revisions/last/restore", "", 400, "revision"},
		{"PUT", path + "/setting/pre-run?baseRevision=%zz", "true", 400, "query"},
		{"PUT", path + "/setting/pre-run?baseRevision=7;", "true", 400, "query"},
		{"PUT", path + "/setting/pre-run?baseRevision=", "true", 400, "baseRevision"},
		{"POST", path + "/setting", "", 400, "JSON object"},
		{"POST", path + "/setting", "null", 400, "JSON object"},
		{"POST", path + "/setting", `{"preRunCommand":`, 400, "JSON"},
		{"POST", path + "/setting", `{} {}`, 400, "more after"},
		{"POST", path + "/setting", `{"preRun":"true"}`, 400, "preRun"},
		{"POST", path + "/setting", `{"autoUpgrade":"yes"}`, 400, "autoUpgrade"},
		{"POST", path + "/setting", "{\"preRunCommand\":\"# caf\xe9\"}", 400, "UTF-8"},
		{"PUT", path + "/setting/pre-run", strings.Repeat("#", 2<<20+1), 413, "limit"},
	} {
		t.Run(test.method+" "+test.cause, func(t *testing.T) {
			c.In(t).Call(test.method, test.path, test.body).Expect(test.status, test.cause)
		})
	}
	require.Zero(t, get[api.Settings](c, path+"/setting").Revision)
}

func TestWrongMethodIsToldTheRightOnes(t *testing.T) {
	t.Parallel()
	require.Equal(t, "GET, POST", start(t).Call("DELETE", "/clusters", nil).Expect(405).Header.Get("Allow"))
}

func TestGeneratedClientSavesSettings(t *testing.T) {
	t.Parallel()
	client, err := api.NewConsoleClient(start(t).Server.URL+"/", apptest.AdminKey)
	require.NoError(t, err)
	added, err := client.AddClusterWithResponse(t.Context(), api.NewCluster{ClusterName: "demo", CloudProvider: api.ProviderUniversal, Region: "lab", AccountID: "team"})
	require.NoError(t, err)
	require.NotNil(t, added.JSON200, string(added.Body))

	var draft api.SettingsDraft
	draft.PreRunCommand.Set("export A=1")
	saved, err := client.SaveSettingsWithResponse(t.Context(), added.JSON200.Data.ClusterID, nil, draft)
	require.NoError(t, err)
	require.Equal(t, new("export A=1"), saved.JSON200.Data.PreRunCommand)

	draft.PreRunCommand.Set("if")
	refused, err := client.SaveSettingsWithResponse(t.Context(), added.JSON200.Data.ClusterID, nil, draft)
	require.NoError(t, err)
	require.Equal(t, 422, refused.JSONDefault.Code)
}

func TestPagesAddUpToTheWholeList(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	for i, provider := range []string{"azure", "gcp", "scaleway", "universal"} {
		c.AddCluster(provider, "demo")
		c.NewKey("viewer", "")
		c.Save(id, object{"preRunCommand": fmt.Sprint("echo ", i)})
		startRun(t, c, get[string](c, "/workloadautoscaler/sh?cluster_id="+id)).Expect(200)
	}
	type page struct {
		Items      []object
		NextCursor string
	}
	for _, list := range []string{"/clusters?", "/keys?", "/releases?", "/audit?", "/audit?cluster_id=" + id + "&", path + "/setting/revisions?", path + "/runs?"} {
		whole := get[page](c, list+"limit=1000")
		require.Greater(t, len(whole.Items), 2, list)
		require.Empty(t, whole.NextCursor, list)
		for items := range slices.Chunk(whole.Items, 2) {
			part := get[page](c, list+"limit=2&cursor="+whole.NextCursor)
			require.Equal(t, items, part.Items, list)
			whole.NextCursor = part.NextCursor
		}
		require.Empty(t, whole.NextCursor, list)
	}
}

func TestConsoleIsUnavailableWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	c := start(t)
	probe := func(path string) apptest.Reply { return c.Do(newRequest(t, c, "GET", path, "")) }
	name, neighbour := c.DB.Pool.Config().ConnConfig.Database, &apptest.Console{DB: pgtest.Open(t)}

	execute(t, neighbour, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS false")
	execute(t, neighbour, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = $1", name)
	for range c.DB.Pool.Config().MaxConns {
		c.Call("GET", "/clusters", nil).Expect(503, "database")
		probe("/readyz").Expect(503, "database")
	}
	probe("/healthz").Expect(200)

	execute(t, neighbour, "ALTER DATABASE "+name+" ALLOW_CONNECTIONS true")
	probe("/readyz").Expect(200)
	c.Call("GET", "/clusters", nil).Expect(200)
}

func TestMetricsCountRequestsChecksAndRunsAndNameNoCluster(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Call("GET", path, nil).Expect(200)
	c.Call("PUT", path+"/setting/pre-run", "echo '").Expect(422)
	c.Call("POST", path+"/setting/check", object{}).Expect(200)
	credential := credentialOf(t, c, id)
	for range 2 {
		c.Report("progress", credential, map[string]string{"journal": "1 step Read\n2 end 1\n"}).Expect(200)
	}

	metrics := c.Do(newRequest(t, c, "GET", "/metrics", "")).Expect(200).Body
	for _, line := range []string{
		`console_check_duration_seconds_count{outcome="passed"} 1`, `console_check_duration_seconds_count{outcome="failed"} 1`,
		`console_check_findings_total{code="shell-syntax"} 1`, `console_checks_waiting 0`, `console_db_pool_connections_in_use 0`,
		`console_runs_started_total{kind="install-wa"} 1`, `console_runs_finished_total{kind="install-wa",status="failed"} 1`,
		`console_runs_finished_total{kind="upgrade",status="failed"} 0`,
	} {
		require.Contains(t, metrics, "\n"+line+"\n")
	}
	require.Regexp(t, `console_db_pool_acquires_total [1-9]`, metrics)
	require.Contains(t, metrics, `route="/api/v1/clusters/{id}",status="200"`)
	require.NotContains(t, metrics, id)
}
