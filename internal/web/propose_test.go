package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func (v visitor) protect(name, selector string) {
	v.t.Helper()
	v.get("/approval-rules").submit("/approval-rules", "name", name, "selector", selector).expect(200, "Saved.")
}

// everything returns all that the forms can change.
func (v visitor) everything() (rows string) {
	v.t.Helper()
	require.NoError(v.t, v.DB.Pool.QueryRow(v.t.Context(), `
		SELECT concat(
			(SELECT array_agg((id, revision, record_revision, kube_system_uid) ORDER BY id) FROM cluster),
			(SELECT count(*) FROM value_set_revision), '/', (SELECT count(*) FROM rollout))`).Scan(&rows))
	return rows
}

// proposes checks that a form opens one proposal however often it is sent, and that only its approval changes anything.
// It returns the route that the form goes to.
func proposes(t *testing.T, approver visitor, form screen, ending string, edits []string, shown string) string {
	t.Helper()
	before := approver.everything()
	edits = append(edits, "proposalComment", "See <b>ticket</b> 7")
	opened := form.submit(ending, edits...).expect(200, "waits for a second person", "See <b>ticket</b> 7", shown)
	require.Regexp(t, `^/proposals/\d+$`, opened.address)
	assert.NotContains(t, opened.text(), "Saved")
	assert.Equal(t, opened.address, form.submit(ending, edits...).address, "a second click is no second proposal")
	require.Equal(t, before, approver.everything())
	approver.get(opened.address).submit(opened.address, "do", "approve").expect(200, "approved")
	require.NotEqual(t, before, approver.everything())
	action, _ := form.form(ending)
	address, err := url.Parse(action)
	require.NoError(t, err)
	return approver.Router.Find(chi.NewRouteContext(), http.MethodPost, address.Path)
}

// exemptForms cannot change a protected cluster. The API's table of routes has the reason for each.
var exemptForms = []string{
	"/sign-in", "/sign-out", "/add-cluster", "/clusters/{id}/check", "/check-value-set",
	"/clusters/{id}/retry", "/clusters/{id}/forget-agent",
	"/rollouts/{rollout}", "/rollouts/{rollout}/abort", "/rollouts/{rollout}/clusters/{id}/skip",
	"/proposals/{proposal}", "/approval-rules", "/approval-rules/{name}/delete", "/keys", "/keys/{key}/revoke",
	"/releases", "/releases/{version}", "/webhooks", "/webhooks/{id}/test", "/webhooks/{id}/delete",
}

func TestEveryFormThatCanChangeAProtectedClusterProposes(t *testing.T) {
	t.Parallel()
	known := slices.Concat(tryFormsThatPropose(t), tryFormsThatAskFirst(t), exemptForms)
	v, _, _ := start(t)
	require.NoError(t, chi.Walk(v.Router, func(method, route string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		if method != http.MethodGet && !strings.HasPrefix(route, api.BasePath) {
			assert.Contains(t, known, route, "a form needs a row in one of the two tables, or in exemptForms")
		}
		return nil
	}))
}

// tryFormsThatPropose sends those of a protected cluster, and returns their routes.
func tryFormsThatPropose(t *testing.T) (routes []string) {
	t.Helper()
	admin, id, path := start(t)
	admin.reportNodes(id)
	admin.Save(id, object{"storageClass": "first"})
	admin.execute("UPDATE cluster SET kube_system_uid = id")
	admin.protect("all", "")
	author := admin.as("operator", "")
	const spec = "{requirements: [], price: '1'}"
	const manifest = "{apiVersion: karpenter.sh/v1alpha1, kind: NodeOverlay, metadata: {name: two}, spec: " +
		"{requirements: [], weight: 2, price: '2'}}"
	for _, each := range []struct {
		page, ending, button, shown string
		edits                       []string
	}{
		{"/settings", "/settings", "Propose", "+echo one", []string{"preRunCommand", "echo one"}},
		{"/settings", "/settings", "Propose", "+identity: a-role", []string{"identity", "a-role"}},
		{"/settings", "/settings", "Propose", "+both", []string{"identity", "b-role", "storageClass", "both"}},
		{"/labels", "/labels", "Propose", "shop", []string{"labels", "team=shop"}},
		{systemPool, "NoSchedule", "Propose", "pool: system", nil},
		{"/overlays", "/overlays", "Propose the overlay", "+one:", []string{"name", "one", "spec", spec}},
		{"/overlays", "/overlays/import", "Propose to import", "+two:", []string{"manifest", manifest}},
		{"/overlays", "/overlays/delete", "Propose", "-one:", []string{"confirmed", "one"}},
		{"/autoscaler", "/autoscaler", "Propose", "random", []string{"expander", "random"}},
		{"/history/1/restore", "/restore", "Propose to restore everything", "+first", nil},
		{"/unbind", "/unbind", "Propose to unbind", "demo", nil},
		{"/delete", "/delete", "Propose to delete this cluster", "demo", []string{"name", "demo"}},
	} {
		t.Log(each.ending, each.edits)
		form := author.get(path+each.page).expect(200, "protected by rule all", "second person approves", each.button)
		if strings.HasPrefix(each.ending, "/overlays") { // Its buttons have addresses of their own.
			form.body = strings.Replace(form.body, `action="`+path+`/overlays"`, `action="`+path+each.ending+`"`, 1)
		}
		routes = append(routes, proposes(t, admin, form, each.ending, each.edits, each.shown))
		if each.shown == "+both" {
			require.Equal(t, "b-role", apptest.Data[object](admin.Call("GET", path, nil))["identity"])
		}
	}
	return routes
}

// tryFormsThatAskFirst sends those that could not know of a rule, and returns their routes.
func tryFormsThatAskFirst(t *testing.T) (routes []string) {
	t.Helper()
	admin, _, path := start(t)
	prod := "/clusters/" + admin.AddInEnv("prod", "live")
	author := admin.as("operator", "")
	openedEarlier := author.get(prod + "/settings")
	admin.protect("prod", "env=prod")
	send := func(page, ending string, edits ...string) func() screen {
		return func() screen { return author.get(page).submit(ending, edits...) }
	}
	for _, each := range []struct {
		ending, shown string
		send          func() screen
	}{
		{"/settings", "+echo late", func() screen { return openedEarlier.save("preRunCommand", "echo late") }},
		{"/labels", "prod", send(path+"/labels", "/labels", "labels", "env=prod")},
		{"/add-value-set", "+replicas: 3",
			send("/add-value-set", "/add-value-set", "name", "shared", "naValues", "replicas: 3\n")},
		{setPath, "+5", send(setPath, setPath, "priority", "5")},
		{"/delete", "-replicas: 3", send(setPath+"/delete", "/delete")},
		{"/restore", "+replicas: 3", send(setPath+"/history/1/restore", "/restore")},
		{"/start-rollout", "0.9.0", func() screen {
			form := author.get("/start-rollout?release=0.9.0&stages=1")
			return form.submit("/start-rollout", "stage.1.selector", "").pressStart()
		}},
	} {
		t.Log(each.ending)
		before := admin.everything()
		asked := each.send().expect(409, "needs a second person", "protected", each.shown)
		asked.submit(each.ending, "backToForm", "true").expect(409, "has not been proposed")
		require.Equal(t, before, admin.everything())
		require.NotContains(t, admin.get("/proposals?status=open").body, `href="/proposals/`)
		routes = append(routes, proposes(t, admin, asked, each.ending, []string{"propose", "true"}, each.shown))
	}
	return routes
}

func TestProposingLosesNothingThatWasTyped(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	openedEarlier := v.get(path + "/settings")
	v.protect("all", "")

	back := openedEarlier.save("preRunCommand", "echo kept").save("backToForm", "true").expect(409, "Propose")
	require.Equal(t, "echo kept", back.typed("preRunCommand"))
	refused := back.save("naValues", "a: [", "proposalComment", "why").expect(422, "Not saved.")
	require.Equal(t, "why", refused.typed("proposalComment"))
	tooLong := back.save("proposalComment", strings.Repeat("x", 100_000)).expect(422, "+echo kept")
	tooLong.save("proposalComment", "", "propose", "true").expect(200, "waits for a second person", "+echo kept")

	overlays := v.get(path+"/overlays").submit("/overlays", "name", "one", "manifest", "half: typed")
	overlays.expect(200, "Proposed.", "half: typed")
	for _, ending := range []string{"/autoscaler", "/labels"} {
		unchanged := v.get(path+ending).submit(ending).expect(200, "nothing to propose")
		require.NotContains(t, unchanged.text(), "Saved")
	}

	// The button said Propose, so it does not save when the rule has gone meanwhile.
	form := v.get(path + "/settings")
	v.post("/approval-rules/all/delete", nil).expect(200, "No rules yet")
	form.save("storageClass", "fast").expect(200, "waits for a second person")
	require.EqualValues(t, 0, v.stored(path)["revision"])
}
