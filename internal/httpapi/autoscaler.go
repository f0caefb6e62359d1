package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// autoscalerConfig is api.AutoscalerConfig.
type autoscalerConfig struct {
	clusterautoscaler.Config
	Revision int64 `json:"revision"`
}

// GetAutoscalerConfig serves GET /clusters/{id}/autoscaler-config.
func (s *Server) GetAutoscalerConfig(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		found, err := s.Settings.Open(ctx, actor, id, auth.Read)
		return autoscalerConfig{found.Settings.Autoscaler, found.Revision}, err
	})
}

// PatchAutoscalerConfig serves PATCH /clusters/{id}/autoscaler-config.
func (s *Server) PatchAutoscalerConfig(w http.ResponseWriter, r *http.Request, id string, params api.PatchAutoscalerConfigParams) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		body, err := decode[api.AutoscalerPatch](r)
		if err != nil {
			return nil, err
		}
		var patch clusterautoscaler.Patch
		if err := recode(body, &patch); err != nil {
			return nil, err
		}
		saved, err := s.Settings.PatchAutoscaler(ctx, actor, id, patch, cmp.Or(body.BaseRevision, params.BaseRevision))
		return autoscalerConfig{saved.Settings.Autoscaler, saved.Revision}, err
	})
}

// GetAutoscalerValues serves GET /clusters/{id}/autoscaler-config/values.
func (s *Server) GetAutoscalerValues(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		found, err := s.Settings.Open(ctx, actor, id, auth.Read)
		if err != nil {
			return nil, err
		}
		file, err := found.Settings.Autoscaler.ChartValues(found.Fields())
		return bare{yamlType, file}, err
	})
}

// GetAutoscalerCommand serves GET /clusters/{id}/autoscaler-config/sh.
func (s *Server) GetAutoscalerCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetAutoscalerCommandParams) {
	s.clusterCommand(w, r, id, plan.SendAutoscalerConfig, params.Format, params.TTL, nil)
}
