package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

var dedicated = []corev1.Taint{{Key: "example.com/dedicated", Value: "platform", Effect: corev1.TaintEffectNoSchedule}}

func TestNodeIsReadyWithOnlyWhatWasAskedFor(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "a", Labels: map[string]string{"pool": "platform"}, Taints: dedicated, ProviderID: "aws:///zone/i-1"})
	node, err := f.Client.CoreV1().Nodes().Get(t.Context(), "a", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"kubernetes.io/hostname": "a", "kubernetes.io/os": "linux", "pool": "platform"}, node.Labels)
	assert.Equal(t, corev1.NodeSpec{Taints: dedicated, ProviderID: "aws:///zone/i-1"}, node.Spec)
	require.Len(t, node.Status.Conditions, 1)
	assert.Equal(t, corev1.NodeReady, node.Status.Conditions[0].Type)
	assert.Equal(t, corev1.ConditionTrue, node.Status.Conditions[0].Status)
}

func TestPodWaitsForANodeThatItFits(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "tainted", Taints: dedicated})
	f.create(t, barePod)
	f.kubectl(t, "wait pod/bare --for=condition=PodScheduled=False")
	f.awaitPods(t, "Pending")

	f.AddNode(t, lab.Node{Name: "plain"})
	f.awaitPods(t, "Running running ready")
}
