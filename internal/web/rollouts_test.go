package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// pressStart sends a checked form with the button that starts it.
func (s screen) pressStart(edits ...string) screen {
	s.t.Helper()
	return s.submit("/start-rollout", append(edits, "start", s.attribute(`name="start"`, "value"))...)
}

func (v visitor) as(role, clusterID string) visitor {
	v.t.Helper()
	return signedIn(v.t, v.Console, *v.NewKey(role, clusterID).Key)
}

func TestAReleasesRolloutOnThePages(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	dev, prod := v.AddInEnv("dev", "dev"), v.AddInEnv("prod", "prod")
	v.Save(prod, object{"targetRelease": nil})
	form := v.get(v.get("/releases/0.9.0").attribute("/start-rollout", "href"))
	form = form.submit("/start-rollout", "stage.1.selector", "env=dev", "stage.2.selector", "env=prod", "add", "true")
	form = form.expect(200, "Stage 3").submit("/start-rollout", "remove", "3", "rolloutName", "next")
	form.submit("/start-rollout", "stage.1.soak", "soon").expect(422, "soak time of stage 1")
	checked := form.submit("/start-rollout").expect(200, "Stage 1: 1 cluster", "1 cluster in no stage")
	checked = checked.pressStart("stage.1.soak", "").expect(200, "The check")
	require.Empty(t, apptest.Data[api.RolloutPage](v.Call("GET", "/rollouts", nil)).Items, "an unchecked form started")
	require.Equal(t, "/rollouts/1", checked.pressStart().address)
	running := checked.pressStart().expect(200, "dev applying")
	require.Equal(t, "/rollouts/1", running.address, "a second click is no second rollout")
	require.NotContains(t, v.get("/clusters/"+prod).expect(200, "waiting in next").text(), "0.9.0")

	run := v.SeeFailure(dev)
	v.Nudge(1)
	halted := v.get("/rollouts/1").expect(200, "halted", "dev failed")
	require.Equal(t, fmt.Sprintf("/clusters/%s/runs/%d", dev, run), halted.attribute("/runs/", "href"))
	require.Equal(t, "/clusters/"+dev+"/commands", halted.attribute("Commands of dev", "href"))
	require.NotContains(t, v.as("viewer", "").get("/rollouts/1").expect(200).text(), "Skip…")
	require.NotContains(t, v.as("operator", prod).get("/clusters/"+prod).text(), "Rollouts")

	v.SeeReady(dev, "0.19.0")
	halted.submit("/rollouts/1", "do", "resume").expect(200, "paused", "stage 2 of 2")
	halted.submit("/rollouts/1", "do", "resume").expect(409, "It has not been begun", "prod waiting")

	aborted := v.get("/rollouts/1/abort").submit("/abort").expect(200, "aborted", "1 cluster moved")
	require.Equal(t, "/clusters/"+dev+"/commands?kind=rollback", aborted.attribute("Roll back dev", "href"))
	v.get("/clusters/"+prod).expect(200, "Release 0.9.0 is withheld")
	v.get("/rollouts?status=aborted").expect(200, "1 of 2 clusters done")
}

func TestASetsRolloutOnThePages(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	const set = "/value-sets/base"
	v.Call("PUT", set, object{"naValues": "replicas: 2\n\nlogLevel: info\n"}).Expect(200)
	edited := "replicas: 2\n\nlogLevel: info\npodLabels: {word: hunter2}\n"
	form := v.get(set).submit(set, "naValues", edited, "stages", "true").expect(200, "+podLabels: {word: hunter2}")

	v.Call("PUT", set, object{"naValues": "replicas: 5\n\nlogLevel: info\n"}).Expect(200)
	editor := form.submit("/start-rollout").expect(409, "Back to the editor merges").
		submit("/start-rollout", "edit", "true")
	form = editor.expect(200, "saved first").submit(set, "stages", "true")
	checked := form.submit("/start-rollout", "stage.1.manual", "on", "remove", "2").submit("/start-rollout")
	page := checked.expect(200, "unattended").pressStart().expect(200, "replicas: 5", "+podLabels: {word: hunter2}")

	require.NotContains(t, v.as("viewer", "").get(page.address).expect(200).body, "hunter2")
	for _, tab := range []string{"", "/settings", "/values", "/commands", "/history", "/placement"} {
		require.NotContains(t, v.get(path+tab).expect(200).body, "hunter2", tab)
	}
	refused := v.get(set).expect(200, "is rolling out").submit(set, "naValues", "# Mine.").expect(409, "Not saved")
	_, kept := refused.form(set)
	require.Equal(t, "# Mine.", kept.Get("naValues"))

	page = v.get(page.attribute("Skip demo", "href")).submit("/clusters/"+id+"/skip").expect(200, "demo skipped")
	page.submit(page.address, "do", "resume").expect(200, "succeeded")
	v.get(set).expect(200, "1 cluster left on an earlier revision demo")
	v.get(path).expect(200, "pinned to revision 2 of value set base")

	form = v.get(set).submit(set, "stages", "true").expect(200, "There is no edit")
	form.submit("/start-rollout").expect(200, "Stage 1: 1 cluster")
}

func TestANewSetWithAnErrorIsRolledOutOnlyByForce(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	editor := v.get("/add-value-set")
	editor.submit("/add-value-set", "name", "No good", "stages", "true").expect(422, "Not saved")
	form := editor.submit("/add-value-set", "name", "new",
		"naValues", "podLabels: {a: '${labels.a}'}", "stages", "true")
	refused := form.submit("/start-rollout").expect(422, "Not started", "This concerns demo", "Go on anyway")
	require.NotContains(t, refused.text(), "Start the rollout")
	refused.submit("/start-rollout", "force", "true").pressStart().expect(200, "started in spite of errors")
	require.Equal(t, "/rollouts/1", v.get("/value-sets/new").address)
}

func TestALargeStageShowsItsFailuresFirst(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	var last string
	for i := range 26 {
		last = v.AddCluster("aws", fmt.Sprintf("prod-%02d", i))
	}
	v.Call("POST", "/rollouts", object{"change": object{"targetRelease": "0.8.1"}, "stages": []object{{}}}).Expect(200)
	v.SeeReady(last, apptest.OldChart)
	v.SeeFailure(last)
	v.Nudge(1)
	part := v.get("/rollouts/1?part=progress").expect(200, "Actions prod-25 failed", "All 27 clusters of stage 1")
	require.Equal(t, 25, strings.Count(part.body, `scope="row"`))
	require.Equal(t, 26, strings.Count(v.get("/rollouts/1/clusters?stage=1&state=applying").body, `scope="row"`))
}
