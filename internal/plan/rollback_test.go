package plan_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// contents is history as a current runner reports it. What follows a slash names the values, as in "1.0.0/a:failed".
func contents(revisions string) plan.History {
	made, first := history(revisions), map[string]int{}
	for i, revision := range made {
		if first[revision.ChartVersion] == 0 {
			first[revision.ChartVersion] = revision.Number
		}
		made[i].Content, made[i].Installed = first[revision.ChartVersion], now.Add(-time.Hour)
		made[i].ChartVersion, _, _ = strings.Cut(revision.ChartVersion, "/")
	}
	return made
}

// pastOf reads runs such as "5:1-3", which began at revision 1 and left 3. "5:1-" never said what it left.
func pastOf(runs string, history plan.History) (past plan.Past) {
	for text := range strings.FieldsSeq(runs) {
		var numbers [3]int
		for i, field := range strings.FieldsFunc(text, func(char rune) bool { return char == ':' || char == '-' }) {
			numbers[i], _ = strconv.Atoi(field)
		}
		run := int64(numbers[0])
		change := plan.Change{Newest: numbers[1], Version: "1.2.0", Inputs: &plan.Inputs{}}
		if numbers[1] > 0 {
			before := history[numbers[1]-1]
			change.Before = plan.Checkpoint{
				Revision: before.Number, Version: before.ChartVersion, At: now, Installed: before.Installed,
			}
		}
		past = past.Begin(run, change).Left(run, numbers[2])
	}
	return past
}

// live is a release's history and the runs that made it.
type live struct{ revisions, runs string }

func rollbackOf(nodes, workloads live) plan.Request {
	asked := request(plan.Rollback, "1.2.0")
	asked.Past, asked.Applied = map[component.Name]plan.Past{}, map[component.Name]plan.Inputs{}
	for name, each := range map[component.Name]live{na: nodes, wa: workloads} {
		asked.Facts.Histories[name] = contents(each.revisions)
		asked.Past[name] = pastOf(each.runs, asked.Facts.Histories[name])
	}
	return asked
}

func returns(made plan.Plan) string {
	var all []string
	for _, step := range made.Steps {
		all = append(all, strings.TrimSpace(fmt.Sprint(step.Component, " to ", step.ReturnTo, " ", step.Recovery)))
	}
	return strings.Join(all, "; ")
}

func TestRollbackReturnsToBeforeTheLastRunThatChanged(t *testing.T) {
	t.Parallel()
	upgraded := live{"1.0.0 1.1.2 1.2.0", "5:1-3"}
	for name, c := range map[string]struct {
		na, wa     live
		want, says string
	}{
		"all minors of a run": {na: upgraded, want: "na to 1", says: "from before run 5"},
		"both components":     {na: upgraded, wa: upgraded, want: "na to 1; wa to 1"},
		"values alone":        {na: live{"1.0.0/a 1.0.0/b", "5:1-2"}, want: "na to 1"},
		"one was only reapplied": {
			na: upgraded, wa: live{"0.9.0 1.2.0 1.2.0", "4:1-2 5:2-3"},
			want: "na to 1", says: "run 5 did not change it",
		},
		"one was changed later": {na: upgraded, wa: live{"1.0.0/a 1.0.0/b", "6:1-2"}, want: "wa to 1"},
		"one was a first install": {
			na: upgraded, wa: live{"1.2.0", "5:0-1"}, want: "na to 1", says: "was its first install",
		},
		"reapplies do not count":   {na: live{"1.0.0 1.1.0 1.1.0 1.1.0", "5:1-2 6:2-3 7:3-"}, want: "na to 1"},
		"a run that undid itself":  {na: live{"1.0.0 1.1.0 1.2.0:failed 1.1.0", "5:1-2 6:2-4"}, want: "na to 1"},
		"one that undid its last":  {na: live{"1.0.0 1.1.0 1.2.0:failed 1.1.0", "5:1-4"}, want: "na to 1"},
		"killed before Helm wrote": {na: live{"1.0.0 1.1.0", "5:1-2 6:2-"}, want: "na to 1"},
		"killed in its second step": {
			na: live{"1.0.0 1.1.0 1.2.0:pending-upgrade", "5:1-"}, want: "na to 1 roll-back",
		},
		"killed in its first step": {
			na: live{"0.9.0 1.0.0 1.1.0:pending-upgrade", "4:1-2 5:2-"}, want: "na to 2 roll-back",
		},
		"killed in a reapply": {
			na: live{"1.0.0 1.1.0 1.1.0:pending-upgrade", "5:1-2 6:2-"}, want: "na to 2 roll-back",
		},
		"a helm upgrade since": {na: live{"1.0.0 1.1.0 1.1.0/hand", "5:1-2"}, want: "na to 1"},
		"one since a reapply":  {na: live{"1.0.0 1.1.0 1.1.0 1.1.0/hand", "5:1-2 6:2-3"}, want: "na to 1"},
		"a helm rollback since": {
			na: live{"0.9.0 1.0.0 1.1.0 1.0.0", "4:1-2 5:2-3"}, want: "na to 2", says: "already",
		},
		"a version that is no semver": {na: live{"nightly 1.1.0", "5:1-2"}, want: "na to 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := mustMake(t, rollbackOf(c.na, c.wa))
			require.Equal(t, c.want, returns(made))
			require.Contains(t, messagesOf(made), c.says)
			for _, step := range made.Steps {
				require.Equal(t, plan.UntouchedCRDs, step.CRDs)
				require.Zero(t, step.Overlays)
				require.Contains(t, step.KeptRevisions, step.ReturnTo)
			}
		})
	}
}

func messagesOf(made plan.Plan) (text string) {
	for _, message := range made.Messages {
		text += message.Text + "\n"
	}
	return text
}

func TestRollbackIsRefusedWithNothingToReturnTo(t *testing.T) {
	t.Parallel()
	upgraded := live{"1.0.0 1.1.0", "5:1-2"}
	reinstall := func(history plan.History) plan.History {
		for i := range history {
			history[i].Installed = now.Add(time.Hour)
		}
		return history
	}
	for name, c := range map[string]struct {
		na, wa live
		since  func(plan.History) plan.History
		byOld  bool
		says   string
	}{
		"nothing is installed": {says: "nothing to roll back: no run is on record"},
		"no run was recorded":  {na: live{"1.0.0 1.1.0", ""}, says: "no run is on record"},
		"only reapplies":       {na: live{"1.0.0 1.1.0 1.1.0", "5:2-3"}, says: "no run is on record"},
		"a first install": {
			na: live{"1.0.0 1.0.0", "4:0-1 5:1-2"}, says: "run 4, was the first install of the Node Autoscaler",
		},
		"one that failed": {na: live{"1.0.0:failed", "4:0-"}, says: "first install"},
		"a later first install": {
			na: upgraded, wa: live{"1.0.0", "6:0-1"}, says: "first install of the Workload Autoscaler",
		},
		"pruned": {
			na: upgraded, since: func(history plan.History) plan.History { return history[1:] },
			says: "no longer has revision 1",
		},
		"uninstalled": {
			na: upgraded, since: func(plan.History) plan.History { return nil }, says: "has been uninstalled since",
		},
		"reinstalled": {
			na: upgraded, since: reinstall, says: "has been installed anew since",
		},
		"reinstalled after the shell installer": {na: upgraded, since: reinstall, byOld: true, says: "installed anew"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			asked := rollbackOf(c.na, c.wa)
			if c.since != nil {
				asked.Facts.Histories[na] = c.since(asked.Facts.Histories[na])
			}
			if c.byOld {
				asked.Past[na].Changes[0].Before.Installed = time.Time{}
			}
			requireRefused(t, asked, refusal.Conflict, c.says)
		})
	}
}

func TestRunsOfTheShellInstallerAreJudgedByTheNextRunner(t *testing.T) {
	t.Parallel()
	asked := rollbackOf(live{}, live{})
	for run, revisions := range []string{"1.0.0", "1.0.0 1.2.0", "1.0.0 1.2.0 1.2.0"} {
		upgrade := request(plan.Upgrade, "1.2.0")
		upgrade.Facts.Histories[na] = history(revisions)
		change := mustMake(t, upgrade).Steps[0].Change
		asked.Past[na] = asked.Past[na].Settled(history(revisions)).Begin(int64(run+1), *change)
	}
	asked.Facts.Histories[na] = contents("1.0.0 1.2.0 1.2.0 1.2.0")

	require.Equal(t, "na to 1", returns(mustMake(t, asked)))
}

func TestRollbackIsRepeatedUntilItFinishesAndThenIsTheLastChange(t *testing.T) {
	t.Parallel()
	asked := rollbackOf(live{"1.0.0 1.2.0", "5:1-2"}, live{"1.0.0 1.2.0", "5:1-2"})
	begin := func() {
		for _, step := range mustMake(t, asked).Steps {
			asked.Past[step.Component] = asked.Past[step.Component].BeginRollback(step.Change, *step.Hold)
		}
	}
	begin()
	asked.Facts.Histories[na] = contents("1.0.0 1.2.0 1.0.0")
	require.Equal(t, "na to 1; wa to 1", returns(mustMake(t, asked)))

	begin()
	for _, name := range component.All {
		asked.Facts.Histories[name] = contents("1.0.0 1.2.0 1.0.0")
		asked.Past[name] = asked.Past[name].FinishRollback(7)
	}
	made := mustMake(t, asked)
	require.Equal(t, "na to 2; wa to 2", returns(made))
	require.Contains(t, messagesOf(made), "Run 7 was itself a rollback")
}

func TestRollbackBringsBackTheInputsButForTheOverlays(t *testing.T) {
	t.Parallel()
	byHand := plan.Observation{Drift: []plan.Drift{{Object: "Release/cloudpilot", Path: "values.a"}}}
	for name, c := range map[string]struct {
		seen                 plan.Observation
		unfinished, outdated bool
	}{
		"as applied": {}, "after helm by hand": {seen: byHand, outdated: true},
		"after an unfinished run": {unfinished: true, outdated: true},
	} {
		upgrade := request(plan.Upgrade, "1.2.0")
		upgrade.Facts.Histories[na] = contents("1.1.0")
		upgrade.Facts.Seen = map[component.Name]plan.Observation{na: c.seen}
		upgrade.Applied = map[component.Name]plan.Inputs{na: {PreRunSHA256: "old", OverlaysSHA256: "old"}}
		upgrade.Unfinished = map[component.Name]bool{na: c.unfinished}
		asked := rollbackOf(live{revisions: "1.1.0 1.2.0"}, live{})
		asked.Past[na] = plan.Past{}.Begin(5, *mustMake(t, upgrade).Steps[0].Change)
		asked.Applied[na] = plan.Inputs{PreRunSHA256: "new", OverlaysSHA256: "new"}

		want := plan.Inputs{PreRunSHA256: "old", OverlaysSHA256: "new", Outdated: c.outdated}
		require.Equal(t, want, *mustMake(t, asked).Steps[0].Inputs, name)
	}
}

func TestUpgradeKeepsTheRevisionsThatARollbackMayNeed(t *testing.T) {
	t.Parallel()
	asked := rollbackOf(live{"1.0.0 1.2.0 1.2.0", "5:1-2"}, live{})
	asked.Kind = plan.Upgrade
	require.Equal(t, []int{1, 3}, mustMake(t, asked).Steps[0].KeptRevisions)
}

func TestHoldStopsOnlyAnUnattendedUpgradeToTheSameTarget(t *testing.T) {
	t.Parallel()
	// The run was for 1.2.0, and stopped at 1.1.2.
	hold := *mustMake(t, rollbackOf(live{"1.0.0 1.1.2 1.2.0:failed 1.1.2", "5:1-4"}, live{})).Steps[0].Hold
	for name, c := range map[string]struct {
		kind         plan.Kind
		target, says string
		steps        int
	}{
		"the same target": {
			plan.AutoUpgrade, "1.2.0", "stays at 1.0.0, since the upgrade to 1.2.0 was rolled back", 0,
		},
		"the chart that was live": {plan.AutoUpgrade, "1.1.2", "stays at 1.0.0", 0},
		"a newer target":          {plan.AutoUpgrade, "1.2.1", "leads through 1.1.2, which was rolled back", 2},
		"another target":          {plan.AutoUpgrade, "1.1.0", "", 1},
		"a manual upgrade":        {plan.Upgrade, "1.2.0", "applies again what was rolled back", 2},
	} {
		asked := request(c.kind, c.target)
		asked.Facts.Histories[na], asked.Past = contents("1.0.0"), map[component.Name]plan.Past{na: {Hold: hold}}
		made := mustMake(t, asked)
		require.Len(t, made.Steps, c.steps, name)
		require.Contains(t, messagesOf(made), c.says, name)
	}

	require.Equal(t, []string{"1.1.2", "1.2.0"}, hold.After("1.0.0", true).Versions, "a reapply lifts nothing")
	require.Equal(t, []string{"1.2.0"}, hold.After("1.1.2", true).Versions)
	require.Zero(t, hold.After("1.2.1", true))
	require.NotEmpty(t, hold.After("1.2.1", false).Inputs, "an unattended upgrade applies no settings")
}

func TestHoldCoversSettingsUntilTheyAreEditedAgain(t *testing.T) {
	t.Parallel()
	desired := request(plan.Upgrade, "1.2.0").Desired
	of, _ := desired.Component(na)
	preRuns, inputs := []string{"echo good", "echo bad", "echo better"}, []plan.Inputs{}
	for _, desired.PreRun = range preRuns {
		inputs = append(inputs, desired.Inputs(na, *of.Target))
	}
	hold := plan.Hold{Run: 5, Inputs: slices.Clone(inputs[1:2])}
	for _, desired.PreRun = range preRuns {
		require.Equal(t, desired.PreRun == "echo bad", hold.Covers(desired, of, "1.2.0", inputs[0]), desired.PreRun)
	}
}
