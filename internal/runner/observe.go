package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// openCluster connects to the current kube context, and returns the UID that identifies its cluster.
// That first request is made alone, so that a credential plugin asks its questions once.
func (r *runner) openCluster(ctx context.Context) (kubeSystemUID string, err error) {
	if r.cluster, err = kube.Open(r.getenv); err != nil {
		return "", err
	}
	r.cluster.MayWrite = r.console.checkLock
	if kubeSystemUID, err = r.cluster.KubeSystemUID(ctx); err != nil {
		return "", r.cluster.Unreadable(err)
	}
	return kubeSystemUID, nil
}

// observe gathers the facts that a plan is made from.
func (r *runner) observe(ctx context.Context) (err error) {
	r.out.Step("Read the cluster")
	if r.facts.KubeSystemUID, err = r.openCluster(ctx); err != nil {
		return err
	}
	evidence := sync.OnceValues(func() (cloud.Evidence, error) { return r.cluster.Evidence(ctx) })
	r.listNodes(ctx, evidence)
	if err := r.openReleases(); err != nil {
		return err
	}
	var reads errgroup.Group
	reads.Go(func() (err error) {
		r.facts.Cloud, err = evidence()
		return err
	})
	for _, read := range r.reads() {
		reads.Go(func() error { return read(ctx) })
	}
	if err := reads.Wait(); err != nil {
		return r.cluster.Unreadable(err)
	}
	return nil
}

func (r *runner) openReleases() (err error) {
	r.releases = map[component.Name]*release{}
	for name, watched := range r.started.Watched {
		if r.releases[name], err = r.openRelease(name, watched); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) openRelease(name component.Name, watched protocol.Watched) (*release, error) {
	options := helm.Options{Getenv: r.getenv, Timeout: r.timeout(), Waiting: func(what string) func() {
		return r.out.Waiting(func() string { return what })
	}}
	opened, err := helm.Open(r.cluster, watched.Release, options)
	return &release{Release: opened, component: name, watched: watched}, err
}

// reads returns the reads that this kind of run needs. Each fills other fields of the facts, so they can run together.
func (r *runner) reads() []func(context.Context) error {
	reads := []func(context.Context) error{func(ctx context.Context) error {
		if err := r.readReleases(ctx); err != nil {
			return err
		}
		return r.searchForInstalls(ctx)
	}}
	switch r.started.Kind {
	case plan.Status, plan.Adopt:
		return reads
	case plan.Uninstall:
		return append(reads, r.readNamespaces, r.readNodeClaims)
	default:
		return append(reads, r.readNamespaces, r.readClasses, r.readLeases, r.readOverlays)
	}
}

func (r *runner) readReleases(ctx context.Context) (err error) {
	r.facts.Histories, r.facts.Seen = map[component.Name]plan.History{}, map[component.Name]plan.Observation{}
	err = kube.ForEach(slices.Collect(maps.Values(r.releases)), func(_ int, release *release) (err error) {
		release.state, err = r.inspect(ctx, release)
		return err
	})
	if err != nil {
		return err
	}
	for name, release := range r.releases {
		history := release.outline()
		release.newest, release.good = history.Newest().Number, release.revision(release.seen.Revision)
		r.facts.Histories[name], r.facts.Seen[name] = history, release.seen
		// Paths of live values are printed too.
		r.out.Hide(newRedactor(nil, release.revision(cmp.Or(release.good.Number, release.newest)).Values).inKeys)
	}
	return nil
}

// searchForInstalls looks under other names for the components that are not where the record says. That reads every
// Deployment, so a run that has a release of its own to work on does without it.
func (r *runner) searchForInstalls(ctx context.Context) error {
	kind, charts := r.started.Kind, map[component.Name][]string{}
	for name, release := range r.releases {
		if release.seen.Version != "" && kind.Touches(name) {
			return nil
		}
		if release.seen.Version == "" || kind == plan.Adopt {
			charts[name] = release.watched.Charts
		}
	}
	if len(charts) == 0 {
		return nil
	}
	found, err := r.cluster.Controllers(ctx, charts)
	if err == nil {
		r.facts.Found = found
	} else if kind == plan.Adopt || r.started.LeaderLease != "" {
		return err
	}
	return nil // Any other run works for someone whose rights end at its namespace.
}

func (r *runner) readNamespaces(ctx context.Context) error {
	r.facts.Namespaces = map[string]plan.Namespace{}
	for _, release := range r.started.Releases {
		if _, read := r.facts.Namespaces[release.Namespace]; read {
			continue
		}
		namespace, err := r.cluster.Namespace(ctx, release.Namespace)
		if err != nil {
			return err
		}
		if namespace != nil {
			r.facts.Namespaces[release.Namespace] = *namespace
		}
	}
	return nil
}

func (r *runner) readClasses(ctx context.Context) (err error) {
	if r.facts.StorageClasses, err = r.cluster.StorageClasses(ctx); err != nil {
		return err
	}
	r.facts.PriorityClasses, err = r.cluster.PriorityClasses(ctx)
	return err
}

func (r *runner) readLeases(ctx context.Context) (err error) {
	if r.started.LeaderLease != "" {
		r.facts.Leases, err = r.cluster.Leases(ctx, r.started.LeaderLease)
	}
	return err
}

func (r *runner) readOverlays(ctx context.Context) (err error) {
	if r.started.OverlayResource != "" {
		r.facts.Overlays, err = r.cluster.Labelled(ctx, r.started.OverlayResource, overlay.OwnerLabel)
	}
	return err
}

func (r *runner) readNodeClaims(ctx context.Context) (err error) {
	if r.facts.CRDs, err = r.cluster.CRDs(ctx); err != nil {
		return err
	}
	r.facts.ClaimGroups = map[string]plan.ClaimGroups{}
	for _, crd := range r.facts.CRDs {
		if !strings.HasPrefix(crd, "nodeclaims.") {
			continue
		}
		if err := r.cluster.AddNodeClaims(ctx, crd, r.facts.ClaimGroups); err != nil {
			return err
		}
	}
	r.facts.NodeClaims = slices.Sorted(maps.Keys(r.facts.ClaimGroups))
	return nil
}

// getPlan asks the console what to do. It holds back its answer while it finds out whether an earlier run is still alive.
func (r *runner) getPlan(ctx context.Context) (plan.Plan, error) {
	for attempt := 0; ; attempt++ {
		var planned protocol.Planned
		if err := r.console.ask(ctx, "plan", r.facts, &planned); err != nil || !planned.Again {
			r.out.Print(planned.Plan.Messages)
			return planned.Plan, err
		}
		if attempt == 0 {
			r.out.Note("An earlier run did not finish. Waiting to see whether it is still going.")
		}
		sleep(ctx, retryDelay)
	}
}

// approve asks for the right to change the releases. After it, an outage of the console stops nothing.
func (r *runner) approve(ctx context.Context) error {
	return r.console.ask(ctx, "approve", protocol.ApproveRequest{KubeSystemUID: r.facts.KubeSystemUID}, nil)
}
