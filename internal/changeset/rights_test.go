package changeset_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

func TestRightsAreCheckedAgainUnderTheLock(t *testing.T) {
	t.Parallel()
	f := start(t, "one team=a")
	editor := auth.Actor{Name: "ada", Role: auth.Editor, Selector: f.content("team=a", "").Selector}
	// These settings have no Pre Run, so they erase one that is saved meanwhile.
	replace := func(settings.Stored, catalog.Catalog) (settings.Settings, []check.Finding, error) {
		return settings.Settings{NAValues: new("replicas: 3")}, nil, nil
	}
	saveWhile := func(meanwhile func()) error {
		edits := []changeset.ClusterEdit{{ID: f.ids["one"], Settings: replace}}
		_, err := f.changes.Apply(t.Context(), editor, changeset.Request{Clusters: edits, Options: once(meanwhile)})
		return err
	}

	err := saveWhile(func() { f.Save(f.ids["one"].String(), object{"preRunCommand": "echo kept"}) })
	require.True(t, refusal.Forbidden.Is(err), err)

	f.Save(f.ids["one"].String(), object{"preRunCommand": nil})
	err = saveWhile(func() { f.Call("PATCH", f.path("one"), object{"labels": object{"team": "b"}}).Expect(200) })
	require.ErrorIs(t, err, cluster.ErrNotFound)
	require.Nil(t, f.stored("one").Settings.NAValues)
}
