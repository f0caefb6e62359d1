package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

func (s *scene) awaitConditions(want ...api.Condition) {
	s.tb.Helper()
	s.pollUntil("the conditions are those expected", func() bool { return slices.Equal(want, s.record().Conditions) })
}

// runOutcomes returns each run as "kind status", oldest first.
func (s *scene) runOutcomes() (outcomes []string) {
	s.tb.Helper()
	for _, run := range slices.Backward(s.runs()) {
		outcomes = append(outcomes, run.Kind+" "+string(run.Status))
	}
	return outcomes
}

// awaitRuns waits for the runs that follow some, and requires that they are all.
func (s *scene) awaitRuns(before []string, want ...string) []string {
	s.tb.Helper()
	want = slices.Concat(before, want)
	s.pollUntil("a run has ended", func() bool {
		outcomes := s.runOutcomes()
		return len(outcomes) >= len(want) && !strings.HasSuffix(outcomes[len(want)-1], " running")
	})
	require.Equal(s.tb, want, s.runOutcomes())
	return want
}

func TestReadOnlyAgentReportsAndCannotWrite(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.addMutatingWebhook()
	s.save(object{"targetRelease": "0.8.1", "naValues": "controller: {resources: {limits: {cpu: 1000m, memory: 1Gi}}}"})
	// The Workload Autoscaler's namespace is never made, so the agent has no rights there.
	elsewhere := object{"wa": object{"name": "wa", "namespace": "absent"}}
	s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"helmReleases": elsewhere}).Expect(http.StatusOK)
	agent := s.installAgent()
	s.run(installNA).succeeds()
	s.tool("kubectl", "annotate", optimizerDeployment, "example.com/endpoints=some", "--field-manager", "controller")
	s.save(object{"targetRelease": nil, "autoUpgrade": true, "autoApply": true})
	audited := s.console.Call(http.MethodGet, "/audit", nil).Body

	s.unchangedBy(func() {
		agent.start().awaitLog("may only read")
		s.requireConditions("behind")
		require.Equal(t, "0.18.1", *s.record().Components[0].InstalledVersion)
	})

	s.cluster.SetOutcome(func(pod *corev1.Pod) lab.Outcome {
		if pod.Namespace == namespace {
			return lab.NeverReady
		}
		return lab.Ready
	})
	s.tool("kubectl", "set", "resources", optimizerDeployment, "--limits", "memory=4Gi", "--field-manager", "script")
	s.tool("kubectl", "patch", optimizerDeployment, "--type", "json",
		"--patch", `[{"op": "remove", "path": "/spec/template/spec/nodeSelector"}]`)
	s.tool("kubectl", "delete", "service", "cloudpilot-aws-optimizer")
	s.pollUntil("the edits are reported", func() bool { return len(s.drift()) >= 3 })
	require.ElementsMatch(t, []string{
		"Service/cloudpilot-aws-optimizer .", optimizer + " " + memoryLimit,
		optimizer + " spec.template.spec.nodeSelector.kubernetes.io/os",
	}, s.drift())
	s.awaitConditions("behind", "drifted", "unhealthy")
	require.Equal(t, []string{"install-na succeeded"}, s.runOutcomes())
	require.Equal(t, audited, s.console.Call(http.MethodGet, "/audit", nil).Body)

	// Anyone may create the reviews with which to ask this.
	rights := s.paste("kubectl auth can-i --list --no-headers --namespace cloudpilot | grep -v selfsubject",
		"KUBECONFIG="+agent.kubeconfig)
	require.NotRegexp(t, `\b(create|update|patch|delete|bind|escalate)\b|\[\*\]\n`, rights.succeeds("secrets").output)
	s.paste("kubectl get secrets --namespace kube-system", "KUBECONFIG="+agent.kubeconfig).fails("forbidden")
}

func TestTwoAgentsApplyEachChangeOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"targetRelease": "0.8.0"})
	s.run(installNA).succeeds()
	s.run(installWA).succeeds()
	runs := s.runOutcomes()
	agent := s.installAgent(mayApply)
	copies := []*agentProcess{agent.start("TEAM=from-the-agent"), agent.start("TEAM=from-the-agent")}

	s.save(object{
		"targetRelease": nil, "autoUpgrade": true, "autoApply": true,
		"preRunCommand": countedPreRun + naValues("logLevel: debug"), "postRunCommand": countedPostRun,
	})
	s.awaitRuns(runs, "auto-upgrade succeeded")
	require.Equal(t, "0.19.0", *s.record().Components[0].InstalledVersion)
	require.Nil(t, s.values(naRelease)["logLevel"], "only running Pre Run would tell its values")
	copies[0].awaitLog("A manual run is needed")

	s.putOverlay("spot", pricedAt("1"))
	s.save(object{"preRunCommand": naValues("logLevel: debug"), "naValues": "podLabels: {team: '${env:TEAM}'}"})
	s.awaitConditions()
	runs = s.runOutcomes()
	require.Equal(t, "auto-apply succeeded", runs[len(runs)-1])
	applied := s.values(naRelease)
	require.Equal(t, []any{"debug", "from-the-agent"}, []any{applied["logLevel"], dig(applied, "podLabels", "team")})
	require.Contains(t, s.liveOverlays(), "spot")

	s.tool("kubectl", "scale", optimizerDeployment, "--replicas", "1")
	s.awaitConditions("drifted")
	s.save(object{"preRunCommand": naValues("logLevel: error")})
	runs = s.awaitRuns(runs, "auto-apply failed")
	copies[1].awaitLog("which the agent leaves alone")
	require.Equal(t, "1", s.liveField(optimizerDeployment, ".spec.replicas"))
	s.save(object{"onDrift": "overwrite"})
	s.awaitRuns(runs, "auto-apply succeeded")
	require.Equal(t, "2", s.liveField(optimizerDeployment, ".spec.replicas"))

	require.Empty(t, s.hooksThatRan())
	for _, each := range copies {
		each.stop()
		require.NotContains(t, each.printed(), "from-the-agent")
		require.NotContains(t, each.printed(), agent.key)
	}
}

func TestAgentFinishesWhatWasCutShortAndAppliesNothingTwice(t *testing.T) {
	t.Parallel()
	var console outage
	s := newScene(t, setup{console: apptest.Config{Wrap: console.wrap}})
	s.save(object{"targetRelease": "0.8.1", "autoApply": true})
	s.run(installNA).succeeds()
	agent, runs := s.installAgent(mayApply), s.runOutcomes()
	// stopInTheWait saves a change, and stops the agent while the change's pods are not ready.
	stopInTheWait := func(running *agentProcess, level string, change object) {
		s.failPodsWith(level, lab.Hold)
		waits := strings.Count(running.printed(), "Wait for its pods")
		change["naValues"] = "logLevel: " + level
		s.save(change)
		s.pollUntil("the run waits", func() bool {
			return strings.Count(running.printed(), "Wait for its pods") > waits
		})
		running.stop()
		require.NotContains(t, s.record().Conditions, api.Condition("failed"))
		_, err := s.console.DB.Pool.Exec(t.Context(),
			"UPDATE run SET reported_at = now() - interval '1 hour' WHERE status = 'running'")
		require.NoError(t, err)
		runs = append(runs, "auto-apply stalled")
	}

	stopInTheWait(agent.start(), "debug", object{"targetRelease": nil})
	// The console also goes away before it hears how the next run ends.
	console.endUntil(lastCall{route: "/installer/approve", answered: true})
	s.cluster.SetOutcome(nil)
	second := agent.start()
	second.awaitLog("The run succeeded")
	second.awaitLog("The check-in failed")
	console.endUntil(lastCall{route: "/never"})
	runs = s.awaitRuns(runs, "auto-apply succeeded")
	s.awaitConditions()
	require.Equal(t, []string{"aws-optimizer-0.18.1 superseded", "aws-optimizer-0.19.0 deployed"}, s.history(naRelease))

	stopInTheWait(second, "error", object{})
	agent.start("CLOUDPILOT_TIMEOUT=1").awaitLog("does not repeat it")
	s.awaitRuns(runs, "auto-apply failed")
	require.Equal(t, "debug", s.values(naRelease)["logLevel"], "as before the run that was cut short")
}

func TestAgentThatIsKilledInAHookDoesNotGoBackAndForth(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"targetRelease": "0.8.1", "autoUpgrade": true})
	s.run(installWA).succeeds()
	agent, await := s.installAgent(mayApply), s.giveHookOutcome(lab.Hold)
	s.save(object{"targetRelease": "0.9.0"})
	doomed := agent.start()
	await()
	doomed.kill()
	s.cluster.SetOutcome(nil)
	s.updateRuns("reported_at = now() - interval '1 hour', held_at = held_at - interval '1 hour', presumed_dead = true")

	agent.start().awaitLog("The run succeeded")

	s.awaitConditions()
	require.Equal(t, []string{
		"workload-autoscaler-0.4.2 superseded", "workload-autoscaler-0.5.0 failed", "workload-autoscaler-0.5.0 deployed",
	}, s.history(waRelease))
}
