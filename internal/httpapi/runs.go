package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

// ListRuns serves GET /clusters/{id}/runs.
func (s *Server) ListRuns(w http.ResponseWriter, r *http.Request, id string, params api.ListRunsParams) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[run.Run], error) {
			return s.Runs.List(ctx, actor, id, request)
		}, runOf)
	})
}

// ListAllRuns serves GET /runs.
func (s *Server) ListAllRuns(w http.ResponseWriter, r *http.Request, params api.ListAllRunsParams) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		selector, err := selectorIn(params.Selector)
		if err != nil {
			return nil, err
		}
		filter := run.Filter{Status: run.Status(valueOf(params.Status)), Selector: selector, ClusterID: params.ClusterID}
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[run.Run], error) {
			return s.Runs.ListAll(ctx, actor, filter, request)
		}, runOf)
	})
}

func runOf(found run.Run) api.Run {
	return api.Run{
		ID: found.ID, Kind: string(found.Kind), Status: api.RunStatus(found.Status), Revision: found.Revision, Plan: found.PlanOnly,
		ClusterID: found.ClusterID.String(), ClusterName: found.ClusterName,
		StartedBy: found.StartedBy, StartedAt: found.StartedAt, FinishedAt: found.FinishedAt,
		Steps: convertAll(found.Steps, func(step run.Step) api.RunStep {
			return api.RunStep{
				Name: step.Name, Status: api.RunStepStatus(step.Status), StartedAt: step.StartedAt, FinishedAt: step.FinishedAt, Message: optional(step.Message),
			}
		}),
	}
}
