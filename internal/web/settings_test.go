package web_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestSaveLeavesTheBytesOfWhatWasNotEdited(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	for name, settings := range map[string]object{
		"unset":    {},
		"empty":    {"preRunCommand": "", "postRunCommand": "", "storageClass": "", "imageSource": "", "channel": "", "targetRelease": "", "autoUpgrade": false},
		"crlf":     {"preRunCommand": "\uFEFFecho a\r\necho b\n\r\n", "postRunCommand": "\r\n\r\necho '&amp; </textarea>' \r\n"},
		"lf":       {"preRunCommand": "\necho a\n", "enableNodeAgent": false, "channel": "development", "targetRelease": "v0.8.0", "autoUpgrade": true},
		"rejected": {"preRunCommand": naValues("a: [")},
	} {
		path := "/clusters/" + v.AddCluster("aws", name)
		v.Call("POST", path+"/setting?force=true", settings).Expect(200)
		before := v.stored(path)
		page := v.get(path+"/settings").save().expect(200, "no new revision")
		require.Equal(t, before, v.stored(path), name)

		page.save("upgradeOnChange", "on", "force", "true").expect(200, "Saved.", "No running pod has changed")
		before["upgradeOnChange"], before["revision"] = true, before["revision"].(float64)+1
		require.Equal(t, before, v.stored(path), name)
	}
}

func TestEverySettingCanBeSetAndUnset(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	page := v.get(path+"/settings").save(
		"preRunCommand", "echo a\necho b", "postRunCommand", "echo c\n", "enableNodeAgent", "false", "storageClass", " gp3 ", "imageSource", "example.com/m",
		"channel", "development", "targetRelease", "0.8.0", "autoUpgrade", "on", "upgradeOnChange", "on",
	).expect(200)
	require.Subset(t, v.stored(path), object{
		"preRunCommand": "echo a\necho b", "postRunCommand": "echo c\n", "enableNodeAgent": false, "storageClass": "gp3", "imageSource": "example.com/m",
		"channel": "development", "targetRelease": "0.8.0", "autoUpgrade": true, "upgradeOnChange": true,
	})
	page.save("enableNodeAgent", "", "storageClass", "", "targetRelease", "", "autoUpgrade", "").expect(200)
	after := v.stored(path)
	require.Equal(t, []any{nil, nil, nil, false}, []any{after["enableNodeAgent"], after["storageClass"], after["targetRelease"], after["autoUpgrade"]})
}

func TestConflictShowsBothAndKeepsTheColleaguesOtherFields(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"preRunCommand": "echo same\r\necho old\r\n"})
	page := v.get(path + "/settings")
	v.As(*v.NewKey("operator", "").Key).Save(id, object{"preRunCommand": "echo same\r\necho theirs\r\n", "postRunCommand": "echo after\r\n", "storageClass": "gp3"})
	page = page.save("preRunCommand", "echo same\necho mine\n", "identity", "my-role").expect(409, "a operator saved first", "+echo theirs", "+echo mine")
	require.NotContains(t, page.text(), "-echo same")
	require.EqualValues(t, 2, v.stored(path)["revision"])
	require.Equal(t, "echo same\n<<<<<<< theirs\necho theirs\n======= yours\necho mine\n>>>>>>> end\n",
		page.typed("preRunCommand"))
	page = page.expect(409, "same lines of Pre Run").save("force", "true")
	page.expect(422, "marker is still in Pre Run, on line 2")
	page = page.save("preRunCommand", "echo same\necho mine\n").expect(200, "Saved.")
	require.Equal(t, "my-role", page.typed("identity"))
	require.Subset(t, v.stored(path), object{"preRunCommand": "echo same\necho mine\n", "postRunCommand": "echo after\r\n", "storageClass": "gp3"})
}

func TestEditsOfDifferentLinesAreMergedForReview(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"preRunCommand": "a=1\r\nb=1\r\n", "postRunCommand": "echo a\necho b"})
	page := v.get(path + "/settings")
	v.Save(id, object{
		"preRunCommand": "a=2\r\nb=1\r\n", "postRunCommand": "echo a\necho b\necho c", "storageClass": "theirs",
	})
	page = page.save("preRunCommand", "a=1\nb=2\n", "postRunCommand", "echo b", "storageClass", "mine")
	page.expect(409, "are merged", "You both changed Storage class.", "What saving now would change Post Run")
	require.EqualValues(t, 2, v.stored(path)["revision"])
	page.save().expect(200, "Saved.")
	require.Subset(t, v.stored(path), object{
		"preRunCommand": "a=2\nb=2\n", "postRunCommand": "echo b\necho c", "storageClass": "mine",
	})
}

func TestAutoscalerConflictShowsTheColleaguesValue(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	page := v.get(path + "/autoscaler")
	v.Call("PATCH", path+"/autoscaler-config", object{"scaleDownUnneededTime": "7m"}).Expect(200)
	page.submit("/autoscaler", "scaleDownUnneededTime", "5m").expect(409, "Unneeded time was changed to 7m")
}

func TestSavingTwiceIsNoConflict(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	page := v.get(path + "/settings")
	page.save("preRunCommand", "echo a").expect(200, "Saved.")
	page.save("preRunCommand", "echo a").expect(200, "Saved.")
	require.EqualValues(t, 1, v.stored(path)["revision"])
}

func TestOnlyASaveRefusedForItsValuesCanBeForced(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	page := v.get(path+"/settings").save("preRunCommand", "\necho 'open", "force", "true").expect(422, "Not saved")
	require.Equal(t, "\necho 'open", page.typed("preRunCommand"))
	require.NotContains(t, page.text(), "Save anyway")

	page = page.save("preRunCommand", naValues("a: ["), "storageClass", "Not Valid")
	page.expect(422, "Storage class must be", "not checked")
	require.NotContains(t, page.text(), "No problems found")

	page.save("storageClass", "").expect(422, "Save anyway").save("force", "true").expect(200, "Saved.")
	require.Equal(t, naValues("a: ["), v.stored(path)["preRunCommand"])
}

func TestAStoredErrorThatCannotBeForcedDoesNotHideSaveAnyway(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"postRunCommand": "echo a"})
	// No save takes this text, but a newer check may fault one that was taken.
	for _, table := range []string{"cluster", "cluster_revision"} {
		_, err := v.DB.Pool.Exec(t.Context(), "UPDATE "+table+" SET settings = $1", object{"postRunCommand": "echo 'a"})
		require.NoError(t, err)
	}
	page := v.get(path+"/settings").save("storageClass", "gp3").expect(200, "Saved.", "Post Run, line 1")
	page.save("preRunCommand", naValues("a: [")).expect(422, "Save anyway").save("force", "true").expect(200, "Saved.")
}

func TestRecordFieldsSaveOnlyTheirEdits(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	page := v.get(path + "/settings")
	v.Call("PATCH", path, object{"projectID": "theirs"}).Expect(200)
	page = page.save("identity", "role", "clusterLocation", "zone-a", "providerClusterID", "c-1").expect(200, "Saved.")
	record := apptest.Data[object](v.Call("GET", path, nil))
	require.Subset(t, record, object{"projectID": "theirs", "identity": "role", "clusterLocation": "zone-a", "providerClusterID": "c-1"})

	page = page.save("identity", "a\x01b", "preRunCommand", "echo a").expect(422, "Cloud identity may have")
	require.EqualValues(t, 0, v.stored(path)["revision"], "a refused record saves nothing else either")
	require.Empty(t, page.save("identity", "").expect(200, "Saved.").typed("identity"))
	require.EqualValues(t, 1, v.stored(path)["revision"])
}

func TestTypedTextOutlivesTheDatabaseAndTheLogin(t *testing.T) {
	t.Parallel()
	const text = "\necho \"<b>&amp;\"\n\n"
	v, _, path := start(t)
	page := v.get(path + "/settings")
	v.execute("ALTER TABLE login RENAME TO away")
	page = page.save("preRunCommand", text).expect(500)
	require.Equal(t, text, page.typed("preRunCommand"))

	v.execute("ALTER TABLE away RENAME TO login")
	v.execute("DELETE FROM login")
	page = page.save().expect(401, "Sign in again").save("apiKey", "not-a-key").expect(401, "unknown")
	require.NotContains(t, page.body, "not-a-key")
	page = page.save("apiKey", v.Key).expect(200, "Saved.")
	require.Equal(t, text, v.stored(path)["preRunCommand"])

	v.DB.Pool.Close()
	require.Equal(t, "echo more", page.save("preRunCommand", "echo more").typed("preRunCommand"))
}

func TestFixWorksWithoutJavaScriptAndSavesNothing(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.Save(id, object{"preRunCommand": naValues("# Two.\ncontroller:\n  replicas: 2")})
	page := v.get(path+"/settings").expect(200, "line 4")
	_, form := page.form("/settings")
	require.Contains(t, v.post(path+"/check", form).expect(200).body, `"line":4`)

	page = page.save("fix", page.attribute(`name="fix"`, "value"), "storageClass", "gp3").expect(200, "No problems found")
	require.EqualValues(t, 1, v.stored(path)["revision"])
	page.save().expect(200, "Saved.")
	require.Subset(t, v.stored(path), object{"preRunCommand": naValues("# Two.\nreplicas: 2"), "storageClass": "gp3"})
}

func TestFixKnowsWhichBranchTheClusterTakes(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	onDemo := func(yaml string) string { return "if [ $CLUSTER_NAME = demo ]; then\n" + naValues(yaml) + "\nfi" }
	v.Save(id, object{"preRunCommand": onDemo("replica: 2")})
	page := v.get(path + "/settings").expect(200)

	page = page.save("fix", page.attribute(`name="fix"`, "value")).expect(200, "No problems found")
	require.Equal(t, onDemo("replicas: 2"), page.typed("preRunCommand"))
}

func TestUnbindAndDeleteAskFirst(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.execute("UPDATE cluster SET kube_system_uid = $1", id)
	unbind, remove := v.get(path+"/unbind").expect(200), v.get(path+"/delete").expect(200)
	v.get(path+"/settings").expect(200, "kube-system UID")
	unbind.submit("/unbind").expect(200, "No Kubernetes cluster yet")
	remove.submit("/delete", "name", "other").expect(422, "nothing was deleted").submit("/delete", "name", "demo").expect(200, "Connect your first cluster")
	v.get(path + "/settings").expect(404)
}

func TestEditOfTheRecordDoesNotOverwriteAColleaguesUnnoticed(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	opened := v.get(path + "/settings")
	v.Call("PATCH", path, object{"identity": "theirs"}).Expect(200)

	opened.submit("/settings", "clusterLocation", "zone-a").expect(200, "Saved")
	refused := opened.submit("/settings", "identity", "mine", "onDrift", "stop").expect(409, "Cloud identity was changed to theirs")
	require.Nil(t, v.stored(path)["onDrift"], "nothing of the form was saved")
	refused.submit("/settings", "manageCRDs", "false").expect(200, "Saved")

	require.Subset(t, v.stored(path), object{"onDrift": "stop", "manageCRDs": false})
	v.get(path+"/history").expect(200, "Edit 3", "-theirs +mine", "+zone-a")
}

func TestPagesSayWhatWasSeenAndNoMore(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	require.NotContains(t, v.get("/").expect(200, "Unknown").text()+v.get(path+"/status").expect(200, "state is unknown").text(), "Not installed")

	v.execute(`UPDATE cluster SET installed = '{"na": {"version": "0.20.0"}}', states = '{
		"na": {"seenAt": "2030-01-02T03:04:05Z", "failedRun": 7, "seen": {"status": "deployed",
			"unready": ["Deployment a (0 of 2 pods ready)"], "drift": [{"object": "Deployment/<a>", "path": "spec.replicas"}]}},
		"wa": {"seenAt": "2030-01-02T03:04:05Z", "seen": {"status": "failed", "nodeAgent": false}}}' WHERE id = $1`, id)

	require.Contains(t, v.get("/").row("demo"), "ahead drifted unhealthy failed")
	v.get(path+"/status").expect(200, "2 Jan 2030", "0.20.0 · ahead of target 0.19.0", "0 of 2 pods ready", "Run 7 failed",
		"Deployment/<a> spec.replicas", "Install incomplete", "the release is failed", "NodeAgent Off")
}
