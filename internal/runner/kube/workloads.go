package kube

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

const notEnded = "status.phase!=Succeeded,status.phase!=Failed"

// PodsOn lists the pods that hold room on a node.
func (c *Cluster) PodsOn(ctx context.Context, node string) ([]corev1.Pod, error) {
	return c.pods(ctx, metav1.NamespaceAll, notEnded+",spec.nodeName="+node)
}

// PodsIn lists the pods that count against a namespace's quotas.
func (c *Cluster) PodsIn(ctx context.Context, namespace string) ([]corev1.Pod, error) {
	return c.pods(ctx, namespace, notEnded)
}

func (c *Cluster) pods(ctx context.Context, namespace, selector string) ([]corev1.Pod, error) {
	list, err := c.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
}

// Quotas lists a namespace's.
func (c *Cluster) Quotas(ctx context.Context, namespace string) ([]corev1.ResourceQuota, error) {
	list, err := c.Client.CoreV1().ResourceQuotas(namespace).List(ctx, everything)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Controllers lists the Deployments, in every namespace, that run a Karpenter or the chart of this name.
func (c *Cluster) Controllers(ctx context.Context, chart string) (found []plan.Controller, err error) {
	err = eachListed(ctx, c.Client.AppsV1().Deployments(metav1.NamespaceAll).List, func(deployment *appsv1.Deployment) {
		if plan.IsController(deployment, chart) {
			release := component.ReleaseOf(deployment.Annotations)
			found = append(found, plan.Controller{Namespace: deployment.Namespace, Name: deployment.Name, Release: release})
		}
	})
	return found, err
}
