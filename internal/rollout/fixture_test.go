package rollout_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

type object = apptest.Object

var admin = auth.Actor{Name: "admin", Role: auth.Admin}

// The sample releases that the tests move between, and their charts of the Workload Autoscaler.
const (
	older, olderChart = "0.8.1", "0.4.2"
	newer, newerChart = "0.9.0", "0.5.0"
)

// fleet is a console with no background work, and a second replica's service, which a test advances by hand.
type fleet struct {
	*apptest.Console
	t       *testing.T
	service *rollout.Service
	ids     map[string]uuid.UUID
}

// start adds a cluster for each "name key=value ...", with the Workload Autoscaler of the older release, its target.
func start(t *testing.T, clusters ...string) *fleet {
	t.Helper()
	f := &fleet{Console: apptest.Start(t, apptest.Config{}), t: t, ids: map[string]uuid.UUID{}}
	f.service = f.replica()
	for _, each := range clusters {
		name := f.add(each)
		f.save(name, object{"targetRelease": older})
		f.apply(name)
	}
	return f
}

func (f *fleet) replica() *rollout.Service {
	releases, sets := store.New(f.DB, nil), valueset.NewStore(f.DB)
	checker := preview.NewChecker(releases, cluster.NewStore(f.DB, sets))
	stored := settings.NewStore(f.DB, releases, sets, checker)
	return &rollout.Service{
		DB: f.DB, Releases: releases, Sets: sets, Settings: stored, Changes: changeset.New(f.DB, releases, sets, stored, checker),
	}
}

func (f *fleet) add(text string) (name string) {
	name, rest, _ := strings.Cut(text, " ")
	labels, err := label.Parse(rest)
	require.NoError(f.t, err)
	f.ids[name] = uuid.MustParse(apptest.Data[api.Cluster](f.Call("POST", "/clusters", object{
		"clusterName": name, "cloudProvider": "universal", "region": "region-1", "accountID": "1", "labels": labels,
	})).ClusterID)
	return name
}

func (f *fleet) path(name string) string { return "/clusters/" + f.ids[name].String() }

func (f *fleet) save(name string, fields object) { f.Save(f.ids[name].String(), fields) }

func (f *fleet) label(name string, labels object) {
	f.Call("PATCH", f.path(name), object{"labels": labels}).Expect(200)
}

// run stores what a run that has ended would, by the calls that runs make.
func (f *fleet) run(name string, work func(id int64, of cluster.Cluster, desired plan.Desired)) {
	f.t.Helper()
	ctx := f.t.Context()
	published, err := f.service.Releases.Catalog(ctx)
	require.NoError(f.t, err)
	require.NoError(f.t, f.DB.Transact(ctx, func(tx *db.Queries) error {
		locked, err := f.service.Settings.Lock(ctx, tx, auth.Console, f.ids[name])
		if err != nil {
			return err
		}
		id, err := tx.RunInsert(ctx, db.RunInsertParams{ClusterID: locked.ID, Kind: "upgrade", Request: []byte("{}")})
		if err != nil {
			return err
		}
		work(id, locked.Cluster, locked.Resolve(published))
		return locked.StoreState(ctx, tx)
	}))
}

// apply gives some clusters what they should have.
func (f *fleet) apply(names ...string) {
	for _, name := range names {
		f.run(name, func(id int64, of cluster.Cluster, desired plan.Desired) {
			target := *desired.Components[0].Target
			of.FinishChange(component.WA, id, target.Version, new(desired.Inputs(component.WA, target)))
		})
	}
}

func (f *fleet) fail(name string) {
	f.run(name, func(id int64, of cluster.Cluster, _ plan.Desired) { of.Fail(component.WA, id) })
}

func (f *fleet) observe(name string, unready ...string) {
	f.run(name, func(_ int64, of cluster.Cluster, _ plan.Desired) {
		seen := of.States[component.WA].Seen
		seen.Unready = unready
		of.Observe(component.WA, seen, "")
	})
}

// has returns the chart that a cluster should have, and the texts of its sets.
func (f *fleet) has(name string) string {
	_, desired, err := f.service.Settings.Desired(f.t.Context(), admin, f.ids[name], auth.Read)
	require.NoError(f.t, err)
	has := desired.Components[0].Target.Version
	for _, set := range desired.Components[0].Sets {
		has += " " + set.Text
	}
	return has
}

func (f *fleet) requireAllHave(wanted string, names ...string) {
	f.t.Helper()
	for _, name := range names {
		require.Equal(f.t, wanted, f.has(name), name)
	}
}

func selector(t *testing.T, text string) label.Selector {
	t.Helper()
	parsed, err := label.ParseSelector(text)
	require.NoError(t, err)
	return parsed
}

func (f *fleet) stages(selectors ...string) (stages []rollout.Stage) {
	for _, text := range selectors {
		stages = append(stages, rollout.Stage{Selector: selector(f.t, text)})
	}
	return stages
}

var toNewer = rollout.Change{TargetRelease: newer}

// toValues changes the set "base", which is for every cluster.
func toValues(text string) rollout.Change {
	return rollout.Change{ValueSet: &rollout.SetChange{Name: "base", Content: valueset.Content{WAValues: text}}}
}

func (f *fleet) saveSet(text string) apptest.Reply {
	return f.Call("PUT", "/value-sets/base", object{"selector": "", "waValues": text})
}

func (f *fleet) try(change rollout.Change, stages []rollout.Stage) (rollout.Checked, error) {
	return f.service.Start(f.t.Context(), admin, rollout.Request{Change: change, Stages: stages})
}

// started is a rollout in a fleet.
type started struct {
	*fleet
	rollout.Checked
}

func (f *fleet) roll(change rollout.Change, stages []rollout.Stage) started {
	f.t.Helper()
	checked, err := f.try(change, stages)
	require.NoError(f.t, err)
	return started{f, checked}
}

func (s started) get() rollout.Rollout {
	found, err := s.service.Get(s.t.Context(), admin, s.ID)
	require.NoError(s.t, err)
	return found
}

func (s started) members(filter rollout.MemberFilter) []rollout.Member {
	page, err := s.service.Members(s.t.Context(), admin, s.ID, filter, paging.Request{Limit: paging.MaxSize})
	require.NoError(s.t, err)
	return page.Items
}

// is advances the rollout, and compares its status and its clusters' states with a text such as "running a:done".
func (s started) is(wanted string) {
	s.t.Helper()
	require.NoError(s.t, s.service.Advance(s.t.Context(), s.ID))
	found := string(s.get().Status)
	for _, member := range s.members(rollout.MemberFilter{}) {
		found += " " + member.Name + ":" + string(member.State)
	}
	require.Equal(s.t, wanted, found, s.get().Cause)
}

func (s started) must(_ rollout.Rollout, err error) {
	s.t.Helper()
	require.NoError(s.t, err)
}

func (s started) pause()           { s.must(s.service.Pause(s.t.Context(), admin, s.ID)) }
func (s started) resume()          { s.must(s.service.Resume(s.t.Context(), admin, s.ID)) }
func (s started) abort()           { s.must(s.service.Abort(s.t.Context(), admin, s.ID)) }
func (s started) skip(name string) { s.must(s.service.Skip(s.t.Context(), admin, s.ID, s.ids[name])) }

// column returns the one column of a query, joined by spaces.
func (f *fleet) column(query string) (joined string) {
	require.NoError(f.t, f.DB.Pool.QueryRow(f.t.Context(), "SELECT coalesce(string_agg(x::text, ' '), '') FROM ("+query+") t (x)").Scan(&joined))
	return joined
}

func (f *fleet) events() string {
	return f.column("SELECT type FROM webhook_delivery WHERE type LIKE 'rollout.%' ORDER BY id")
}

func (f *fleet) audited() string {
	return f.column("SELECT substr(action, 9) FROM audit_event WHERE action LIKE 'rollout.%' ORDER BY id")
}

func (f *fleet) listen() { f.Call("POST", "/webhooks", object{"url": f.Server.URL}).Expect(200) }
