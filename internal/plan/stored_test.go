package plan_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestStoredValuesArePendingWhenTheirMeaningChanges(t *testing.T) {
	t.Parallel()
	const text = "# ${accountID}\na: ${providerClusterID} $${projectID}\n"
	for name, c := range map[string]struct {
		text    string
		edited  values.Field
		pending bool
	}{
		"Text":            {text + "b: c\n", "", true},
		"FromWindows":     {"\uFEFF# ${accountID}\r\na: ${providerClusterID} $${projectID}\r\n", "", false},
		"Placeholder":     {text, values.ProviderClusterID, true},
		"FieldInAComment": {text, values.AccountID, false},
		"EscapedField":    {text, values.ProjectID, false},
	} {
		desired := request(plan.Upgrade, "1.2.0").Desired
		desired.Components[0].Values = text
		applied := desired.Inputs(na, *desired.Components[0].Target)
		desired.Components[0].Values, desired.Record = c.text, maps.Clone(desired.Record)
		desired.Record[c.edited] = "edited"
		require.Equal(t, c.pending, desired.EditedSince(applied, desired.Components[0]), name)
	}
}

// An upgrader key starts only unattended upgrades, and may not read stored values.
func TestOnlyStepsThatApplyTheSettingsCarryStoredValues(t *testing.T) {
	t.Parallel()
	for kind, carries := range map[plan.Kind]bool{plan.Upgrade: true, plan.AutoUpgrade: false} {
		asked := request(kind, "1.2.0")
		asked.Desired.AutoUpgrade, asked.Desired.Components[0].Values = true, "own: value"
		asked.Facts.Histories[na] = plan.History{{Number: 1, Status: "deployed", ChartVersion: "1.1.0"}}
		made := mustMake(t, asked)
		require.NotEmpty(t, made.Steps)
		sent, err := json.Marshal(made)
		require.NoError(t, err)
		require.Equal(t, carries, strings.Contains(string(sent), "own: value"), kind)
	}
}
