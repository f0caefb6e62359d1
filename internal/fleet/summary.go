package fleet

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Summary is a cluster as the Terraform provider sees it.
type Summary struct {
	cluster.Cluster
	// An apply fails if one of these changes when its plan foresaw no upgrade. So InstalledRelease
	// is the target while nothing is behind it, and a first install does not move it.
	InstalledRelease, TargetRelease string
	NeedsUpgrade                    bool
}

// Summarize refuses a record that is not bound: the provider would take it for a connected cluster, and skip the connect command.
func (f *Fleet) Summarize(ctx context.Context, actor auth.Actor, id uuid.UUID) (Summary, error) {
	found, desired, err := f.settings.Desired(ctx, actor, id, auth.Read)
	if err != nil {
		return Summary{}, err
	}
	if found.KubeSystemUID == "" {
		return Summary{}, refusal.NotFound.Errorf("This record is not bound to a Kubernetes cluster yet. Run its connect command.")
	}
	hasStagedSet, err := f.settings.HasStagedSet(ctx, found)
	if err != nil {
		return Summary{}, err
	}
	overview := overviewOf(actor, found, desired, cluster.Agent{})
	summary := Summary{Cluster: overview.Cluster}
	upgradeOnChange := found.Settings.UpgradeOnChange != nil && *found.Settings.UpgradeOnChange
	for _, status := range slices.Backward(overview.Components) {
		if status.Target == nil {
			continue
		}
		summary.TargetRelease = status.Target.Release.Version
		if status.Behind {
			summary.InstalledRelease = releaseWith(desired.Catalog, status)
		}
		isItsTurn := hasStagedSet && slices.Contains(status.Edits, plan.SetEdit)
		summary.NeedsUpgrade = summary.NeedsUpgrade || status.Behind || isItsTurn || status.Edited && upgradeOnChange
	}
	// The provider's upgrade is for all components, so one that is held stops it.
	if slices.ContainsFunc(overview.Components, func(status Status) bool { return status.Held }) {
		summary.NeedsUpgrade = false
	}
	if summary.InstalledRelease == "" {
		summary.InstalledRelease = summary.TargetRelease
	}
	return summary, nil
}

// releaseWith returns the oldest release that has the installed chart, which a later publishing cannot change.
// For a chart that was installed by hand, it is the chart's own version.
func releaseWith(published catalog.Catalog, status Status) string {
	// A sample and a real chart may share a version.
	mismatch := published.Mismatch(status.Seen.LiveChart(status.InstalledVersion), *status.Target)
	isSample := status.Target.Release.Sample || mismatch == catalog.SampleToReal
	for _, release := range slices.Backward(published) {
		if release.Sample == isSample && release.Charts[status.Target.Slot].Version == status.InstalledVersion {
			return release.Version
		}
	}
	return status.InstalledVersion
}
