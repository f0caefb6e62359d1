package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout/detail"
)

// clustersPerStage is how many of a stage's clusters a reply names.
const clustersPerStage = 50

// ListRollouts serves GET /rollouts.
func (s *Server) ListRollouts(w http.ResponseWriter, r *http.Request, params api.ListRolloutsParams) {
	serveRollouts(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		status, err := detail.ParseStatus(string(valueOf(params.Status)))
		if err != nil {
			return nil, err
		}
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[rollout.Rollout], error) {
			return s.Rollouts.List(ctx, actor, status, request)
		}, func(each rollout.Rollout) api.Rollout { return rolloutOf(actor, detail.Rollout{Rollout: each}) })
	})
}

// StartRollout serves POST /rollouts.
func (s *Server) StartRollout(w http.ResponseWriter, r *http.Request, _ api.StartRolloutParams) {
	serveRollouts(w, r, unlessDryRun(r, auth.Operate), func(ctx context.Context, actor auth.Actor) (any, error) {
		request, err := rolloutRequestIn(r)
		if err != nil {
			return nil, err
		}
		checked, err := s.Rollouts.Start(ctx, actor, request)
		if err != nil {
			return nil, err
		}
		started := detail.Planned(checked, clustersPerStage)
		if !request.DryRun {
			if started, err = detail.Of(ctx, s.Rollouts, actor, checked.Rollout, clustersPerStage); err != nil {
				return nil, err
			}
		}
		return struct {
			api.Rollout
			api.ChangeReport
			api.RolloutCoverage
		}{rolloutOf(actor, started), reportOf(checked.Report), coverageOf(checked)}, nil
	})
}

func rolloutRequestIn(r *http.Request) (request rollout.Request, err error) {
	options, errOptions := optionsIn(r)
	body, errBody := decode[api.NewRollout](r)
	if err := cmp.Or(errOptions, errBody); err != nil {
		return request, err
	}
	options.Progress = ProgressOf(r.Context())
	request.Name, request.Options = valueOf(body.Name), options
	request.Change.TargetRelease = valueOf(body.Change.TargetRelease)
	if set := body.Change.ValueSet; set != nil {
		content, err := contentOf(api.ValueSetDraft{
			Selector: set.Selector, Priority: set.Priority, NaValues: set.NaValues, WaValues: set.WaValues,
		})
		if err != nil {
			return request, err
		}
		request.Change.ValueSet = &rollout.SetChange{Name: set.Name, Content: content, BaseRevision: set.BaseRevision}
	}
	for i, draft := range body.Stages {
		stage, err := detail.ParseStage(i+1, valueOf(draft.Selector), valueOf(draft.Soak))
		if err != nil {
			return request, err
		}
		stage.MaxParallel, stage.Manual = valueOf(draft.MaxParallel), valueOf(draft.Manual)
		request.Stages = append(request.Stages, stage)
	}
	return request, nil
}

// GetRollout serves GET /rollouts/{rollout}.
func (s *Server) GetRollout(w http.ResponseWriter, r *http.Request, id string) {
	s.serveRollout(w, r, id, auth.Read, s.Rollouts.Get)
}

// ListRolloutClusters serves GET /rollouts/{rollout}/clusters.
func (s *Server) ListRolloutClusters(w http.ResponseWriter, r *http.Request, rawID string,
	params api.ListRolloutClustersParams,
) {
	serveRollouts(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		filter, err := detail.ParseFilter(params.Stage, string(valueOf(params.State)))
		if err != nil {
			return nil, err
		}
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[rollout.Member], error) {
			return s.Rollouts.Members(ctx, actor, detail.ParseID(rawID), filter, request)
		}, rolloutClusterOf)
	})
}

// PauseRollout serves POST /rollouts/{rollout}/pause.
func (s *Server) PauseRollout(w http.ResponseWriter, r *http.Request, id string) {
	s.serveRollout(w, r, id, auth.Operate, s.Rollouts.Pause)
}

// ResumeRollout serves POST /rollouts/{rollout}/resume.
func (s *Server) ResumeRollout(w http.ResponseWriter, r *http.Request, id string) {
	s.serveRollout(w, r, id, auth.Operate, s.Rollouts.Resume)
}

// AbortRollout serves POST /rollouts/{rollout}/abort.
func (s *Server) AbortRollout(w http.ResponseWriter, r *http.Request, id string) {
	s.serveRollout(w, r, id, auth.Operate, s.Rollouts.Abort)
}

// SkipRolloutCluster serves POST /rollouts/{rollout}/clusters/{id}/skip.
func (s *Server) SkipRolloutCluster(w http.ResponseWriter, r *http.Request, id, rawClusterID string) {
	clusterID, _ := uuid.Parse(rawClusterID) // What is not a UUID names no cluster.
	skip := func(ctx context.Context, actor auth.Actor, id int64) (rollout.Rollout, error) {
		return s.Rollouts.Skip(ctx, actor, id, clusterID)
	}
	s.serveRollout(w, r, id, auth.Operate, skip)
}

// serveRollouts is serve for an actor who sees rollouts.
func serveRollouts(w http.ResponseWriter, r *http.Request, permission auth.Permission,
	call func(context.Context, auth.Actor) (any, error),
) {
	serve(w, r, permission, func(ctx context.Context, actor auth.Actor) (any, error) {
		if err := rollout.Authorize(actor, permission); err != nil {
			return nil, err
		}
		return call(ctx, actor)
	})
}

// serveRollout responds with the rollout that call returns, and the first of its clusters.
func (s *Server) serveRollout(w http.ResponseWriter, r *http.Request, rawID string, permission auth.Permission,
	call func(context.Context, auth.Actor, int64) (rollout.Rollout, error),
) {
	serveRollouts(w, r, permission, func(ctx context.Context, actor auth.Actor) (any, error) {
		found, err := call(ctx, actor, detail.ParseID(rawID))
		if err != nil {
			return nil, err
		}
		detailed, err := detail.Of(ctx, s.Rollouts, actor, found, clustersPerStage)
		return rolloutOf(actor, detailed), err
	})
}
