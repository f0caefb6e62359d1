package httpapi_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const prodSet = "/value-sets/prod"

// startFleet returns a console with the clusters one and two in prod, and three in dev. Only one has a team.
func startFleet(t *testing.T) (c *apptest.Console, ids map[string]string) {
	t.Helper()
	c, ids = start(t), map[string]string{}
	for name, labels := range map[string]object{
		"one": {"env": "prod", "team": "a"}, "two": {"env": "prod"}, "three": {"env": "dev"},
	} {
		added := c.Call("POST", "/clusters", with(record("aws", name), object{"labels": labels}))
		ids[name] = apptest.Data[api.Cluster](added).ClusterID
	}
	return c, ids
}

func changeSet(c *apptest.Console, method, path string, body any) api.SavedValueSet {
	return apptest.Data[api.SavedValueSet](c.Call(method, path, body))
}

func TestASetIsSavedWholeAndByteForByte(t *testing.T) {
	t.Parallel()
	c, ids := startFleet(t)
	c.Save(ids["two"], object{"naValues": "replicas: 9"})
	const text = "\uFEFF# Ours, <é>.\r\nreplicas: 3\r\n\r\n"
	draft := object{"selector": "env=prod", "priority": 5, "naValues": text, "baseRevision": 0}

	before := dump(t, c)
	tried := changeSet(c, "PUT", prodSet+"?dryRun=true", draft)
	c.Call("PUT", prodSet+"?dry-run=true", draft).Expect(400, "dryRun")
	require.True(t, before == dump(t, c), "a dry run saved something")
	saved := changeSet(c, "PUT", prodSet, draft)
	tried.CreatedAt = saved.CreatedAt
	require.Equal(t, saved, tried)
	require.Equal(t, []int{1, 2, 2}, []int{int(saved.Revision), saved.Affected, saved.Changed})
	hiddenBy := map[string]*string{}
	for _, change := range saved.ValueChanges {
		require.Equal(t, []any{"replicas", 3.0}, []any{change.Path, change.After})
		hiddenBy[strings.Join(change.Clusters, " ")] = change.HiddenBy
	}
	require.Equal(t, map[string]*string{"one": nil, "two": new("cluster")}, hiddenBy)

	stored := get[api.ValueSet](c, prodSet)
	require.Equal(t, []any{"env=prod", 5, text, 2},
		[]any{stored.Selector, stored.Priority, *stored.NaValues, stored.Affected})
	require.Equal(t, []api.ValueSet{stored}, get[api.ValueSetPage](c, "/value-sets").Items)
	checked := apptest.Data[api.Check](c.Call("POST", "/clusters/"+ids["one"]+"/setting/check", object{}))
	require.Equal(t, "set:prod", checked.Values.Na.Origins["replicas"])

	c.Call("PUT", prodSet, draft).Expect(409, "baseRevision")
	c.Call("PUT", prodSet+"?baseRevision=7", object{}).Expect(409)
	again := changeSet(c, "PUT", prodSet, with(draft, object{"baseRevision": 1}))
	require.Equal(t, []int{1, 2, 0}, []int{int(again.Revision), again.Affected, again.Changed})

	emptied := changeSet(c, "PUT", prodSet, object{})
	require.Equal(t, []any{"", 0, "", 3},
		[]any{emptied.Selector, emptied.Priority, *emptied.NaValues, emptied.Affected})
}

func TestAnErrorInAnyClusterRefusesASet(t *testing.T) {
	t.Parallel()
	c, _ := startFleet(t)
	draft := object{"naValues": "replcas: 2\npodLabels:\n  team: ${labels.team}\n"}
	for _, query := range []string{"", "?dryRun=true"} {
		var report api.ChangeReport
		refused := c.Call("PUT", prodSet+query, draft).Expect(422, "line 3", "labels.team", "three, two")
		require.NoError(t, json.Unmarshal(refused.Data, &report))
		first := report.Findings[0]
		require.Equal(t, []any{"prod", "naValues", 3}, []any{*first.Set, *first.Field, *first.Line})
		require.Equal(t, []string{"three", "two"}, first.Clusters)
	}
	c.Call("GET", prodSet, nil).Expect(404)

	forced := changeSet(c, "PUT", prodSet+"?force=true", draft)
	require.Equal(t, forced.Findings, changeSet(c, "PUT", prodSet+"?dryRun=true", draft).Findings,
		"a set that is equal still has its findings")

	tie := changeSet(c, "PUT", "/value-sets/tie", object{"selector": "team", "naValues": "podLabels: {team: b}"})
	require.True(t, slices.ContainsFunc(tie.Findings, func(finding api.ClusterFinding) bool {
		return finding.Severity == "warning" && strings.Contains(finding.Message, "priority")
	}), "%+v", tie.Findings)

	for cause, body := range map[string]object{
		"position 12": {"selector": "env=prod,a b c"}, "priority": {"priority": 1 << 40},
		"64 KiB": {"naValues": strings.Repeat("#", 65<<10)}, "line 1": {"naValues": "a: \x00"},
	} {
		c.Call("PUT", "/value-sets/bad?force=true", body).Expect(422, cause)
	}
	c.Call("PUT", "/value-sets/bad", object{"selector": "nobody", "waValues": "a: ["}).Expect(422, "waValues")
	c.Call("PUT", "/value-sets/Bad%20name", object{}).Expect(422, "lower-case")
	c.Call("PUT", "/value-sets/bad", object{"selecter": "env=prod"}).Expect(400, "selecter")
}

func TestDeletingAndRestoringASetAreCheckedAndAudited(t *testing.T) {
	t.Parallel()
	c, ids := startFleet(t)
	changeSet(c, "PUT", prodSet, object{"selector": "team", "naValues": "podLabels:\n  team: ${labels.team}\n"})
	changeSet(c, "PUT", prodSet, object{"selector": "env=prod", "naValues": "extras: [a]\n"})
	// The set's list is what makes this cluster's own text valid.
	changeSet(c, "PUT", "/value-sets/base?force=true", object{"priority": -1, "naValues": "extras: text\n"})
	c.Save(ids["two"], object{"naValues": "extras+: [b]\n"})

	c.Call("DELETE", prodSet+"?baseRevision=1", nil).Expect(409)
	c.Call("DELETE", prodSet, nil).Expect(422, "two")
	require.Equal(t, 2, changeSet(c, "DELETE", prodSet+"?force=true&dryRun=true", nil).Affected)
	c.Call("GET", prodSet, nil).Expect(200)
	require.True(t, *changeSet(c, "DELETE", prodSet+"?force=true&baseRevision=2", nil).Deleted)
	c.Call("GET", prodSet, nil).Expect(404)
	c.Call("DELETE", prodSet, nil).Expect(404)
	require.Equal(t, "prod", get[api.ValueSetPage](c, "/value-sets?deleted=true").Items[0].Name)

	const restore = prodSet + "/revisions/1/restore"
	preview := get[api.RestorePreview](c, restore)
	require.EqualValues(t, 3, preview.BaseRevision)
	require.Contains(t, preview.Changes, api.SettingChange{Setting: "selector", Diff: "@@ -0,0 +1 @@\n+team\n"})
	c.Call("POST", restore+"?baseRevision=2", nil).Expect(409)
	c.Call("POST", prodSet+"/revisions/3/restore", nil).Expect(422, "deletion")
	c.Call("POST", prodSet+"/revisions/9/restore", nil).Expect(404)
	changeSet(c, "POST", restore+"?dryRun=true", nil)
	restored := changeSet(c, "POST", restore+"?baseRevision=3", nil)
	require.Equal(t, preview.Changes, restored.Changes)
	require.Empty(t, get[api.ValueSetPage](c, "/value-sets?deleted=true").Items)

	revisions := get[api.ValueSetRevisionPage](c, prodSet+"/revisions").Items
	require.Len(t, revisions, 4)
	require.Equal(t, []any{int64(1), "admin"}, []any{*revisions[0].RestoredFrom, revisions[0].Author})
	require.Equal(t, []string{"naValues", "selector"}, revisions[2].Changed)
	events := get[api.AuditPage](c, "/audit").Items
	require.Equal(t, []string{"value-set.restore", "value-set.delete"}, []string{events[0].Action, events[1].Action})
}

func TestViewersSeeNoValuesAndLimitedKeysOnlyTheirSets(t *testing.T) {
	t.Parallel()
	c, ids := startFleet(t)
	changeSet(c, "PUT", prodSet, object{"selector": "env=prod", "naValues": "# hunter2", "waValues": "# hunter2"})
	changeSet(c, "PUT", "/value-sets/dev", object{"selector": "env=dev"})
	viewer, limited := c.As(*c.NewKey("viewer", "").Key), c.As(*c.NewKey("operator", ids["one"]).Key)
	for _, path := range []string{"/value-sets", prodSet, prodSet + "/revisions"} {
		body := viewer.Call("GET", path, nil).Expect(200).Body
		require.Contains(t, body, "env=prod")
		require.NotContains(t, body, "hunter2")
		require.NotContains(t, body, `"naValues":`)
	}
	require.NotContains(t, c.Call("GET", "/audit", nil).Body, "hunter2")

	own := get[api.ValueSetPage](limited, "/value-sets").Items
	require.Len(t, own, 1)
	require.Equal(t, []any{"prod", 1, "# hunter2"}, []any{own[0].Name, own[0].Affected, *own[0].NaValues})
	require.Equal(t, limited.Call("GET", "/value-sets/none", nil).Body,
		limited.Call("GET", "/value-sets/dev", nil).Expect(403).Body)
	limited.Call("GET", "/value-sets?deleted=true", nil).Expect(403)
	limited.Call("PUT", prodSet+"?dryRun=true", object{}).Expect(403, "limited")
}

func TestASetsCheckStreamsItsProgress(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Config{})
	c.AddCluster("aws", "one")
	c.AddCluster("gcp", "two")
	put := func(body string) apptest.Reply {
		return c.Do(newRequest(t, c, "PUT", api.BasePath+prodSet, body, "X-API-KEY", c.Key, "Accept", api.ProgressType))
	}
	for body, end := range map[string]string{
		`{"waValues": "a: ${labels.a}"}`: `{"code":422,`, `{"waValues": "a: 1"}`: `{"code":200,`,
	} {
		lines := slices.Collect(strings.Lines(put(body).Expect(200).Body))
		require.Equal(t, `{"progress":{"checked":0,"total":2}}`+"\n", lines[0])
		require.Equal(t, `{"progress":{"checked":2,"total":2}}`+"\n", lines[len(lines)-2])
		require.True(t, strings.HasPrefix(lines[len(lines)-1], end), lines)
	}
	put(`{"baseRevision": 7}`).Expect(409)
}
