package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// GetConnectCommand serves GET /agent/sh.
func (s *Server) GetConnectCommand(w http.ResponseWriter, r *http.Request, params api.GetConnectCommandParams) {
	serve(w, r, auth.Operate, func(ctx context.Context, actor auth.Actor) (any, error) {
		return command(params.Format, params.TTL, func(ttl time.Duration) (run.Command, error) {
			return s.Runs.ConnectCommand(ctx, actor, values.Provider(params.Provider), params.ClusterName, ttl)
		})
	})
}

// GetNodeAutoscalerCommand serves GET /rebalance/clusters/{id}/sh.
func (s *Server) GetNodeAutoscalerCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetNodeAutoscalerCommandParams) {
	s.clusterCommand(w, r, id, run.InstallNA, params.Format, params.TTL, params.Provider)
}

// GetWorkloadAutoscalerCommand serves GET /workloadautoscaler/sh.
func (s *Server) GetWorkloadAutoscalerCommand(w http.ResponseWriter, r *http.Request, params api.GetWorkloadAutoscalerCommandParams) {
	if r.URL.Query().Has("cluster_id") {
		s.clusterCommand(w, r, valueOf(params.ClusterID), run.InstallWA, params.Format, params.TTL, nil)
		return
	}
	serve(w, r, auth.Operate, func(ctx context.Context, actor auth.Actor) (any, error) {
		return command(params.Format, params.TTL, func(ttl time.Duration) (run.Command, error) { return s.Runs.ExchangeCommand(ctx, actor, ttl) })
	})
}

// GetUpgradeCommand serves GET /clusters/{id}/upgrade/sh.
func (s *Server) GetUpgradeCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetUpgradeCommandParams) {
	s.clusterCommand(w, r, id, run.Upgrade, params.Format, params.TTL, params.Provider)
}

// GetAutoUpgradeCommand serves GET /clusters/{id}/auto-upgrade/sh.
func (s *Server) GetAutoUpgradeCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetAutoUpgradeCommandParams) {
	s.clusterCommand(w, r, id, run.AutoUpgrade, params.Format, params.TTL, nil)
}

// GetUninstallCommand serves GET /clusters/{id}/uninstall/sh.
func (s *Server) GetUninstallCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetUninstallCommandParams) {
	s.clusterCommand(w, r, id, run.Uninstall, params.Format, params.TTL, params.Provider)
}

func (s *Server) clusterCommand(w http.ResponseWriter, r *http.Request, id string, kind run.Kind, format *api.CommandFormat, ttl *string, provider *api.Provider) {
	serveCluster(w, r, id, kind.Permission(), func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return command(format, ttl, func(ttl time.Duration) (run.Command, error) {
			variant := run.Variant{Provider: values.Provider(valueOf(provider))}
			if basis := callerOf(ctx).basis; basis != nil {
				return s.Runs.CommandFrom(basis, actor, kind, ttl, variant)
			}
			return s.Runs.Command(ctx, actor, id, kind, ttl, variant)
		})
	})
}

// commandedCluster returns the cluster whose command a request is for.
func commandedCluster(r *http.Request) (id uuid.UUID, isCommand bool) {
	if !strings.HasSuffix(r.URL.Path, "/sh") {
		return uuid.Nil, false
	}
	named := chi.URLParam(r, "id")
	if named == "" {
		named = r.URL.Query().Get("cluster_id")
	}
	id, err := uuid.Parse(named)
	return id, err == nil
}

func command(format *api.CommandFormat, rawTTL *string, get func(time.Duration) (run.Command, error)) (any, error) {
	if format != nil && !format.Valid() {
		return nil, refusal.Malformed.Errorf("format must be shell or json.")
	}
	ttl := run.DefaultTTL
	if rawTTL != nil {
		var err error
		if ttl, err = time.ParseDuration(*rawTTL); err != nil || ttl <= 0 || ttl > run.MaxTTL {
			return nil, refusal.Malformed.Errorf("ttl must be a duration such as 30m or 24h, above zero and at most %.0fh.", run.MaxTTL.Hours())
		}
	}
	got, err := get(ttl)
	if valueOf(format) == api.CommandFormatShell {
		return bareText(got.Text), err
	}
	return got.Text, err
}
