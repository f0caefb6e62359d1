package web_test

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

// note returns the text of the overview's note on a topic, and where its next step leads.
func (s screen) note(topic string) (text, next string) {
	s.t.Helper()
	pattern := regexp.MustCompile(`(?s) id="` + topic + `">(.*?class="button[^"]*" href="([^"]*)".*?)</section>`)
	match := pattern.FindStringSubmatch(s.body)
	require.NotNil(s.t, match, "no note on %s: %s", topic, s.text())
	return textOf(match[1]), html.UnescapeString(match[2])
}

// setState stores what runs saw of a cluster: a Node Autoscaler at a version with more of its state, and no WA.
func (v visitor) setState(id, version, state string) {
	v.t.Helper()
	const seen = `"seenAt": "2020-01-02T03:04:05Z"`
	installed := "{}"
	if version != "" {
		installed = `{"na": {"version": "` + version + `"}}`
		state = `, "appliedRun": 1, 
			"seen": {"status": "deployed", "chart": "aws-optimizer", "sample": true, "version": "` + version + `"}` + state
	}
	v.execute("UPDATE cluster SET installed = $2, states = $3 WHERE id = $1",
		id, installed, `{"na": {`+seen+state+`}, "wa": {`+seen+`}}`)
}

func TestOverviewGivesEachCauseAndANextStepForEachRole(t *testing.T) {
	t.Parallel()
	admin, id, path := start(t)
	viewer := signedIn(t, admin.Console, *admin.NewKey("viewer", "").Key)
	// A step that does not start with a slash is under the cluster's path.
	expect := func(topic, cause, operatorStep, viewerStep string) {
		t.Helper()
		for v, step := range map[*visitor]string{&admin: operatorStep, &viewer: viewerStep} {
			text, next := v.get(path).expect(200).note(topic)
			assert.Contains(t, text, cause)
			assert.Equal(t, v == &viewer, strings.Contains(text, "Ask an operator"), text)
			assert.Equal(t, step, strings.TrimPrefix(next, path+"/"), topic)
			v.get(next).expect(200)
		}
	}
	expect("never-connected", "not bound", "commands?kind=install-na", "settings")
	admin.execute("UPDATE cluster SET kube_system_uid = 'a'")
	expect("unknown", "No run has reported", "commands?kind=status", "history")

	admin.execute(`INSERT INTO run (cluster_id, kind, revision, started_by, status, request, steps, finished_at)
		VALUES ($1, 'rollback', 0, 'robin', 'failed', '{}', $2, now())`,
		id, []run.Step{{Name: "Check the values", Status: run.StepFailed, Message: "hush"}})
	for _, row := range [][6]string{
		{"", "", "not-installed", "No autoscaler is installed", "commands?kind=install-na", "settings"},
		{"", `, "unfinishedRun": 1`, "incomplete", "has not finished", "commands?kind=install-na", "history"},
		{"", `, "found": [{"release": {"name": "k", "namespace": "ops"}}]`,
			"adoptable", "Found: Helm release ops/k", "commands?kind=adopt", "settings"},
		{"", `, "found": [{"managedBy": "Argo CD"}]`, "external", "managed by Argo CD", "values", "settings"},
		{"0.18.0", "", "behind", "Node Autoscaler is at 0.18.0, and its target is 0.19.0",
			"commands?kind=upgrade", "/releases/0.9.0"},
		{"0.20.0", "", "ahead", "is at 0.20.0, and its target is 0.19.0", "settings", "/releases/0.9.0"},
		{"0.18.0", `, "past": {"hold": {"run": 1, "versions": ["0.19.0"]}}`, "held", "Run 1", "settings", "runs/1"},
		{"0.19.0", `, "unfinishedRun": 1`, "pending", "Run 1 began to change", "commands?kind=upgrade", "history"},
		{"0.19.0", `, "seen": {"drift": [{"object": "Service/a", "path": "."}]}`,
			"drifted", "Service/a It was deleted", "commands?kind=upgrade&plan=true", "history"},
		{"0.19.0", `, "seen": {"unready": ["Deployment a"]}`,
			"unhealthy", "not ready: Deployment a", "commands?kind=status", "history"},
		{"0.19.0", `, "failedRun": 9`, "failed", "Run 9 failed on the Node Autoscaler", "commands", "history"},
		{"0.19.0", `, "failedRun": 1`,
			"failed", "The step that failed: Check the values", "commands?kind=rollback", "runs/1"},
	} {
		admin.setState(id, row[0], row[1])
		expect(row[2], row[3], row[4], row[5])
	}
	for _, address := range []string{path, path + "/runs/1"} {
		admin.get(address).expect(200, "hush")
		require.NotContains(t, viewer.get(address).expect(200, "Check the values").body, "hush")
	}
	admin.get("/clusters/" + admin.AddCluster("aws", "other") + "/runs/1").expect(404)

	admin.setState(id, "0.19.0", "")
	require.NotContains(t, viewer.get(path).expect(200, "All is well", "2 Jan 2020", "Run 1, by robin").text(), "Next:")
	admin.Save(id, object{"preRunCommand": "a=1", "naValues": "replicas: 2"})
	expect("pending", "a saved change to Pre Run and the cluster's values", "commands?kind=upgrade", "history")
}

func TestOverviewSaysOnceWhatBothComponentsNeed(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	v.execute(`INSERT INTO run (cluster_id, kind, revision, started_by, request)
		VALUES ($1, 'upgrade', 0, 'robin', '{}')`, id)
	const state = `{"appliedRun": 1, "unfinishedRun": 1, "seen": {"status": "deployed", "sample": true}}`
	v.execute(`UPDATE cluster SET installed = '{"na": {"version": "0.18.0"}, "wa": {"version": "0.4.0"}}', states = $1`,
		`{"na": `+state+`, "wa": `+state+`}`)
	page := v.get(path)
	text, _ := page.note("behind")
	require.Regexp(t, "Node Autoscaler is at 0.18.0.* Workload Autoscaler is at 0.4.0.* Next: Run the upgrade", text)
	text, next := page.note("pending")
	require.Contains(t, text, "Next: Wait for the run to end")
	steps := v.get(v.get(next).attribute("data-refresh", "data-refresh")).expect(200, "running")
	require.NotContains(t, steps.body, "<html")
}
