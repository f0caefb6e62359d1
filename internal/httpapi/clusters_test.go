package httpapi_test

import (
	"maps"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func record(provider, name string) object {
	return object{"cloudProvider": provider, "clusterName": name, "region": "region-1", "accountID": "012345678901", "projectID": "demo-project"}
}

func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	return merged
}

func TestClusterIDsAreThoseThatTerraformComputes(t *testing.T) {
	t.Parallel()
	c := start(t)
	for input, id := range map[string]string{
		"aws/demo-eks/us-west-2/111122223333":                           "9f14842f-d521-5dc3-b197-33bcd92ada00",
		"aws/Prod_EU-1/eu-central-1/012345678901":                       "d9376d84-18a3-5709-98a9-8e25f93ec4a2",
		"gcp/demo-gke/us-central1/0f3c1a52-7b1e-4c55-9d0a-2e6b8f4a7c19": "bb0babd9-3ed9-566a-b242-c427a11b536b",
	} {
		parts := strings.Split(input, "/")
		body := with(record(parts[0], parts[1]), object{"region": parts[2], "accountID": parts[3], "clusterLocation": "zone-a"})
		require.Equal(t, id, apptest.Data[api.Cluster](c.Call("POST", "/clusters", body)).ClusterID)
	}
}

func TestAddingAClusterAgainChangesNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	for provider, components := range map[string]int{"aws": 2, "azure": 2, "gcp": 2, "scaleway": 1, "universal": 1} {
		body := record(provider, "demo")
		require.Equal(t, map[int]int{200: 4}, together(4, func(int) apptest.Reply { return c.Call("POST", "/clusters", body) }))
		added := apptest.Data[api.Cluster](c.Call("POST", "/clusters", body))
		require.Equal(t, "region-1", added.ClusterLocation)
		require.False(t, added.PendingChanges)
		require.Len(t, added.Components, components)
		c.Call("POST", "/clusters", with(body, object{"identity": "another"})).Expect(409, "identity")
		require.Equal(t, added, get[api.Cluster](c, "/clusters/"+added.ClusterID))
		require.Len(t, get[api.AuditPage](c, "/audit?cluster_id="+added.ClusterID).Items, 1)
	}
}

func TestBadRecordsAreRefused(t *testing.T) {
	t.Parallel()
	c := start(t)
	for _, provider := range []string{"aws", "universal"} {
		for _, field := range []string{"clusterName", "region", "accountID", "cloudProvider"} {
			for _, text := range []string{"", "a/b", "a\nb", "a\x00b", " a", "a\u202eb", "{{ .Values }}", strings.Repeat("a", 257)} {
				c.Call("POST", "/clusters", with(record(provider, "demo"), object{field: text})).Expect(422, field)
			}
		}
	}
	c.Call("POST", "/clusters", with(record("gcp", "demo"), object{"projectID": ""})).Expect(422, "projectID")
	c.Call("POST", "/clusters", with(record("aws", "demo"), object{"identity": "$(id)"})).Expect(422, "identity")
	c.Call("POST", "/clusters", with(record("aws", "demo"), object{"accountID": 12345678901})).Expect(400, "accountID")
	require.JSONEq(t, `{"items": []}`, string(c.Call("GET", "/clusters", nil).Data))
}

func TestHostileNameIsRefusedOrArrivesAsText(t *testing.T) {
	t.Parallel()
	c := start(t)
	for _, name := range []string{`it's "ours"`, "$(echo a)", "`echo a`", "a,b=c", `a\`, "a; echo b", "生产 ${HOME}"} {
		c.Call("POST", "/clusters", record("aws", name)).Expect(422, "clusterName")
		command := get[string](c, "/workloadautoscaler/sh?cluster_id="+c.AddCluster("universal", name))
		line := regexp.MustCompile(`(?m)^export CLUSTER_NAME=.*$`).FindString(command)
		output, err := exec.CommandContext(t.Context(), "bash", "-c", line+`; printf %s "$CLUSTER_NAME"`).Output()
		require.NoError(t, err)
		require.Equal(t, name, string(output))
	}
}

func TestPatchChangesOnlyOptionalFields(t *testing.T) {
	t.Parallel()
	c := start(t)
	path := "/clusters/" + c.AddCluster("gcp", "demo")
	patched := apptest.Data[api.Cluster](c.Call("PATCH", path, object{"clusterName": "demo", "identity": "na@demo.example", "clusterLocation": "zone-a"}))
	require.Equal(t, "zone-a", patched.ClusterLocation)
	for field, value := range (object{"clusterName": "other", "cloudProvider": "aws", "region": "other", "accountID": "other", "projectID": nil}) {
		c.Call("PATCH", path, object{field: value, "identity": "other"}).Expect(422, field)
	}
	require.Equal(t, patched, get[api.Cluster](c, path))

	patched = apptest.Data[api.Cluster](c.Call("PATCH", path, object{"clusterLocation": nil}))
	require.Equal(t, "region-1", patched.ClusterLocation)
	require.Equal(t, new("na@demo.example"), patched.Identity)
}

func TestEditsOfARecordHaveAHistoryAndAreGuarded(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	edit := func(base int, identity any) apptest.Reply {
		return c.Call("PATCH", path, object{"baseRecordRevision": base, "identity": identity})
	}

	edit(0, "first").Expect(200)
	edit(0, "second").Expect(409, "Someone has edited the record")
	edit(1, "first").Expect(200)
	record := apptest.Data[api.Cluster](edit(1, nil))

	require.Equal(t, []int64{2, 0}, []int64{record.RecordRevision, record.Revision})
	newest := get[api.ClusterEditPage](c, path+"/edits?limit=1")
	require.Equal(t, []api.FieldChange{{Field: "identity", From: "first"}}, newest.Items[0].Changes)
	oldest := get[api.ClusterEditPage](c, path+"/edits?cursor="+*newest.NextCursor).Items
	require.Len(t, oldest, 1)
	require.Equal(t, []api.FieldChange{{Field: "identity", To: "first"}}, oldest[0].Changes)
	require.Equal(t, "admin", oldest[0].Author)
}

func TestDeleteRevokesKeysAndCommandsForGood(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	limited, unlimited := c.As(*c.NewKey("operator", id).Key), c.As(*c.NewKey("operator", "").Key)
	command := get[string](unlimited, "/workloadautoscaler/sh?cluster_id="+id)
	startRun(t, c, command).Expect(200)
	c.Save(id, object{"preRunCommand": "true"})

	unlimited.Call("DELETE", path, nil).Expect(200)
	unlimited.Call("GET", path, nil).Expect(404)
	require.Equal(t, id, c.AddCluster("aws", "demo"))
	limited.Call("GET", path, nil).Expect(401)
	startRun(t, c, command).Expect(401, "revoked")
	require.Equal(t, api.Settings{}, get[api.Settings](c, path+"/setting"))
	require.Empty(t, get[api.RunPage](c, path+"/runs").Items)
}
