package settings

import (
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ErrNoOverlay is the refusal for a name that the cluster has no overlay by.
var ErrNoOverlay = refusal.NotFound.Errorf("This cluster has no NodeOverlay of that name.")

// Overlays are a cluster's, with the chart that they are for.
type Overlays struct {
	overlay.Set
	Revision int64
	desired  plan.Desired
	// crd is the target's, or nil.
	crd *overlay.Definition
}

func overlaysOf(desired plan.Desired) (Overlays, error) {
	autoscaler, ok := desired.Component(component.NA)
	if !ok {
		return Overlays{}, refusal.Invalid.Errorf("NodeOverlays are for the Node Autoscaler, which a %s cluster does not have.", desired.Provider)
	}
	overlays := Overlays{Set: desired.Overlays, Revision: desired.Revision, desired: desired}
	if autoscaler.Target != nil {
		overlays.crd = autoscaler.Target.OverlayCRD
	}
	return overlays, nil
}

// Overlays returns a cluster's overlays.
func (s *Store) Overlays(ctx context.Context, actor auth.Actor, id uuid.UUID) (Overlays, error) {
	_, desired, err := s.Desired(ctx, actor, id, auth.Read)
	if err != nil {
		return Overlays{}, err
	}
	return overlaysOf(desired)
}

// Findings checks the named overlays against the target, and against the others.
func (o Overlays) Findings(names ...string) []check.Finding {
	return preview.OverlayFindings(o.desired, names...)
}

// Export returns the overlays as a manifest.
func (o Overlays) Export() ([]byte, error) {
	if o.crd != nil {
		return o.Manifest(o.crd.APIVersion, false)
	}
	return o.Manifest(overlay.KarpenterAPIVersion, false)
}

// Preview says what the overlays would make of an instance.
func (o Overlays) Preview(labels map[string]string, price float64) (overlay.Outcome, error) {
	outcome := o.Resolve(labels, price, o.crd)
	if price < 0 || math.IsNaN(outcome.Price) || math.IsInf(outcome.Price, 0) {
		return overlay.Outcome{}, refusal.Invalid.Errorf("The price must be a number of 0 or more, which the overlays leave finite.")
	}
	return outcome, nil
}

// With returns the overlays with some added or replaced, and the findings of those. It refuses what cannot be saved.
func (o Overlays) With(put overlay.Set) (Overlays, []check.Finding, error) {
	all := overlay.Set{}
	maps.Copy(all, o.Set)
	maps.Copy(all, put)
	if encoded, _ := json.Marshal(all); len(all) > overlay.MaxCount || len(encoded) > overlay.MaxBytes {
		return Overlays{}, nil, refusal.Invalid.Errorf("A cluster may have %d NodeOverlays, of %d KiB in all.", overlay.MaxCount, overlay.MaxBytes>>10)
	}
	o.Set, o.desired.Overlays = all, all
	findings := o.Findings(put.Names()...)
	if at := slices.IndexFunc(findings, check.Finding.IsError); at >= 0 {
		return Overlays{}, nil, &RejectedError{First: findings[at], Findings: findings}
	}
	return o, findings, nil
}

// PutOverlays adds or replaces overlays, all or none, as one revision.
func (s *Store) PutOverlays(ctx context.Context, actor auth.Actor, id uuid.UUID, put overlay.Set, baseRevision *int64) (Saved, error) {
	return s.update(ctx, actor, id, baseRevision, func(of Stored, settings *Settings, published catalog.Catalog) ([]check.Finding, error) {
		overlays, err := overlaysOf(of.Resolve(published))
		if err != nil {
			return nil, err
		}
		overlays, findings, err := overlays.With(put)
		settings.NodeOverlays = overlays.Set
		return findings, err
	})
}

// DeleteOverlay removes one. The next install or manual upgrade prunes it from the cluster.
func (s *Store) DeleteOverlay(ctx context.Context, actor auth.Actor, id uuid.UUID, name string, baseRevision *int64) (Saved, error) {
	return s.update(ctx, actor, id, baseRevision, func(of Stored, settings *Settings, published catalog.Catalog) ([]check.Finding, error) {
		if _, err := overlaysOf(of.with(*settings).Resolve(published)); err != nil {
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
