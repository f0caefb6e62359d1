package httpapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

const (
	naRoutes       = "/rebalance/clusters/{id}"
	waRoutes       = "/workloadautoscaler/clusters/{id}"
	scheduleRoutes = "/schedule/clusters/{id}/nodepool-rebalances"
	summaryRoute   = "/costs/clusters/{id}/summary"
)

// The routes that the specification leaves out: lists with their data, items that are never found, and writes with a word of their advice.
var (
	emptyLists = map[string]string{
		naRoutes + "/nodepools":               `{"ec2NodePools": [], "gceNodePools": []}`,
		naRoutes + "/nodeclasses":             `{"ec2NodeClasses": [], "gceNodeClasses": []}`,
		naRoutes + "/workloads/configuration": `{"workloads": []}`,
		waRoutes + "/recommendationpolicies":  `[]`,
		waRoutes + "/autoscalingpolicies":     `[]`,
		scheduleRoutes:                        `{"scheduledRebalancePolicies": []}`,
	}
	absentItems = []string{
		naRoutes + "/nodepools/{name}", naRoutes + "/nodeclasses/{name}", waRoutes + "/recommendationpolicies/{name}", waRoutes + "/autoscalingpolicies/{name}",
	}
	refusedWrites = map[string]string{
		"POST " + naRoutes + "/nodepools":                                "NodePool objects",
		"DELETE " + naRoutes + "/nodepools/{name}":                       "NodePool objects",
		"POST " + naRoutes + "/nodeclasses":                              "NodeClass objects",
		"DELETE " + naRoutes + "/nodeclasses/{name}":                     "NodeClass objects",
		"POST " + naRoutes + "/workloads/configuration":                  "own manifests",
		"POST " + waRoutes + "/workloads/configurations/proactiveupdate": "own manifests",
		"POST " + waRoutes + "/recommendationpolicies/{name}":            "policy objects",
		"DELETE " + waRoutes + "/recommendationpolicies/{name}":          "policy objects",
		"POST " + waRoutes + "/autoscalingpolicies/{name}":               "policy objects",
		"DELETE " + waRoutes + "/autoscalingpolicies/{name}":             "policy objects",
		"POST " + scheduleRoutes:                                         "disruption budgets",
		"POST " + scheduleRoutes + "/{name}":                             "disruption budgets",
		"DELETE " + scheduleRoutes + "/{name}":                           "disruption budgets",
		"POST /clusters/{id}/maintenance/status":                         "disruption budgets",
		"GET /clusters/{id}/restore/sh":                                  "skip_restore = true",
	}
)

func at(route, id string) string {
	return strings.NewReplacer("{id}", id, "{name}", "general").Replace(route)
}

// startBound returns a console whose one cluster is bound, as the connect command leaves it.
func startBound(t *testing.T) (c *apptest.Console, id string) {
	t.Helper()
	c, id, _ = startWithCluster(t)
	execute(t, c, "UPDATE cluster SET kube_system_uid = $1", unknownID)
	return c, id
}

// markInstalled records chart versions by component, as a run without a Pre Run would.
func markInstalled(t *testing.T, c *apptest.Console, versions map[string]string) {
	t.Helper()
	installed := object{}
	for comp, version := range versions {
		installed[comp] = object{"version": version, "at": "2026-03-04T05:06:07.89+01:00"}
	}
	execute(t, c, "UPDATE cluster SET installed = $1", installed)
}

func TestSummaryIsNotFoundUntilTheRecordIsBound(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Call("GET", at(summaryRoute, id), nil).Expect(404, "connect command")
	execute(t, c, "UPDATE cluster SET kube_system_uid = $1", unknownID)
	require.Equal(t, object{
		"clusterID": id, "clusterName": "demo", "region": "region-1", "cloudProvider": "aws", "status": "online",
		"agentVersion": "0.9.0", "onboardManifestVersion": "0.9.0", "needUpgrade": false, "rebalanceEnable": false,
	}, get[object](c, at(summaryRoute, id)))
	c.Call("DELETE", path+"/binding", nil).Expect(200)
	c.Call("GET", at(summaryRoute, id), nil).Expect(404)
}

func TestSummarySaysWhenAnUpgradeIsNeeded(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	type versions = map[string]string
	current := versions{"na": "0.19.0", "wa": "0.5.0"}
	for _, row := range []struct {
		name      string
		installed versions
		settings  object
		want      string
	}{
		{"nothing is installed", nil, nil, "0.9.0 0.9.0 false"},
		{"a first install moves nothing", versions{"na": "0.19.0"}, nil, "0.9.0 0.9.0 false"},
		{"nor does the second", current, nil, "0.9.0 0.9.0 false"},
		{"NA is behind", versions{"na": "0.18.1", "wa": "0.5.0"}, nil, "0.8.1 0.9.0 true"},
		{"WA is behind", versions{"na": "0.19.0", "wa": "0.3.0"}, nil, "0.7.0 0.9.0 true"},
		{"no release has the chart", versions{"na": "0.18.7"}, nil, "0.18.7 0.9.0 true"},
		{"pinned where it is", versions{"na": "0.18.0"}, object{"targetRelease": "0.8.0"}, "0.8.0 0.8.0 false"},
		{"ahead of the target", current, object{"targetRelease": "0.8.0"}, "0.8.0 0.8.0 false"},
		{"no target", current, object{"channel": "development"}, "  false"},
		{"an edit", current, object{"preRunCommand": "true"}, "0.9.0 0.9.0 false"},
		{"upgradeOnChange and an edit", current, object{"upgradeOnChange": true, "preRunCommand": "true"}, "0.9.0 0.9.0 true"},
		{"upgradeOnChange and nothing installed", nil, object{"upgradeOnChange": true, "preRunCommand": "true"}, "0.9.0 0.9.0 false"},
		{"upgradeOnChange and what reaches no chart", current, object{"upgradeOnChange": true, "postRunCommand": "true", "discount": 0.5}, "0.9.0 0.9.0 false"},
	} {
		markInstalled(t, c, row.installed)
		c.Save(id, with(object{"targetRelease": nil, "channel": nil, "preRunCommand": nil, "upgradeOnChange": nil}, row.settings))
		summary := get[api.Summary](c, at(summaryRoute, id))
		require.Equal(t, row.want, fmt.Sprintf("%s %s %t", summary.AgentVersion, summary.OnboardManifestVersion, summary.NeedUpgrade), row.name)
	}
}

func TestSummaryIsTheSameForAViewer(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	markInstalled(t, c, map[string]string{"na": "0.19.0"})
	c.Save(id, object{"upgradeOnChange": true, "preRunCommand": "true"})
	require.True(t, get[api.Summary](c.As(*c.NewKey("viewer", "").Key), at(summaryRoute, id)).NeedUpgrade)
}

func TestPublishingDoesNotMoveTheInstalledRelease(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	markInstalled(t, c, map[string]string{"na": "0.17.0"})
	repository := repotest.HTTP(t, "", "", sample(t).Archive, repotest.Relabel(t, sample(t).Archive, "aws-optimizer", "0.20.0"))
	c.Call("PUT", "/releases/2.0.0", releaseOf(with(source(repository), object{"version": "0.20.0"}))).Expect(200)
	c.Call("PUT", "/releases/0.1.0", releaseOf(source(repository))).Expect(200)
	before := get[api.Summary](c, at(summaryRoute, id))
	require.True(t, before.NeedUpgrade)
	c.Call("PUT", "/releases/0.7.5", releaseOf(source(repository))).Expect(200)
	require.Equal(t, before, get[api.Summary](c, at(summaryRoute, id)))
}

func TestNodeConfigurationIsStoredButOnlyARunInstalls(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	path := at(naRoutes, id) + "/configuration"
	zero := object{
		"enable": false, "uploadConfig": false, "enableDiversityInstanceType": false, "rebalanceType": "", "state": "", "message": "", "lastComponentsActiveTime": nil,
	}
	require.Equal(t, zero, get[object](c, path))

	enabled := with(zero, object{"enable": true, "uploadConfig": true, "enableDiversityInstanceType": true, "rebalanceType": "node"})
	c.Call("POST", path, with(enabled, object{"state": "busy", "message": "hello", "lastComponentsActiveTime": "2020-01-01T00:00:00Z"})).Expect(200)
	require.Equal(t, enabled, get[object](c, path))
	require.True(t, get[api.Summary](c, at(summaryRoute, id)).RebalanceEnable)

	markInstalled(t, c, map[string]string{"na": "0.19.0"})
	c.Call("POST", path, zero).Expect(200)
	require.Equal(t, with(zero, object{"lastComponentsActiveTime": "2026-03-04T04:06:07Z"}), get[object](c, path))
}

func TestWorkloadConfigurationIsMergedAndOnlyARunInstalls(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	path := at(waRoutes, id) + "/configuration"
	post := func(body object) object { return apptest.Data[object](c.Call("POST", path, body)) }
	require.Equal(t, object{"workloadAutoscalerInstalled": false, "enableWorkloadAutoscaler": false}, get[object](c, path))

	stored := object{
		"allowWorkloadAutoscaler": true, "enableNewWorkloadsProactiveUpdate": false, "limiterQuotaPerWindow": 5.0, "limiterBurst": 10.0, "limiterWindowSeconds": 30.0,
		"enablePreemptedPodGC": true, "preemptedPodGCTTL": "90m", "enableInitialOptimizationDataWindowCheck": false,
	}
	post(stored)
	stored = with(stored, object{"enableWorkloadAutoscaler": true, "workloadAutoscalerInstalled": false})
	require.Equal(t, stored, post(object{"enableWorkloadAutoscaler": true, "workloadAutoscalerInstalled": true, "workloadAutoscalerVersion": "9"}))

	markInstalled(t, c, map[string]string{"na": "0.19.0", "wa": "0.5.0"})
	require.Equal(t, with(stored, object{"workloadAutoscalerInstalled": true, "workloadAutoscalerVersion": "0.5.0"}), post(object{}))
	post(object{"workloadAutoscalerInstalled": false})
	require.Equal(t, stored, get[object](c, path))
	require.NotNil(t, get[object](c, at(naRoutes, id)+"/configuration")["lastComponentsActiveTime"])

	before := dump(t, c)
	c.Call("POST", path, object{"limiterBurst": "many"}).Expect(400, "limiterBurst")
	c.Call("POST", path, object{"limiter": 1}).Expect(400, "limiter")
	c.Call("POST", path, object{"preemptedPodGCTTL": "1\x00"}).Expect(422, "NUL")
	c.Call("POST", path, object{"preemptedPodGCTTL": strings.Repeat("1", 5000)}).Expect(422, "KiB")
	require.True(t, before == dump(t, c))
}

func TestProvidersSettingsComeBackAndItsRetriesChangeNothing(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	markInstalled(t, c, map[string]string{"wa": "0.5.0"})
	for route, body := range map[string]object{
		"/clusters/{id}/setting": {
			"preRunCommand": "\uFEFF# <é>\t\r\nexport A=1 \n\n", "postRunCommand": "", "discount": 0.85,
			"enableNodeRepair": true, "enableDiskMonitor": false, "enableNodePoolDecommission": true, "enableWorkloadMinNonSpot": false,
		},
		naRoutes + "/configuration": {"enable": true, "rebalanceType": "<é>", "state": "", "message": "", "lastComponentsActiveTime": nil},
		waRoutes + "/configuration": {"enableWorkloadAutoscaler": false, "workloadAutoscalerInstalled": false, "limiterBurst": 3.0},
	} {
		post := func(int) apptest.Reply { return c.Call("POST", at(route, id), body) }
		events := get[api.AuditPage](c, "/audit").Items
		require.Equal(t, map[int]int{200: 3}, together(3, post), route)
		require.Len(t, get[api.AuditPage](c, "/audit").Items, len(events)+1, route)
		before := dump(t, c)
		require.Subset(t, apptest.Data[object](post(0)), body, route)
		require.Subset(t, get[object](c, at(route, id)), body, route)
		require.True(t, before == dump(t, c), route)
	}
	require.Empty(t, get[api.RunPage](c, "/clusters/"+id+"/runs").Items)
}

func TestProvidersFirstSaveErasesNoTextAndLaterOnesMay(t *testing.T) {
	t.Parallel()
	c := start(t)
	apply := func(id, body string) apptest.Reply {
		return c.Do(newRequest(t, c, "POST", api.BasePath+"/clusters/"+id+"/setting", body,
			"X-API-KEY", c.Key, "X-CloudPilot-Client", "terraform-provider-cloudpilotai"))
	}
	const example = `{"preRunCommand": "", "postRunCommand": "", "discount": 1}`
	for i, row := range []struct {
		name    string
		stored  object
		earlier string
		refusal []string
	}{
		{name: "nothing is stored", stored: object{"preRunCommand": "\n"}},
		{name: "Pre Run was saved in advance", stored: object{"preRunCommand": "true"},
			refusal: []string{"pre_run_command", "--unset pre-run"}},
		{name: "Post Run was", stored: object{"postRunCommand": "true"},
			refusal: []string{"post_run_command", "--unset post-run"}},
		{name: "Terraform saved the text", stored: object{}, earlier: `{"preRunCommand": "true"}`},
		{name: "Terraform took it over unchanged", stored: object{"preRunCommand": "true"},
			earlier: `{"preRunCommand": "true"}`},
	} {
		id := c.AddCluster("aws", fmt.Sprint("cluster-", i))
		c.Save(id, row.stored)
		if row.earlier != "" {
			apply(id, row.earlier).Expect(200)
		}
		if row.refusal != nil {
			before := dump(t, c)
			apply(id, example).Expect(409, row.refusal...)
			require.True(t, before == dump(t, c), row.name)
			// Any other client may erase it.
			c.Save(id, object{"preRunCommand": "", "postRunCommand": ""})
		}
		saved := apptest.Data[object](apply(id, example))
		require.Subset(t, saved, object{"preRunCommand": "", "postRunCommand": ""}, row.name)
	}
}

func TestAdviceWarnsOfWhatADestroyWillDo(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	for route, warning := range map[string]string{
		naRoutes + "/nodepools":                     "no NodeClaim is left",
		naRoutes + "/nodeclasses":                   "no NodeClaim is left",
		waRoutes + "/autoscalingpolicies/{name}":    "waits without end",
		waRoutes + "/recommendationpolicies/{name}": "waits without end",
	} {
		c.Call("POST", at(route, id), object{}).Expect(501, "terraform destroy", warning)
	}
}

func TestCommandsTakeTheProvidersQueriesAndFitOneArgument(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	longest := "#" + strings.Repeat("'", shell.MaxBytes-1)
	c.Save(id, object{"preRunCommand": longest, "postRunCommand": longest})
	for _, route := range []string{
		"/agent/sh?provider=aws&cluster_name=demo&disable_workload_uploading=true", naRoutes + "/sh?provider=aws", "/clusters/{id}/upgrade/sh?provider=aws",
		"/workloadautoscaler/sh", "/clusters/{id}/uninstall/sh?cluster_name=demo&provider=aws&region=region-1",
	} {
		command := get[string](c, at(route, id))
		require.NotEmpty(t, exported(command, "CLOUDPILOT_TOKEN"), route)
		require.Less(t, len(command), 128<<10, route)
		if strings.Contains(route, "{id}") {
			c.Call("GET", at(strings.Replace(route, "provider=aws", "provider=gcp", 1), id), nil).Expect(422, "another provider")
		}
	}
}

func TestWhatIsNotSupportedIsEmptyOrRefusedWithAdvice(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	before := dump(t, c)
	for route, data := range emptyLists {
		require.JSONEq(t, data, string(c.Call("GET", at(route, id), nil).Expect(200).Data), route)
	}
	for _, route := range absentItems {
		c.Call("GET", at(route, id), nil).Expect(404, "does not manage")
	}
	for write, advice := range refusedWrites {
		method, route, _ := strings.Cut(write, " ")
		message := c.Call(method, at(route, id)+"?provider=gcp", object{"name": "general"}).Expect(501, "This console does not", advice).Message
		// The provider retries a deletion whose error has the first, and takes one that has the second for done.
		require.NotRegexp(t, "in use|not found", message)
	}
	require.True(t, before == dump(t, c))
}

func TestUnknownClusterIsNotFoundInJSON(t *testing.T) {
	t.Parallel()
	c := start(t)
	for route := range routes {
		method, path, _ := strings.Cut(route, " ")
		if method == "page" || !strings.Contains(path, "/clusters/{id}") || strings.Count(at(path, ""), "{") > 0 {
			continue
		}
		for _, id := range []string{unknownID, "demo"} {
			require.NotEmpty(t, c.Call(method, at(path, id), object{}).Expect(404, "identity and Pre Run").Message, route)
		}
	}
}

func TestEndpointMayEndInASlash(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	send := func(method, route string) apptest.Reply {
		return c.Do(newRequest(t, c, method, "/"+api.BasePath+at(route, id), "{}", "X-API-KEY", c.Key, "User-Agent", "Mozilla/5.0 Chrome/120.0"))
	}
	send("GET", summaryRoute).Expect(200)
	send("GET", naRoutes+"/configuration").Expect(200)
	send("POST", naRoutes+"/configuration").Expect(200)
	send("GET", naRoutes+"/nodepools").Expect(200)
	send("GET", "/no/such/route").Expect(404, "no such route")
}
