package lab

import (
	"context"
	"errors"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node describes a node to add. It has ample capacity.
type Node struct {
	Name string
	// Labels are laid over kubernetes.io/hostname and kubernetes.io/os=linux, the only ones that a node gets by itself.
	Labels     map[string]string
	Taints     []corev1.Taint
	ProviderID string
}

// AddNode returns once the node is Ready, with no taints but its own.
func (c *Cluster) AddNode(tb testing.TB, node Node) {
	tb.Helper()
	labels := map[string]string{corev1.LabelHostname: node.Name, corev1.LabelOSStable: "linux"}
	maps.Copy(labels, node.Labels)
	must(tb, "add node "+node.Name, func(ctx context.Context) error {
		nodes := c.Client.CoreV1().Nodes()
		_, err := nodes.Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: labels},
			Spec:       corev1.NodeSpec{Taints: node.Taints, ProviderID: node.ProviderID},
		}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		return c.await(ctx, func(ctx context.Context) error {
			live, err := nodes.Get(ctx, node.Name, metav1.GetOptions{})
			if err == nil && len(live.Status.Conditions) == 0 {
				return errors.New("the kubelet has not reported")
			}
			return err
		})
	})
}

// reportNode reports only once, so a test may change a node's status afterwards.
func (k *kubelet) reportNode(ctx context.Context, node *corev1.Node) error {
	if len(node.Status.Conditions) > 0 {
		return nil
	}
	node.Status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
		corev1.ResourcePods:             resource.MustParse("500"),
	}
	node.Status.Allocatable = node.Status.Capacity
	node.Status.Conditions = []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
		LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
	}}
	_, err := k.api.Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
	return err
}
