package web_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

func TestAProposalsPageOffersEachPersonWhatTheyMayDo(t *testing.T) {
	t.Parallel()
	admin, id, path := start(t)
	admin.Save(id, object{"postRunCommand": "echo old"})
	admin.protect("all", "")
	author := admin.as("operator", "")
	own := author.get(path+"/settings").save("preRunCommand", "echo hunter2 # \u202e\n")
	own.expect(200, "Change cluster demo: Pre Run", "+echo hunter2 # ⟨U+202E⟩", "you opened it", "Withdraw",
		"1 cluster is protected by rule all")
	own.submit(own.address, "do", "approve").expect(403, "second person")
	for role, why := range map[string]string{"viewer": "viewer role may not", "editor": "editor role may not"} {
		page := admin.as(role, "").get(own.address).expect(200, "Pre Run", why)
		require.NotContains(t, page.body, `name="do"`)
		require.Equal(t, role == "editor", strings.Contains(page.body, "hunter2"))
	}
	require.NotContains(t, own.body, `value="approve"`)
	require.Equal(t, own.address, admin.get(path).expect(200, "Waiting for").attribute(`href="/proposals/`, "href"))

	second := author.get(path+"/settings").save("storageClass", "fast")
	third := author.get(path+"/labels").submit("/labels", "labels", "team=shop")
	openedEarlier := admin.get(second.address)
	toApprove := admin.get(own.address)
	for range 2 {
		toApprove.submit(own.address, "do", "approve", "comment", "Fine.").expect(200, "Approved by admin", "Fine.")
	}
	admin.get(path+"/history").expect(200, "a operator, approved by admin")
	admin.get(path+"/commands").expect(200, // The command itself has the same sentences, but each on a line of shell.
		"Pre Run was written by a operator, and approved by admin. "+
			"Post Run was written by admin. Nobody else approved it.")
	require.NotContains(t, admin.get(path+"/commands?kind=status").text(), "Post Run was written")

	stale := openedEarlier.submit(second.address, "do", "approve", "comment", "typed").
		expect(409, "out of date", "typed")
	require.NotContains(t, stale.body, `value="approve"`)
	third.submit(third.address, "do", "reject").expect(200, "Withdrawn by a operator")
	require.Regexp(t, "Proposal 2 .*Proposal 3 .*Proposal 1 ", admin.get("/proposals").text(), "the open one is first")
	stale.submit(second.address, "do", "reject").expect(200, "Rejected by admin", "typed")

	rejected := admin.get("/proposals?status=rejected&cluster="+id).expect(200, "cluster demo", "Proposal 2")
	require.NotContains(t, rejected.text(), "Proposal 1")
	admin.get("/proposals?set=other").expect(200, "No proposal matches")
	admin.get("/proposals/x").expect(404)
}

func TestARefusedApprovalShowsTheNewFindings(t *testing.T) {
	t.Parallel()
	admin, _, path := start(t)
	admin.Call("PATCH", path, object{"labels": object{"team": "shop"}}).Expect(200)
	admin.protect("shop", "team=shop")
	opened := admin.as("operator", "").get("/add-value-set").
		submit("/add-value-set", "name", "shared", "naValues", "podLabels: {team: '${labels.team}'}\n").
		submit("/add-value-set", "propose", "true").expect(200, "podLabels.team")
	admin.AddCluster("aws", "teamless")

	page := admin.get(opened.address)
	page.submit(opened.address, "do", "approve").expect(422, "the check now finds this", "labels.team", "teamless")
	scripted := admin.post(opened.address, fields("do", "approve"), "Accept", api.ProgressType)
	require.Contains(t, scripted.body, "the check now finds this")

	admin.putSet(object{"selector": "team=none"})
	admin.get(setPath).expect(200, "Waiting for a second person", "Add value set shared")
}

func TestApprovalRulesOnThePages(t *testing.T) {
	t.Parallel()
	v, _, _ := start(t)
	const rules = "/approval-rules"
	v.AddInEnv("prod", "live")
	page := v.get(rules).submit(rules, "name", "prod", "selector", "env prod").expect(422, "position 5")
	page = page.submit(rules, "selector", "env=prod").expect(200, "Saved.")
	require.Contains(t, page.row("prod"), "env=prod 1 cluster")
	page.submit(rules, "name", "prod", "selector", "env=dev").expect(409, "already")
	page = v.get(rules+"?edit=prod").submit(rules, "selector", "").expect(200)
	require.Contains(t, page.row("prod"), "Every cluster 2 clusters")
	for range 2 {
		page.submit("/delete").expect(200, "No rules yet")
	}
}
