package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

func (s *scene) requireConditions(want ...api.Condition) {
	s.tb.Helper()
	require.Equal(s.tb, append([]api.Condition{}, want...), s.record().Conditions)
}

func (s *scene) states() (states string) {
	s.tb.Helper()
	for _, component := range s.record().Components {
		states += " " + string(component.State)
	}
	return strings.TrimSpace(states)
}

// recorded returns all that the console shows of the cluster and its runs.
func (s *scene) recorded() string {
	s.tb.Helper()
	return s.console.Call(http.MethodGet, "/clusters/"+s.id+"/runs", nil).Body + s.console.Call(http.MethodGet, "/clusters/"+s.id, nil).Body
}

// failPodsWith gives an outcome to the pods that have a variable with this value.
func (s *scene) failPodsWith(value string, outcome lab.Outcome) {
	s.cluster.SetOutcome(func(pod *corev1.Pod) lab.Outcome {
		for _, variable := range pod.Spec.Containers[0].Env {
			if variable.Value == value {
				return outcome
			}
		}
		return lab.Ready
	})
}

func (p *process) awaitOutput(s *scene, text string) {
	s.tb.Helper()
	s.pollUntil("the run prints "+text, func() bool { return strings.Contains(p.printed(), text) })
}

func TestStatusIsWhatWasLastSeen(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"preRunCommand": countedPreRun, "postRunCommand": countedPostRun})
	require.Equal(t, "unknown unknown", s.states())
	require.Nil(t, s.record().ObservedAt)
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.8.1", "aws"), "0.18.1", "--wait")

	s.unchangedBy(func() {
		s.run(getStatus).succeeds("The Node Autoscaler is at 0.18.1, and its target is 0.19.0.", "The Workload Autoscaler is not installed.")
		s.run(getStatus, "CLOUDPILOT_INSTALLER=shell").fails("The shell installer cannot report the status")
	})
	require.Equal(t, "pre\npre\n", s.hooksThatRan())
	require.Equal(t, "installed absent", s.states())
	require.NotNil(t, s.record().ObservedAt)
	require.Nil(t, s.record().KubeSystemUID)
	s.requireConditions("behind", "pending")

	s.run(upgrade).succeeds()
	s.requireConditions()
	s.cluster.SetOutcome(func(*corev1.Pod) lab.Outcome { return lab.CrashLoopBackOff })
	s.pollUntil("no pod is ready", func() bool { return s.liveField(optimizerDeployment, ".status.availableReplicas") == "" })
	s.run(getStatus).succeeds("It is not ready: Deployment cloudpilot-aws-optimizer (0 of 2 pods ready)")
	s.requireConditions("unhealthy")

	s.console.Call(http.MethodDelete, "/clusters/"+s.id+"/binding", nil).Expect(http.StatusOK)
	require.Equal(t, "unknown unknown", s.states())
	s.run(upgrade, planOnly).succeeds()
	require.Equal(t, "installed absent", s.states(), "a plan reports too")
	s.tool("helm", "uninstall", naRelease)
	s.run(upgrade).fails("nothing to upgrade")
	require.Equal(t, "absent absent", s.states(), "and so does a refusal")
	s.requireConditions()
}

func TestChoiceMadeInTheCommandShowsAsItIs(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"enableNodeAgent": true})

	s.paste(strings.Replace(s.command(installWA), "ENABLE_NODE_AGENT=true", "ENABLE_NODE_AGENT=false", 1)).succeeds()
	require.False(t, *s.record().Components[1].NodeAgent)
	s.requireConditions("pending")

	s.run(upgrade).succeeds()
	require.True(t, *s.record().Components[1].NodeAgent)
	s.requireConditions()
}

func TestFailureStaysUntilItIsMended(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	const secret = "s3cr3t-w0rd"
	s.save(object{"preRunCommand": "echo " + secret + "; [ -z \"${BREAK:-}\" ]"})

	s.run(installNA, "BREAK=1", planOnly).fails("Pre Run failed")
	require.True(t, s.runs()[0].Plan)
	s.requireConditions()
	s.run(installNA, "BREAK=1").fails("Pre Run failed").omits(commandTokenStart)
	s.startClient("BREAK=1", "run install-na demo").wait().fails("Pre Run failed")
	for _, run := range s.runs() {
		require.Equal(t, []string{"Pre Run: failed"}, stepOutcomes(run))
	}
	require.Len(t, s.runs(), 3)
	require.NotContains(t, s.recorded(), secret)
	s.requireConditions("failed")
	require.Equal(t, "unknown unknown", s.states())

	s.failPodsWith("debug", lab.ImagePullBackOff)
	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES=logLevel: debug", "CLOUDPILOT_TIMEOUT=1").fails("stays in place")
	failed := s.runs()[0].ID
	require.Equal(t, "incomplete absent", s.states())
	s.requireConditions("unhealthy", "failed")

	s.run(installNA, planOnly).succeeds()
	s.run(getStatus).succeeds()
	s.run(installWA).succeeds()
	s.requireConditions("unhealthy", "failed")
	require.Equal(t, failed, *s.record().Components[0].FailedRun)

	s.run(installNA).succeeds()
	s.run(upgrade, planOnly, "CLOUDPILOT_NA_HELM_VALUES=replicas: -1").fails()
	s.requireConditions()
}

func TestRunThatRollsOneComponentBackSaysWhatStaysInTheOther(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.8.1", "aws"), "0.18.1")
	s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.8.1", "workloadAutoscaler"), "0.4.2")
	s.giveHookOutcome(lab.CrashLoopBackOff)

	s.run(upgrade).fails("Rolled back to revision 1", "The Node Autoscaler stays changed: it is at 0.19.0 with this run's values, where it was at 0.18.1.")

	components := s.record().Components
	require.Empty(t, components[0].Conditions)
	require.Subset(t, components[1].Conditions, []api.Condition{"behind", "failed"})
	require.Empty(t, s.drift())
}

func TestInterruptedRunLeavesTheClusterPendingAndUnhealthy(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"autoUpgrade": true})
	s.run(installNA).succeeds()
	s.save(object{"preRunCommand": naValues("logLevel: debug")})
	s.failPodsWith("debug", lab.NeverReady)
	running := s.start(s.command(upgrade))
	running.awaitOutput(s, "Wait for its pods")

	running.signal(syscall.SIGINT)
	running.wait().fails("interrupted")
	s.console.Call(http.MethodPost, "/clusters/"+s.id+"/setting/revisions/1/restore", nil).Expect(http.StatusOK)

	s.requireConditions("pending", "unhealthy", "failed")
	s.run(autoUpgrade).succeeds("its last run did not finish").omits("is current")
	s.requireConditions("pending", "unhealthy", "failed")
	s.run(upgrade).succeeds().omits("hand edit")
	s.requireConditions()
}

func TestEditOfTheRecordMakesACopiedCommandStale(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	identify := func(role string) {
		s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"identity": "arn:aws:iam::012345678901:role/" + role}).Expect(http.StatusOK)
	}
	identify("first")
	text := s.command(installNA)
	identify("second")
	identify("third")

	s.unchangedBy(func() { s.paste(text).fails("This command is stale", "record has been edited") })
	s.paste(text, "CLOUDPILOT_ALLOW_STALE=true").succeeds()

	require.Contains(t, s.liveField("serviceaccount/cloudpilot-aws-optimizer", ".metadata.annotations"), "role/first")
	s.requireConditions("pending")
}

func TestFailureGivesOnlyItsOwnEventsAndNoSecret(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	const secret = "s3cr3t-w0rd-of-some-length"
	addEvent := func(name, message string) {
		s.apply("{apiVersion: v1, kind: Event, metadata: {name: " + name + ", namespace: cloudpilot}, type: Warning, reason: FailedMount, " +
			"involvedObject: {namespace: cloudpilot, name: cloudpilot-aws-optimizer-" + name + "}, message: '" + message + "'}")
	}
	s.run(installNA).succeeds()
	addEvent("old", "the earlier cause")
	s.save(object{"preRunCommand": `export CLOUDPILOT_NA_HELM_VALUES="$(cat values.yaml)"`})

	s.unchangedBy(func() {
		for values, says := range map[string]string{
			"controller: {env: [{name: T, value:" + secret + "}]}":        "value:[hidden]",
			"fullnameOverride: " + strings.Repeat("x", 45) + "_" + secret: "[value of fullnameOverride]",
		} {
			commandHomeFile(s, "values.yaml", values)
			s.run(upgrade).fails(says).omits(secret[:8])
		}
	})

	commandHomeFile(s, "values.yaml", "controller: {env: [{name: T, value: "+secret+"}]}")
	s.failPodsWith(secret, lab.Hold)
	running := s.start(s.command(upgrade), "CLOUDPILOT_TIMEOUT=4")
	running.awaitOutput(s, "Wait for its pods")
	addEvent("new", "cannot mount "+secret)
	running.wait().fails("FailedMount: cannot mount [value of controller.env.0.value]").omits("the earlier cause", secret[:8])

	require.NotContains(t, s.recorded(), secret[:8])
}
