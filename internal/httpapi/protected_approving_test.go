package httpapi_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

func (f protectedFleet) prodPath(rest string) string { return "/clusters/" + f.prod + rest }

func (f protectedFleet) proposePreRun(text string) string {
	return propose(f.author, "PUT", f.prodPath("/setting/pre-run"), text)
}

func (f protectedFleet) approve(proposal string) apptest.Reply {
	return f.approver.Call("POST", proposal+"/approve", nil)
}

func TestApproverIsAnotherPersonWithTheRightToMakeTheChange(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	shell := f.proposePreRun("echo planted")
	values := propose(f.author, "PUT", "/value-sets/base", object{"selector": "env", "naValues": "replicas: 7"})
	for _, each := range []struct {
		key           object
		shell, values int
	}{
		{object{"role": "admin", "owner": "Author@Example.COM"}, 403, 403},
		{object{"role": "viewer"}, 403, 403},
		{object{"role": "reviewer"}, 403, 403},
		{object{"role": "operator", "selector": "env=dev"}, 404, 404},
		{object{"role": "operator", "clusterID": f.dev}, 404, 404},
		{object{"role": "editor", "selector": "env in (dev,prod)"}, 403, 404},
		{object{"role": "editor"}, 403, 200},
		{object{"role": "operator", "clusterID": f.prod}, 200, 404},
	} {
		c := f.keyOf(with(each.key, object{"name": "other"}))
		require.Equal(t, each.shell, c.Call("POST", shell+"/approve", nil).Status, each.key)
		require.Equal(t, each.values, c.Call("POST", values+"/approve", nil).Status, each.key)
	}
	require.Contains(t, get[string](f.Console, f.prodPath("/upgrade/sh")),
		"Pre Run was written by author (author@example.com), and approved by other.")

	viewer := f.keyOf(object{"name": "viewer", "role": "viewer"})
	require.NotContains(t, viewer.Call("GET", shell, nil).Expect(200).Body, "planted")
	require.NotContains(t, viewer.Call("GET", values, nil).Expect(200).Body, "replicas")
	f.keyOf(object{"name": "editor", "role": "editor"}).Call("PUT", f.prodPath("/setting/pre-run?propose=true"), "x").Expect(403)
}

func TestProposalWhoseBaseHasChangedIsNotApplied(t *testing.T) {
	t.Parallel()
	label := func(f protectedFleet) string {
		return propose(f.author, "PATCH", f.prodPath(""), object{"labels": object{"extra": "yes"}})
	}
	set := func(f protectedFleet) string {
		return propose(f.author, "PUT", "/value-sets/base", object{"selector": "env", "naValues": "replicas: 7"})
	}
	preRun := func(f protectedFleet) string { return f.proposePreRun("echo planted") }
	for cause, each := range map[string]struct {
		open      func(protectedFleet) string
		meanwhile func(protectedFleet)
	}{
		"settings of cluster prod": {preRun, func(f protectedFleet) { f.approve(f.proposePreRun("echo other")).Expect(200) }},
		"record of cluster prod": {label, func(f protectedFleet) {
			f.approve(propose(f.author, "PATCH", f.prodPath(""), object{"identity": "role"})).Expect(200)
		}},
		// No rule covers that set yet, so the author could otherwise swap what the approver was shown.
		"value sets that cluster prod would get": {label, func(f protectedFleet) {
			f.author.Call("PUT", "/value-sets/extra", object{"selector": "extra", "naValues": "replicas: 9"}).Expect(200)
		}},
		"settings of cluster dev": {
			func(f protectedFleet) string {
				return propose(f.author, "PATCH", "/clusters/"+f.dev, object{"labels": object{"env": "prod"}})
			},
			func(f protectedFleet) { f.author.Save(f.dev, object{"preRunCommand": "echo planted"}) },
		},
		"Value set base": {set, func(f protectedFleet) {
			f.approve(propose(f.author, "DELETE", "/value-sets/base", nil)).Expect(200)
		}},
		"Cluster prod has been deleted": {preRun, func(f protectedFleet) {
			f.approve(propose(f.author, "DELETE", f.prodPath(""), nil)).Expect(200)
			f.AddCluster("aws", "prod")
		}},
		"left the author's team": {
			func(f protectedFleet) string {
				return propose(f.As(operatorWithin(f.Console, "env=dev")), "PUT", "/clusters/"+f.dev+"/setting/pre-run", "true")
			},
			func(f protectedFleet) {
				f.Call("PATCH", "/clusters/"+f.dev, object{"labels": object{"env": "test"}}).Expect(200)
			},
		},
		"Cluster late has been added": {
			func(f protectedFleet) string {
				return propose(f.As(operatorWithin(f.Console, "team=a")), "POST", "/clusters", labelled("late", "team", "a"))
			},
			func(f protectedFleet) { f.Call("POST", "/clusters", labelled("late", "team", "b")).Expect(200) },
		},
		"value set that the author's team does not have": {
			func(f protectedFleet) string {
				f.Call("POST", "/clusters", labelled("other", "env", "dev", "extra", "yes")).Expect(200)
				return propose(f.As(operatorWithin(f.Console, "env=dev")), "PATCH", "/clusters/"+f.dev, object{"labels": object{"extra": "yes"}})
			},
			func(f protectedFleet) {
				other := get[api.ClusterPage](f.Console, "/clusters?selector=extra").Items[0]
				f.Call("DELETE", "/clusters/"+other.ClusterID, nil).Expect(200)
			},
		},
		"key has been revoked": {preRun, func(f protectedFleet) {
			f.Call("DELETE", "/keys/"+get[api.KeyPage](f.Console, "/keys").Items[1].ID, nil).Expect(200)
		}},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			f := startProtected(t)
			proposal := each.open(f)
			each.meanwhile(f)
			before := f.state(t)
			require.Contains(t, f.Call("GET", proposal, nil).Body, cause)
			f.approve(proposal).Expect(409, cause)
			require.Equal(t, before, f.state(t))
			f.approver.Call("POST", proposal+"/reject", nil).Expect(200)
		})
	}
}

func TestProposalIsStaleOnceItReachesAProtectedClusterThatItDoesNotList(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	const cause = "another protected cluster"
	join := func(provider string) {
		f.Call("POST", "/clusters", with(record(provider, "later"), object{"labels": object{"env": "prod"}})).Expect(200)
	}
	f.Call("PUT", "/releases/1.0.0", releaseOf(source(repotest.HTTP(t, "", "", sample(t).Archive)))).Expect(200)
	release := propose(f.author, "POST", "/rollouts", rolloutTo("1.0.0", object{"selector": "env"}))
	proposals := []string{
		release,
		propose(f.author, "PUT", "/value-sets/base", object{"selector": "env", "naValues": "replicas: 7"}),
		propose(f.author, "PUT", "/value-sets/base", object{"selector": "env=dev"}),
		propose(f.author, "DELETE", "/value-sets/base", nil),
		propose(f.author, "POST", "/rollouts", rolloutOfSet("base", "env=dev", object{"selector": "env=dev"})),
	}

	join("gcp")
	require.NotContains(t, f.Call("GET", release, nil).Expect(200).Body, cause, "the release has no chart for it")
	join("aws")
	before := f.state(t)
	for _, proposal := range proposals {
		require.Contains(t, f.Call("GET", proposal, nil).Expect(200).Body, cause)
		f.approve(proposal).Expect(409, cause)
	}
	require.Equal(t, before, f.state(t))
}

func TestProposalIsCheckedWhenOpenedAndAgainWhenApproved(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	values := f.prodPath("/setting/na-values")
	f.author.Call("PUT", values+"?propose=true", "podLabels: {team: '${labels.team}'}").Expect(422)

	f.approve(propose(f.author, "PATCH", f.prodPath(""), object{"labels": object{"team": "a"}})).Expect(200)
	proposal := propose(f.author, "PUT", values, "podLabels: {team: '${labels.team}'}")
	f.approve(propose(f.author, "PATCH", f.prodPath(""), object{"labels": object{"team": nil}})).Expect(200)
	f.approve(proposal).Expect(422, "labels.team")
	f.author.Call("POST", proposal+"/reject", nil).Expect(200)
	f.approve(proposal).Expect(409, "rejected")
}

func TestProposalIsKeptOnceAndAppliedOnce(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	rollout := object{"change": object{"targetRelease": "0.8.1"}, "stages": []object{{"selector": "env"}}}
	require.Equal(t, map[int]int{200: 4}, together(4, func(int) apptest.Reply {
		return f.author.Call("POST", "/rollouts?propose=true", rollout)
	}))
	f.approver.Call("GET", "/proposals/2", nil).Expect(404)
	require.Equal(t, map[int]int{200: 1, 409: 3}, together(4, func(int) apptest.Reply { return f.approve("/proposals/1") }))
	require.Len(t, get[api.RolloutPage](f.Console, "/rollouts").Items, 1)
	require.Equal(t, "0.8.1", *get[api.Settings](f.Console, f.prodPath("/setting")).TargetRelease)
}

func TestWhatChangesNoProtectedClusterNeedsNoApproval(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	f.author.Save(f.prod, object{"preRunCommand": "echo second"})
	f.author.Save(f.dev, object{"preRunCommand": "echo other"})
	f.author.Call("PUT", "/value-sets/base?dryRun=true", object{"selector": "env", "naValues": "replicas: 7"}).Expect(200)
	f.author.Call("PUT", "/value-sets/dev", object{"selector": "env=dev", "naValues": "podLabels: {a: b}"}).Expect(200)
	f.author.Call("POST", "/clusters", with(record("aws", "new"), object{"labels": object{"env": "prod"}})).Expect(200)
	f.Call("DELETE", "/approval-rules/production", nil).Expect(200)
	f.author.Save(f.prod, object{"preRunCommand": "echo alone"})
	require.Contains(t, get[string](f.Console, f.prodPath("/upgrade/sh")), "by author (author@example.com). Nobody else approved it.")
}

func TestRolloutThatNobodyApprovedHaltsAtAClusterThatHasComeUnderARule(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	started := apptest.Data[api.Rollout](f.author.Call("POST", "/rollouts", object{
		"change": object{"targetRelease": "0.8.1"}, "stages": []object{{"selector": "env=dev", "manual": true}},
	}))
	f.Call("PUT", "/approval-rules/development", object{"selector": "env=dev"}).Expect(200)
	resumed := f.author.Call("POST", fmt.Sprint("/rollouts/", started.ID, "/resume"), nil).Expect(200)
	require.Contains(t, resumed.Body, "nobody approved this rollout")
	require.Equal(t, "0.8.0", *get[api.Settings](f.Console, "/clusters/"+f.dev+"/setting").TargetRelease)
}

func TestRolloutIsApprovedOnlyForTheClustersThatItsProposalLists(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	proposal := propose(f.author, "POST", "/rollouts",
		rolloutTo("0.8.1", object{"selector": "tier", "manual": true}, object{"selector": "env=prod"}))
	f.author.Call("PATCH", "/clusters/"+f.dev, object{"labels": object{"tier": "1"}}).Expect(200)
	f.approve(proposal).Expect(200)
	f.Call("PUT", "/approval-rules/development", object{"selector": "env=dev"}).Expect(200)

	require.Contains(t, f.author.Call("POST", "/rollouts/1/resume", nil).Expect(200).Body, "nobody approved this rollout")
	require.Equal(t, "0.8.0", *get[api.Settings](f.Console, "/clusters/"+f.dev+"/setting").TargetRelease)
}

func TestRolloutIsNotApprovedForAClusterThatItsProposalShowedInNoStage(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	proposal := propose(f.author, "POST", "/rollouts", rolloutOfSet("base", "env", object{"selector": "wave"}, object{"selector": "env=dev"}))
	f.approve(propose(f.author, "PATCH", f.prodPath(""), object{"labels": object{"wave": "1"}})).Expect(200)
	f.approve(proposal).Expect(200)

	require.Contains(t, f.Call("GET", "/rollouts/1", nil).Expect(200).Body, "nobody approved this rollout")
	require.NotContains(t, f.Call("GET", f.prodPath("/values/na"), nil).Expect(200).Body, "base: next")
}

func TestLabelsMayBringAValueSetThatAuthorAndApproverEachHaveElsewhere(t *testing.T) {
	t.Parallel()
	f := startTeams(t)
	gild := func(name, team, env string) {
		f.admin.Call("POST", "/clusters", labelled(name, "team", team, "env", env, "tier", "gold")).Expect(200)
	}
	gild("authors", "a", "dev")
	proposal := propose(f.a, "PATCH", "/clusters/"+f.ours, object{"labels": object{"tier": "gold"}})
	approver := f.admin.As(operatorWithin(f.admin, "env=prod"))

	approver.Call("POST", proposal+"/approve", nil).Expect(403, "none of your clusters")
	gild("approvers", "b", "prod")
	approver.Call("POST", proposal+"/approve", nil).Expect(200)
}

func TestTeamsProposalStaysWithinTheTeamWhoeverApprovesIt(t *testing.T) {
	t.Parallel()
	f := startTeams(t)
	// The rollout narrows the set to team a, and leaves team b's cluster on the wider revision.
	path := startRollout(f.admin, rolloutOfSet("shared", "team=a", object{"selector": "team=a"}))
	f.admin.Call("POST", path+"/clusters/"+f.ours+"/skip", nil).Expect(200)
	require.EqualValues(t, "succeeded", get[api.Rollout](f.admin, path).Status)

	proposal := propose(f.a, "PUT", "/value-sets/shared", object{"selector": "team=a", "naValues": podLabel("shared", "edited")})
	f.admin.Call("POST", proposal+"/approve", nil).Expect(200)

	for id, want := range map[string]string{f.ours: "shared: edited", f.theirs: "shared: all"} {
		require.Contains(t, f.admin.Call("GET", "/clusters/"+id+"/values/na", nil).Expect(200).Body, want)
	}
}

func TestLabelsBringAProtectedClusterNothingOfARolloutThatItsApproverDidNotSee(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	ofSet := func(name, selector string) object {
		return object{
			"change": object{"valueSet": object{"name": name, "selector": selector, "naValues": "logLevel: debug"}},
			"stages": []object{{"selector": ""}},
		}
	}
	f.Call("PATCH", "/clusters/"+f.dev, object{"labels": object{"tier": "1"}}).Expect(200)
	joins := propose(f.author, "PATCH", f.prodPath(""), object{"labels": object{"tier": "1"}})
	f.approve(propose(f.author, "POST", "/rollouts", ofSet("tier", "tier=1"))).Expect(200)
	f.approve(joins).Expect(200)
	require.EqualValues(t, "halted", f.Nudge(1).Status)
	require.NotContains(t, f.Call("GET", f.prodPath("/values/na"), nil).Expect(200).Body, "logLevel: debug")

	f.author.Call("PATCH", "/clusters/"+f.dev+"?propose=true", object{"labels": object{"env": "prod"}}).
		Expect(409, "once that rollout has ended")
	f.author.Call("POST", "/rollouts/1/abort", nil).Expect(200)
	require.Len(t, get[api.AuditPage](f.Console, "/audit?cluster=dev&action=rollout.abort&person=author").Items, 1)
}

func TestAbortGivesANewlyProtectedClusterNoTargetThatItsApproverDidNotSee(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	f.approve(propose(f.author, "POST", "/rollouts", rolloutTo("0.8.1", object{"selector": "env"}))).Expect(200)
	protecting := object{"labels": object{"env": "prod"}}

	f.author.Call("PATCH", "/clusters/"+f.dev+"?propose=true", protecting).Expect(409, "once that rollout has ended")
	// The earlier target of this one was saved under the rule.
	f.approve(propose(f.author, "PATCH", f.prodPath(""), object{"labels": object{"tier": "1"}})).Expect(200)

	f.author.Call("POST", "/rollouts/1/clusters/"+f.dev+"/skip", nil).Expect(200)
	f.approve(propose(f.author, "PATCH", "/clusters/"+f.dev, protecting)).Expect(200)
}

func TestTeamSeesOnlyTheProposalsThatStayWithinIt(t *testing.T) {
	t.Parallel()
	f := startProtected(t)
	team, teammate := f.As(operatorWithin(f.Console, "env=dev")), f.As(operatorWithin(f.Console, "env=dev"))
	f.Call("PUT", "/value-sets/wide", object{"selector": "env notin (prod)"}).Expect(200)
	method, path, body := f.request(t, "POST /apply", attempt{body: files{
		"clusters/dev/pre-run.sh": "true\n", "value-sets/extra/na-values.yaml": "replicas: 7\n",
	}})
	for _, hidden := range []string{propose(f.author, method, path, body), propose(f.author, "DELETE", "/value-sets/wide", nil)} {
		team.Call("GET", hidden, nil).Expect(404)
		team.Call("POST", hidden+"/reject", nil).Expect(404)
	}
	require.Empty(t, get[api.ProposalPage](team, "/proposals").Items)

	forNoCluster := propose(team, "PUT", "/value-sets/own", object{"selector": "env=dev,later"})
	teammate.Call("POST", forNoCluster+"/approve", nil).Expect(200)

	shell := propose(f.author, "PUT", "/clusters/"+f.dev+"/setting/pre-run", "true")
	require.Len(t, get[api.ProposalPage](team, "/proposals?status=open").Items, 1)
	f.Call("PATCH", "/clusters/"+f.dev, object{"labels": object{"env": "test"}}).Expect(200)
	team.Call("GET", shell, nil).Expect(404)
}
