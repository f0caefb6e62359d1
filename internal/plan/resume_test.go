package plan_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

func TestAgentResumesOnlyWhatARunThatWasCutShortHasDeployed(t *testing.T) {
	t.Parallel()
	const deployed = "1.1.0:superseded 1.2.0"
	for name, c := range map[string]struct {
		kind      plan.Kind
		revisions string
		edits     *plan.Inputs
		finished  bool
		from      int
	}{
		"an upgrade":                  {kind: plan.AutoUpgrade, revisions: deployed, from: 1},
		"edits":                       {kind: plan.AutoApply, revisions: deployed, edits: &plan.Inputs{}, from: 1},
		"edits, by an upgrade":        {kind: plan.AutoUpgrade, revisions: deployed, edits: &plan.Inputs{}},
		"by a person":                 {kind: plan.Upgrade, revisions: deployed},
		"a run that finished":         {kind: plan.AutoApply, revisions: deployed, finished: true},
		"a run that never began":      {kind: plan.AutoApply, revisions: "1.1.0"},
		"a run that was stuck midway": {kind: plan.AutoApply, revisions: "1.1.0 1.2.0:pending-upgrade"},
	} {
		asked, before := request(c.kind, "1.2.0"), plan.Checkpoint{Revision: 1, Version: "1.1.0"}
		asked.Facts.Histories[na] = history(c.revisions)
		asked.Unfinished = map[component.Name]bool{na: !c.finished}
		asked.Past = map[component.Name]plan.Past{
			na: plan.Past{}.Begin(5, plan.Change{Before: before, Newest: 1, Version: "1.2.0", Inputs: c.edits}),
		}
		var first plan.Step
		if steps := mustMake(t, asked).Steps; len(steps) > 0 {
			first = steps[0]
		}
		require.Equal(t, c.from, first.ResumesFrom, name)
		if c.from != 0 {
			require.Equal(t, before, first.Change.Before, name)
		}
	}
}

func TestAgentUpgradesOverOnlyTheSameUpgrade(t *testing.T) {
	t.Parallel()
	const pending = "1.1.0 1.2.0:pending-upgrade"
	for name, c := range map[string]struct {
		kind      plan.Kind
		revisions string
		edits     *plan.Inputs
		pasted    bool
		want      plan.Recovery
	}{
		"killed":        {kind: plan.AutoUpgrade, revisions: pending, want: plan.UpgradeOver},
		"stopped":       {kind: plan.AutoUpgrade, revisions: "1.1.0 1.2.0:failed", want: plan.UpgradeOver},
		"same values":   {kind: plan.AutoApply, revisions: pending, edits: &plan.Inputs{}, want: plan.UpgradeOver},
		"other values":  {kind: plan.AutoApply, revisions: pending, edits: &plan.Inputs{ValuesSHA256: "1"}, want: plan.RollBack},
		"edits to undo": {kind: plan.AutoUpgrade, revisions: pending, edits: &plan.Inputs{}, want: plan.RollBack},
		"other version": {kind: plan.AutoUpgrade, revisions: "1.1.0 1.1.5:pending-upgrade", want: plan.RollBack},
		"by a command":  {kind: plan.AutoUpgrade, revisions: pending, pasted: true, want: plan.RollBack},
	} {
		asked := request(c.kind, "1.2.0")
		asked.ForAgent, asked.Facts.Histories[na] = !c.pasted, history(c.revisions)
		asked.Unfinished = map[component.Name]bool{na: true}
		asked.Past = map[component.Name]plan.Past{na: plan.Past{}.Begin(5, plan.Change{Newest: 1, Version: "1.2.0", Inputs: c.edits})}
		require.Equal(t, c.want, mustMake(t, asked).Steps[0].Recovery, name)
	}
}
