package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const setPath = "/value-sets/shared"

func (v visitor) putSet(set object) {
	v.t.Helper()
	v.Call("PUT", setPath+"?force=true", set).Expect(200)
}

func (v visitor) storedSet() api.ValueSet {
	return apptest.Data[api.ValueSet](v.Call("GET", setPath, nil))
}

func TestASetsWholeLifeWithoutJavaScript(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	const add, text = "/add-value-set", "logLvel: debug\npodLabels:\n  team: ${labels.team}\n"
	page := v.get(add).submit(add, "name", "shared", "selector", "a b", "naValues", text).expect(422, "position 3")
	page = page.submit(add, "selector", "", "preview", "true").expect(200, "labels.team", "demo")
	page = page.submit(add, "fix", page.attribute(`name="fix"`, "value")).expect(200)
	page = page.submit(add).expect(422, "Not saved.", "line 3", "This concerns demo.", "Save anyway")
	v.Call("GET", setPath, nil).Expect(404)
	page = page.submit(add, "force", "true").expect(200, "Saved.", "labels.team")
	require.Contains(t, *v.storedSet().NaValues, "logLevel: debug\n")
	page.submit(setPath, "priority", "00").expect(200, "Nothing was changed")
	v.post("/check-value-set", fields("name", "shared", "baseRevision", "0")).expect(200, "already")
	v.get(add).submit(add, "name", "shared").expect(409, "already")
	page.submit(setPath, "naValues", "replicas: 3\n").expect(200, "revision 2")
	require.Contains(t, v.get("/value-sets").row("shared"), "Every cluster 0 1 Revision 2")

	asked := v.get(setPath+"/delete").expect(200, "Delete shared?")
	require.Contains(t, asked.row("na replicas"), "3")
	v.putSet(object{"naValues": "replicas: 4\n"})
	asked = asked.submit("/delete").expect(409, "Someone has changed this set")
	asked.submit("/delete").expect(200, "Deleted shared.")
	asked.submit("/delete").expect(200, "Deleted shared.")
	v.get(setPath).expect(200, "This set is deleted", "-replicas: 3 +replicas: 4")

	v.get(setPath+"/history/1/restore").submit("/restore").expect(422, "Restore anyway")
	asked = v.get(setPath+"/history/2/restore").expect(200, "+replicas: 3")
	asked.submit("/restore").expect(200, "revision 5")
	asked.submit("/restore").expect(200, "revision 5")
	v.get("/audit").expect(200, "shared, revision 5, from revision 2: Node Autoscaler values")
}

func TestTwoEditsOfASetAreMerged(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	const untouched = "\uFEFF# Kept.\r\n"
	v.putSet(object{"naValues": "replicas: 2\nlogLevel: info\n", "waValues": untouched})
	page := v.get(setPath)
	v.putSet(object{"selector": "env", "priority": 1,
		"naValues": "replicas: 3\nlogLevel: info\n", "waValues": untouched})
	page = page.submit(setPath, "priority", "2", "naValues", "replicas: 2\nlogLevel: debug\n").
		expect(409, "admin saved first", "You both changed Priority")
	page = page.submit(setPath).expect(200, "Saved.")
	stored := v.storedSet()
	require.Equal(t, []any{"env", 2, "replicas: 3\nlogLevel: debug\n", untouched},
		[]any{stored.Selector, stored.Priority, *stored.NaValues, *stored.WaValues})

	v.putSet(object{"naValues": "replicas: 5\nlogLevel: debug\n"})
	page = page.submit(setPath, "naValues", "replicas: 6\nlogLevel: debug\n").expect(409, "the same lines")
	page = page.submit(setPath, "force", "true").expect(422, "marker is still in")

	v.Call("DELETE", setPath, nil).Expect(200)
	page = page.submit(setPath, "naValues", "replicas: 7\n").expect(409, "admin deleted this set")
	page.submit(setPath).expect(200, "Saved.")
	require.Equal(t, "replicas: 7\n", *v.storedSet().NaValues)
}

func TestASetsPagesKeepItsValuesFromViewers(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.putSet(object{"naValues": "hunter2: ${env:A}\n"})
	v.putSet(object{"naValues": "hunter2: ${env:B}\n"})
	viewer := signedIn(t, v.Console, *v.NewKey("viewer", "").Key)
	for _, address := range []string{"/value-sets", setPath, setPath + "/history", path + "/settings"} {
		require.NotContains(t, viewer.get(address).expect(200, "shared").body, "hunter2", address)
	}
	limited := signedIn(t, v.Console, *v.NewKey("operator", id).Key)
	require.NotContains(t, limited.get(setPath).expect(200, "hunter2", "cannot change a set").body, "History")

	// A set's reference keeps the file from being whole, as the cluster's own does.
	require.NotContains(t, v.get(path+"/values").expect(200, "set:shared").body, `/values/na"`)
}
