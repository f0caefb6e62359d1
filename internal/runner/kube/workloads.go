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

// Controllers searches every namespace for the installs of some components, given the published charts of each.
// It returns one Deployment for each install.
func (c *Cluster) Controllers(ctx context.Context, charts map[component.Name][]string,
) (map[component.Name][]plan.Controller, error) {
	found := map[component.Name][]plan.Controller{}
	for name := range charts {
		found[name] = nil
	}
	err := eachListed(ctx, c.Client.AppsV1().Deployments(metav1.NamespaceAll).List, func(deployment *appsv1.Deployment) {
		for name, published := range charts {
			controller, runsIt := plan.ControllerOf(deployment, name, published)
			sameRelease := func(other plan.Controller) bool {
				return other.Release.Name != "" && other.Release == controller.Release
			}
			if runsIt && !slices.ContainsFunc(found[name], sameRelease) {
				found[name] = append(found[name], controller)
			}
		}
	})
	return found, err
}

// UnsettledReleases lists the Helm releases, in every namespace, that have a revision which is pending or has failed.
func (c *Cluster) UnsettledReleases(ctx context.Context) (releases []component.Release, err error) {
	unsettled := metav1.ListOptions{
		LabelSelector: "owner=helm,status in (pending-install,pending-upgrade,pending-rollback,failed)",
	}
	list, err := c.metadata.Resource(secretResource).List(ctx, unsettled)
	if err != nil {
		return nil, err
	}
	for _, secret := range list.Items {
		releases = append(releases, component.Release{Name: secret.Labels["name"], Namespace: secret.Namespace})
	}
	return slices.Compact(releases), nil
}
