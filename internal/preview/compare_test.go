package preview_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

// state is the Node Autoscaler's values on a cluster: the sets a and b have one priority, and top a higher one.
type state struct{ a, b, top, own, preRun, team, ownWA string }

func (s state) resolve(record cluster.Record, published catalog.Catalog) plan.Desired {
	desired := settings.Resolve(record, settings.Current{}, published)
	for i, text := range []string{s.a, s.b, s.top} {
		if origin := []values.Origin{"set:a", "set:b", "set:top"}[i]; text != "" {
			set := values.Stored{Origin: origin, Priority: i / 2, Text: text}
			desired.Components[0].Sets = append(desired.Components[0].Sets, set)
		}
	}
	desired.Components[0].Values, desired.Components[1].Values = s.own, s.ownWA
	desired.Record["labels.team"] = s.team
	if s.preRun != "" {
		desired.PreRun = "export CLOUDPILOT_NA_HELM_VALUES='" + s.preRun + "'"
	}
	return desired
}

func summaryOf(difference preview.Difference) string {
	var lines []string
	for _, finding := range difference.Findings {
		lines = append(lines, fmt.Sprintf("%s in %q", finding.Code, finding.Set))
	}
	for _, change := range difference.Values {
		line := fmt.Sprintf("%s: %v > %v %s", change.Path, change.Before, change.After, change.HiddenBy)
		if added, removed := change.Items(); change.HiddenBy == "" && len(added)+len(removed) > 0 {
			line = fmt.Sprintf("%s: +%v -%v", change.Path, added, removed)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "; ")
}

func TestCompare(t *testing.T) {
	t.Parallel()
	console := apptest.Start(t, apptest.Config{})
	of := cluster.Cluster{ID: uuid.MustParse(console.AddCluster("aws", "demo"))}
	of.Record = cluster.Record{Name: "demo", Provider: values.AWS, Region: "us-east-1", AccountID: "012345678901"}
	var nodes []placement.Node
	for _, name := range []string{"one", "two"} {
		nodes = append(nodes, placement.Node{Name: name, Labels: map[string]string{
			"pool": "a", "kubernetes.io/os": "linux", "kubernetes.io/hostname": name, "topology.kubernetes.io/zone": name,
		}})
	}
	require.NoError(t, of.RecordNodes(t.Context(), console.DB.Queries, placement.Pack(nodes)))
	published, err := store.New(console.DB, nil).Catalog(t.Context())
	require.NoError(t, err)
	// It has no database of its own, so it can read only through the transaction.
	checker := preview.NewChecker(store.New(nil, nil), nil)

	const bad, team, level = "podLabels: {a: b c}", "podLabels:\n  team: ${labels.team}", "logLevel: debug"
	const adds, mount = "tolerations+: [{key: a}]", "controller: {extraVolumeMounts: [{name: a, mountPath: /a}]}"
	const volume, lowered = "extraVolumes: [{name: a}]", "logLevel: info > debug"
	for name, c := range map[string]struct {
		before, after state
		want          string
	}{
		"NewSet":      {state{}, state{a: level}, lowered},
		"SetGoes":     {state{a: "podLabels: {a: b}"}, state{}, "podLabels.a: b > <nil>"},
		"OnlyLineEnd": {state{a: bad + "\n"}, state{a: bad + "\r\n"}, ""},
		"AddedUnderTheClusters": {
			state{own: "tolerations+: [{key: b}]"}, state{a: adds, own: "tolerations+: [{key: b}]"},
			"tolerations: +[map[key:a]] -[]",
		},

		"HiddenByTheCluster": {
			state{a: "replicas: 3", own: "replicas: 1"}, state{a: "replicas: 4", own: "replicas: 1"},
			"replicas: 3 > 4 cluster",
		},
		"HiddenByASet":     {state{top: level}, state{a: "logLevel: error", top: level}, "logLevel: <nil> > error set:top"},
		"HiddenByPreRun":   {state{preRun: level}, state{a: "logLevel: x", preRun: level}, "logLevel: <nil> > x customer"},
		"HiddenAndRemoved": {state{a: "logLevel: x", own: level}, state{own: level}, "logLevel: x > <nil> cluster"},
		"HiddenByTheInstaller": {
			state{}, state{a: "settings: {clusterName: a}"}, `overridden in "a"; settings.clusterName: <nil> > a explicit`,
		},
		"AdditionHidden": {
			state{own: "tolerations: [{operator: Exists}]"}, state{a: adds, own: "tolerations: [{operator: Exists}]"},
			"tolerations: <nil> > [map[key:a]] cluster",
		},

		"OldErrorOfTheCluster": {state{own: bad}, state{a: level, own: bad}, lowered},
		"OldErrorOfAnotherSet": {state{top: bad}, state{a: level, top: bad}, lowered},
		"OldErrorInTheEdit":    {state{a: bad}, state{a: bad + "\n# Edited"}, `invalid-kubernetes in "a"`},
		"OtherComponent":       {state{ownWA: "["}, state{a: level, ownWA: "["}, lowered},
		"ErrorGainedElsewhere": {
			state{a: volume, own: mount}, state{own: mount}, `invalid-kubernetes in ""; extraVolumes: +[] -[map[name:a]]`,
		},
		"OwnNodes": {
			state{}, state{a: "nodeSelector: {pool: b}"}, `no-eligible-nodes in "a"; nodeSelector.pool: <nil> > b`,
		},
		"ConflictOfTheLowerSet": {
			state{a: level, b: level}, state{a: level + "\n# Edited", b: level}, `set-conflict in "b"`,
		},
		"Unreadable":  {state{a: level}, state{a: "["}, `yaml-syntax in "a"`},
		"LabelEdited": {state{a: team, team: "x"}, state{a: team, team: "y"}, "podLabels.team: x > y"},
		"LabelGoes":   {state{a: team, team: "x"}, state{a: team}, `placeholder-invalid in "a"`},
	} {
		require.NoError(t, console.DB.Transact(t.Context(), func(tx *db.Queries) error {
			before, after := c.before.resolve(of.Record, published), c.after.resolve(of.Record, published)
			difference, err := checker.Compare(t.Context(), tx, of, before, after)
			require.Equal(t, c.want, summaryOf(difference), name)
			return err
		}))
	}

	// A label that nothing uses needs no check, and so no queries.
	before := state{a: level, team: "x"}.resolve(of.Record, published)
	_, err = checker.Compare(t.Context(), nil, of, before, state{a: level, team: "y"}.resolve(of.Record, published))
	require.NoError(t, err)
}
