package rollout_test

import (
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
)

func TestARolloutThatCannotWorkDoesNotStart(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev team=x", "b env=prod")
	f.Call("PATCH", "/releases/0.8.0", object{"withdrawn": true}).Expect(200)
	all, stale := f.stages(""), toValues(newValues)
	stale.ValueSet.BaseRevision = new(int64(4))
	both := toValues(newValues)
	both.TargetRelease = newer
	for says, request := range map[string]rollout.Request{
		"Give one of the two":     {Change: both, Stages: all},
		"from 1 to 50 stages":     {Change: toNewer},
		"printable":               {Name: "a\nb", Change: toNewer, Stages: all},
		"negative limit":          {Change: toNewer, Stages: []rollout.Stage{{MaxParallel: -1}}},
		"soak time of stage 2":    {Change: toNewer, Stages: []rollout.Stage{{}, {Soak: -time.Second}}},
		"not a published release": {Change: rollout.Change{TargetRelease: "9.9.9"}, Stages: all},
		"is withdrawn":            {Change: rollout.Change{TargetRelease: "0.8.0"}, Stages: all},
		"would reach: a, b":       {Change: toNewer, Stages: f.stages("env=dve")},
		"since baseRevision":      {Change: stale, Stages: all},
		"This concerns b":         {Change: toValues("podLabels: {team: '${labels.team}'}"), Stages: f.stages("env=dev", "")},
	} {
		_, err := f.service.Start(t.Context(), admin, request)
		require.ErrorAs(t, err, new(*refusal.Error), says)
		require.ErrorContains(t, err, says)
	}
	require.Empty(t, f.column("SELECT id FROM rollout UNION SELECT id FROM value_set_revision"))
}

func TestAReleaseIsCheckedAgainstEveryClustersValues(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=prod")
	f.save("b", object{"waValues": oldValues})
	archive := charttest.Of(t, "workload-autoscaler", "0.5.1", map[string]string{
		"values.yaml": "podLabels: {}", "templates/all.yaml": `{{ if .Values.podLabels }}{{ fail "No labels." }}{{ end }}`,
	})
	chart := object{"repository": repotest.HTTP(t, "", "", archive), "name": "workload-autoscaler", "version": "0.5.1"}
	f.Call("PUT", "/releases/1.0.0", object{"charts": object{"workloadAutoscaler": chart}}).Expect(200)
	change := rollout.Change{TargetRelease: "v1.0.0"}

	_, err := f.try(change, f.stages("env=dev", "env=prod"))
	require.ErrorAs(t, err, new(*changeset.RejectedError))
	require.ErrorContains(t, err, "This concerns b")
	f.requireAllHave(olderChart, "a")

	forced := rollout.Request{Change: change, Stages: f.stages(""), Options: changeset.Options{Force: true}}
	_, err = f.service.Start(t.Context(), admin, forced)
	require.NoError(t, err)
	f.requireAllHave("0.5.1", "b")
}

func TestADryRunSaysWhatNothingWouldApply(t *testing.T) {
	t.Parallel()
	f := start(t, "ahead env=dev", "current env=dev", "manual env=dev", "other")
	for name, release := range map[string]string{"ahead": newer, "manual": "0.8.0"} {
		f.save(name, object{"targetRelease": release})
		f.apply(name)
	}
	f.add("unseen env=dev")
	const everything = "SELECT cluster::text FROM cluster UNION ALL SELECT name FROM rollout ORDER BY 1"
	before := f.column(everything)

	checked, err := f.service.Start(t.Context(), admin, rollout.Request{
		Change: rollout.Change{TargetRelease: older}, Stages: f.stages("env=test", "env=dev"),
		Options: changeset.Options{DryRun: true},
	})

	require.NoError(t, err)
	require.Equal(t, before, f.column(everything))
	require.Equal(t, "other", checked.Uncovered.String())
	require.Equal(t, []string{"Stage 1 has no cluster that this would change, so it tries nothing out."}, checked.Warnings)
	reasons := map[string]string{}
	for _, group := range checked.Unattended {
		reasons[group.Clusters.String()] = group.Reason
	}
	require.Len(t, reasons, 3)
	require.Contains(t, reasons["ahead"], "downgrade")
	require.Contains(t, reasons["manual"], "no agent")
	require.Contains(t, reasons["unseen"], "No autoscaler is known")
}

func TestAComponentWithNoTargetNeverCountsAsApplied(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.ids["a"] = uuid.MustParse(f.AddCluster("aws", "a"))
	f.run("a", func(id int64, of cluster.Cluster, _ plan.Desired) {
		of.FinishChange(component.NA, id, "0.20.0", &plan.Inputs{})
		of.FinishChange(component.WA, id, olderChart, &plan.Inputs{})
	})
	chart := object{"repository": repotest.HTTP(t, "", "", charttest.Of(t, "tiny", "0.20.0", nil)), "name": "tiny", "version": "0.20.0"}
	f.Call("PUT", "/releases/1.0.0", object{"charts": object{"aws": chart}}).Expect(200)

	r := f.roll(rollout.Change{TargetRelease: "1.0.0"}, f.stages(""))
	r.is("succeeded a:done")
	require.Len(t, r.Warnings, 2)
	require.Contains(t, r.Warnings[0], "tries nothing out")
	require.Contains(t, r.Warnings[1], "no chart for an autoscaler that is installed in a")

	r = f.roll(toValues(newValues), f.stages(""))
	r.is("running a:applying")
	require.Contains(t, r.Unattended[0].Reason, "no chart for the Workload Autoscaler")
}

func TestTwoRolloutsCannotChangeTheSameThingOnACluster(t *testing.T) {
	t.Parallel()
	f := start(t, "a env=dev", "b env=prod", "c env=prod team=x")
	race := func(change rollout.Change, stages []rollout.Stage) (winner started) {
		var racing sync.WaitGroup
		winners := make(chan rollout.Checked, 4)
		for range cap(winners) {
			racing.Go(func() {
				if checked, err := f.try(change, stages); err == nil {
					winners <- checked
				} else {
					assert.True(t, refusal.Conflict.Is(err), err)
				}
			})
		}
		racing.Wait()
		require.Len(t, winners, 1)
		return started{f, <-winners}
	}
	first := race(toNewer, []rollout.Stage{{Selector: selector(t, "env=prod"), MaxParallel: 1}})
	race(toValues(newValues), f.stages(""))

	f.roll(toNewer, f.stages("env=dev"))
	_, err := f.try(toNewer, f.stages("team=x"))
	require.ErrorContains(t, err, "the target release of c")
	first.skip("c")
	f.roll(toNewer, f.stages("team=x"))
}
