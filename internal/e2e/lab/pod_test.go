package lab_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const barePod = `
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  initContainers: [{name: setup, image: none}, {name: sidecar, image: none, restartPolicy: Always}]
  containers: [{name: main, image: none}]
`

// describe gives a pod's phase, the state of its containers, and whether it is ready.
func describe(pod *corev1.Pod) string {
	words := []string{string(pod.Status.Phase)}
	for _, container := range pod.Status.ContainerStatuses {
		switch state := container.State; {
		case state.Waiting != nil:
			words = append(words, state.Waiting.Reason)
		case state.Terminated != nil:
			words = append(words, state.Terminated.Reason)
		default:
			words = append(words, "running")
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			words = append(words, "ready")
		}
	}
	return strings.Join(words, " ")
}

// awaitPods waits until the pods of the default namespace have the given descriptions, in the order of their names.
func (f fixture) awaitPods(t *testing.T, want ...string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		pods, err := f.Client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
		require.NoError(c, err)
		var got []string
		for _, pod := range pods.Items {
			got = append(got, describe(&pod))
		}
		assert.Equal(c, want, got)
	})
}

func always(outcome lab.Outcome) func(*corev1.Pod) lab.Outcome {
	return func(*corev1.Pod) lab.Outcome { return outcome }
}

func TestExistingPodFollowsEachNewOutcome(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "a"})
	f.create(t, barePod)
	f.awaitPods(t, "Running running ready")
	for _, step := range []struct {
		outcome lab.Outcome
		want    string
	}{
		{lab.Hold, "Pending ContainerCreating"},
		{lab.ImagePullBackOff, "Pending ImagePullBackOff"},
		{lab.CrashLoopBackOff, "Running CrashLoopBackOff"},
		{lab.NeverReady, "Running running"},
		{lab.Ready, "Running running ready"},
	} {
		f.SetOutcome(always(step.outcome))
		f.awaitPods(t, step.want)
	}
}

func TestDeletedPodGoesAway(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "a"})
	f.create(t, barePod)
	f.awaitPods(t, "Running running ready")
	require.NoError(t, f.Client.CoreV1().Pods("default").Delete(t.Context(), "bare", metav1.DeleteOptions{}))
	f.awaitPods(t)
}

func TestJobsEndAsChosen(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "a"})
	f.SetOutcome(func(pod *corev1.Pod) lab.Outcome {
		if strings.HasPrefix(pod.Name, "bad-") {
			return lab.CrashLoopBackOff
		}
		return lab.Ready
	})
	for _, name := range []string{"bad", "good"} {
		f.create(t, fmt.Sprintf(`
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec:
  backoffLimit: 0
  template: {spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}
`, name))
	}
	f.awaitPods(t, "Failed Error", "Succeeded Completed")
	f.kubectl(t, "wait job/bad --for=condition=Failed")
	f.kubectl(t, "wait job/good --for=condition=Complete")
}
