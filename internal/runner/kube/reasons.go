package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const mostPodsExplained = 8

// explainingEvents are the reasons of the events that say what leaves no mark on a pod: one that could not be
// made, or a volume that did not come.
var explainingEvents = []string{"FailedCreate", "FailedMount", "FailedAttachVolume", "ProvisioningFailed", "Unhealthy"}

// belongsTo goes by name, since the pods, ReplicaSets and claims of a workload are all named after it.
func belongsTo(workloads []string, name string) bool {
	return slices.ContainsFunc(workloads, func(workload string) bool { return strings.Contains(name, workload) })
}

// PodReasons returns what the scheduler or the kubelet says of the workloads' pods that are not ready.
func (c *Cluster) PodReasons(ctx context.Context, namespace string, workloads []string) (reasons []string) {
	pods, err := c.Client.CoreV1().Pods(namespace).List(ctx, everything)
	if err != nil {
		return nil // They only add to a failure that is reported anyway.
	}
	for _, pod := range pods.Items {
		if belongsTo(workloads, pod.Name) && !isReady(&pod) && pod.Status.Phase != corev1.PodSucceeded {
			reasons = append(reasons, fmt.Sprintf("Pod %s is %s: %s", pod.Name, pod.Status.Phase, whyUnready(&pod)))
		}
	}
	return reasons[:min(len(reasons), mostPodsExplained)]
}

func whyUnready(pod *corev1.Pod) string {
	if unscheduled := condition(pod, corev1.PodScheduled).Message; unscheduled != "" {
		return unscheduled
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
		}
		if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return fmt.Sprintf("%s, exit code %d", ended.Reason, ended.ExitCode)
		}
	}
	return cmp.Or(condition(pod, corev1.PodReady).Message, "it has not started")
}

func isReady(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, each := range pod.Status.Conditions {
		if each.Type == kind {
			return each
		}
	}
	return corev1.PodCondition{}
}

// Events are the warnings in a namespace.
type Events []corev1.Event

// Events returns none if they cannot be read. They only add to a failure that is reported anyway.
func (c *Cluster) Events(ctx context.Context, namespace string) Events {
	list, err := c.Client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=" + corev1.EventTypeWarning})
	if err != nil {
		return nil
	}
	return list.Items
}

// Since returns those that are new, or have happened again. Their times would depend on other machines' clocks.
func (e Events) Since(earlier Events) Events {
	versions := map[types.UID]string{}
	for _, event := range earlier {
		versions[event.UID] = event.ResourceVersion
	}
	return slices.DeleteFunc(slices.Clone(e), func(event corev1.Event) bool { return versions[event.UID] == event.ResourceVersion })
}

// Reasons returns the first warning of each sort about each of the workloads' objects.
func (e Events) Reasons(workloads []string) (reasons []string) {
	seen := map[string]bool{}
	for _, event := range e {
		about := event.InvolvedObject.Name + ": " + event.Reason
		if slices.Contains(explainingEvents, event.Reason) && belongsTo(workloads, event.InvolvedObject.Name) && !seen[about] {
			seen[about], reasons = true, append(reasons, about+": "+event.Message)
		}
	}
	return reasons
}
