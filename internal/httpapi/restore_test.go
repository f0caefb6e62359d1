package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// startWithHistory has a revision 1 with only Pre Run, and a revision 3 that has also a pin and an overlay.
func startWithHistory(t *testing.T) (c *apptest.Console, path string) {
	t.Helper()
	c, id, path := startWithCluster(t)
	c.Save(id, preRun("echo one"))
	c.Save(id, object{"preRunCommand": "echo two", "targetRelease": "0.9.0"})
	c.Call("PUT", path+"/node-overlays/cheap", overlayWith(nil)).Expect(200)
	return c, path
}

var preRunChange = api.SettingChange{Setting: "preRunCommand", Diff: "@@ -1 +1 @@\n-echo two\n+echo one\n"}

func TestRestoreListsTheChangesThatWerePreviewed(t *testing.T) {
	t.Parallel()
	c, path := startWithHistory(t)
	restore := path + "/setting/revisions/1/restore"

	preview := get[api.RestorePreview](c, restore)

	require.Equal(t, api.RestorePreview{BaseRevision: 3, Changes: []api.SettingChange{
		{Setting: "nodeOverlays", Diff: "@@ -1,2 +0,0 @@\n-cheap:\n-  requirements: []\n"},
		preRunChange,
		{Setting: "targetRelease", Diff: "@@ -1 +0,0 @@\n-0.9.0\n"},
	}}, preview)
	require.Equal(t, preview.Changes, *apptest.Data[api.SavedSettings](c.Call("POST", restore+"?baseRevision=3", nil)).Changes)
	require.Equal(t, api.RestorePreview{BaseRevision: 4, Changes: []api.SettingChange{}}, get[api.RestorePreview](c, restore))
	c.Call("GET", path+"/setting/revisions/5/restore", nil).Expect(404, "revision 5")
}

func TestPreRunIsRestoredAlone(t *testing.T) {
	t.Parallel()
	c, path := startWithHistory(t)
	restore := path + "/setting/revisions/1/restore/pre-run"
	c.Call("POST", restore+"?baseRevision=2", nil).Expect(409)

	saved := apptest.Data[api.SavedSettings](c.Call("POST", restore, nil))

	require.Equal(t, []api.SettingChange{preRunChange}, *saved.Changes)
	require.Equal(t, api.Settings{Revision: 4, PreRunCommand: new("echo one"), TargetRelease: new("0.9.0")},
		get[api.Settings](c, path+"/setting"))
	c.Call("GET", path+"/node-overlays/cheap", nil).Expect(200)
	newest := get[api.RevisionPage](c, path+"/setting/revisions").Items[0]
	require.Equal(t, []any{new(int64(1)), []string{"preRunCommand"}}, []any{newest.RestoredFrom, newest.Changed})
}
