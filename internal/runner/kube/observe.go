package kube

import (
	"cmp"
	"context"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

var (
	everything     = metav1.ListOptions{}
	secretResource = corev1.SchemeGroupVersion.WithResource("secrets")
)

// KubeSystemUID returns the UID that identifies the cluster.
func (c *Cluster) KubeSystemUID(ctx context.Context) (string, error) {
	namespace, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	return string(namespace.UID), err
}

// Namespace describes a namespace, or returns nil if there is none of that name. It reads no Secret's data.
func (c *Cluster) Namespace(ctx context.Context, name string) (*plan.Namespace, error) {
	live, err := c.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	secrets, errSecrets := c.Names(ctx, secretResource, name)
	statefulSets, errStatefulSets := c.Client.AppsV1().StatefulSets(name).List(ctx, everything)
	daemonSets, errDaemonSets := c.Client.AppsV1().DaemonSets(name).List(ctx, everything)
	if err := cmp.Or(errSecrets, errStatefulSets, errDaemonSets); err != nil {
		return nil, err
	}
	namespace := &plan.Namespace{
		Terminating: live.Status.Phase == corev1.NamespaceTerminating, Secrets: secrets,
		StatefulSets: map[string][]string{}, DaemonSets: map[string][]string{},
	}
	for _, set := range statefulSets.Items {
		namespace.StatefulSets[set.Name] = StorageClassesOf(&set)
	}
	for _, set := range daemonSets.Items {
		namespace.DaemonSets[set.Name] = hostPathsOf(set.Spec.Template.Spec)
	}
	return namespace, nil
}

// StorageClassesOf lists the classes that a StatefulSet's claim templates name.
func StorageClassesOf(set *appsv1.StatefulSet) (classes []string) {
	for _, claim := range set.Spec.VolumeClaimTemplates {
		if class := claim.Spec.StorageClassName; class != nil && *class != "" {
			classes = append(classes, *class)
		}
	}
	return classes
}

func hostPathsOf(pod corev1.PodSpec) (paths []string) {
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			paths = append(paths, volume.HostPath.Path)
		}
	}
	return paths
}

// StorageClasses lists the cluster's.
func (c *Cluster) StorageClasses(ctx context.Context) (classes []plan.StorageClass, err error) {
	list, err := c.Client.StorageV1().StorageClasses().List(ctx, everything)
	if err != nil {
		return nil, err
	}
	for _, class := range list.Items {
		classes = append(classes, plan.StorageClass{
			Name: class.Name, BindingMode: string(ptr.Deref(class.VolumeBindingMode, "")), Created: class.CreationTimestamp.Time,
			IsDefault: class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
				class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true",
		})
	}
	return classes, nil
}

// PriorityClasses lists the names of the cluster's.
func (c *Cluster) PriorityClasses(ctx context.Context) ([]string, error) {
	return c.Names(ctx, schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"), metav1.NamespaceAll)
}

// CRDs lists the names of the cluster's.
func (c *Cluster) CRDs(ctx context.Context) ([]string, error) {
	return c.Names(ctx, crdResource, metav1.NamespaceAll)
}

// Leases lists the Leases of one name, in every namespace.
func (c *Cluster) Leases(ctx context.Context, name string) (leases []plan.Lease, err error) {
	list, err := c.Client.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return nil, err
	}
	for _, live := range list.Items {
		lease := plan.Lease{Namespace: live.Namespace, Holder: ptr.Deref(live.Spec.HolderIdentity, "")}
		if renewed := live.Spec.RenewTime; renewed != nil {
			lease.Expires = renewed.Add(time.Duration(ptr.Deref(live.Spec.LeaseDurationSeconds, 0)) * time.Second)
		}
		leases = append(leases, lease)
	}
	return leases, nil
}

// Names lists the names of a resource's objects.
func (c *Cluster) Names(ctx context.Context, resource schema.GroupVersionResource, namespace string) (names []string, err error) {
	list, err := c.metadata.Resource(resource).Namespace(namespace).List(ctx, everything)
	if err != nil {
		return nil, err
	}
	for _, object := range list.Items {
		names = append(names, object.Name)
	}
	return names, nil
}

// Metadata lists that of a CRD's objects. It is nil if the CRD is not served.
func (c *Cluster) Metadata(ctx context.Context, crd string) ([]metav1.PartialObjectMetadata, error) {
	resource, err := c.resourceOf(crd)
	var list *metav1.PartialObjectMetadataList
	if err == nil {
		list, err = c.metadata.Resource(resource).List(ctx, everything)
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	kind, err := c.mapper.KindFor(resource)
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(kind)
	}
	return append([]metav1.PartialObjectMetadata{}, list.Items...), err
}

// Labelled returns one label of each object of a CRD, by the object's name. It is nil if the CRD is not served.
func (c *Cluster) Labelled(ctx context.Context, crd, label string) (map[string]string, error) {
	objects, err := c.Metadata(ctx, crd)
	if objects == nil {
		return nil, err
	}
	labels := map[string]string{}
	for _, object := range objects {
		labels[object.Name] = object.Labels[label]
	}
	return labels, err
}

// AddNodeClaims adds the objects of one NodeClaim CRD to claims.
func (c *Cluster) AddNodeClaims(ctx context.Context, crd string, claims map[string]plan.ClaimGroups) error {
	resource, err := c.resourceOf(crd)
	if meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	return c.each(ctx, resource, func(claim *Object) {
		class, _, _ := unstructured.NestedStringMap(claim.Object, "spec", "nodeClassRef")
		// Before v1, a claim named its class's API version.
		group, _, _ := strings.Cut(cmp.Or(class["group"], class["apiVersion"]), "/")
		name := claim.GetName()
		if _, taken := claims[name]; taken {
			name += "." + resource.Group
		}
		claims[name] = plan.ClaimGroups{Own: resource.Group, Class: group}
	})
}

// Evidence returns what the kubeconfig and a few nodes show of where the cluster is.
func (c *Cluster) Evidence(ctx context.Context) (cloud.Evidence, error) {
	evidence := cloud.Evidence{KubeconfigCluster: c.Name}
	if server, _, err := rest.DefaultServerUrlFor(c.config); err == nil {
		evidence.Host = server.Hostname()
	}
	nodes, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: cloud.SampledNodes})
	if err != nil {
		return cloud.Evidence{}, err
	}
	for _, node := range nodes.Items {
		evidence.Nodes = append(evidence.Nodes, cloud.NodeOf(node.Spec.ProviderID, node.Labels))
	}
	return evidence, nil
}
