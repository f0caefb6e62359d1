package httpapi_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// teams is a console with one cluster of team a, and one of team b. Every name and value of team b's has "rival".
type teams struct {
	admin, a     *apptest.Console
	ours, theirs string
}

func startTeams(t *testing.T) teams {
	t.Helper()
	c := start(t)
	add := func(name, team string) string {
		return apptest.Data[api.Cluster](c.Call("POST", "/clusters", labelled(name, "team", team, "env", "prod"))).ClusterID
	}
	f := teams{admin: c, a: c.As(operatorWithin(c, "team=a")), ours: add("ours", "a"), theirs: add("rival", "b")}
	for _, set := range [][3]string{
		{"shared", "env=prod", "all"}, {"rival-b", "team=b", "rival"}, {"rival-gold", "tier=gold", "rival"},
		{"own", "team in (a,b)", "rival"}, {"own", "team=a", "ours"},
	} {
		c.Call("PUT", "/value-sets/"+set[0], object{"selector": set[1], "naValues": podLabel(set[0], set[2])}).Expect(200)
	}
	return f
}

func labelled(name string, pairs ...string) object {
	labels := object{}
	for i := 0; i < len(pairs); i += 2 {
		labels[pairs[i]] = pairs[i+1]
	}
	return with(record("aws", name), object{"labels": labels})
}

func podLabel(key, value string) string { return fmt.Sprintf("podLabels: {%s: %s}", key, value) }

func rolloutOfSet(name, selector string, stages ...object) object {
	set := object{"name": name, "selector": selector, "naValues": podLabel(name, "next")}
	return object{"change": object{"valueSet": set}, "stages": stages}
}

func startRollout(c *apptest.Console, request object) (path string) {
	return fmt.Sprint("/rollouts/", apptest.Data[api.StartedRollout](c.Call("POST", "/rollouts", request)).ID)
}

func TestATeamSeesNothingOfAnother(t *testing.T) {
	t.Parallel()
	f := startTeams(t)
	credentialOf(t, f.admin, f.theirs)
	credentialOf(t, f.a, f.ours)
	f.admin.Call("DELETE", "/value-sets/rival-gold", nil).Expect(200)
	f.admin.Save(f.theirs, object{"targetRelease": "0.8.0", "naValues": "replicas: 2"})
	wide := startRollout(f.admin, with(rolloutOfSet("shared", "env=prod", object{}), object{"name": "rival"}))
	cookie := loginOf(t, f.admin, f.a.Key)

	replies := map[string]string{}
	for _, each := range []apiCall{
		{"GET /clusters", nil}, {"GET /clusters?search=rival", nil}, {"GET /clusters?selector=team=b", nil},
		{"GET /clusters?selector=env=prod&sort=attention", nil}, {"GET /runs", nil}, {"GET /export", nil},
		{"GET /value-sets", nil}, {"GET /value-sets?deleted=true", nil}, {"GET /value-sets/own/revisions", nil},
		{"GET /rollouts", nil}, {"GET /releases/0.8.0/impact", nil},
		{"POST /rollouts?dryRun=true", rolloutTo("0.8.1", object{"selector": "team=a"})},
	} {
		replies[each.route] = each.by(f.a).Expect(200).Body
	}
	for _, path := range []string{
		"/", "/runs", "/rollouts", "/clusters/" + f.ours, "/value-sets", "/value-sets/shared", "/value-sets/own/history",
	} {
		page := httptest.NewRecorder()
		f.a.Router.ServeHTTP(page, newRequest(t, f.a, "GET", path, "", "Cookie", cookie))
		require.Equal(t, 200, page.Code, path)
		replies[path] = page.Body.String()
	}
	for route, reply := range replies {
		assert.NotContains(t, reply, "rival", route)
		assert.NotContains(t, reply, f.theirs, route)
	}
	require.Contains(t, replies["GET /clusters"], f.ours)
	require.Contains(t, replies["GET /runs"], f.ours)
	require.Equal(t, 1, get[api.Fleet](f.a, "/fleet").Total)
	require.Equal(t, 1, get[api.ValueSet](f.a, "/value-sets/shared").Affected)

	// Each answer is the same for what is hidden as for what does not exist.
	for name, ask := range map[string]func(cluster, set, rollout string) apiCall{
		"a cluster":    func(id, _, _ string) apiCall { return apiCall{"GET /clusters/" + id, nil} },
		"its command":  func(id, _, _ string) apiCall { return apiCall{"GET /workloadautoscaler/sh?cluster_id=" + id, nil} },
		"its runs":     func(id, _, _ string) apiCall { return apiCall{"GET /runs?cluster_id=" + id, nil} },
		"its settings": func(id, _, _ string) apiCall { return apiCall{"POST /apply/settings", settingsFor(id, object{})} },
		"a set":        func(_, set, _ string) apiCall { return apiCall{"GET /value-sets/" + set, nil} },
		"its history":  func(_, set, _ string) apiCall { return apiCall{"GET /value-sets/" + set + "/revisions", nil} },
		"its deletion": func(_, set, _ string) apiCall { return apiCall{"DELETE /value-sets/" + set, nil} },
		"a rollout":    func(_, _, path string) apiCall { return apiCall{"GET " + path, nil} },
		"its clusters": func(_, _, path string) apiCall { return apiCall{"GET " + path + "/clusters", nil} },
		"its abort":    func(_, _, path string) apiCall { return apiCall{"POST " + path + "/abort", nil} },
	} {
		hidden, missing := ask(f.theirs, "rival-b", wide).by(f.a), ask(unknownID, "none", "/rollouts/99").by(f.a)
		assert.Equal(t, 404, hidden.Status, name)
		assert.Equal(t, missing.Body, hidden.Body, name)
	}
	require.Equal(t, f.a.Call("POST", "/clusters", labelled("none", "team", "b")).Expect(403).Body,
		f.a.Call("POST", "/clusters", labelled("rival", "team", "b")).Body)
}

func TestATeamCannotWidenItsReach(t *testing.T) {
	t.Parallel()
	f := startTeams(t)
	ours, own := "/clusters/"+f.ours, object{"selector": "team=a"}
	f.admin.Call("POST", "/clusters", labelled("silver", "tier", "silver")).Expect(200)
	startRollout(f.admin, rolloutOfSet("staged", "tier=silver", object{}))
	// With a rule, a change that may be made becomes a proposal. One that may not must be refused before that.
	execute(t, f.admin, "INSERT INTO approval_rule (name, selector, updated_by) VALUES ('all', '', 'admin')")
	files := exportedFiles(f.a)
	folderWith := func(file, text string) apiCall {
		return apiCall{"POST /apply", object{"files": edited(files, fleetFiles{file: text})}}
	}
	before := fleetRows(t, f.admin)
	for name, each := range map[string]apiCall{
		"giving a cluster away":      {"PATCH " + ours, object{"labels": object{"team": "b"}}},
		"clearing its labels":        {"PATCH " + ours, object{"labels": nil}},
		"a label for another's set":  {"PATCH " + ours, object{"labels": object{"tier": "gold"}}},
		"a label for a staged set":   {"PATCH " + ours, object{"labels": object{"tier": "silver"}}},
		"adding a bare cluster":      {"POST /clusters", record("aws", "new")},
		"adding to another team":     {"POST /clusters", labelled("new", "team", "b")},
		"adding for another's set":   {"POST /clusters", labelled("new", "team", "a", "tier", "gold")},
		"adding another's cluster":   {"POST /clusters", labelled("rival", "team", "a")},
		"a set for all":              {"PUT /value-sets/new", object{}},
		"a set that may reach later": {"PUT /value-sets/new", object{"selector": "tier=none"}},
		"widening a set":             {"PUT /value-sets/own", object{"selector": "team in (a,c)"}},
		"narrowing a shared set":     {"PUT /value-sets/shared", own},
		"taking another's set":       {"PUT /value-sets/rival-b", own},
		"deleting a shared set":      {"DELETE /value-sets/shared", nil},
		"restoring a wider revision": {"POST /value-sets/own/revisions/1/restore", nil},
		"a stage for the rest":       {"POST /rollouts", rolloutTo("0.8.1", own, object{})},
		"rolling out a wider set":    {"POST /rollouts", rolloutOfSet("own", "env=prod", own)},
		"rolling out a shared set":   {"POST /rollouts", rolloutOfSet("shared", "team=a", own)},
		"a folder's wider set":       folderWith("value-sets/own/set.yaml", "name: own\nselector: env\n"),
		"a folder's shared set":      folderWith("value-sets/shared/set.yaml", "name: shared\nselector: team=a\n"),
		"a folder's bare cluster":    folderWith("clusters/new/cluster.yaml", newRecord),
	} {
		for _, tried := range []apiCall{each, each.with("dryRun=true")} {
			reply := tried.by(f.a)
			assert.Equal(t, 403, reply.Status, "%s: %s", name, reply.Body)
			assert.NotContains(t, reply.Body, "podLabels", name)
		}
	}
	f.a.Call("GET", "/value-sets/own/revisions/1/restore", nil).Expect(403)
	f.a.Call("GET", "/value-sets/shared/revisions", nil).Expect(403)
	require.Empty(t, actionsOf(applyFiles(f.a, "", files, true)), "pruning deletes nothing that it does not see")
	require.Equal(t, before, fleetRows(t, f.admin))
}

func TestATeamUsesLabelsSetsAndRolloutsWithinItsClusters(t *testing.T) {
	t.Parallel()
	f := startTeams(t)
	own := object{"selector": "team=a"}
	for _, each := range []apiCall{
		{"POST /clusters", labelled("new", "team", "a", "env", "prod")},
		{"PUT /value-sets/canary", object{"selector": "team=a,canary", "naValues": "replicas: 3"}},
		{"PATCH /clusters/" + f.ours, object{"labels": object{"canary": "yes"}}},
		{"DELETE /value-sets/canary", nil},
		{"GET /value-sets/canary/revisions", nil},
		{"POST /value-sets/canary/revisions/1/restore", nil},
	} {
		each.by(f.a).Expect(200)
	}
	f.admin.SeeReady(f.ours, apptest.OldChart)
	path := startRollout(f.a, rolloutOfSet("own", "team=a", own))
	f.a.Call("POST", path+"/pause", nil).Expect(200)
	startRollout(f.admin, rolloutTo("0.8.1", object{"selector": "team=b"}))
	startRollout(f.admin, rolloutOfSet("rival-b", "team=b", object{}))
	require.Len(t, get[api.RolloutPage](f.a, "/rollouts?limit=1").Items, 1, "a page is filled past what is hidden")

	// A cluster that leaves the team takes along the team's commands for it, and the rollout that it is in.
	command := get[string](f.a, "/workloadautoscaler/sh?cluster_id="+f.ours)
	credential := credentialOf(t, f.a, f.ours)
	f.admin.Call("PATCH", "/clusters/"+f.ours, object{"labels": object{"team": "c"}}).Expect(200)
	startRun(t, f.a, command).Expect(401, "no longer matches")
	asRunner(t, f.a, "progress", credential, object{}).Expect(401, "no longer matches")
	f.a.Call("POST", path+"/abort", nil).Expect(404)
}

func asRunner(t *testing.T, c *apptest.Console, route, token string, body any) apptest.Reply {
	t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(t, err)
	return c.Do(newRequest(t, c, "POST", api.BasePath+"/installer/"+route, string(encoded),
		"Authorization", "Bearer "+token, "Content-Type", "application/json"))
}

func TestATeamConnectsOnlyItsOwnClusters(t *testing.T) {
	t.Parallel()
	f := startTeams(t)
	const ourUID, theirUID = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
	connect := func(c *apptest.Console, name, uid string) apptest.Reply {
		token := exported(get[string](c, "/agent/sh?provider=aws&cluster_name="+name), "CLOUDPILOT_TOKEN")
		return asRunner(t, c, "connect", token, protocol.ConnectRequest{
			KubeSystemUID: uid, Answers: map[protocol.Question]string{}, Variables: protocol.Variables{
				"CLOUD_PROVIDER": "aws", "CLUSTER_NAME": name,
				"CLOUDPILOT_REGION": "region-1", "CLOUDPILOT_ACCOUNT_ID": "012345678901",
			},
		})
	}
	require.Equal(t, connect(f.a, "new", ourUID).Expect(403, "labels first").Body, connect(f.a, "rival", ourUID).Body)
	connect(f.admin, "rival", theirUID).Expect(200)
	require.NotContains(t, connect(f.a, "ours", theirUID).Expect(409).Body, "rival")
	connect(f.a, "ours", ourUID).Expect(200)
	exchange := exported(get[string](f.a, "/workloadautoscaler/sh"), "CLOUDPILOT_TOKEN")
	asRunner(t, f.a, "exchange", exchange, protocol.ExchangeRequest{KubeSystemUID: theirUID}).Expect(404)
	asRunner(t, f.a, "exchange", exchange, protocol.ExchangeRequest{KubeSystemUID: ourUID}).Expect(200)

	// A bare record matches this selector, so only the other rules stop it.
	notB := f.admin.As(operatorWithin(f.admin, "team!=b"))
	connect(notB, "rival", unknownID).Expect(403, "may not add")
	f.admin.Call("PUT", "/value-sets/bare", object{"selector": "!env", "naValues": "replicas: 3"}).Expect(200)
	connect(notB, "new", unknownID).Expect(403, "value set")
	f.admin.Call("DELETE", "/value-sets/bare", nil).Expect(200)
	connect(notB, "new", unknownID).Expect(200)
}
