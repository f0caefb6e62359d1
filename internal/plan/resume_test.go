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
