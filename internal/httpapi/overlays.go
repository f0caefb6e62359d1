package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// namedOverlay is api.Overlay with a spec whose amounts stay as they were written.
type namedOverlay struct {
	Name string       `json:"name"`
	Spec overlay.Spec `json:"spec"`
}

func (s *Server) readOverlays(w http.ResponseWriter, r *http.Request, id string, show func(settings.Overlays) (any, error)) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		overlays, err := s.Settings.Overlays(ctx, actor, id)
		if err != nil {
			return nil, err
		}
		return show(overlays)
	})
}

// ListOverlays serves GET /clusters/{id}/node-overlays.
func (s *Server) ListOverlays(w http.ResponseWriter, r *http.Request, id string, params api.ListOverlaysParams) {
	s.readOverlays(w, r, id, func(overlays settings.Overlays) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[string], error) {
			after, err := paging.Start(request, "")
			if err != nil {
				return paging.Page[string]{}, err
			}
			rest := slices.DeleteFunc(overlays.Names(), func(name string) bool { return name <= after })
			return paging.Of(request, rest, func(name string) string { return name }, func(name string) (string, error) { return name, nil })
		}, func(name string) namedOverlay { return namedOverlay{name, overlays.Set[name]} })
	})
}

// GetOverlay serves GET /clusters/{id}/node-overlays/{name}.
func (s *Server) GetOverlay(w http.ResponseWriter, r *http.Request, id, name string) {
	s.readOverlays(w, r, id, func(overlays settings.Overlays) (any, error) {
		spec, exists := overlays.Set[name]
		if !exists {
			return nil, settings.ErrNoOverlay
		}
		return namedOverlay{name, spec}, nil
	})
}

// ExportOverlays serves GET /clusters/{id}/node-overlay-manifest.
func (s *Server) ExportOverlays(w http.ResponseWriter, r *http.Request, id string) {
	s.readOverlays(w, r, id, func(overlays settings.Overlays) (any, error) {
		manifest, err := overlays.Export()
		return bare{yamlType, manifest}, err
	})
}

// PreviewOverlays serves POST /clusters/{id}/node-overlay-preview.
func (s *Server) PreviewOverlays(w http.ResponseWriter, r *http.Request, id string) {
	s.readOverlays(w, r, id, func(overlays settings.Overlays) (any, error) {
		instance, err := decode[struct {
			Labels map[string]string
			Price  *float64
		}](r)
		if err != nil {
			return nil, err
		}
		if instance.Price == nil {
			return nil, refusal.Invalid.Errorf("price is needed: the provider's own price for the instance.")
		}
		outcome, err := overlays.Preview(instance.Labels, *instance.Price)
		shown := api.OverlayOutcome{
			Price: outcome.Price, PricedBy: optional(outcome.PricedBy), Matching: outcome.Matching, Dropped: outcome.Dropped,
			Capacity: map[string]string{}, CapacitySetBy: map[string]string{},
		}
		for resource, amount := range outcome.Capacity {
			shown.Capacity[resource], shown.CapacitySetBy[resource] = amount.Quantity, amount.SetBy
		}
		return shown, err
	})
}

// PutOverlay serves PUT /clusters/{id}/node-overlays/{name}.
func (s *Server) PutOverlay(w http.ResponseWriter, r *http.Request, id, name string, params api.PutOverlayParams) {
	serveCluster(w, r, id, auth.EditValues, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		if _, err := s.Settings.Overlays(ctx, actor, id); err != nil {
			return nil, err
		}
		body, err := decode[struct {
			Name         string
			BaseRevision *int64
			Spec         json.RawMessage
		}](r)
		if err != nil {
			return nil, err
		}
		if cmp.Or(body.Name, name) != name {
			return nil, refusal.Invalid.Errorf("name differs from the one in the path. To rename an overlay, add the new one and delete the old.")
		}
		spec, err := overlay.ParseSpec(body.Spec)
		if err != nil {
			return nil, err
		}
		saved, err := s.Settings.PutOverlays(ctx, actor, id, overlay.Set{name: spec}, cmp.Or(body.BaseRevision, params.BaseRevision))
		return struct {
			namedOverlay
			api.SavedOverlays
		}{namedOverlay{name, spec}, savedOverlaysOf(saved)}, err
	})
}

// ImportOverlays serves POST /clusters/{id}/node-overlays.
func (s *Server) ImportOverlays(w http.ResponseWriter, r *http.Request, id string, params api.ImportOverlaysParams) {
	serveCluster(w, r, id, auth.EditValues, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		if _, err := s.Settings.Overlays(ctx, actor, id); err != nil {
			return nil, err
		}
		manifest, err := readBody(r)
		if err != nil {
			return nil, err
		}
		imported, err := overlay.Import(manifest)
		if err != nil {
			return nil, err
		}
		saved, err := s.Settings.PutOverlays(ctx, actor, id, imported, params.BaseRevision)
		return savedOverlaysOf(saved), err
	})
}

// DeleteOverlay serves DELETE /clusters/{id}/node-overlays/{name}.
func (s *Server) DeleteOverlay(w http.ResponseWriter, r *http.Request, id, name string, params api.DeleteOverlayParams) {
	serveCluster(w, r, id, auth.EditValues, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		saved, err := s.Settings.DeleteOverlay(ctx, actor, id, name, params.BaseRevision)
		return savedOverlaysOf(saved), err
	})
}

func savedOverlaysOf(saved settings.Saved) api.SavedOverlays {
	return api.SavedOverlays{Revision: saved.Revision, Findings: findingsOf(saved.Findings)}
}
