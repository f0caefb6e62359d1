package kube

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Unready says what a live workload still waits for, or returns "" once it has rolled out.
func Unready(workload *Object) string {
	// kstatus takes such a StatefulSet for ready whatever its pods do, and such a DaemonSet for never updated.
	if strategy, _, _ := unstructured.NestedString(workload.Object, "spec", "updateStrategy", "type"); strategy == "OnDelete" {
		return unavailable(workload)
	}
	result, err := status.Compute(workload)
	switch {
	case err != nil:
		return err.Error()
	case result.Status == status.CurrentStatus:
		return ""
	}
	return cmp.Or(unavailable(workload), "its old pods are being replaced")
}

func unavailable(workload *Object) string {
	wanted, available := number(workload, "spec", "replicas"), number(workload, "status", "availableReplicas")
	if workload.GetKind() == "DaemonSet" {
		wanted, available = number(workload, "status", "desiredNumberScheduled"), number(workload, "status", "numberAvailable")
	}
	switch {
	case !isObserved(workload):
		return "its controller has not seen it yet"
	case available < wanted:
		return fmt.Sprintf("%d of %d pods ready", available, wanted)
	}
	return ""
}

func isObserved(workload *Object) bool {
	return number(workload, "status", "observedGeneration") >= workload.GetGeneration()
}

func number(object *Object, fields ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, fields...)
	return value
}

// DeleteStuckPods deletes the pods of a live StatefulSet that have an old spec and are not ready, and returns their
// names. A StatefulSet never replaces such a pod by itself.
func (c *Cluster) DeleteStuckPods(ctx context.Context, set *Object) (deleted []string) {
	revision, _, _ := unstructured.NestedString(set.Object, "status", "updateRevision")
	if !isObserved(set) || revision == "" {
		return nil
	}
	pods := c.Client.CoreV1().Pods(set.GetNamespace())
	selector := fmt.Sprintf("%s,%[1]s!=%s", appsv1.ControllerRevisionHashLabelKey, revision)
	old, err := pods.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil // The caller polls, and so tries again.
	}
	for _, pod := range old.Items {
		if !metav1.IsControlledBy(&pod, set) || isReady(&pod) || pod.DeletionTimestamp != nil {
			continue
		}
		// Its replacement has the same name.
		if pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID))) == nil {
			deleted = append(deleted, pod.Name)
		}
	}
	return deleted
}
