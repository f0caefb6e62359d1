package httpapi_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// attempt is one way to change the protected cluster through a route.
type attempt struct {
	// fill replaces the route's placeholders, in pairs. {id} is the protected cluster unless it says otherwise.
	fill []string
	body any
	// shows is a text that the proposal has to hold.
	shows string
}

// files returns the body of an apply. It edits the export, and a file whose text is "" is removed with its folder.
type files map[string]string

// changes has each route that can change a protected cluster, with the ways in which it can.
var changes = map[string][]attempt{
	"PATCH /clusters/{id}": {
		{body: object{"identity": "another-role"}, shows: "+identity: another-role"},
		{body: object{"helmReleases": object{"wa": object{"name": "moved"}}}, shows: "moved"},
		{body: object{"labels": object{"env": nil}}, shows: "-labels.env: prod"},
		{body: object{"labels": object{"extra": "yes"}}, shows: "+extra"},
		{fill: []string{"{id}", "{dev}"}, body: object{"labels": object{"env": "prod"}}, shows: "Pre Run was written by admin"},
	},
	"DELETE /clusters/{id}":         {{shows: "-echo second"}},
	"DELETE /clusters/{id}/binding": {{shows: "-kube-system UID bound-uid"}},

	"POST /clusters/{id}/setting": {
		{body: object{"preRunCommand": "echo planted"}, shows: "+echo planted"},
		{body: object{"autoApply": true}, shows: "+true"},
		{body: object{"preRunCommand": nil}, shows: "-echo second"},
	},
	"PUT /clusters/{id}/setting/pre-run":   {{body: "echo planted", shows: "+echo planted"}},
	"PUT /clusters/{id}/setting/post-run":  {{body: "echo planted", shows: "+echo planted"}},
	"PUT /clusters/{id}/setting/na-values": {{body: "replicas: 7", shows: "+replicas: 7"}},
	"PUT /clusters/{id}/setting/wa-values": {{body: "replicas: 7", shows: "+replicas: 7"}},

	"POST /clusters/{id}/setting/revisions/{revision}/restore": {
		{fill: []string{"{revision}", "2"}, shows: "+echo first"},
		{fill: []string{"{revision}", "4"}, shows: "It restores revision 4"},
	},
	"POST /clusters/{id}/setting/revisions/{revision}/restore/pre-run": {
		{fill: []string{"{revision}", "2"}, shows: "+echo first"},
	},

	"POST /clusters/{id}/node-overlays":          {{body: overlayDocument("added", "weight: 5"), shows: "+added"}},
	"PUT /clusters/{id}/node-overlays/{name}":    {{body: overlayWith(object{"weight": 9}), shows: "weight: 9"}},
	"DELETE /clusters/{id}/node-overlays/{name}": {{shows: "-base"}},
	"PATCH /clusters/{id}/autoscaler-config":     {{body: object{"estimator": "binpacking"}, shows: "binpacking"}},

	"PUT /value-sets/{name}": {
		{body: object{"selector": "env", "naValues": "replicas: 7"}, shows: "+replicas: 7"},
		{body: object{"selector": "env=dev", "naValues": "replicas: 3"}, shows: "+env=dev"},
		{fill: []string{"{name}", "new"}, body: object{"naValues": "podLabels: {a: b}"}, shows: "+podLabels"},
	},
	"DELETE /value-sets/{name}": {{shows: "-replicas: 3"}},
	"POST /value-sets/{name}/revisions/{revision}/restore": {
		{fill: []string{"{revision}", "1"}, shows: "+replicas: 2"},
	},

	"POST /rollouts": {
		{body: object{"change": object{"targetRelease": "0.8.1"}, "stages": []object{{"selector": "env"}}}, shows: "release 0.8.1"},
		{body: object{
			"change": object{"valueSet": object{"name": "base", "selector": "env", "naValues": "replicas: 7"}},
			"stages": []object{{"selector": "env=dev"}},
		}, shows: "+replicas: 7"},
	},

	"POST /apply": {
		{body: files{"clusters/prod/pre-run.sh": "echo planted\n"}, shows: "+echo planted"},
		{body: files{"clusters/dev/pre-run.sh": "echo along\n", "value-sets/base/na-values.yaml": "replicas: 7\n"}, shows: "+echo along"},
		{body: files{"clusters/prod/": ""}, shows: "-echo second"},
		{body: files{
			"clusters/new/cluster.yaml": "{clusterName: new, cloudProvider: aws, region: r, accountID: '1', labels: {env: prod}}",
			"clusters/new/pre-run.sh":   "echo planted\n",
		}, shows: "+echo planted"},
	},
	"POST /apply/settings": {{
		body:  object{"clusters": []object{{"clusterID": "{dev}"}, {"clusterID": "{id}"}}, "settings": object{"onDrift": "stop"}},
		shows: "+stop",
	}},
}

// exempt has every other route that takes a write, by the reason why it needs no second person.
var exempt = map[string][]string{
	"It stores nothing": {
		"POST /clusters/{id}/setting/check", "POST /clusters/{id}/node-overlay-preview",
	},
	"It is for admins, who could lift the rule": {
		"PUT /approval-rules/{name}", "DELETE /approval-rules/{name}", "POST /keys", "DELETE /keys/{id}",
		"PUT /releases/{version}", "PATCH /releases/{version}",
		"POST /webhooks", "DELETE /webhooks/{id}", "POST /webhooks/{id}/test",
	},
	"It is the second person's":                                       {"POST /proposals/{id}/approve", "POST /proposals/{id}/reject"},
	"It adds a record with no settings, and changes none that exists": {"POST /clusters", "POST /installer/connect"},
	"It gives a cluster only what was approved, or what it had before": {
		"POST /rollouts/{rollout}/pause", "POST /rollouts/{rollout}/resume", "POST /rollouts/{rollout}/abort",
		"POST /rollouts/{rollout}/clusters/{id}/skip", "POST /clusters/{id}/retry",
	},
	"It tells the console what is in the cluster, and changes nothing that it should have": {
		"DELETE /clusters/{id}/agent", "POST /agent/check-in", "POST /agent/nodes",
		"POST /rebalance/clusters/{id}/configuration", "POST /workloadautoscaler/clusters/{id}/configuration",
		"POST /installer/exchange", "POST /installer/start", "POST /installer/pre-run-failed", "POST /installer/nodes",
		"POST /installer/plan", "POST /installer/approve", "POST /installer/progress",
	},
	"It opens a proposal by itself, which an end-to-end test shows": {"POST /installer/adopt"},
}

func TestEveryRouteThatWritesSaysWhetherItCanChangeAProtectedCluster(t *testing.T) {
	t.Parallel()
	listed := slices.Concat(slices.Collect(maps.Keys(changes)), slices.Concat(slices.Collect(maps.Values(exempt))...))
	var writes []string
	require.NoError(t, chi.Walk(start(t).Router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if route := rowOf(method, pattern); method != http.MethodGet && refusedWrites[route] == "" && !strings.HasPrefix(route, "page") {
			writes = append(writes, route)
		}
		return nil
	}))
	require.ElementsMatch(t, listed, writes, "a route that writes needs a row in changes or in exempt")
}

// protectedFleet has the cluster prod, which a rule protects, and dev. Both have the value set base.
type protectedFleet struct {
	*apptest.Console
	prod, dev        string
	author, approver *apptest.Console
}

func startProtected(t *testing.T) protectedFleet {
	t.Helper()
	c := start(t)
	f := protectedFleet{Console: c, prod: c.AddInEnv("prod", "prod"), dev: c.AddInEnv("dev", "dev")}
	c.Save(f.dev, object{"preRunCommand": "echo dev"})
	c.Save(f.prod, object{"preRunCommand": "echo first"})
	c.Save(f.prod, object{"preRunCommand": "echo second"})
	c.Call("PUT", "/clusters/"+f.prod+"/node-overlays/base", overlayWith(nil)).Expect(200)
	execute(t, c, "UPDATE cluster SET kube_system_uid = 'bound-uid' WHERE id = $1", f.prod)
	for _, values := range []string{"replicas: 2", "replicas: 3"} {
		c.Call("PUT", "/value-sets/base", object{"selector": "env", "naValues": values}).Expect(200)
	}
	c.Call("PUT", "/value-sets/extra", object{"selector": "extra", "naValues": "podLabels: {c: d}"}).Expect(200)
	c.Call("PUT", "/approval-rules/production", object{"selector": "env=prod"}).Expect(200)
	f.author = f.keyOf(object{"name": "author", "role": "operator", "owner": "author@example.com"})
	f.approver = f.keyOf(object{"name": "approver", "role": "operator"})
	return f
}

func (f protectedFleet) keyOf(fields object) *apptest.Console {
	return f.As(*apptest.Data[api.Key](f.Call("POST", "/keys", fields)).Key)
}

// state returns all that says what the clusters should have.
func (f protectedFleet) state(t *testing.T) (rows string) {
	t.Helper()
	require.NoError(t, f.DB.Pool.QueryRow(t.Context(), `SELECT concat(
		(SELECT string_agg(concat(id, revision, record_revision, settings, value_sets, pinned_sets, withheld_releases,
			kube_system_uid, labels), '' ORDER BY id) FROM cluster),
		(SELECT count(*) FROM value_set_revision), (SELECT count(*) FROM rollout))`).Scan(&rows))
	return rows
}

// request returns the method, path and body of an attempt.
func (f protectedFleet) request(t *testing.T, route string, a attempt) (method, path string, body any) {
	t.Helper()
	fill := strings.NewReplacer("{id}", f.prod, "{dev}", f.dev, "{name}", "base").Replace
	method, path, _ = strings.Cut(fill(strings.NewReplacer(a.fill...).Replace(route)), " ")
	switch body := a.body.(type) {
	case files:
		folder := get[api.Export](f.Console, "/export").Files
		for name, text := range body {
			if folder[name] = text; text == "" {
				maps.DeleteFunc(folder, func(other, _ string) bool { return strings.HasPrefix(other, name) })
			}
		}
		return method, path, object{"files": folder, "prune": true}
	case object:
		encoded, err := json.Marshal(body)
		require.NoError(t, err)
		return method, path, fill(string(encoded))
	}
	return method, path, a.body
}

// propose returns the path of the proposal.
func propose(c *apptest.Console, method, path string, body any) string {
	reply := apptest.Data[struct{ Proposal struct{ ID int64 } }](c.Call(method, path+"?propose=true", body))
	return fmt.Sprint("/proposals/", reply.Proposal.ID)
}

func TestNoOnePersonChangesAProtectedCluster(t *testing.T) {
	t.Parallel()
	for route, attempts := range changes {
		for i, a := range attempts {
			t.Run(fmt.Sprint(route, " ", i), func(t *testing.T) {
				t.Parallel()
				f := startProtected(t)
				method, path, body := f.request(t, route, a)
				before := f.state(t)
				for _, alone := range []*apptest.Console{f.author, f.Console} {
					alone.Call(method, path+"?force=true", body).Expect(409, "production", "propose")
				}
				proposal := propose(f.author, method, path, body)
				require.Contains(t, f.approver.Call("GET", proposal, nil).Expect(200).Body, a.shows)
				f.author.Call("POST", proposal+"/approve", nil).Expect(403, "second person")
				require.Equal(t, before, f.state(t))

				f.approver.Call("POST", proposal+"/approve", nil).Expect(200)
				approved := f.state(t)
				require.NotEqual(t, before, approved)
				f.approver.Call("POST", proposal+"/approve", nil).Expect(409, "has been approved")
				require.Equal(t, approved, f.state(t))

				// What was applied is the whole of the request, so that changes nothing now. These two always do.
				if !strings.Contains(route, "/restore") && !strings.HasSuffix(route, "/binding") {
					require.NotContains(t, f.author.Call(method, path, body).Message, "second person")
				}
			})
		}
	}
}
