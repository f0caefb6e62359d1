package changeset_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

type object = apptest.Object

var admin = auth.Actor{Name: "admin", Role: auth.Admin}

// fleet is a console, and a second replica's services on the same database.
type fleet struct {
	*apptest.Console
	t        *testing.T
	changes  *changeset.Service
	sets     *valueset.Store
	settings *settings.Store
	releases *store.Releases
	checker  *preview.Checker
	ids      map[string]uuid.UUID
}

// start adds an AWS cluster for each "name key=value ...".
func start(t *testing.T, clusters ...string) *fleet {
	t.Helper()
	c := apptest.Start(t, apptest.Config{})
	f := &fleet{Console: c, t: t, sets: valueset.NewStore(c.DB), releases: store.New(c.DB, nil), ids: map[string]uuid.UUID{}}
	f.checker = preview.NewChecker(f.releases, cluster.NewStore(c.DB, f.sets))
	f.settings = settings.NewStore(c.DB, f.releases, f.sets, f.checker)
	f.changes = f.replica()
	for _, each := range clusters {
		f.add(each).Expect(200)
	}
	return f
}

func (f *fleet) replica() *changeset.Service {
	return changeset.New(f.DB, f.releases, f.sets, f.settings, f.checker)
}

func (f *fleet) record(text string) cluster.Record {
	name, rest, _ := strings.Cut(text, " ")
	labels, err := label.Parse(rest)
	require.NoError(f.t, err)
	record := cluster.Record{Name: name, Provider: "aws", Region: "region-1", AccountID: "1", Labels: labels}
	f.ids[name] = record.DeriveID()
	return record
}

func (f *fleet) add(text string) apptest.Reply {
	record := f.record(text)
	return f.Call("POST", "/clusters", object{
		"clusterName": record.Name, "cloudProvider": "aws", "region": "region-1", "accountID": "1", "labels": record.Labels,
	})
}

func (f *fleet) path(name string) string { return "/clusters/" + f.ids[name].String() }

func (f *fleet) content(selector, waValues string) valueset.Content {
	parsed, err := label.ParseSelector(selector)
	require.NoError(f.t, err)
	return valueset.Content{Selector: parsed, WAValues: waValues}
}

func (f *fleet) try(name string, content valueset.Content, options changeset.Options) (changeset.Outcome, error) {
	return f.changes.SaveSet(f.t.Context(), admin, name, content, nil, options)
}

// save stores a set of values for the Workload Autoscaler.
func (f *fleet) save(name, selector, waValues string) changeset.Outcome {
	f.t.Helper()
	outcome, err := f.try(name, f.content(selector, waValues), changeset.Options{})
	require.NoError(f.t, err)
	return outcome
}

func (f *fleet) stored(name string) settings.Stored {
	stored, err := f.settings.Open(f.t.Context(), admin, f.ids[name], auth.Read)
	require.NoError(f.t, err)
	return stored
}

// layers names a cluster's sets, lowest first.
func (f *fleet) layers(name string) (names []string) {
	for _, set := range f.stored(name).Sets {
		names = append(names, set.Name)
	}
	return names
}

// dump returns, as text, every row that a change may write.
func (f *fleet) dump() (rows string) {
	require.NoError(f.t, f.DB.Pool.QueryRow(f.t.Context(), `
		SELECT string_agg(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', name), false, false, '')::text, '')
		FROM unnest('{cluster,cluster_edit,cluster_revision,value_set,value_set_revision,audit_event}'::text[]) name`,
	).Scan(&rows))
	return rows
}

// once returns options that do something in the middle of a check, when every cluster has been looked at.
func once(meanwhile func()) changeset.Options {
	return changeset.Options{Progress: func(checked, total int) {
		if do := meanwhile; checked == total && do != nil {
			meanwhile = nil
			do()
		}
	}}
}
