package changeset_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

const (
	teamLabel = "podLabels: {team: '${labels.team}'}"
	// A list cannot be added to what is not one, so these two are an error only together.
	notAList, appends = "something: '${labels.team}'", "something+: [c]"
)

func TestClustersGetTheirSetsByPriorityAndThenName(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=prod", "b env=dev")
	high := f.content("", "replicas: 3")
	high.Priority = 1
	_, err := f.try("high", high, changeset.Options{})
	require.NoError(t, err)
	require.Equal(t, 1, f.save("prod", "env=prod", "replicas: 2").Affected)
	require.Equal(t, 2, f.save("cloud", "console/provider=aws,console/region=region-1", "").Affected)
	f.add("c env=prod").Expect(200)
	require.Equal(t, []string{"cloud", "prod", "high"}, f.layers("a"))
	require.Equal(t, []string{"cloud", "high"}, f.layers("b"))
	require.Equal(t, f.layers("a"), f.layers("c"))

	moved := f.save("prod", "env=dev", "replicas: 2")
	require.Equal(t, []int{3, 3}, []int{moved.Affected, moved.Changed}, "those that lose it count too")
	widened := f.save("prod", "env", "replicas: 2")
	require.Equal(t, []int{3, 2}, []int{widened.Affected, widened.Changed})

	before := f.dump()
	again := f.save("prod", "env", "replicas: 2")
	require.Equal(t, []int64{3, 3}, []int64{int64(again.Affected), again.Sets[0].After.Revision})
	require.Equal(t, before, f.dump(), "what is equal stores nothing")

	_, err = f.changes.DeleteSet(t.Context(), admin, "prod", nil, changeset.Options{})
	require.NoError(t, err)
	require.Equal(t, []string{"cloud", "high"}, f.layers("a"))
	restored, err := f.changes.RestoreSet(t.Context(), admin, "prod", 1, new(int64(0)), changeset.Options{})
	require.NoError(t, err)
	require.EqualValues(t, 5, restored.Sets[0].After.Revision)
	require.Equal(t, []string{"cloud", "prod", "high"}, f.layers("a"))
}

func TestLabelsAreMergedAndChecked(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=prod team=x", "b env=dev")
	f.save("prod", "env=prod", teamLabel)
	label := func(name, query string, labels any) apptest.Reply {
		return f.Call("PATCH", f.path(name)+query, object{"labels": labels})
	}

	before := f.dump()
	label("b", "", object{"env": "prod"}).Expect(422, "labels.team", "concerns b")
	label("a", "", object{"team": nil}).Expect(422, "labels.team")
	f.add("c env=prod").Expect(422, "labels.team")
	label("a", "", object{"my team": "x"}).Expect(422, "position 3")
	label("a", "?dry-run=true", object{"team": "y"}).Expect(400, "dryRun")
	f.add("a env=dev").Expect(409, "labels.env")
	f.add("a env=prod").Expect(200)
	tried := apptest.Data[api.Cluster](label("a", "?dryRun=true", object{"team": "y"}))
	require.Equal(t, map[string]string{"env": "prod", "team": "y"}, tried.Labels)
	change := (*tried.ValueChanges)[0]
	require.Equal(t, []any{"podLabels.team", "x", "y"}, []any{change.Path, change.Before, change.After})
	require.Equal(t, before, f.dump())

	forced := apptest.Data[api.Cluster](label("b", "?force=true", object{"env": "prod", "canary": ""}))
	require.Equal(t, []string{"prod"}, forced.ValueSets)
	require.Equal(t, []string{"b"}, (*forced.Findings)[0].Clusters)
	require.Equal(t, []int64{0, 1}, []int64{forced.Revision, forced.RecordRevision})
	edits := apptest.Data[api.ClusterEditPage](f.Call("GET", f.path("b")+"/edits", nil))
	require.Equal(t, []api.FieldChange{{Field: "labels.canary", To: `""`}, {Field: "labels.env", From: "dev", To: "prod"}},
		edits.Items[0].Changes)

	cleared := apptest.Data[api.Cluster](label("b", "", nil))
	require.Empty(t, cleared.Labels)
	require.Empty(t, cleared.ValueSets)

	f.save("all", "!team", "")
	_, err := f.try("all", f.content("!team", teamLabel), changeset.Options{Force: true})
	require.NoError(t, err)
	warning := (*apptest.Data[api.Cluster](f.add("bare")).Findings)[0]
	require.Equal(t, "warning placeholder-invalid", fmt.Sprint(warning.Severity, " ", warning.Code))
	require.Equal(t, []string{"all"}, f.layers("bare"), "a record with no labels is never refused")

	limited := f.As(*f.NewKey("operator", f.ids["a"].String()).Key)
	limited.Call("PATCH", f.path("a"), object{"labels": object{"x": "y"}}).Expect(403, "neither value sets nor labels")
	limited.Call("PATCH", f.path("a"), object{"labels": nil}).Expect(403)
	limited.Call("PATCH", f.path("a"), object{"labels": object{"env": "prod"}, "identity": "role"}).Expect(200)
}

func TestAChangeThatLeavesTheTextsAloneIsChecked(t *testing.T) {
	t.Parallel()
	f := start(t, "a")
	f.Call("PATCH", f.path("a"), object{"identity": "role"}).Expect(200)
	higher := f.content("", "podLabels: {a: '${identity}'}")
	higher.Priority = 1
	_, err := f.try("z", higher, changeset.Options{})
	require.NoError(t, err)
	require.Empty(t, f.save("base", "", "podLabels: {a: b}").Findings)

	f.Call("PATCH", f.path("a"), object{"identity": nil}).Expect(422, "value set z", "${identity}")
	level := f.save("z", "", higher.WAValues)
	require.Zero(t, level.Changed)
	require.EqualValues(t, "set-conflict", level.Findings[0].Code)
}

func TestAnOlderErrorStopsOnlyTheChangesThatItCouldHide(t *testing.T) {
	t.Parallel()
	f := start(t, "a")
	f.Call("POST", f.path("a")+"/setting?force=true", object{"waValues": "replicas: many"}).Expect(200)
	_, err := f.try("base", f.content("", "tolerations+: [{key: a, operator: Exist}]"), changeset.Options{})
	require.ErrorContains(t, err, "older than the change, and may hide others. This concerns a.")

	_, err = f.try("other", valueset.Content{NAValues: "logLevel: debug"}, changeset.Options{})
	require.NoError(t, err, "it is in another chart")
	f.Call("PATCH", f.path("a"), object{"identity": "role", "labels": object{"a": "b"}}).Expect(200)
}

func TestAChangeIsCheckedAsAWholeAndStoredWhollyOrNot(t *testing.T) {
	t.Parallel()
	f := start(t, "a", "b", "old")
	relabel := func(name string) changeset.ClusterEdit {
		return changeset.ClusterEdit{ID: f.ids[name], Patch: cluster.Patch{Labels: label.Edits{"team": new("x")}}}
	}
	added := f.record("new team=y")
	request := changeset.Request{
		Sets: []changeset.SetEdit{{Name: "base", Content: new(f.content("", teamLabel))}},
		Clusters: []changeset.ClusterEdit{
			relabel("a"), {ID: f.ids["old"], Delete: true}, {ID: added.DeriveID(), Record: &added},
		},
	}
	before := f.dump()
	_, err := f.changes.Apply(t.Context(), admin, request)
	require.ErrorContains(t, err, "This concerns b.")

	stale := relabel("b")
	stale.BaseRevision = new(int64(7))
	request.Clusters = append(request.Clusters, stale)
	_, err = f.changes.Apply(t.Context(), admin, request)
	require.True(t, refusal.Conflict.Is(err))
	require.ErrorContains(t, err, `Cluster "b": The settings have changed`)
	require.Equal(t, before, f.dump())

	request.Clusters[3].BaseRevision = new(int64(0))
	request.Options = once(func() { f.Save(f.ids["b"].String(), object{"autoUpgrade": true}); before = f.dump() })
	_, err = f.changes.Apply(t.Context(), admin, request)
	require.True(t, refusal.Conflict.Is(err), "a conflict that only the transaction sees")
	require.Equal(t, before, f.dump())

	request.Clusters[3] = relabel("b")
	outcome, err := f.changes.Apply(t.Context(), admin, request)
	require.NoError(t, err)
	require.Equal(t, 4, outcome.Affected)
	require.Equal(t, []string{"base"}, f.layers("new"))
	f.Call("GET", f.path("old"), nil).Expect(404)
}

func TestWhatIsSavedDuringACheckIsCheckedToo(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(*fleet){
		"Values":     func(f *fleet) { f.Save(f.ids["a"].String(), object{"waValues": appends}) },
		"Label":      func(f *fleet) { f.Call("PATCH", f.path("a"), object{"labels": object{"team": nil}}).Expect(200) },
		"NewCluster": func(f *fleet) { f.add("b").Expect(200) },
		"OtherSet":   func(f *fleet) { f.save("other", "", appends) },
		"ManyClusters": func(f *fleet) {
			for i := range 25 {
				f.add(fmt.Sprint("new-", i)).Expect(200)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := start(t, "a team=x")
			options := once(func() {
				// Another replica does it, since this one's workers are busy.
				other := *f
				other.changes = f.replica()
				meanwhile(&other)
			})
			_, err := f.try("base", f.content("", notAList), options)
			require.ErrorAs(t, err, new(*changeset.RejectedError))
			require.NotContains(t, f.layers("a"), "base")
		})
	}
}

func TestAHarmlessSaveDuringACheckIsKeptAndCountsOnce(t *testing.T) {
	t.Parallel()
	f := start(t, "a")
	outcome, err := f.try("base", f.content("", "replicas: 2"), once(func() {
		f.Save(f.ids["a"].String(), object{"waValues": appends})
		f.add("b").Expect(200)
	}))
	require.NoError(t, err)
	require.Equal(t, "a, b", outcome.Values[0].Clusters.String())
	require.Equal(t, appends, *f.stored("a").Settings.WAValues)
	require.Equal(t, []string{"base"}, f.layers("b"))
}

func TestASaveOfSettingsIsCheckedAgainIfASetArrivesMeanwhile(t *testing.T) {
	t.Parallel()
	f := start(t, "a team=x")
	set := f.save("base", "team=y", notAList).Sets[0].After
	// This stands for the transaction of a change that gives the cluster the set.
	tx, err := f.DB.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	_, err = tx.Exec(t.Context(), "UPDATE cluster SET value_sets = $1", []int64{set.ID})
	require.NoError(t, err)

	replies := make(chan apptest.Reply)
	go func() { replies <- f.Call("POST", f.path("a")+"/setting", object{"waValues": appends}) }()
	require.Eventually(t, func() (waits bool) {
		const query = "SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
		return f.DB.Pool.QueryRow(t.Context(), query).Scan(&waits) == nil && waits
	}, time.Minute, 5*time.Millisecond)
	require.NoError(t, tx.Commit(t.Context()))
	(<-replies).Expect(422, "adds to a list")
}

func TestEveryClusterHasTheSetsThatMatchItAfterRacingChanges(t *testing.T) {
	t.Parallel()
	f := start(t, "c0", "c1", "c2")
	selectors := []string{"", "a", "!a", "a=x", "a!=x", "a in (x,y),b", "a notin (y)", "b=", "console/provider=gcp"}
	records := []cluster.Record{f.record("c3 a=x"), f.record("c4 b="), f.record("c5")}
	var group sync.WaitGroup
	for worker, record := range records {
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(worker), 1))
			for step := range 12 {
				content := f.content(selectors[random.IntN(len(selectors))], "")
				_, errSet := f.try(fmt.Sprint("set-", random.IntN(8)), content, changeset.Options{})
				value := []*string{nil, new(""), new("x"), new("y")}[random.IntN(4)]
				patch := cluster.Patch{Labels: label.Edits{[]string{"a", "b"}[random.IntN(2)]: value}}
				id := f.ids[fmt.Sprint("c", random.IntN(3))]
				_, errLabel := f.changes.ChangeCluster(t.Context(), admin, id, patch, changeset.Options{})
				assert.NoError(t, errors.Join(errSet, errLabel))
				if step == 10 {
					_, err := f.changes.AddCluster(t.Context(), admin, record, changeset.Options{})
					assert.NoError(t, err)
				}
			}
		})
	}
	group.Wait()
	// The database finds a new set's clusters, so its reading of each selector has to be Go's.
	for i, selector := range selectors {
		f.save(fmt.Sprint("last-", i), selector, "")
	}
	all, err := f.sets.Seen(t.Context(), admin)
	require.NoError(t, err)
	for name := range f.ids {
		stored := f.stored(name)
		require.Equal(t, all.Matching(stored.Selectable()).IDs(), stored.Sets.IDs(), name)
	}
	for i, selector := range selectors {
		listed := apptest.Data[api.ClusterPage](f.Call("GET", "/clusters?selector="+url.QueryEscape(selector), nil)).Items
		for name := range f.ids {
			isListed := slices.ContainsFunc(listed, func(each api.Cluster) bool { return each.ClusterName == name })
			require.Equal(t, slices.Contains(f.layers(name), fmt.Sprint("last-", i)), isListed, "%s by %q", name, selector)
		}
	}
}

func TestTheNumberOfSetsIsLimited(t *testing.T) {
	t.Parallel()
	f := start(t)
	var request changeset.Request
	for i := range valueset.MaxCount {
		request.Sets = append(request.Sets, changeset.SetEdit{Name: fmt.Sprint("set-", i), Content: &valueset.Content{}})
	}
	_, err := f.changes.Apply(t.Context(), admin, request)
	require.NoError(t, err)
	_, err = f.try("more", valueset.Content{}, changeset.Options{})
	require.ErrorContains(t, err, "may have 200 value sets")
	f.save("set-0", "a", "")

	request.Sets = slices.Repeat(request.Sets[:1], 2)
	_, err = f.changes.Apply(t.Context(), admin, request)
	require.ErrorContains(t, err, `Value set "set-0": It is given twice.`)
}
