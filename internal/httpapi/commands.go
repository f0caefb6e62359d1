package httpapi

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// GetConnectCommand serves GET /agent/sh.
func (s *Server) GetConnectCommand(w http.ResponseWriter, r *http.Request, params api.GetConnectCommandParams) {
	serve(w, r, auth.Operate, func(ctx context.Context, actor auth.Actor) (any, error) {
		return s.commandText(ctx, params.Format, params.TTL, func(ttl time.Duration) (command.Command, error) {
			return s.Commands.Connect(ctx, actor, values.Provider(params.Provider), params.ClusterName, ttl)
		})
	})
}

// GetNodeAutoscalerCommand serves GET /rebalance/clusters/{id}/sh.
func (s *Server) GetNodeAutoscalerCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetNodeAutoscalerCommandParams) {
	s.clusterCommand(w, r, id, plan.InstallNA, params.Format, params.TTL, params.Provider)
}

// GetWorkloadAutoscalerCommand serves GET /workloadautoscaler/sh.
func (s *Server) GetWorkloadAutoscalerCommand(w http.ResponseWriter, r *http.Request, params api.GetWorkloadAutoscalerCommandParams) {
	if r.URL.Query().Has("cluster_id") {
		s.clusterCommand(w, r, valueOf(params.ClusterID), plan.InstallWA, params.Format, params.TTL, nil)
		return
	}
	serve(w, r, auth.Operate, func(ctx context.Context, actor auth.Actor) (any, error) {
		return s.commandText(ctx, params.Format, params.TTL, func(ttl time.Duration) (command.Command, error) {
			return s.Commands.Exchange(ctx, actor, ttl)
		})
	})
}

// GetUpgradeCommand serves GET /clusters/{id}/upgrade/sh.
func (s *Server) GetUpgradeCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetUpgradeCommandParams) {
	s.clusterCommand(w, r, id, plan.Upgrade, params.Format, params.TTL, params.Provider)
}

// GetAutoUpgradeCommand serves GET /clusters/{id}/auto-upgrade/sh.
func (s *Server) GetAutoUpgradeCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetAutoUpgradeCommandParams) {
	s.clusterCommand(w, r, id, plan.AutoUpgrade, params.Format, params.TTL, nil)
}

// GetStatusCommand serves GET /clusters/{id}/status/sh.
func (s *Server) GetStatusCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetStatusCommandParams) {
	s.clusterCommand(w, r, id, plan.Status, params.Format, params.TTL, nil)
}

// GetAdoptCommand serves GET /clusters/{id}/adopt/sh.
func (s *Server) GetAdoptCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetAdoptCommandParams) {
	s.clusterCommand(w, r, id, plan.Adopt, params.Format, params.TTL, nil)
}

// GetRollbackCommand serves GET /clusters/{id}/rollback/sh.
func (s *Server) GetRollbackCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetRollbackCommandParams) {
	s.clusterCommand(w, r, id, plan.Rollback, params.Format, params.TTL, nil)
}

// GetUninstallCommand serves GET /clusters/{id}/uninstall/sh.
func (s *Server) GetUninstallCommand(w http.ResponseWriter, r *http.Request, id string, params api.GetUninstallCommandParams) {
	s.clusterCommand(w, r, id, plan.Uninstall, params.Format, params.TTL, params.Provider)
}

// GetInstallAgentCommand serves GET /clusters/{id}/install-agent/sh.
func (s *Server) GetInstallAgentCommand(w http.ResponseWriter, r *http.Request, id string,
	params api.GetInstallAgentCommandParams,
) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		if err := checkFormat(params.Format); err != nil {
			return nil, err
		}
		chosen := command.AgentChoices{Apply: valueOf(params.Apply), Image: valueOf(params.Image)}
		text, err := s.Commands.InstallAgent(ctx, actor, id, chosen)
		return inFormat(params.Format, text), err
	})
}

// GetCommandParts serves GET /commands/{kind}.
func (s *Server) GetCommandParts(w http.ResponseWriter, r *http.Request, rawKind string, params api.GetCommandPartsParams) {
	kind := plan.Kind(rawKind)
	if kind == plan.Connect {
		serve(w, r, auth.Operate, func(ctx context.Context, actor auth.Actor) (any, error) {
			provider, name := values.Provider(valueOf(params.Provider)), valueOf(params.ClusterName)
			return partsOf(s.Commands.Connect(ctx, actor, provider, name, command.DefaultTTL))
		})
		return
	}
	serveCluster(w, r, valueOf(params.ClusterID), command.Permission(kind), func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		if !slices.Contains(plan.RunKinds, kind) {
			return nil, refusal.NotFound.Errorf("There is no such kind of command. The kinds are %s and %v.", plan.Connect, plan.RunKinds)
		}
		return partsOf(s.Commands.ForCluster(ctx, actor, id, kind, command.DefaultTTL, command.Variant{}))
	})
}

func partsOf(made command.Command, err error) (api.CommandParts, error) {
	return api.CommandParts{
		PreRun: made.PreRun, PostRun: made.PostRun, Guards: append([]string{}, made.Guards...), Token: made.Token, ExpiresAt: made.Expires,
		Authors: new(append([]string{}, made.Authors...)),
		Exports: convertAll(made.Exports, func(export script.Export) api.CommandExport {
			return api.CommandExport{Name: export.Name, Value: export.Value}
		}),
	}, err
}

func (s *Server) clusterCommand(w http.ResponseWriter, r *http.Request, id string, kind plan.Kind,
	format *api.CommandFormat, ttl *string, provider *api.Provider,
) {
	serveCluster(w, r, id, command.Permission(kind), func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return s.commandText(ctx, format, ttl, func(ttl time.Duration) (command.Command, error) {
			return s.Commands.ForCluster(ctx, actor, id, kind, ttl, command.Variant{Provider: values.Provider(valueOf(provider))})
		})
	})
}

func (s *Server) commandText(ctx context.Context, format *api.CommandFormat, rawTTL *string,
	get func(time.Duration) (command.Command, error),
) (any, error) {
	if err := checkFormat(format); err != nil {
		return nil, err
	}
	ttl := command.DefaultTTL
	if rawTTL != nil {
		var err error
		if ttl, err = time.ParseDuration(*rawTTL); err != nil || ttl <= 0 || ttl > command.MaxTTL {
			return nil, refusal.Malformed.Errorf("ttl must be a duration such as 30m or 24h, above zero and at most %.0fh.", command.MaxTTL.Hours())
		}
	}
	made, err := get(ttl)
	if err != nil {
		return nil, err
	}
	text, err := s.Commands.Text(ctx, made)
	return inFormat(format, text), err
}

func checkFormat(format *api.CommandFormat) error {
	if format != nil && !format.Valid() {
		return refusal.Malformed.Errorf("format must be shell or json.")
	}
	return nil
}

func inFormat(format *api.CommandFormat, text string) any {
	if valueOf(format) == api.CommandFormatShell {
		return bareText(text)
	}
	return text
}
