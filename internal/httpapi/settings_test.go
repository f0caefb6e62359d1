package httpapi_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func everySetting() object {
	return object{
		"preRunCommand": "export A=1", "postRunCommand": "echo done", "enableNodeAgent": false, "storageClass": "gp3", "imageSource": "mirror.example.com/team",
		"channel": "stable", "targetRelease": "0.8.0", "autoUpgrade": true, "upgradeOnChange": false,
	}
}

func TestSaveMergesAndNullUnsets(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, everySetting())
	c.Save(id, object{"postRunCommand": ""})
	want := with(everySetting(), object{"postRunCommand": "", "revision": 2.0})
	for field := range everySetting() {
		require.Equal(t, want, get[object](c, path+"/setting"))
		delete(want, field)
		want["revision"] = float64(c.Save(id, object{field: nil}).Revision)
	}
	require.Equal(t, object{"revision": 11.0}, get[object](c, path+"/setting"))
}

func TestTextComesBackByteForByte(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	for route, field := range map[string]string{"/setting/pre-run": "preRunCommand", "/setting/post-run": "postRunCommand"} {
		for _, text := range []string{
			"", "export A=1\r\nexport B=2\r\n", "\uFEFFexport A=1", "\n\n\techo a  \n\n", "# 生产 e\u0301 é 🚀 \u2028\n", `echo '<a>&b+c%20 \u0000 {{ . }}'`,
		} {
			saved := c.Save(id, object{field: text})
			require.Equal(t, text, get[object](c, path+"/setting")[field])
			require.Equal(t, text, c.Call("GET", path+route, nil).Expect(200).Body)
			for _, contentType := range []string{"application/x-www-form-urlencoded", "application/json", "text/plain"} {
				reply := c.Do(newRequest(t, c, "PUT", api.BasePath+path+route, text, "X-API-KEY", c.Key, "Content-Type", contentType))
				require.Equal(t, saved, apptest.Data[api.SavedSettings](reply), "the raw text is the same text")
			}
		}
	}
}

func TestSaveThatChangesNothingWritesNothing(t *testing.T) {
	t.Parallel()
	c, id, _ := startWithCluster(t)
	require.Zero(t, c.Save(id, object{"preRunCommand": nil}).Revision)
	saved := c.Save(id, everySetting())
	before := dump(t, c)
	require.Equal(t, saved, c.Save(id, everySetting()))
	require.Equal(t, saved, c.Save(id, object{}))
	require.True(t, before == dump(t, c))
}

func TestRestoreIsANewRevision(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"preRunCommand": "echo one"})
	c.Save(id, everySetting())
	c.Call("POST", path+"/setting/revisions/3/restore", nil).Expect(404, "revision 3")
	c.As(*c.NewKey("operator", id).Key).Call("POST", path+"/setting/revisions/1/restore", nil).Expect(200)
	require.Equal(t, api.Settings{Revision: 3, PreRunCommand: new("echo one")}, get[api.Settings](c, path+"/setting"))

	revisions := get[api.RevisionPage](c, path+"/setting/revisions").Items
	require.Len(t, revisions, 3)
	require.Equal(t, "a operator", revisions[0].Author)
	require.Equal(t, new(int64(1)), revisions[0].RestoredFrom)
	require.Equal(t, new("export A=1"), revisions[1].PreRunCommand)
	require.Equal(t, []string{"preRunCommand"}, revisions[2].Changed)
}

func TestStaleBaseRevisionIsAConflict(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"baseRevision": 0, "preRunCommand": "true"})
	c.Call("POST", path+"/setting", object{"baseRevision": 0, "preRunCommand": "false"}).Expect(409)
	c.Call("POST", path+"/setting", object{"baseRevision": 2}).Expect(409)
	c.Call("PUT", path+"/setting/pre-run?baseRevision=0", "false").Expect(409)
	c.Call("POST", path+"/setting/revisions/1/restore?baseRevision=0", nil).Expect(409)
	c.Call("PUT", path+"/setting/post-run?baseRevision=1", "true").Expect(200)
}

func TestOneOfManyEditorsWins(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	require.Equal(t, map[int]int{200: 1, 409: 49}, together(50, func(i int) apptest.Reply {
		return c.Call("POST", path+"/setting", object{"baseRevision": 0, "preRunCommand": fmt.Sprint("echo ", i)})
	}))
	require.Len(t, get[api.RevisionPage](c, path+"/setting/revisions").Items, 1)
}

func TestConcurrentSavesOfDifferentFieldsAllCount(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	fields := slices.Collect(maps.Keys(everySetting()))
	require.Equal(t, map[int]int{200: len(fields)}, together(len(fields), func(i int) apptest.Reply {
		return c.Call("POST", path+"/setting", object{fields[i]: everySetting()[fields[i]]})
	}))
	require.Equal(t, with(everySetting(), object{"revision": float64(len(fields))}), get[object](c, path+"/setting"))
	revisions := get[api.RevisionPage](c, path+"/setting/revisions").Items
	require.Len(t, revisions, len(fields))
	for i, revision := range revisions {
		require.EqualValues(t, len(fields)-i, revision.Revision)
		require.Len(t, revision.Changed, 1)
	}
}

func TestBadTextIsRefusedAndTheStoredOneStays(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, everySetting())
	stored := get[object](c, path+"/setting")
	for route, field := range map[string]string{"/setting/pre-run": "preRunCommand", "/setting/post-run": "postRunCommand"} {
		reply := c.Call("POST", path+"/setting", object{field: "true\r\necho é 'open", "storageClass": "other"}).Expect(422, "line 2, column 8")
		finding := firstFinding(t, reply)
		require.Equal(t, []any{field, 2, 8}, []any{*finding.Field, *finding.Line, *finding.Column})
		for text, code := range map[string]string{
			"if true; then": "shell-syntax", "echo \x00": "control-character", "echo a\rb": "control-character", "# caf\xe9": "control-character",
			"trap '' ERR": "err-trap", strings.Repeat("(", 1<<20): "too-large", strings.Repeat("$(", 200) + "a" + strings.Repeat(")", 200): "too-large",
		} {
			require.Equal(t, code, firstFinding(t, c.Call("PUT", path+route, text).Expect(422)).Code)
		}
	}
	for field, value := range (object{"storageClass": "Not One", "imageSource": "https://mirror.example.com", "channel": "beta", "targetRelease": "9.9.9"}) {
		c.Call("POST", path+"/setting", object{field: value}).Expect(422, field)
	}
	require.Equal(t, stored, get[object](c, path+"/setting"))
}

func firstFinding(t *testing.T, reply apptest.Reply) api.Finding {
	t.Helper()
	var data api.Findings
	require.NoError(t, json.Unmarshal(reply.Data, &data))
	require.NotEmpty(t, data.Findings)
	return data.Findings[0]
}

func TestViewerNeverSeesTheTexts(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Save(id, object{"preRunCommand": "export A=hunter2", "postRunCommand": "echo hunter2", "storageClass": "gp3"})
	viewer := c.As(*c.NewKey("viewer", "").Key)
	require.Equal(t, api.Settings{Revision: 1, StorageClass: new("gp3")}, get[api.Settings](viewer, path+"/setting"))
	for route, row := range routes {
		if pattern, ok := strings.CutPrefix(route, "GET "); ok {
			require.NotContains(t, viewer.Call("GET", strings.ReplaceAll(pattern+row.query, "{id}", id), nil).Body, "hunter2", route)
		}
	}
}
