package web_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func (v visitor) reportNodes(id string) {
	var nodes []object
	for _, name := range []string{"system-1", "system-2", "system-3", "apps-1"} {
		pool, _, _ := strings.Cut(name, "-")
		node := object{"name": name, "labels": object{"kubernetes.io/os": "linux", "kubernetes.io/hostname": name, "topology.kubernetes.io/zone": name, "pool": pool}}
		if pool == "system" {
			node["taints"] = []object{{"key": "dedicated", "value": "true", "effect": "NoSchedule"}, {"key": "ours", "effect": "NoExecute"}}
		}
		nodes = append(nodes, node)
	}
	v.execute("INSERT INTO cluster_nodes (cluster_id, nodes) VALUES ($1, $2)", id, nodes)
}

func TestViewerSeesNothingThatMayHoldASecret(t *testing.T) {
	t.Parallel()
	admin, id, path := start(t)
	admin.reportNodes(id)
	admin.Save(id, object{"preRunCommand": "echo hush-earlier", "naValues": "hush-na-earlier: 1"})
	admin.Save(id, object{"naValues": "podLabels: {a: hush-na-value}", "waValues": "hush-wa-finding: 1"})
	admin.Save(id, object{"preRunCommand": naValues("hush-finding: 1\nnodeSelector: {a: hush-value}"), "postRunCommand": "echo hush-post"})
	admin.startRun(admin.get(path + "/commands?kind=" + string(plan.InstallWA)).copyable("command")).Expect(200)
	admin.execute("UPDATE run SET steps = $1", []run.Step{{Name: "Preflight", Status: run.StepFailed, Message: "hush-message"}})
	everything := func(v visitor) (seen string) {
		require.NoError(t, chi.Walk(v.Router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
			if method == "GET" && !strings.HasPrefix(pattern, api.BasePath) && !strings.HasPrefix(pattern, "/reference") && pattern != "/metrics" {
				fill := strings.NewReplacer("{id}", id, "{component}", "na", "{version}", "0.9.0", "{revision}", "1")
				seen += v.get(fill.Replace(pattern)).body
			}
			return nil
		}))
		return seen
	}
	full, limited := everything(admin), everything(signedIn(t, admin.Console, *admin.NewKey("viewer", "").Key))
	for _, secret := range []string{
		"hush-earlier", "hush-finding", "unknown-key", "hush-value", "hush-post", "hush-message", "CLOUDPILOT_TOKEN",
		"hush-na-earlier", "hush-na-value", "hush-wa-finding",
	} {
		assert.True(t, strings.Contains(full, secret), "an admin sees %s", secret)
		assert.False(t, strings.Contains(limited, secret), "a viewer does not see %s", secret)
	}
	require.True(t, strings.Contains(limited, "Preflight"))
}

func TestPlacementWritesValuesThatFit(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	choice := fields("label", "pool=system", "label", "not=reported",
		"taint", "dedicated=true:NoSchedule", "taint", "ours:NoExecute", "in", "pre-run")
	for _, provider := range []string{"aws", "azure", "gcp", "universal"} {
		id := v.AddCluster(provider, "placed")
		path := "/clusters/" + id
		v.get(path+"/placement").expect(200, "No nodes reported")
		v.reportNodes(id)
		require.Regexp(t, "Does not fit Nodes .*dedicated.* Fits$", v.get(path+"/placement").row("cloudpilot-workload-autoscaler"))
		page := v.get(path + "/placement?" + choice.Encode()).expect(200)
		require.Regexp(t, "Fits Fits$", page.row("cloudpilot-workload-autoscaler"), "its chart takes no node selector")
		if provider != "universal" {
			require.Regexp(t, "Fits Does not fit Nodes .*pool", page.row("cloudpilot-"+provider+"-optimizer"))
		}

		effective := func(preRun string) (tolerations map[string][]any, selectors []string) {
			result := apptest.Data[struct {
				Findings []object
				Values   map[string]struct{ Effective object }
			}](v.Call("POST", path+"/setting/check", object{"preRunCommand": preRun}))
			if preRun != "" {
				assert.Empty(t, result.Findings, provider)
			}
			tolerations = map[string][]any{}
			for comp, chart := range result.Values {
				for at, value := range values.Leaves(chart.Effective) {
					if at[len(at)-1] == "tolerations" {
						tolerations[comp+"."+at.String()], _ = value.([]any)
					} else if value == "system" {
						selectors = append(selectors, comp+"."+at.String())
					}
				}
			}
			return tolerations, selectors
		}
		snippet := page.copyable("snippet")
		require.NotContains(t, snippet, "reported")
		require.Equal(t, provider != "universal", strings.Contains(snippet, "CLOUDPILOT_NA_HELM_VALUES"))
		require.Equal(t, provider == "azure", strings.Contains(snippet, "scalesetpriority"))
		usual, _ := effective("")
		chosen, selectors := effective(snippet)
		require.Subset(t, slices.Collect(maps.Keys(chosen)), []string{"wa.tolerations", "wa.certGenerator.tolerations", "wa.victoriaMetrics.tolerations"})
		const agent = "wa.nodeAgent.tolerations"
		require.Equal(t, usual[agent], chosen[agent], "NodeAgent tolerates every taint already")
		delete(chosen, agent)
		for at, list := range chosen {
			assert.Equal(t, append(usual[at],
				object{"key": "dedicated", "operator": "Equal", "value": "true", "effect": "NoSchedule"}, object{"key": "ours", "operator": "Exists", "effect": "NoExecute"},
			), list, "%s: %s", provider, at)
		}
		require.NotContains(t, selectors, "wa.nodeAgent.nodeSelector.pool")
		_, selectors = effective(v.get(path + "/placement?narrow=on&" + choice.Encode()).copyable("snippet"))
		require.Contains(t, selectors, "wa.nodeAgent.nodeSelector.pool")
	}
}

func TestValuesNameTheirOriginAndWhatTheyOverrode(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{
		"naValues": "replicas: 5\nlogLevel: ${clusterName}\ntolerations+: [{key: ours}]\nnodeSelector: null",
	})
	v.Save(id, object{"preRunCommand": naValues("replicas: 7\nsettings: {clusterName: mine}\ncontroller: {resources: {requests: {memory: 3Gi, cpu: null}}}")})
	page := v.get(path + "/values").expect(200)
	require.Regexp(t, `^replicas 7 .*customer chart \d.* cluster 5$`, page.row("replicas"))
	require.Regexp(t, `^logLevel demo cluster chart `, page.row("logLevel"))
	require.Regexp(t, `CriticalAddonsOnly.* key: ours cluster`, page.row("tolerations"))
	require.Regexp(t, `^nodeSelector Removed cluster`, page.row("nodeSelector"))
	require.Regexp(t, `3Gi .*customer .*generated 1Gi`, page.row("controller.resources.requests.memory"))
	require.Regexp(t, `(Removed|null) .*customer .*generated "1"`, page.row("controller.resources.requests.cpu"))
	require.Regexp(t, `demo .*explicit .*customer mine`, page.row("settings.clusterName"))
	require.Regexp(t, `chart$`, page.row("limiter.burst"))
	require.NotContains(t, v.get(path+"/values?show=changed").text(), "limiter.burst")
	for _, file := range []string{"/values/na", "/values/wa/defaults"} {
		download := v.get(page.attribute(path+file+`"`, "href")).expect(200)
		require.Equal(t, v.Call("GET", path+file, nil).Body, download.body)
		require.Contains(t, download.header.Get("Content-Disposition"), "attachment")
	}
}

func TestCommandCarriesItsChoicesIntoTheDownload(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	address := path + "/commands?kind=" + string(plan.InstallWA)
	page := v.get(address+"&nodeAgent=false&storageClass=gp3&plan=true").expect(200, "Expires", "Workload Autoscaler chart")
	download := v.get(page.attribute("/commands/download", "href")).expect(200)
	require.Contains(t, download.header.Get("Content-Disposition"), "filename=plan-")
	for _, command := range []string{page.copyable("command"), download.body} {
		for name, value := range map[string]string{"ENABLE_NODE_AGENT": "false", "STORAGE_CLASS": "gp3", "CLOUDPILOT_PLAN": "true"} {
			require.Regexp(t, "\nexport "+name+"='?"+value, command)
		}
		v.startRun(command).Expect(200)
	}
	v.get(path+"/latest-run").expect(200, "running", "Install Workload Autoscaler")
	require.Contains(t, v.get("/").row("demo"), "running")
	require.NotContains(t, v.get(address+"&storageClass="+url.QueryEscape("$(id)")).expect(200, "Storage class must be").body, "CLOUDPILOT_TOKEN")
	for _, kind := range []plan.Kind{plan.InstallNA, plan.Upgrade, plan.Uninstall} {
		require.NotContains(t, v.get(path+"/commands?kind="+string(kind)).copyable("command"), "export CLOUDPILOT_PLAN")
	}
	v.get("/clusters/" + v.AddCluster("universal", "plain") + "/commands?kind=" + string(plan.InstallNA)).expect(404)
}

func TestClustersCanBeAddedAndSearched(t *testing.T) {
	t.Parallel()
	v, id, _ := start(t)
	page := v.get("/add-cluster").submit("/add-cluster", "cloudProvider", "gcp", "clusterName", "shop", "region", "r1", "accountID", "a1").expect(422, "Project ID is needed")
	page.submit("/add-cluster", "projectID", "demo-project").expect(200, "shop", "Advanced Options")
	require.Equal(t, "new", exported(v.get("/add-cluster?provider=aws&connect=new").copyable("command"), "CLUSTER_NAME"))
	for query, wanted := range map[string][]bool{"": {true, true}, "search=SHO": {false, true}, "provider=aws": {true, false}, "search=%25": {false, false}} {
		body := v.get("/?" + query).expect(200).body
		require.Equal(t, wanted, []bool{strings.Contains(body, ">demo<"), strings.Contains(body, ">shop<")}, query)
	}
	require.NotContains(t, signedIn(t, v.Console, *v.NewKey("viewer", id).Key).get("/").expect(200, "demo").text(), "shop")
}

func TestNewKeyIsShownOnceAndLastsThroughItsLastDay(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	page := v.get("/keys").submit("/keys", "name", "nightly", "role", "operator", "clusterID", "dem", "expires", "2999-01-31").
		expect(422, "No cluster has the name or ID")
	page = page.submit("/keys", "clusterID", id).expect(200)
	require.Regexp(t, "operator demo 1 Feb 2999, 00:00", page.row("nightly"))
	secret := page.copyable("new-key")
	v.As(secret).Call("GET", path, nil).Expect(200)
	require.NotContains(t, v.get("/keys").body, secret)
	v.get("/audit?clusterID="+id).expect(200, "Added cluster")
}

func TestReferenceListsEveryOperation(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	document, err := openapi3.NewLoader().LoadFromData([]byte(v.get("/reference/openapi.yaml").expect(200).body))
	require.NoError(t, err)
	require.NotZero(t, document.Paths.Len())
	text := v.get("/reference").expect(200).text()
	require.Contains(t, text, "SavedSettings or Proposed")
	for path, item := range document.Paths.Map() {
		for method := range item.Operations() {
			assert.True(t, strings.Contains(text, method+" "+path+" "), "%s %s", method, path)
		}
	}
}

func TestHistoryAndTheAuditLogNameFieldsByTheirLabels(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"preRunCommand": "a=1", "storageClass": "gp3"})
	v.Call("PATCH", path, object{"providerClusterID": "c-1"}).Expect(200)
	for _, address := range []string{path + "/history", "/audit"} {
		page := v.get(address).expect(200, "Pre Run, Storage class", "Provider's cluster ID")
		require.NotRegexp(t, "preRunCommand|providerClusterID", page.text())
	}
}

func TestTheAddressThatAnOverlayWasPostedToOpensOverlays(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	v.get(path+"/overlays/import").expect(200, "Add an overlay")
	v.get(path+"/overlays/delete").expect(200, "Add an overlay")
}
