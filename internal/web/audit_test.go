package web_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestAuditLogShowsAndTakesClustersByName(t *testing.T) {
	t.Parallel()
	v, demo, _ := start(t)
	filter := func(cluster string) screen { return v.get("/audit?clusterID=" + url.QueryEscape(cluster)) }
	gone := v.AddCluster("aws", "gone")
	for range 2 {
		v.Call("DELETE", "/clusters/"+v.AddCluster("aws", "gone"), nil).Expect(200)
	}
	v.get("/audit").expect(200, "cluster.add demo Added cluster demo (aws",
		"cluster.add gone deleted Added cluster gone (aws")

	for _, given := range []string{"demo", demo} {
		require.NotContains(t, filter(given).expect(200, "Only the events of demo", "Added cluster").text(), "gone")
	}
	for _, given := range []string{"gone", gone} {
		page := filter(given).expect(200, "Only the events of gone deleted", "Deleted cluster gone")
		require.NotContains(t, page.text(), "demo")
	}
	require.NotContains(t, filter("other").expect(422, "No cluster has the name or ID").text(), "Added cluster")

	successor := v.AddCluster("gcp", "gone")
	choice := filter("gone").expect(200, "Several clusters", "gone "+successor, "gone deleted "+gone)
	require.NotContains(t, choice.text(), "Added cluster")
	v.AddCluster("aws", "gone")
	filter(gone).expect(200, "Only the events of gone (aws, region-1, 012345678901)")
}

func TestAuditLogLinksToEachKindOfChange(t *testing.T) {
	t.Parallel()
	v, id, path := start(t)
	follow := func(action, link string) screen {
		return v.get(v.get("/audit?clusterID=demo&action="+action).expect(200).attribute(link, "href"))
	}
	v.Call("PATCH", path, object{"providerClusterID": "c-1"}).Expect(200)
	follow("cluster.change", `class="unbroken" href`).expect(200, "Provider's cluster ID +c-1")
	v.Call("PUT", "/value-sets/priority", object{"selector": "", "naValues": "# shared"}).Expect(200)
	follow("value-set", `class="unbroken" href`).expect(200, "Saved value set priority, revision 1", "+# shared")

	v.Save(id, object{"targetRelease": "0.8.0"})
	v.SeeReady(id, apptest.OldChart)
	v.Call("POST", "/rollouts", object{
		"name": "spring", "change": object{"targetRelease": "0.9.0"}, "stages": []object{{"manual": true}},
	}).Expect(200)
	follow("rollout.start", `class="unbroken" href`).expect(200, "spring", "Abort")

	v.execute(`INSERT INTO audit_event (actor, owner, approver, proposal_id, action, detail, ref_kind, ref_number)
		VALUES ('ci', 'ada@example.com', 'bo', 7, 'cluster.unbind', '', 'proposal', 7)`)
	approved := v.get("/audit?person=ci").expect(200, "ci (ada@example.com) approved by bo in proposal 7")
	require.Contains(t, approved.body, `href="/proposals/7">Show the proposal`)

	v.get("/audit?action=other").expect(400, "There is no action", "Filter")
	v.get("/audit?from=soon").expect(422, "From takes a date", "Filter")
	v.get("/audit?to=2020-01-31").expect(200, "No event matches")
}
