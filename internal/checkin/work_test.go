package checkin_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

func TestWorkIsGivenOnce(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Save(s.id, object{
		"autoApply": true, "naValues": "podAnnotations: {a: '${env:HTTPS_PROXY}'}", "postRunCommand": "echo hush",
		"preRunCommand": "export HTTPS_PROXY=p KUBECONFIG=k CLOUDPILOT_NA_HELM_VALUES='replicas: 2'",
	})
	work, second := s.checkIn().Work, s.checkIn().Work
	require.Equal(t, plan.AutoApply, work.Kind)
	require.Equal(t, "replicas: 2", work.Variables["CLOUDPILOT_NA_HELM_VALUES"])
	require.NotContains(t, work.Variables, "HTTPS_PROXY")
	require.Equal(t, protocol.Variables{"HTTPS_PROXY": "p"}, work.References)
	(&played{site: s, token: work.Token}).call("pre-run-failed", object{}).Expect(403)

	run := s.begin(work)
	require.True(t, run.steps[0].StopOnDrift)
	require.Nil(t, s.checkIn().Work, "a run is alive")
	run.succeed()
	require.Equal(t, "{na}", s.query("SELECT components FROM run WHERE kind = 'auto-apply'"))
	s.tryStart(second).Expect(409, "has started")
	require.Nil(t, s.checkIn().Work)
	require.Empty(t, s.cluster().Conditions)

	// A token dies with the setting, and a run that is no longer wanted is no failure.
	s.Save(s.id, object{"naValues": nil})
	work = s.checkIn().Work
	s.Save(s.id, object{"autoApply": false})
	work.Variables["CLOUDPILOT_ALLOW_STALE"] = "true"
	s.tryStart(work).Expect(409, "have changed")
	s.Save(s.id, object{"autoApply": true})
	run = s.assigned()
	s.Call("PUT", "/value-sets/base", object{"naValues": "logLevel: debug"}).Expect(200)
	run.approve().Expect(409, "have changed")
	run.end(1)
	require.Equal(t, []api.Condition{api.ConditionPending}, s.cluster().Conditions)

	run = s.assigned()
	s.execute(`INSERT INTO rollout (name, target_release, forced, stages, status, created_by)
		VALUES ('r', '0.9.0', false, '[]', 'halted', '')`)
	s.execute(`INSERT INTO rollout_cluster (rollout_id, cluster_id, name, stage, state, previous)
		SELECT id, $1, '', 0, 'applying', '{}' FROM rollout`, s.id)
	run.approve().Expect(409, "has halted")
	run.end(1)
	s.waits(`Rollout "r" is halted`)
	s.execute("UPDATE rollout_cluster SET state = 'failed'")
	s.waits(`Rollout "r" is halted`)
	// The halt does not concern a cluster that failed before it was given the change.
	s.execute("UPDATE rollout_cluster SET previous = NULL")
	s.assigned().succeed()
	s.execute("DELETE FROM rollout")

	s.Save(s.id, object{"preRunCommand": "aws sso login"})
	s.waits("A manual run is needed")
}

func TestAChangeIsNotRepeatedIfItsRunDiesInTheRollback(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Save(s.id, object{"autoApply": true, "naValues": "replicas: 2"})
	dying := s.assigned()
	dying.callHelm()
	dying.report(protocol.Event{Type: protocol.Abandoned, Number: 1})
	s.passTime()

	s.waits("Run 2 failed")
	watch := &run.StallWatch{DB: s.DB}
	for seconds := range time.Duration(10) {
		require.NoError(t, watch.Sweep(t.Context(), time.Now().Add(5*seconds*time.Second)))
	}
	require.Contains(t, s.cluster().Conditions, api.Condition("failed"))
}

func TestOnlyAFailureIsNotRepeated(t *testing.T) {
	t.Parallel()
	s := start(t)
	s.Save(s.id, object{"autoApply": true, "naValues": "replicas: 2"})
	s.pasted(s.path + "/upgrade/sh").end(130)
	s.assigned().end(1)
	s.Save(s.id, object{"postRunCommand": "true"})
	s.waits("Run 3 failed")
	s.Call("POST", s.path+"/retry", nil).Expect(200)
	require.Contains(t, s.Call("GET", "/audit", nil).Body, "cluster.retry")
	require.NotNil(t, s.checkIn().Work)
	s.pasted(s.path + "/upgrade/sh").end(1)
	s.waits("Run 4 failed")

	// A run that stopped for a hand edit is tried again once that is gone.
	s.Save(s.id, object{"naValues": "replicas: 3"})
	s.drift("spec.replicas")
	s.assigned().end(1)
	s.waits("has hand edits")
	s.drift()
	s.assigned().succeed()

	// The upgrade of an agent that was killed is finished, although its version is in place.
	s.Save(s.id, object{"autoApply": false, "autoUpgrade": true, "targetRelease": "0.9.0"})
	s.assigned().callHelm()
	require.Nil(t, s.checkIn().Work)
	s.passTime()
	run := s.assigned()
	require.Equal(t, new("0.19.0"), s.cluster().Components[0].InstalledVersion)
	require.True(t, run.steps[0].KeepLiveValues && run.steps[0].StopOnDrift)
	run.succeed()
	require.Empty(t, s.cluster().Conditions)

	// Drift is put right until it proves to stay, or to come back.
	s.Save(s.id, object{"autoApply": true, "onDrift": "overwrite"})
	s.drift("added")
	run = s.assigned()
	require.False(t, run.steps[0].StopOnDrift)
	run.succeed("added")
	s.waits("stay or come back")
	for range 2 {
		s.drift("spec.replicas")
		s.assigned().succeed()
	}
	s.drift("spec.replicas")
	s.waits("stay or come back")
}
