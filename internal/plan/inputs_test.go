package plan_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestEditIsPendingOnlyForTheComponentsThatItReaches(t *testing.T) {
	t.Parallel()
	type names = []component.Name
	for name, c := range map[string]struct {
		edit    func(*plan.Desired)
		pending names
	}{
		"Revision":          {func(d *plan.Desired) { d.Revision++ }, nil},
		"PreRun":            {func(d *plan.Desired) { d.PreRun = "# Still nothing.\n" }, names{na, wa}},
		"PreRunRemoved":     {func(d *plan.Desired) { d.PreRun = "" }, names{na, wa}},
		"PreRunFromWindows": {func(d *plan.Desired) { d.PreRun = "\uFEFF# Nothing yet.\r\n" }, nil},
		"ImageSource":       {func(d *plan.Desired) { d.ImageSource = "mirror.example.com" }, names{na, wa}},
		"PostRun":           {func(d *plan.Desired) { d.PostRun = "true" }, nil},
		"AutoUpgrade":       {func(d *plan.Desired) { d.AutoUpgrade = true }, nil},
		"StorageClass":      {func(d *plan.Desired) { d.StorageClass = "standard" }, names{wa}},
		"EnableNodeAgent":   {func(d *plan.Desired) { d.EnableNodeAgent = new(false) }, names{wa}},
		"Overlays":          {func(d *plan.Desired) { d.Overlays = overlays("spot") }, names{na}},
		"FieldOfNoChart":    {func(d *plan.Desired) { d.Record[values.ProviderClusterID] = "not-for-helm" }, nil},
		"FieldOfARule":      {func(d *plan.Desired) { d.Record[values.Identity] = "admin" }, names{na}},
		"FieldOfADefault":   {func(d *plan.Desired) { d.Record[values.ClusterName] = "renamed" }, names{na}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for i, kind := range []plan.Kind{plan.InstallNA, plan.InstallWA} {
				asked := request(kind, "1.2.0")
				asked.Desired.PreRun = "# Nothing yet.\n"
				// What was applied comes back from the database as JSON.
				stored, err := json.Marshal(mustMake(t, asked).Steps[0].Inputs)
				require.NoError(t, err)
				var applied plan.Inputs
				require.NoError(t, json.Unmarshal(stored, &applied))

				of := asked.Desired.Components[i]
				require.False(t, asked.Desired.EditedSince(applied, of))
				c.edit(&asked.Desired)
				require.Equal(t, slices.Contains(c.pending, of.Name), asked.Desired.EditedSince(applied, of), of.Name)
			}
		})
	}
}

func TestReleaseFromElsewhereIsPendingOnlyOnceThereAreSettings(t *testing.T) {
	t.Parallel()
	desired := request(plan.Upgrade, "1.2.0").Desired
	require.False(t, desired.EditedSince(plan.Inputs{}, desired.Components[0]))
	desired.PreRun = "true"
	require.True(t, desired.EditedSince(plan.Inputs{}, desired.Components[0]))
}
