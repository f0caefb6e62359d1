package rollout_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
)

const (
	oldValues = "podLabels: {tier: old}"
	newValues = "podLabels: {tier: unreleased}"
	withOld   = olderChart + " " + oldValues
	withNew   = olderChart + " " + newValues
)

func startWithSet(t *testing.T, clusters ...string) *fleet {
	t.Helper()
	f := start(t, clusters...)
	f.saveSet(oldValues).Expect(200)
	for name := range f.ids {
		f.apply(name)
	}
	return f
}

func TestAWaitingClusterSeesNothingOfASetsChange(t *testing.T) {
	t.Parallel()
	f := startWithSet(t, "a env=dev", "b env=prod")
	limited := f.As(*f.NewKey("operator", f.ids["b"].String()).Key)
	look := func() (bodies []string) {
		for _, path := range []string{f.path("b"), f.path("b") + "/setting", "/value-sets", "/value-sets/base"} {
			bodies = append(bodies, f.Call("GET", path, nil).Expect(200).Body, limited.Call("GET", path, nil).Expect(200).Body)
		}
		return append(bodies, f.Call("GET", "/value-sets/base/revisions", nil).Expect(200).Body,
			f.column("SELECT cluster::text FROM cluster WHERE name = 'b'"))
	}
	before := look()

	r := f.roll(toValues(newValues), f.stages("env=dev", "env=prod"))

	require.Equal(t, before, look())
	f.saveSet("podLabels: {tier: other}").Expect(409, fmt.Sprint("Rollout ", r.ID))
	f.saveSet(oldValues).Expect(409)
	f.Call("DELETE", "/value-sets/base", nil).Expect(409)
	_, err := f.service.Changes.RestoreSet(t.Context(), admin, "base", 1, nil, changeset.Options{})
	require.True(t, refusal.Conflict.Is(err), err)
	_, err = f.service.Sets.At(t.Context(), admin, "base", 2)
	require.True(t, refusal.NotFound.Is(err), err)

	// Each of these works out the clusters' sets again.
	f.label("a", object{"team": "x"})
	f.label("b", object{"team": "x"})
	f.Call("PUT", "/value-sets/empty", object{"selector": ""}).Expect(200)
	f.add("new")
	f.requireAllHave(withNew, "a")
	f.requireAllHave(withOld, "b")
	require.Contains(t, f.has("new"), oldValues)
}

func TestSuccessSavesTheSetAndLeavesOthersAsTheyWere(t *testing.T) {
	t.Parallel()
	f := startWithSet(t, "a env=dev", "b env=dev", "uncovered")
	r := f.roll(toValues(newValues), f.stages("env=dev"))
	r.skip("b")
	f.apply("a")
	r.is("succeeded a:done b:skipped")

	saved := apptest.Data[api.ValueSet](f.Call("GET", "/value-sets/base", nil))
	require.EqualValues(t, 2, saved.Revision)
	require.Contains(t, f.Call("GET", "/audit?action=value-set&cluster=a", nil).Expect(200).Body, "base, revision 2")
	require.NotContains(t, f.Call("GET", "/audit?action=value-set&cluster=b", nil).Expect(200).Body, "base, revision 2")
	require.Empty(t, apptest.Data[api.Cluster](f.Call("GET", f.path("a"), nil)).Conditions, "the save changes nothing for it")
	f.label("uncovered", object{"team": "x"})
	f.requireAllHave(withNew, "a")
	f.requireAllHave(withOld, "b", "uncovered")
	require.Contains(t, f.has(f.add("new")), newValues)
	progress, err := f.service.OfSet(t.Context(), admin, "base")
	require.NoError(t, err)
	require.Equal(t, "b, uncovered", progress.LeftBehind.String())

	r = f.roll(toValues(newValues), f.stages("env=dev"))
	r.is("running a:done b:applying")
	r.abort()
	f.requireAllHave(withOld, "b")
	r = f.roll(toValues(newValues), f.stages("env=dev"))
	f.apply("b")
	r.is("succeeded a:done b:done")
	require.Equal(t, "1 2", f.column("SELECT revision FROM value_set_revision WHERE NOT staged ORDER BY id"))

	f.saveSet("podLabels: {tier: third}").Expect(200)
	f.requireAllHave(olderChart+" podLabels: {tier: third}", "a", "b", "uncovered")
	require.Equal(t, "{}", f.column("SELECT DISTINCT pinned_sets FROM cluster"))
}

func TestAbortGivesEveryClusterTheSetAsItWas(t *testing.T) {
	t.Parallel()
	for name, existed := range map[string]bool{"ASetThatExisted": true, "ANewSet": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := map[bool]func(*testing.T, ...string) *fleet{true: startWithSet, false: start}[existed](t, "a", "b", "c", "d")
			const rows = "SELECT (value_sets, pinned_sets, revision) FROM cluster ORDER BY name"
			before := f.column(rows)
			r := f.roll(toValues(newValues), []rollout.Stage{{MaxParallel: 2}})
			f.apply("a", "b")
			r.skip("b")
			f.requireAllHave(withNew, "a", "b", "c")

			r.abort()

			require.Equal(t, before, f.column(rows))
			require.Equal(t, "pending", string(apptest.Data[api.Cluster](f.Call("GET", f.path("a"), nil)).Conditions[0]))
			f.saveSet(newValues).Expect(200)
			f.requireAllHave(withNew, "d")
		})
	}
}

func TestASelectorsChangeReachesThoseThatGainOrLoseTheSet(t *testing.T) {
	t.Parallel()
	f := start(t, "gains team=y", "keeps team=x", "loses team=z", "never")
	f.Call("PUT", "/value-sets/base", object{"selector": "team in (x,z)", "waValues": oldValues}).Expect(200)
	f.apply("keeps", "loses")
	change := toValues(oldValues)
	change.ValueSet.Selector = selector(t, "team in (x,y)")

	r := f.roll(change, []rollout.Stage{{MaxParallel: 1}})
	f.requireAllHave(withOld, "gains", "keeps", "loses")
	f.apply("gains")
	r.is("running gains:done keeps:done loses:applying")
	f.requireAllHave(olderChart, "loses", "never")
}

func TestASetThatHelmHasUndoneDoesNotCount(t *testing.T) {
	t.Parallel()
	f := startWithSet(t, "a", "b")
	r := f.roll(toValues(newValues), []rollout.Stage{{MaxParallel: 1}})
	f.apply("a")
	r.is("running a:done b:applying")

	f.run("a", func(_ int64, of cluster.Cluster, _ plan.Desired) {
		seen := of.States[component.WA].Seen
		seen.Drift = []plan.Drift{{Object: plan.ReleaseKind + "/wa", Path: "values.podLabels.tier"}}
		of.Observe(component.WA, seen, "")
	})
	f.Call("GET", "/fleet", nil).Expect(200)

	r.is("halted a:failed b:applying")
	r.resume()
	f.apply("b")
	r.is("running a:applying b:done")
}

func TestTerraformUpgradesAClusterAtItsTurn(t *testing.T) {
	t.Parallel()
	f := startWithSet(t, "a", "b")
	_, err := f.DB.Pool.Exec(t.Context(), "UPDATE cluster SET kube_system_uid = id")
	require.NoError(t, err)
	needsUpgrade := func(name string) bool {
		return apptest.Data[api.Summary](f.Call("GET", "/costs"+f.path(name)+"/summary", nil)).NeedUpgrade
	}

	f.roll(toValues(newValues), []rollout.Stage{{MaxParallel: 1}})

	require.Equal(t, []bool{true, false}, []bool{needsUpgrade("a"), needsUpgrade("b")})
	f.apply("a")
	require.False(t, needsUpgrade("a"))
}

func TestAClusterIsCheckedAgainAtItsTurn(t *testing.T) {
	t.Parallel()
	f := start(t, "a team=x", "b team=y")
	r := f.roll(toValues("podLabels: {team: '${labels.team}'}"), []rollout.Stage{{MaxParallel: 1}})
	f.label("b", object{"team": nil})
	f.apply("a")

	r.is("halted a:done b:failed")
	f.requireAllHave(olderChart, "b")
	require.Contains(t, r.members(rollout.MemberFilter{})[1].Finding, "labels.team")
	viewer := auth.Actor{Role: auth.Viewer}
	seen, errGet := f.service.Get(t.Context(), viewer, r.ID)
	members, errMembers := f.service.Members(t.Context(), viewer, r.ID, rollout.MemberFilter{}, paging.Request{})
	require.NoError(t, errors.Join(errGet, errMembers))
	require.NotContains(t, fmt.Sprint(seen, *seen.Change.ValueSet, members), "labels.team")

	f.label("b", object{"team": "y"})
	r.resume()
	r.is("running a:done b:applying")
}
