package lab

import corev1 "k8s.io/api/core/v1"

// Outcome is what becomes of a pod once it has a node.
type Outcome int

const (
	// Ready runs the pod and makes it ready. A Job's pod succeeds instead.
	Ready Outcome = iota
	// ImagePullBackOff leaves the pod Pending on an image that cannot be pulled.
	ImagePullBackOff
	// CrashLoopBackOff has the containers exit with 1 and wait to restart. A pod of a Job, or one that never restarts, fails.
	CrashLoopBackOff
	// NeverReady runs the pod without making it ready. A Job's pod never ends.
	NeverReady
	// Hold leaves the pod Pending in ContainerCreating.
	Hold
)

// SetOutcome has choose decide the fate of every pod; nil makes them all Ready.
// The pods that exist follow shortly after it returns, except those that have already succeeded or failed.
// Choose is called from another goroutine, one call at a time and often for the same pod, and never once it is replaced.
func (c *Cluster) SetOutcome(choose func(*corev1.Pod) Outcome) {
	k := c.kubelet
	k.mu.Lock()
	k.choose = choose
	k.mu.Unlock()
	for _, key := range k.pods.informer.GetStore().ListKeys() {
		k.queue.Add(task{kind: k.pods, key: key})
	}
}

func (k *kubelet) outcome(pod *corev1.Pod) Outcome {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.choose == nil {
		return Ready
	}
	return k.choose(pod)
}
