package helm

import (
	"context"
	"maps"
	"slices"
	"sort"
	"strings"

	"helm.sh/helm/v4/pkg/release"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"helm.sh/helm/v4/pkg/storage/driver"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// LeaveCRDs keeps all later actions from changing or deleting a CRD that is among the chart's templates.
func (r *Release) LeaveCRDs() { r.client.leavesCRDs = true }

// Return makes a revision like an earlier one, but for its CRDs, which are the live revision's. The new manifest then
// says what the cluster has, so that no later action brings back an older CRD or takes the newer for a hand edit.
// A failure may leave a failed or pending revision.
func (r *Release) Return(ctx context.Context, to, live Revision, clientSide bool) (Revision, error) {
	if err := r.prune(to.Number); err != nil {
		return Revision{}, err
	}
	stored := r.config.Releases.Driver
	r.config.Releases.Driver = amendedDriver{stored, to.Number, withCRDsOf(live.objects, to.objects)}
	err := r.rollBack(ctx, to.Number, clientSide)
	r.config.Releases.Driver = stored
	if err != nil {
		return Revision{}, err
	}
	made, err := r.config.Releases.Last(r.Name)
	if err != nil {
		return Revision{}, err
	}
	return revisionOf(made.(*releasev1.Release)), nil
}

// amendedDriver gives one revision another manifest when it is asked for by its key, as a rollback does for its source.
type amendedDriver struct {
	driver.Driver
	revision int
	manifest string
}

func (d amendedDriver) Get(key string) (release.Releaser, error) {
	found, err := d.Driver.Get(key)
	if stored, ok := found.(*releasev1.Release); ok && err == nil && stored.Version == d.revision {
		amended := *stored
		amended.Manifest = d.manifest
		return &amended, nil
	}
	return found, err
}

// withCRDsOf returns a manifest with the CRDs of another in the place of its own.
func withCRDsOf(other, manifest string) string {
	crds, _ := splitCRDs(other)
	own, rest := splitCRDs(manifest)
	if len(crds)+len(own) == 0 {
		return manifest
	}
	return "---\n" + strings.Join(slices.Concat(crds, rest), "\n---\n") + "\n"
}

func splitCRDs(manifest string) (crds, rest []string) {
	documents := releaseutil.SplitManifests(manifest)
	names := slices.Collect(maps.Keys(documents))
	sort.Sort(releaseutil.BySplitManifestsOrder(names))
	for _, name := range names {
		objects, _ := kube.Parse(documents[name]) // The preflight has read them.
		if len(objects) > 0 && len(kube.OnlyCRDs(objects)) == len(objects) {
			crds = append(crds, documents[name])
		} else {
			rest = append(rest, documents[name])
		}
	}
	return crds, rest
}
