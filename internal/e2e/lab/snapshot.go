package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/component-helpers/storage/volume"
)

// unlisted are the resources that only the control plane writes.
var unlisted = []string{
	"componentstatuses",
	"endpoints",
	"endpointslices.discovery.k8s.io",
	"events",
	"events.events.k8s.io",
	"flowschemas.flowcontrol.apiserver.k8s.io",
	"ipaddresses.networking.k8s.io",
	"leases.coordination.k8s.io",
	"prioritylevelconfigurations.flowcontrol.apiserver.k8s.io",
}

// controllerAnnotations are the prefixes of annotations that controllers add in their own time.
var controllerAnnotations = []string{"deployment.kubernetes.io/", "pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/"}

// Snapshot returns every object that an installer could create or change, as JSON under "Kind/namespace/name".
// The namespace is empty for a cluster-scoped object. An object that was deleted and made again differs by its UID.
//
// It leaves out what the control plane does by itself, so two snapshots are equal even while workloads roll out:
// status, events, leases, endpoints, provisioned volumes, and the pods and revisions that workloads own.
func (c *Cluster) Snapshot(tb testing.TB) map[string]string {
	tb.Helper()
	var snapshot map[string]string
	must(tb, "take a snapshot", func(ctx context.Context) error {
		if err := c.await(ctx, c.claimsCreated); err != nil {
			return err
		}
		// Discovery and lists fail for a moment when a CRD comes or goes.
		return c.await(ctx, func(ctx context.Context) (err error) {
			snapshot, err = c.snapshot(ctx)
			return err
		})
	})
	return snapshot
}

// claimsCreated checks that no StatefulSet has yet to make its first claims, which would look like an installer's.
func (c *Cluster) claimsCreated(ctx context.Context) error {
	sets, err := c.Client.AppsV1().StatefulSets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, set := range sets.Items {
		// A set whose pods are refused is never marked as observed, but its controller does leave an event.
		if set.Status.ObservedGeneration > 0 {
			continue
		}
		events, err := c.Client.CoreV1().Events(set.Namespace).List(ctx, metav1.ListOptions{
			FieldSelector: "reason=FailedCreate,involvedObject.uid=" + string(set.UID),
		})
		if err != nil {
			return err
		}
		if len(events.Items) == 0 {
			return fmt.Errorf("the controller has not seen StatefulSet %s", set.Name)
		}
	}
	return nil
}

func (c *Cluster) snapshot(ctx context.Context) (map[string]string, error) {
	served, err := c.Client.Discovery().ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list"}}, served))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(resources, func(resource schema.GroupVersionResource, _ struct{}) bool {
		return slices.Contains(unlisted, resource.GroupResource().String())
	})

	snapshot := map[string]string{}
	for resource := range resources {
		list, err := c.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", resource.GroupResource(), err)
		}
		for _, object := range list.Items {
			if madeByControlPlane(&object) {
				continue
			}
			dropControlPlaneFields(&object)
			text, err := json.Marshal(object.Object)
			if err != nil {
				return nil, err
			}
			// Two API groups may have the same kind, and neither may hide the other.
			key := object.GetKind() + "/" + object.GetNamespace() + "/" + object.GetName()
			if other, taken := snapshot[key]; taken {
				snapshot[key] = min(other, string(text)) + "\n" + max(other, string(text))
				continue
			}
			snapshot[key] = string(text)
		}
	}
	return snapshot, nil
}

func madeByControlPlane(object *unstructured.Unstructured) bool {
	switch object.GetKind() {
	case "Pod", "ReplicaSet", "ControllerRevision":
		return metav1.GetControllerOf(object) != nil
	case "PersistentVolume":
		return object.GetAnnotations()[volume.AnnDynamicallyProvisioned] != ""
	case "APIService":
		return object.GetLabels()["kube-aggregator.kubernetes.io/automanaged"] != ""
	case "ConfigMap":
		return object.GetName() == rootCAName
	case "ServiceAccount":
		const bareFields = 3 // apiVersion, kind and metadata
		return object.GetName() == "default" && len(object.Object) == bareFields && len(object.GetLabels())+len(object.GetAnnotations()) == 0
	default:
		return false
	}
}

func dropControlPlaneFields(object *unstructured.Unstructured) {
	drop := func(path ...string) { unstructured.RemoveNestedField(object.Object, path...) }
	drop("status")
	drop("metadata", "resourceVersion")
	drop("metadata", "generation")
	drop("metadata", "managedFields")

	annotations := object.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool { return hasAnyPrefix(key, controllerAnnotations) })
	if len(annotations) == 0 {
		annotations = nil
	}
	object.SetAnnotations(annotations)

	switch object.GetKind() {
	case "Pod":
		drop("spec", "nodeName")
	case "PersistentVolumeClaim":
		drop("spec", "volumeName")
	case "PersistentVolume":
		drop("spec", "claimRef")
	case "ClusterRole":
		if object.Object["aggregationRule"] != nil {
			drop("rules")
		}
	}
}
