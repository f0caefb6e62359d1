package httpapi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// apiCall is a request, whose route is a method and a path.
type apiCall struct {
	route string
	body  any
}

func (a apiCall) by(c *apptest.Console) apptest.Reply {
	method, path, _ := strings.Cut(a.route, " ")
	return c.Call(method, path, a.body)
}

// with returns the call with one more parameter in its query.
func (a apiCall) with(parameter string) apiCall {
	if strings.Contains(a.route, "?") {
		return apiCall{a.route + "&" + parameter, a.body}
	}
	return apiCall{a.route + "?" + parameter, a.body}
}

func settingsFor(id string, settings object) object {
	return object{"clusters": []object{{"clusterID": id}}, "settings": settings}
}

func TestDryRunsAdmitReviewers(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Call("PUT", "/value-sets/base", object{"naValues": "replicas: 2"}).Expect(200)
	reviewer, viewer := c.As(*c.NewKey("reviewer", "").Key), c.As(*c.NewKey("viewer", "").Key)
	files := edited(exportedFiles(reviewer), fleetFiles{"clusters/demo/pre-run.sh": "echo new\n"}, "value-sets")
	before := fleetRows(t, c)
	for _, each := range []apiCall{
		{"POST /clusters", with(record("aws", "new"), object{"labels": object{"env": "dev"}})},
		{"PATCH " + path, object{"identity": "role", "labels": object{"env": "dev"}}},
		{"PUT /value-sets/base", object{"naValues": "replicas: 3"}},
		{"DELETE /value-sets/base", nil},
		{"POST /value-sets/base/revisions/1/restore", nil},
		{"POST /rollouts", rolloutTo("0.8.1", object{})},
		{"POST /apply", object{"files": files, "prune": true}},
		{"POST /apply/settings", settingsFor(id, object{"preRunCommand": "echo new"})},
	} {
		assert.Equal(t, 200, each.with("dryRun=true").by(reviewer).Status, each.route)
		assert.Equal(t, 403, each.with("dryRun=true").by(viewer).Status, each.route)
		assert.Equal(t, 403, each.with("dryRun=false").by(reviewer).Status, each.route)
	}
	require.Equal(t, before, fleetRows(t, c))
}

func TestAnEditorChangesOnlyValuesAndOverlays(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	const preRun = "echo one\r\necho two\r\n"
	c.Save(id, object{"preRunCommand": "echo old"})
	c.Save(id, object{"preRunCommand": preRun})
	c.AddCluster("aws", "other")
	editor := c.As(*c.NewKey("editor", "").Key)
	files := exportedFiles(editor)
	applying := func(put fleetFiles, removed ...string) apiCall {
		return apiCall{"POST /apply", object{"files": edited(files, put, removed...), "prune": true}}
	}
	const recordFile = "clusters/demo/cluster.yaml"

	before := fleetRows(t, c)
	for name, each := range map[string]apiCall{
		"Pre Run":                {"POST " + path + "/setting", object{"naValues": "replicas: 2", "preRunCommand": "id"}},
		"a broken Pre Run":       {"POST " + path + "/setting?force=true", object{"preRunCommand": "if"}},
		"Post Run":               {"POST " + path + "/setting", object{"postRunCommand": "id"}},
		"unsetting Pre Run":      {"POST " + path + "/setting", object{"preRunCommand": nil}},
		"another setting":        {"POST " + path + "/setting", object{"imageSource": "registry.example.com"}},
		"Pre Run as a text":      {"PUT " + path + "/setting/pre-run", "id"},
		"Post Run as a text":     {"PUT " + path + "/setting/post-run", "id"},
		"a restore":              {"POST " + path + "/setting/revisions/1/restore", nil},
		"a restore of Pre Run":   {"POST " + path + "/setting/revisions/1/restore/pre-run", nil},
		"many clusters' Pre Run": {"POST /apply/settings", settingsFor(id, object{"preRunCommand": "id"})},
		"a folder's Pre Run":     applying(fleetFiles{"clusters/demo/pre-run.sh": "id\n"}),
		"a folder without it":    applying(nil, "clusters/demo/pre-run.sh"),
		"a folder's labels":      applying(fleetFiles{recordFile: files[recordFile] + "labels: {env: a}\n"}),
		"a folder's record":      applying(fleetFiles{recordFile: files[recordFile] + "identity: role\n"}),
		"a folder's new cluster": applying(fleetFiles{"clusters/new/cluster.yaml": newRecord}),
		"pruning":                applying(nil, "clusters/other"),
	} {
		assert.Equal(t, 403, each.by(editor).Status, name)
	}
	editor.Do(newRequest(t, c, "POST", api.BasePath+path+"/setting", `{"preRunCommand": "id"}`,
		"X-API-KEY", editor.Key, "X-CloudPilot-Client", "terraform-provider-cloudpilotai")).Expect(403, "never Pre Run")
	require.Equal(t, before, fleetRows(t, c))

	unchanged := object{"preRunCommand": "echo one\necho two\n", "postRunCommand": ""}
	for _, each := range []apiCall{
		applying(fleetFiles{"clusters/demo/na-values.yaml": "replicas: 2\n"}),
		{"POST " + path + "/setting", with(unchanged, object{"naValues": "replicas: 3"})},
		{"POST /apply/settings", settingsFor(id, with(unchanged, object{"naValues": "replicas: 4"}))},
		{"PUT " + path + "/setting/na-values", "replicas: 5"},
		{"PUT " + path + "/node-overlays/a", overlayWith(object{"priceAdjustment": "-10%"})},
		{"POST " + path + "/setting/revisions/3/restore", nil},
		{"PUT /value-sets/base", object{"naValues": "replicas: 2"}},
	} {
		each.by(editor).Expect(200)
	}
	stored := get[api.Settings](c, path+"/setting")
	require.Equal(t, []any{int64(8), preRun, (*string)(nil)}, []any{stored.Revision, *stored.PreRunCommand, stored.PostRunCommand})
}

func TestAKeyKeepsItsSelectorAndOwner(t *testing.T) {
	t.Parallel()
	c := start(t)
	c.Call("POST", "/keys", object{"name": "ada", "role": "editor", "selector": " team=a ", "owner": " Ada@example.com\r\n"}).Expect(200)
	listed := get[api.KeyPage](c, "/keys").Items[0]
	require.Equal(t, []string{"team=a", "Ada@example.com"}, []string{*listed.Selector, *listed.Owner})
}
