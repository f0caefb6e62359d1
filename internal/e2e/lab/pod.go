package lab

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// runPod reports a bound pod's outcome, or finishes its deletion.
func (k *kubelet) runPod(ctx context.Context, pod *corev1.Pod) error {
	pods := k.api.Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		// The UID spares a StatefulSet's next pod, which has the same name.
		return pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	if pod.Spec.NodeName == "" || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	status := podStatus(pod, k.outcome(pod))
	if equality.Semantic.DeepEqual(status, pod.Status) {
		return nil
	}
	pod.Status = status
	_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// podStatus keeps the times that the pod already has, so that an unchanged outcome needs no write.
func podStatus(pod *corev1.Pod, outcome Outcome) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	status.Phase = podPhase(pod, outcome)

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		phase := corev1.PodSucceeded
		if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways && status.Phase == corev1.PodRunning {
			phase = corev1.PodRunning
		}
		reported := containerStatus(container, phase, Ready, *status.StartTime)
		reported.Ready = true
		status.InitContainerStatuses = append(status.InitContainerStatuses, reported)
	}
	var names []string
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(container, status.Phase, outcome, *status.StartTime))
		names = append(names, container.Name)
	}

	setCondition(&status, corev1.PodCondition{Type: corev1.PodInitialized, Status: corev1.ConditionTrue})
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse}
		switch {
		case status.Phase == corev1.PodSucceeded:
			condition.Reason = "PodCompleted"
		case status.Phase == corev1.PodFailed:
			condition.Reason = "PodFailed"
		case outcome == Ready:
			condition.Status = corev1.ConditionTrue
		default:
			condition.Reason, condition.Message = "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", names)
		}
		setCondition(&status, condition)
	}
	return status
}

func podPhase(pod *corev1.Pod, outcome Outcome) corev1.PodPhase {
	owner := metav1.GetControllerOf(pod)
	inJob := owner != nil && owner.Kind == "Job"
	switch {
	case outcome == ImagePullBackOff || outcome == Hold:
		return corev1.PodPending
	case outcome == CrashLoopBackOff && (inJob || pod.Spec.RestartPolicy == corev1.RestartPolicyNever):
		return corev1.PodFailed
	case outcome == Ready && inJob:
		return corev1.PodSucceeded
	default:
		return corev1.PodRunning
	}
}

func containerStatus(container corev1.Container, phase corev1.PodPhase, outcome Outcome, since metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image}
	crash := &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: since, FinishedAt: since}
	switch {
	case phase == corev1.PodSucceeded:
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: since, FinishedAt: since}
	case phase == corev1.PodFailed:
		status.State.Terminated = crash
	case outcome == Hold:
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case outcome == ImagePullBackOff:
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason:  "ImagePullBackOff",
			Message: fmt.Sprintf("Back-off pulling image %q", container.Image),
		}
	case outcome == CrashLoopBackOff:
		status.RestartCount, status.LastTerminationState.Terminated = 3, crash
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason:  "CrashLoopBackOff",
			Message: "back-off 40s restarting failed container=" + container.Name,
		}
	default:
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: since}
		status.Ready = outcome == Ready
	}
	status.Started = new(status.State.Running != nil)
	return status
}

func setCondition(status *corev1.PodStatus, condition corev1.PodCondition) {
	condition.LastTransitionTime = metav1.Now()
	i := slices.IndexFunc(status.Conditions, func(old corev1.PodCondition) bool { return old.Type == condition.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old := status.Conditions[i]; old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = condition
}
