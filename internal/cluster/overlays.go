package cluster

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ErrNoOverlay is the refusal for a name that the cluster has no overlay by.
var ErrNoOverlay = refusal.NotFound.Errorf("This cluster has no NodeOverlay of that name.")

// Overlays are a cluster's, with the chart that they are for.
type Overlays struct {
	overlay.Set
	Revision int64
	provider values.Provider
	// target has no Release if there is none.
	target release.Pin
}

func (c Cluster) overlays(settings Settings, catalog release.Catalog) (Overlays, error) {
	if !c.Provider.HasNA() {
		return Overlays{}, refusal.Invalid.Errorf("NodeOverlays are for the Node Autoscaler, which a %s cluster does not have.", c.Provider)
	}
	target, _ := settings.Target(catalog, c.Provider.Slot(values.NA))
	return Overlays{Set: settings.NodeOverlays, Revision: c.Revision, provider: c.Provider, target: target}, nil
}

// Overlays returns a cluster's overlays.
func (s *Store) Overlays(ctx context.Context, actor auth.Actor, id uuid.UUID) (Overlays, error) {
	found, err := s.Open(ctx, actor, id, auth.Read)
	if err != nil {
		return Overlays{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Overlays{}, err
	}
	return found.overlays(found.Settings, catalog)
}

// Findings checks the named overlays against the target, and against the others.
func (o Overlays) Findings(names ...string) (findings []check.Finding) {
	for _, name := range names {
		findings = append(findings, overlay.Check(name, o.Set[name], o.provider, o.target.OverlayCRD)...)
	}
	if len(names) == 0 || slices.ContainsFunc(findings, check.Finding.IsError) {
		return findings
	}
	if problem := o.target.OverlayProblem(); o.target.Release != nil && problem != "" {
		findings = append(findings, check.Finding{Code: overlay.Unsupported, Severity: check.Warning, Message: problem + " Runs will stop until then."})
	}
	if len(names) == 1 {
		return append(findings, o.Conflicts(names[0])...)
	}
	return append(findings, o.Conflicts("")...)
}

// Export returns the overlays as a manifest.
func (o Overlays) Export() ([]byte, error) {
	if crd := o.target.OverlayCRD; crd != nil {
		return o.Manifest(crd.APIVersion, false)
	}
	return o.Manifest(overlay.KarpenterAPIVersion, false)
}

// Preview says what the overlays would make of an instance.
func (o Overlays) Preview(labels map[string]string, price float64) (overlay.Outcome, error) {
	outcome := o.Resolve(labels, price, o.target.OverlayCRD)
	if price < 0 || math.IsNaN(outcome.Price) || math.IsInf(outcome.Price, 0) {
		return overlay.Outcome{}, refusal.Invalid.Errorf("price must be a number of 0 or more, which the overlays leave finite.")
	}
	return outcome, nil
}

// PutOverlays adds or replaces overlays, all or none, as one revision.
func (s *Store) PutOverlays(ctx context.Context, actor auth.Actor, id uuid.UUID, put overlay.Set, baseRevision *int64) (Saved, error) {
	return s.amend(ctx, actor, id, baseRevision, func(of Cluster, settings *Settings, catalog release.Catalog) ([]check.Finding, error) {
		settings.NodeOverlays = overlay.Set{}
		maps.Copy(settings.NodeOverlays, of.Settings.NodeOverlays)
		maps.Copy(settings.NodeOverlays, put)
		if encoded, _ := json.Marshal(settings.NodeOverlays); len(settings.NodeOverlays) > overlay.MaxCount || len(encoded) > overlay.MaxBytes {
			return nil, refusal.Invalid.Errorf("A cluster may have %d NodeOverlays, of %d KiB in all.", overlay.MaxCount, overlay.MaxBytes>>10)
		}
		overlays, err := of.overlays(*settings, catalog)
		if err != nil {
			return nil, err
		}
		findings := overlays.Findings(put.Names()...)
		if at := slices.IndexFunc(findings, check.Finding.IsError); at >= 0 {
			return nil, &RejectedError{First: findings[at], Findings: findings}
		}
		return findings, nil
	})
}

// DeleteOverlay removes one. The next install or manual upgrade prunes it from the cluster.
func (s *Store) DeleteOverlay(ctx context.Context, actor auth.Actor, id uuid.UUID, name string, baseRevision *int64) (Saved, error) {
	return s.amend(ctx, actor, id, baseRevision, func(of Cluster, settings *Settings, catalog release.Catalog) ([]check.Finding, error) {
		if _, err := of.overlays(*settings, catalog); err != nil {
			return nil, err
		}
		if _, exists := settings.NodeOverlays[name]; !exists {
			return nil, ErrNoOverlay
		}
		settings.NodeOverlays = maps.Clone(settings.NodeOverlays)
		delete(settings.NodeOverlays, name)
		return nil, nil
	})
}

// overlayWarnings are for a save that may have moved the target under the overlays. They never stop it; a run does that.
func (c Cluster) overlayWarnings(settings Settings, target release.Pin) []check.Finding {
	findings := Overlays{Set: settings.NodeOverlays, provider: c.Provider, target: target}.Findings(settings.NodeOverlays.Names()...)
	findings = slices.DeleteFunc(findings, func(finding check.Finding) bool { return !finding.IsError() && finding.Code != overlay.Unsupported })
	for i := range findings {
		findings[i].Severity = check.Warning
	}
	return findings
}
