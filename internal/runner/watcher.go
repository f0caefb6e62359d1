package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// connectionLife is how long a Watcher trusts what seldom changes and costs much to read: the cluster's kinds, its
// cloud, and the installs under other names.
const connectionLife = 10 * time.Minute

// Watcher looks at a cluster again and again, as a run would, with no run and only the rights to read.
type Watcher struct {
	config Config
	// runner is nil until there is a connection.
	runner *runner
	opened time.Time
}

// NewWatcher returns one for the current kube context, or the pod's ServiceAccount.
func NewWatcher(variables map[string]string) *Watcher {
	return &Watcher{config: Config{Variables: variables}}
}

// Look returns the state of the watched releases, and whether the API server would let a run change them.
func (w *Watcher) Look(ctx context.Context, watched map[component.Name]protocol.Watched,
) (facts plan.Facts, mayApply bool, err error) {
	if err = w.look(ctx, watched); err == nil {
		mayApply, err = w.mayApply(ctx)
	}
	if err != nil {
		// The next look reads the kubeconfig anew, which may have been renewed.
		w.runner = nil
		return plan.Facts{}, false, err
	}
	return w.runner.facts, mayApply, nil
}

// Nodes lists those of the cluster that the last look saw.
func (w *Watcher) Nodes(ctx context.Context) (protocol.Nodes, error) {
	if w.runner == nil {
		return protocol.Nodes{}, errors.New("The cluster could not be read.")
	}
	facts := w.runner.facts
	nodes, err := w.runner.cluster.Nodes(ctx, nil)
	return protocol.Nodes{KubeSystemUID: facts.KubeSystemUID, Cloud: facts.Cloud, Nodes: placement.Pack(nodes)}, err
}

func (w *Watcher) look(ctx context.Context, watched map[component.Name]protocol.Watched) (err error) {
	isNew := w.runner == nil || time.Since(w.opened) > connectionLife ||
		!reflect.DeepEqual(watched, w.runner.started.Watched)
	if isNew {
		if err := w.open(ctx, watched); err != nil {
			return err
		}
	}
	r := w.runner
	// Each look adds filters to the output.
	r.out = newOutput(io.Discard, io.Discard)
	if err := r.readReleases(ctx); err != nil {
		return unreadable(err)
	}
	if r.facts.Found = nil; isNew {
		return r.searchForInstalls(ctx)
	}
	return nil
}

func (w *Watcher) open(ctx context.Context, watched map[component.Name]protocol.Watched) (err error) {
	r := &runner{
		Config: w.config, started: protocol.Started{Kind: plan.Status, Watched: watched}, watching: true,
	}
	if r.cluster, err = kube.Open(r.getenv); err != nil {
		return err
	}
	if r.facts.KubeSystemUID, err = r.cluster.KubeSystemUID(ctx); err != nil {
		return unreadable(err)
	}
	if r.facts.Cloud, err = r.cluster.Evidence(ctx); err != nil {
		return unreadable(err)
	}
	w.runner, w.opened = r, time.Now()
	return r.openReleases()
}

func unreadable(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("The agent lacks a right. Check releaseNamespaces and extraKinds in its chart. %w", err)
	}
	return fmt.Errorf("The agent could not read the cluster. %w", err)
}

func (w *Watcher) mayApply(ctx context.Context) (bool, error) {
	// Every autoscaler's chart has a ClusterRole, and Helm stores each revision in a Secret.
	needs := map[authorizationv1.ResourceAttributes]bool{
		{Verb: "patch", Group: "rbac.authorization.k8s.io", Resource: "clusterroles"}: true,
	}
	for _, each := range w.runner.releases {
		if each.seen.Exists() {
			store := authorizationv1.ResourceAttributes{Verb: "create", Resource: "secrets", Namespace: each.Namespace}
			needs[store] = true
		}
	}
	allowed, err := w.runner.cluster.Allows(ctx, slices.Collect(maps.Keys(needs)))
	if err != nil {
		return false, unreadable(err)
	}
	return allowed, nil
}

// readHistory returns a release's revisions, oldest first.
func (r *runner) readHistory(ctx context.Context, of *release) (history []helm.Revision, err error) {
	if r.watching && of.IsInSecrets() {
		history, err = r.histories.read(ctx, r.cluster, of)
	} else {
		history, err = of.History()
	}
	// Rights that were given in a namespace go with it.
	if apierrors.IsForbidden(err) && r.cluster.LacksNamespace(ctx, of.Namespace) {
		return nil, nil
	}
	return history, err
}

// historyCache spares the API server most of a look: each revision holds a whole chart.
type historyCache struct{ byComponent sync.Map }

type cachedHistory struct {
	stamp   string
	history []helm.Revision
}

func (c *historyCache) read(ctx context.Context, cluster *kube.Cluster, of *release) ([]helm.Revision, error) {
	stamp, err := cluster.HistoryStamp(ctx, of.Release.Release)
	if err != nil || stamp == "" {
		return nil, err
	}
	known, found := c.byComponent.Load(of.component)
	if found && known.(cachedHistory).stamp == stamp {
		return known.(cachedHistory).history, nil
	}
	// A new revision may have brought new kinds.
	cluster.ForgetKinds()
	history, err := of.History()
	if err == nil {
		c.byComponent.Store(of.component, cachedHistory{stamp, history})
	}
	return history, err
}
