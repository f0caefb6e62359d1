package helm

import (
	"io"
	"slices"
	"strings"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/api/meta"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// client is Helm's Kubernetes client, with what a run needs changed.
type client struct {
	*helmkube.Client
	waiting func(what string) (done func())
	// skipUnknownKinds lets a chart be rendered before its own CRDs are applied.
	skipUnknownKinds bool
	// An update neither changes nor deletes the untouched objects and, with leavesCRDs, any CRD.
	untouched  []*kube.Object
	leavesCRDs bool
}

// Update passes over the objects that are to be left as they are.
func (c *client) Update(originals, targets helmkube.ResourceList, options ...helmkube.ClientUpdateOption,
) (*helmkube.Result, error) {
	mayChange := func(info *resource.Info) bool {
		kind := info.Mapping.GroupVersionKind.GroupKind()
		isIt := func(object *kube.Object) bool {
			return object.GroupVersionKind().GroupKind() == kind && object.GetName() == info.Name &&
				(!info.Namespaced() || object.GetNamespace() == info.Namespace)
		}
		return (!c.leavesCRDs || kind.Kind != kube.CRDKind) && !slices.ContainsFunc(c.untouched, isIt)
	}
	return c.Client.Update(originals.Filter(mayChange), targets.Filter(mayChange), options...)
}

// Build never checks fields against the OpenAPI schemas. Downloading them is slow, and the API server has checked
// the same fields in the dry run.
func (c *client) Build(manifest io.Reader, _ bool) (helmkube.ResourceList, error) {
	resources, err := c.Client.Build(manifest, false)
	if c.skipUnknownKinds {
		err = utilerrors.FilterOut(err, meta.IsNoMatchError)
	}
	return resources, err
}

// GetWaiterWithOptions returns a waiter that says what it waits for.
func (c *client) GetWaiterWithOptions(strategy helmkube.WaitStrategy, options ...helmkube.WaitOption) (helmkube.Waiter, error) {
	inner, err := c.Client.GetWaiterWithOptions(strategy, options...)
	return waiter{Waiter: inner, waiting: c.waiting}, err
}

type waiter struct {
	helmkube.Waiter
	waiting func(what string) (done func())
}

// WatchUntilReady waits for a hook.
func (w waiter) WatchUntilReady(resources helmkube.ResourceList, timeout time.Duration) error {
	defer w.waiting("hook " + names(resources))()
	return w.Waiter.WatchUntilReady(resources, timeout)
}

// WaitForDelete waits until objects are gone.
func (w waiter) WaitForDelete(resources helmkube.ResourceList, timeout time.Duration) error {
	defer w.waiting("the deletion of " + names(resources))()
	return w.Waiter.WaitForDelete(resources, timeout)
}

func names(resources helmkube.ResourceList) string {
	described := make([]string, len(resources))
	for i, resource := range resources {
		described[i] = resource.Mapping.GroupVersionKind.Kind + " " + resource.Name
	}
	return strings.Join(described, ", ")
}
