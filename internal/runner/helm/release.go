// Package helm installs, upgrades, rolls back and removes releases with Helm's library. It decides nothing.
package helm

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	helmkube "helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// defaultMaxHistory is the helm program's.
const defaultMaxHistory = 10

func init() { helmkube.ManagedFieldsManager = kube.HelmManager }

// Release is one Helm release, which need not exist yet.
type Release struct {
	component.Release
	config     *action.Configuration
	client     *client
	timeout    time.Duration
	maxHistory int
	// kept are the revisions that are never pruned.
	kept []int
}

// Options are what all of a run's releases share.
type Options struct {
	// Getenv gives HELM_DRIVER and HELM_MAX_HISTORY, which mean what they do to the helm program.
	Getenv func(string) string
	// Timeout bounds each wait.
	Timeout time.Duration
	// Waiting is told what Helm waits for. The function that it returns is called when that is over.
	Waiting func(what string) (done func())
}

// Open returns a release in a cluster.
func Open(cluster *kube.Cluster, release component.Release, options Options) (*Release, error) {
	config := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	if err := config.Init(kube.Getter{Cluster: cluster, Namespace: release.Namespace}, release.Namespace, options.Getenv("HELM_DRIVER")); err != nil {
		return nil, fmt.Errorf("HELM_DRIVER cannot be used: %w", err)
	}
	r := &Release{Release: release, config: config, timeout: options.Timeout, maxHistory: defaultMaxHistory}
	r.client = &client{Client: config.KubeClient.(*helmkube.Client), waiting: options.Waiting}
	r.client.Namespace, config.KubeClient = release.Namespace, r.client
	if most, err := strconv.Atoi(options.Getenv("HELM_MAX_HISTORY")); err == nil {
		r.maxHistory = most
	}
	return r, nil
}

// Revision is one revision of a release.
type Revision struct {
	plan.Revision
	// Values are those that it was given, without the chart's defaults.
	Values values.Tree
	// Filled says where in them a run has filled references.
	Filled []values.Filled
	Manifests
	chart *chartv2.Chart
}

// CRDNames lists the CRDs in the crds folder of the revision's chart.
func (r Revision) CRDNames() (names []string) {
	for _, file := range r.chart.CRDObjects() {
		objects, _ := kube.Parse(string(file.File.Data)) // Helm has installed from it.
		for _, object := range kube.OnlyCRDs(objects) {
			names = append(names, object.GetName())
		}
	}
	return names
}

// IsInSecrets reports whether the history is kept where Helm keeps it by default.
func (r *Release) IsInSecrets() bool { return r.config.Releases.Name() == driver.SecretsDriverName }

// History returns the release's revisions, oldest first.
func (r *Release) History() ([]Revision, error) {
	stored, err := r.config.Releases.History(r.Name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read release %s: %w", r.Name, err)
	}
	revisions := make([]Revision, len(stored))
	for i, each := range stored {
		revisions[i] = revisionOf(each.(*releasev1.Release))
	}
	slices.SortFunc(revisions, func(a, b Revision) int { return a.Number - b.Number })
	numberContents(revisions)
	return revisions, nil
}

func revisionOf(release *releasev1.Release) Revision {
	revision := Revision{
		Revision:  plan.Revision{Number: release.Version, Status: release.Info.Status.String(), RollbackTo: plan.RollbackTarget(release.Info.Description)},
		Values:    release.Config,
		Manifests: manifestsOf(release),
		chart:     cmp.Or(release.Chart, &chartv2.Chart{}),
	}
	revision.Installed = release.Info.FirstDeployed
	if release.Chart != nil && release.Chart.Metadata != nil {
		revision.Chart, revision.ChartVersion = release.Chart.Metadata.Name, release.Chart.Metadata.Version
		revision.Sample = catalog.DescribesSample(release.Chart.Metadata.Description)
		revision.Filled = filledOf(release.Chart.Metadata)
	}
	return revision
}
