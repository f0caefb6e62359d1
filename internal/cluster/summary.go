package cluster

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
)

// Summary is a cluster as the Terraform provider sees it.
type Summary struct {
	Cluster
	// An apply fails if one of these changes when its plan foresaw no upgrade. So InstalledRelease
	// is the target while nothing is behind it, and a first install does not move it.
	InstalledRelease, TargetRelease string
	NeedsUpgrade                    bool
}

// Summarize refuses a record that is not bound: the provider would take it for a connected cluster, and skip the connect command.
func (s *Store) Summarize(ctx context.Context, actor auth.Actor, id uuid.UUID) (Summary, error) {
	found, err := s.Open(ctx, actor, id, auth.Read)
	if err != nil {
		return Summary{}, err
	}
	if found.KubeSystemUID == "" {
		return Summary{}, refusal.NotFound.Errorf("This record is not bound to a Kubernetes cluster yet. Run its connect command.")
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Summary{}, err
	}
	overview := found.overview(actor, catalog)
	summary := Summary{Cluster: overview.Cluster}
	for _, standing := range slices.Backward(overview.Components) {
		if standing.Target == nil {
			continue
		}
		summary.TargetRelease = standing.Target.Release.Version
		if standing.Behind {
			summary.InstalledRelease = releaseWith(catalog, standing)
		}
		summary.NeedsUpgrade = summary.NeedsUpgrade || standing.Behind || standing.Edited && valueOf(found.Settings.UpgradeOnChange)
	}
	if summary.InstalledRelease == "" {
		summary.InstalledRelease = summary.TargetRelease
	}
	return summary, nil
}

// releaseWith returns the oldest release that has the installed chart, which a later publishing cannot change.
// For a chart that was installed by hand, it is the chart's own version.
func releaseWith(catalog release.Catalog, standing Standing) string {
	for _, published := range slices.Backward(catalog) {
		if published.Charts[standing.Target.Slot].Version == standing.InstalledVersion {
			return published.Version
		}
	}
	return standing.InstalledVersion
}
