package e2e

import (
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const (
	skipPlacementCheck = "CLOUDPILOT_SKIP_PLACEMENT_CHECK=true"
	// doomedTimeout is for a command that can only fail. The scheduler has that long to give its reason.
	doomedTimeout = "CLOUDPILOT_TIMEOUT=8"

	nodeAgentObject = "daemonset/cloudpilot-node-agent"
	podSelectorPath = ".spec.template.spec.nodeSelector"
)

// giveHookOutcome decides the fate of the certificate Job of the newest chart, and returns a function that waits for its pod.
func (s *scene) giveHookOutcome(outcome lab.Outcome) (await func()) {
	reached := make(chan struct{})
	announce := sync.OnceFunc(func() { close(reached) })
	s.cluster.SetOutcome(func(pod *corev1.Pod) lab.Outcome {
		if pod.Labels["app.kubernetes.io/component"] != "cert-generator" || pod.Labels["app.kubernetes.io/version"] != "0.5.0" {
			return lab.Ready
		}
		announce()
		return outcome
	})
	return func() {
		s.tb.Helper()
		select {
		case <-reached:
		case <-time.After(patience):
			require.FailNow(s.tb, "the certificate Job did not start")
		}
	}
}

// killInHook runs a command until Helm waits for the certificate Job, and kills all of it.
func (s *scene) killInHook(route string, env ...string) {
	s.tb.Helper()
	await := s.giveHookOutcome(lab.Hold)
	running := s.start(s.command(route), env...)
	await()
	running.signal(syscall.SIGKILL)
	running.wait().fails()
	s.cluster.SetOutcome(nil)
}

func (s *scene) updateRuns(assignment string) {
	s.tb.Helper()
	_, err := s.console.DB.Pool.Exec(s.tb.Context(), "UPDATE run SET "+assignment+" WHERE status = 'running'")
	require.NoError(s.tb, err)
}

// skipTheWatch leaves the unfinished runs as ten seconds of watching them would.
func (s *scene) skipTheWatch() { s.updateRuns("presumed_dead = true") }

// pollUntil asks on the test's own goroutine, so the condition may use the scene.
func (s *scene) pollUntil(what string, condition func() bool) {
	s.tb.Helper()
	deadline, ticks := time.Now().Add(patience), time.Tick(100*time.Millisecond)
	for !condition() {
		require.True(s.tb, (<-ticks).Before(deadline), "gave up waiting until %s", what)
	}
}

func TestUpgradeWhosePodsCannotScheduleIsRolledBack(t *testing.T) {
	t.Parallel()
	// The runner then also has to roll back to a revision that was applied on the client's side.
	s := newScene(t, setup{helm: "helm3"})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.8.1", "aws"), "0.18.1")
	s.save(object{"preRunCommand": naValues("nodeSelector: {example.com/pool: absent}"), "postRunCommand": countedPostRun})

	s.run(upgrade, skipPlacementCheck, doomedTimeout).fails(
		"warning: Deployment cloudpilot-aws-optimizer fits no node", "didn't match Pod's node affinity/selector",
		"Rolled back to revision 1", "The CRDs were not undone")

	require.JSONEq(t, `{"kubernetes.io/os": "linux"}`, s.liveField(optimizerDeployment, podSelectorPath))
	require.Equal(t, "aws-optimizer-0.18.1 deployed", s.history(naRelease)[2])
	require.Empty(t, s.hooksThatRan())
	require.True(t, s.record().PendingChanges)
	run := s.runs()[0]
	require.Equal(t, api.RunStatusFailed, run.Status)
	require.Contains(t, stepOutcomes(run), "Wait for its pods: failed")
}

func TestUpgradeWhoseHookFailsIsRolledBack(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.9.0", "workloadAutoscaler"), "0.5.0")
		s.save(object{"preRunCommand": waValues("nodeAgent: {nodeSelector: {example.com/pool: absent}}"), "postRunCommand": countedPostRun})
		s.giveHookOutcome(lab.CrashLoopBackOff)

		s.run(upgrade).fails("Pod cloudpilot-cert-generator-", "Error, exit code 1", "Rolled back to revision 1", "The CRDs were not undone")

		require.Empty(t, s.liveField(nodeAgentObject, podSelectorPath))
		require.Equal(t, "workload-autoscaler-0.5.0 deployed", s.history(waRelease)[2])
		require.Empty(t, s.hooksThatRan())
		require.True(t, s.record().PendingChanges)
	})
}

func TestFailedFirstInstallStaysAndARerunFreesItsStuckPod(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{nodes: []lab.Node{node("platform-a", "a", "platform", dedicated)}})
	const tolerant = "tolerations: [{operator: Exists}]\ncertGenerator: {tolerations: [{operator: Exists}]}\n"
	s.save(object{"preRunCommand": waValues(tolerant)})
	s.giveHookOutcome(lab.CrashLoopBackOff)

	s.run(installWA, skipPlacementCheck).fails("stays in place for inspection").omits("Roll back")

	require.Equal(t, []string{"workload-autoscaler-0.5.0 failed"}, s.history(waRelease))
	s.pollUntil("the metrics pod is stuck", func() bool { return slices.Equal([]string{""}, s.nodesOf("victoria-metrics")) })

	s.cluster.SetOutcome(nil)
	s.save(object{"preRunCommand": waValues(tolerant + "victoriaMetrics: {tolerations: [{operator: Exists}]}")})
	s.run(installWA).succeeds("Deleted pod cloudpilot-victoria-metrics-0")
	require.Equal(t, []string{"platform-a"}, s.nodesOf("victoria-metrics"))
}

func TestUpgradeResumesAfterCtrlC(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.7.0", "workloadAutoscaler"), "0.3.0")
	s.save(object{"postRunCommand": countedPostRun})
	await := s.giveHookOutcome(lab.Hold)
	running := s.start(s.command(upgrade))
	await()

	running.signal(syscall.SIGINT)

	require.Equal(t, 130, running.wait().fails("The run was interrupted").status)
	require.Equal(t, []string{"workload-autoscaler-0.4.2 deployed", "workload-autoscaler-0.5.0 failed"}, s.history(waRelease)[1:])
	require.Equal(t, api.RunStatusFailed, s.runs()[0].Status)
	require.Equal(t, "0.4.2", *s.record().Components[1].InstalledVersion)
	require.Empty(t, s.hooksThatRan())

	s.cluster.SetOutcome(nil)
	s.run(upgrade).succeeds("from 0.4.2 to 0.5.0").omits("from 0.3.0", "Waiting to see")
	require.Equal(t, "post\n", s.hooksThatRan())
	require.False(t, s.record().PendingChanges)
}

func TestRunUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	await := s.giveHookOutcome(lab.Hold)
	commandHomeFile(s, "install.sh", s.command(installWA))
	running := s.start("exec nohup bash install.sh")
	await()

	running.signal(syscall.SIGHUP)
	s.cluster.SetOutcome(nil)

	running.wait().succeeds("Done: ")
}

func TestKilledUpgradeIsUndoneByTheNextRun(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.9.0", "workloadAutoscaler"), "0.5.0")
		s.killInHook(upgrade, `NODE_AGENT_NODE_SELECTOR={"example.com/pool": "absent"}`)
		require.Equal(t, "workload-autoscaler-0.5.0 pending-upgrade", s.history(waRelease)[1])
		require.NotEmpty(t, s.liveField(nodeAgentObject, podSelectorPath))
		// The watch is the console's, so once is enough.
		if helm == "helm3" {
			s.skipTheWatch()
		}

		s.run(upgrade).succeeds("Revision 2 is pending-upgrade, so the release first goes back to revision 1.")

		require.Empty(t, s.liveField(nodeAgentObject, podSelectorPath))
		runs := s.runs()
		require.Equal(t, []api.RunStatus{api.RunStatusSucceeded, api.RunStatusStalled}, []api.RunStatus{runs[0].Status, runs[1].Status})
	})
}

func TestKilledFirstInstallIsClearedByTheNextRun(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.killInHook(installWA)
	require.Equal(t, []string{"workload-autoscaler-0.5.0 pending-install"}, s.history(waRelease))
	s.skipTheWatch()

	s.run(installWA).succeeds("Revision 1 is pending-install")

	require.Equal(t, []string{"workload-autoscaler-0.5.0 deployed"}, s.history(waRelease))
}

func TestLiveRunIsNeverTakenOverAndStallsOnlyWhileSilent(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	await := s.giveHookOutcome(lab.Hold)
	running := s.start(s.command(installWA))
	await()
	status := func() api.RunStatus {
		runs := s.runs()
		return runs[len(runs)-1].Status
	}

	running.signal(syscall.SIGSTOP)
	s.pollUntil("the run is stalled", func() bool {
		// A report that was already on its way would undo a single update.
		s.updateRuns("reported_at = now() - interval '1 hour'")
		return status() == api.RunStatusStalled
	})
	running.signal(syscall.SIGCONT)
	s.pollUntil("the run reports again", func() bool { return status() == api.RunStatusRunning })

	s.unchangedBy(func() {
		s.run(installWA).fails("Another run is in progress")
		s.run(uninstall).fails("Another run is in progress")
	})

	s.cluster.SetOutcome(nil)
	running.wait().succeeds()
	require.Equal(t, []string{"workload-autoscaler-0.5.0 deployed"}, s.history(waRelease))
	require.Equal(t, api.RunStatusSucceeded, status())
}

func TestRunTakesBackFieldsThatWereEditedByHand(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{helm: "helm3"})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.9.0", "aws"), "0.19.0")
	s.useHelm("helm4")

	for _, lastWriter := range []string{"Helm 3", "the runner"} {
		s.tool("kubectl", "scale", optimizerDeployment, "--replicas", "3")
		s.tool("kubectl", "set", "image", optimizerDeployment, "optimizer=example.com/patched:1")

		s.run(upgrade).succeeds()

		require.Equal(t, "2", s.liveField(optimizerDeployment, ".spec.replicas"), "after %s", lastWriter)
		require.True(t, strings.HasPrefix(s.liveField(optimizerDeployment, ".spec.template.spec.containers[0].image"), "registry.k8s.io/pause"), "after %s", lastWriter)
	}
}

func TestStrategySwitchesToRecreateAndBack(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.9.0", "aws"), "0.19.0")

		s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=strategy: {type: Recreate, rollingUpdate: null}").succeeds()
		require.JSONEq(t, `{"type": "Recreate"}`, s.liveField(optimizerDeployment, ".spec.strategy"))

		s.run(upgrade).succeeds()
		require.Equal(t, "RollingUpdate", s.liveField(optimizerDeployment, ".spec.strategy.type"))
	})
}

func TestFirstInstallThatNeverBecomesReadyGivesTheKubeletsReason(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"postRunCommand": countedPostRun})
	s.cluster.SetOutcome(func(*corev1.Pod) lab.Outcome { return lab.ImagePullBackOff })

	s.run(installNA, doomedTimeout).fails("ImagePullBackOff: Back-off pulling image", "stays in place for inspection")

	require.Len(t, s.nodesOf("optimizer"), 2)
	require.Empty(t, s.hooksThatRan())
	require.Nil(t, s.record().Components[0].InstalledVersion)

	s.cluster.SetOutcome(nil)
	s.run(installNA).succeeds()
	require.Equal(t, "post\n", s.hooksThatRan())
}
