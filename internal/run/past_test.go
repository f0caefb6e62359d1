package run

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// runOn returns run 7, on a cluster whose components both have this state.
func runOn(kind plan.Kind, version int, state cluster.State) *active {
	run := &active{request: request{Version: version}}
	run.row.ID, run.caller.Kind = 7, kind
	run.cluster.States = map[component.Name]cluster.State{component.NA: state, component.WA: state}
	return run
}

func TestARunThatEndsWithoutTouchingAReleaseIsNotItsLastChange(t *testing.T) {
	t.Parallel()
	past := plan.Past{}.Begin(5, plan.Change{}).Begin(7, plan.Change{})
	for name, c := range map[string]struct {
		version int
		state   cluster.State
		last    int64
	}{
		"never reached, or undone": {protocol.Version, cluster.State{AppliedRun: 5}, 5},
		"a step was applied":       {protocol.Version, cluster.State{AppliedRun: 7}, 7},
		"interrupted":              {protocol.Version, cluster.State{UnfinishedRun: 7}, 7},
		"the shell installer":      {0, cluster.State{AppliedRun: 5}, 7},
	} {
		c.state.Past = past
		run := runOn(plan.Upgrade, c.version, c.state)
		run.cancelUntouched(component.NA)
		require.Equal(t, c.last, run.past(component.NA).Last().Run, name)
	}
}

func TestOnlyItsLastStepMakesARollbackTheLastChange(t *testing.T) {
	t.Parallel()
	hold := plan.Hold{Run: 5, Versions: []string{"1.2.0"}, Inputs: []plan.Inputs{{}}}
	past := plan.Past{}.Begin(5, plan.Change{}).BeginRollback(&plan.Change{IsRollback: true}, hold)
	run := runOn(plan.Rollback, protocol.Version, cluster.State{Past: past})
	for _, name := range component.All {
		run.plan.Steps = append(run.plan.Steps, storedStep{Component: name, Version: "1.0.0", Inputs: &plan.Inputs{}})
	}

	for i, last := range []int64{5, 7} {
		run.recordInPast(run.plan.Steps[i], i == 1)
		for _, name := range component.All {
			require.Equal(t, last, run.past(name).Last().Run)
			require.Equal(t, hold, run.past(name).Hold)
		}
	}

	run.caller.Kind = plan.Upgrade
	run.recordInPast(storedStep{Component: component.NA, Version: "1.2.0", Inputs: &plan.Inputs{}}, true)
	require.Zero(t, run.past(component.NA).Hold, "a manual upgrade lifts the hold")
}
