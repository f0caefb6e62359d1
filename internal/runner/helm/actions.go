package helm

import (
	"context"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Change is a chart with the values to give it.
type Change struct {
	Chart  *helmchart.Chart
	Values values.Tree
	// ClientSide makes Helm merge the objects itself, for a change that a server-side apply cannot make.
	ClientSide bool
	// Untouched are objects that an upgrade leaves as they are.
	Untouched []*kube.Object
}

// Render returns what a change would install, with the cluster's own capabilities and lookups. It changes nothing.
func (r *Release) Render(ctx context.Context, change Change, isUpgrade bool) (Manifests, error) {
	chart, err := change.Chart.Copy()
	if err != nil {
		return Manifests{}, err
	}
	r.client.skipUnknownKinds = true
	defer func() { r.client.skipUnknownKinds = false }()
	install := r.newInstall()
	install.DryRunStrategy, install.IsUpgrade = action.DryRunServer, isUpgrade
	rendered, err := install.RunWithContext(ctx, chart, change.Values)
	if err != nil {
		return Manifests{}, err
	}
	return manifestsOf(rendered.(*releasev1.Release)), nil
}

// HasAPI answers as the last render's .Capabilities.APIVersions.Has did.
func (r *Release) HasAPI(api string) bool { return r.config.Capabilities.APIVersions.Has(api) }

// ForgetCapabilities makes the next action ask for the cluster's kinds again, as it must after a change of CRDs.
func (r *Release) ForgetCapabilities() { r.config.Capabilities = nil }

func (r *Release) newInstall() *action.Install {
	install := action.NewInstall(r.config)
	install.ReleaseName, install.Namespace, install.SkipCRDs = r.Name, r.Namespace, true
	return install
}

// The actions below wait for hooks and not for pods. Only those waits end with ctx: Helm then marks the release as
// failed and returns, where cancelling the whole action would leave it changing objects in the background.

// Install makes the release's first revision, and its namespace. A failure leaves a failed revision.
func (r *Release) Install(ctx context.Context, change Change) (Revision, error) {
	chart, err := change.Chart.Copy()
	if err != nil {
		return Revision{}, err
	}
	install := r.newInstall()
	install.CreateNamespace, install.ForceConflicts = true, true
	install.WaitStrategy, install.WaitOptions, install.Timeout = helmkube.HookOnlyStrategy, until(ctx), r.timeout
	installed, err := install.Run(chart, change.Values)
	if err != nil {
		return Revision{}, err
	}
	return revisionOf(installed.(*releasev1.Release)), nil
}

// Upgrade makes the next revision, and takes back fields that were edited by hand.
// A failure may leave a failed revision, with some of its objects changed.
func (r *Release) Upgrade(ctx context.Context, change Change) (Revision, error) {
	chart, err := change.Chart.Copy()
	if err != nil {
		return Revision{}, err
	}
	if err := r.prune(); err != nil {
		return Revision{}, err
	}
	r.client.untouched = change.Untouched
	defer func() { r.client.untouched = nil }()
	upgrade := action.NewUpgrade(r.config)
	upgrade.Namespace, upgrade.ResetValues = r.Namespace, true
	upgrade.ServerSideApply, upgrade.ForceConflicts = strconv.FormatBool(!change.ClientSide), !change.ClientSide
	upgrade.WaitStrategy, upgrade.WaitOptions, upgrade.Timeout = helmkube.HookOnlyStrategy, until(ctx), r.timeout
	upgraded, err := upgrade.Run(r.Name, chart, change.Values)
	if err != nil {
		return Revision{}, err
	}
	return revisionOf(upgraded.(*releasev1.Release)), nil
}

// RollBack makes a revision like an earlier one. If a server-side apply cannot get there, Helm's own merge is tried.
func (r *Release) RollBack(ctx context.Context, revision int, clientSide bool) error {
	if err := r.prune(revision); err != nil {
		return err
	}
	err := r.rollBack(ctx, revision, clientSide)
	if err != nil && !clientSide && ctx.Err() == nil {
		return r.RollBack(ctx, revision, true)
	}
	return err
}

func (r *Release) rollBack(ctx context.Context, revision int, clientSide bool) error {
	rollback := action.NewRollback(r.config)
	rollback.Version = revision
	rollback.ServerSideApply, rollback.ForceConflicts = strconv.FormatBool(!clientSide), !clientSide
	rollback.WaitStrategy, rollback.WaitOptions, rollback.Timeout = helmkube.HookOnlyStrategy, until(ctx), r.timeout
	return rollback.Run(r.Name)
}

// Uninstall removes the release with its history, and waits until its objects are gone.
func (r *Release) Uninstall(ctx context.Context, runHooks bool) error {
	uninstall := action.NewUninstall(r.config)
	uninstall.DisableHooks, uninstall.DeletionPropagation = !runHooks, "background"
	uninstall.WaitStrategy, uninstall.WaitOptions, uninstall.Timeout = helmkube.StatusWatcherStrategy, until(ctx), r.timeout
	_, err := uninstall.Run(r.Name)
	return err
}

func until(ctx context.Context) []helmkube.WaitOption {
	return []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
}

// IsBusy reports whether an action was refused because another has left the release pending.
func IsBusy(err error) bool { return err != nil && strings.Contains(err.Error(), "another operation") }
