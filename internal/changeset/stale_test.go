package changeset_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// install notes that a cluster has the Workload Autoscaler as it should now be, and returns its command.
func (f *fleet) install(name string) string {
	published, err := f.releases.Catalog(f.t.Context())
	require.NoError(f.t, err)
	stored := f.stored(name)
	desired := stored.Resolve(published)
	wanted, _ := desired.Component(component.WA)
	stored.Installed[component.WA] = cluster.Installed{
		Version: wanted.Target.Version, Applied: desired.Inputs(component.WA, *wanted.Target),
	}
	require.NoError(f.t, stored.StoreState(f.t.Context(), f.DB.Queries))
	return apptest.Data[string](f.Call("GET", "/workloadautoscaler/sh?cluster_id="+stored.ID.String(), nil))
}

func (f *fleet) startRun(command string) apptest.Reply {
	const pin = "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"
	return f.Report("start", apptest.Exported(command, "CLOUDPILOT_TOKEN"), map[string]string{pin: apptest.Exported(command, pin)})
}

func TestOnlyTheClustersThatGetOtherValuesBecomePendingAndStale(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=prod team=x", "b env=prod team=y", "c env=dev team=x")
	label := func(name string, labels object) func() {
		return func() { f.Call("PATCH", f.path(name), object{"labels": labels}).Expect(200) }
	}
	for _, step := range []struct {
		what   string
		change func()
		want   []string
		cause  string
	}{
		{"a new set", func() { f.save("base", "env=prod", "replicas: 2\n") }, []string{"a", "b"}, "value sets"},
		{"other line ends", func() { f.save("base", "env=prod", "\uFEFFreplicas: 2\r\n") }, nil, ""},
		{"an empty set", func() { f.save("empty", "", "") }, nil, ""},
		{"a label that nothing uses", label("a", object{"team": "z", "note": "1"}), nil, ""},
		{"an edit", func() { f.save("base", "env=prod", teamLabel) }, []string{"a", "b"}, "value sets"},
		{"a label that a placeholder uses", label("a", object{"team": "x"}), []string{"a"}, "a label"},
		{"a label that takes a set away", label("b", object{"env": "test"}), []string{"b"}, "value sets"},
		{"a wider selector", func() { f.save("base", "env in (prod,dev)", teamLabel) }, []string{"c"}, "value sets"},
		{"a deletion", func() {
			_, err := f.changes.DeleteSet(t.Context(), admin, "base", nil, changeset.Options{})
			require.NoError(t, err)
		}, []string{"a", "c"}, "value sets"},
	} {
		commands := map[string]string{}
		for name := range f.ids {
			commands[name] = f.install(name)
		}
		step.change()
		var pending, stale []string
		for _, name := range slices.Sorted(maps.Keys(f.ids)) {
			if slices.Contains(apptest.Data[api.Cluster](f.Call("GET", f.path(name), nil)).Conditions, "pending") {
				pending = append(pending, name)
			}
			if reply := f.startRun(commands[name]); reply.Status != 200 {
				reply.Expect(409, "stale", step.cause)
				stale = append(stale, name)
			}
		}
		require.Equal(t, step.want, pending, step.what)
		require.Equal(t, step.want, stale, step.what)
	}
}
