package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

const yamlType = "application/yaml"

// CheckSettings serves POST /clusters/{id}/setting/check.
func (s *Server) CheckSettings(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.ReadShell, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		body, err := decode[api.SettingsDraft](r)
		if err != nil {
			return nil, err
		}
		result, err := s.Settings.Check(ctx, actor, id, draftOf(body))
		reply := api.Check{Findings: findingsOf(result.Findings)}
		reply.Values.Na, reply.Values.Wa = previewOf(result, component.NA), previewOf(result, component.WA)
		return reply, err
	})
}

func previewOf(result check.Result, comp component.Name) *api.Preview {
	preview, ok := result.Previews[comp]
	if !ok {
		return nil
	}
	origins := make(map[string]string, len(preview.Origins))
	for path, origin := range preview.Origins {
		origins[path] = string(origin)
	}
	return &api.Preview{
		Chart: preview.Chart.Name, Version: preview.Chart.Version, Effective: preview.Effective, Origins: origins, Runtime: append([]string{}, preview.Runtime...),
		TrustSubject: optional(preview.TrustSubject),
	}
}

// GetInstallValues serves GET /clusters/{id}/values/{component}.
func (s *Server) GetInstallValues(w http.ResponseWriter, r *http.Request, id string, comp api.ComponentName) {
	serveCluster(w, r, id, auth.ReadShell, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		file, err := s.Settings.InstallValues(ctx, actor, id, component.Name(comp))
		return bare{yamlType, file}, err
	})
}

// GetDefaultValues serves GET /clusters/{id}/values/{component}/defaults.
func (s *Server) GetDefaultValues(w http.ResponseWriter, r *http.Request, id string, comp api.ComponentName) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		file, err := s.Settings.DefaultValues(ctx, actor, id, component.Name(comp))
		return bare{yamlType, file}, err
	})
}
