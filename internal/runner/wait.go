package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

const (
	// daemonSetPatience is short because a DaemonSet rolls node by node, and one sick node must not fail an install.
	daemonSetPatience = 15 * time.Second

	// The pause between two looks grows with the wait, so that a quick rollout is seen at once and a slow one costs little.
	shortestPause = 25 * time.Millisecond
	longestPause  = 2 * time.Second
)

// awaitWorkloads waits for the Deployments and StatefulSets among a release's objects. It names those that are
// not ready when the time is up.
func (r *runner) awaitWorkloads(ctx context.Context, objects []*kube.Object) (unready string) {
	return r.await(ctx, ofKinds(objects, "Deployment", "StatefulSet"), r.timeout())
}

// awaitDaemonSets gives a step's DaemonSets a little longer than the rest, and only warns of one that is not ready.
func (r *runner) awaitDaemonSets(ctx context.Context, s *step) (ready bool) {
	sets := ofKinds(s.objects, "DaemonSet")
	unready := r.await(ctx, sets, min(daemonSetPatience, r.timeout()))
	if unready == "" || ctx.Err() != nil {
		return unready == ""
	}
	r.out.Warn("Not ready yet: %s. The install goes on without it.", s.hideInReasons(unready))
	if reasons := r.reasons(ctx, s, namesOf(sets)); len(reasons) > 0 {
		r.out.Warn("%s", s.hideInReasons(reasons[0]))
	}
	return false
}

// ofKinds leaves out hooks, which may be gone by now.
func ofKinds(objects []*kube.Object, kinds ...string) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *kube.Object) bool {
		return object.GroupVersionKind().Group != appsv1.GroupName || !slices.Contains(kinds, object.GetKind()) || helm.HookEvents(object) != ""
	})
}

// await polls until the workloads have rolled out. Helm's own wait would not free a StatefulSet's stuck pod.
func (r *runner) await(ctx context.Context, workloads []*kube.Object, timeout time.Duration) (unready string) {
	var shown atomic.Value
	shown.Store("the API server")
	defer r.out.Waiting(func() string { return shown.Load().(string) })()
	for began := time.Now(); ; {
		unready = r.survey(ctx, workloads)
		waited := time.Since(began)
		if unready == "" || waited > timeout || ctx.Err() != nil {
			return unready
		}
		shown.Store(unready)
		sleep(ctx, min(max(waited/10, shortestPause), longestPause))
	}
}

// survey names the workloads that have not rolled out, and deletes any pod that keeps a StatefulSet from doing so.
func (r *runner) survey(ctx context.Context, workloads []*kube.Object) string {
	// An API server that hangs must not hold a wait past its time.
	ctx, cancel := context.WithTimeout(ctx, gracePeriod)
	defer cancel()
	var unready []string
	for _, workload := range workloads {
		live, err := r.cluster.Live(ctx, workload)
		why := whyUnready(live)
		if err != nil {
			why = "the API server does not answer"
		}
		if why == "" {
			continue
		}
		unready = append(unready, describeUnready(workload, why))
		if live != nil && live.GetKind() == "StatefulSet" {
			for _, pod := range r.cluster.DeleteStuckPods(ctx, live) {
				r.out.Note("Deleted pod %s, which was stuck on an old spec.", pod)
			}
		}
	}
	return strings.Join(unready, ", ")
}

// whyUnready returns "" for a live workload that has rolled out.
func whyUnready(live *kube.Object) string {
	if live == nil {
		return "it does not exist"
	}
	return kube.Unready(live)
}

func describeUnready(workload *kube.Object, why string) string {
	return fmt.Sprintf("%s %s (%s)", workload.GetKind(), workload.GetName(), why)
}
