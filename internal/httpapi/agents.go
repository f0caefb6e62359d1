package httpapi

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// maxCheckInBytes holds both components' histories and the most drift that they report, several times over.
const maxCheckInBytes = 1 << 20

// CheckIn serves POST /agent/check-in.
func (s *Server) CheckIn(w http.ResponseWriter, r *http.Request) {
	// A connection for each of 10,000 agents would take more memory than all the rest, and be idle nearly always.
	w.Header().Set("Connection", "close")
	serve(w, r, auth.CheckIn, func(ctx context.Context, actor auth.Actor) (any, error) {
		asked, err := decodeReport[protocol.CheckIn](r, maxCheckInBytes)
		if err != nil {
			return nil, err
		}
		return s.Agents.CheckIn(ctx, actor, asked)
	})
}

// ReportAgentNodes serves POST /agent/nodes.
func (s *Server) ReportAgentNodes(w http.ResponseWriter, r *http.Request) {
	serve(w, r, auth.CheckIn, func(ctx context.Context, actor auth.Actor) (any, error) {
		report, err := decodeReport[protocol.AgentNodes](r, maxFactsBytes)
		if err != nil {
			return nil, err
		}
		return nil, s.Agents.RecordNodes(ctx, actor, report)
	})
}

// decodeReport allows unknown fields, since an agent or a team's own runner may be a little newer than the console.
func decodeReport[T any](r *http.Request, limit int64) (decoded T, err error) {
	if r.ContentLength > limit {
		return decoded, errTooLarge(limit)
	}
	err = json.NewDecoder(http.MaxBytesReader(nil, r.Body, limit)).Decode(&decoded)
	return decoded, readError(err)
}

// ForgetAgent serves DELETE /clusters/{id}/agent.
func (s *Server) ForgetAgent(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return nil, s.Clusters.ForgetAgent(ctx, actor, id)
	})
}

// RetryCluster serves POST /clusters/{id}/retry.
func (s *Server) RetryCluster(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return nil, s.Clusters.Retry(ctx, actor, id)
	})
}

func agentOf(agent cluster.Agent) *api.Agent {
	if !agent.Exists() {
		return nil
	}
	return &api.Agent{
		ReportedAt: agent.ReportedAt, Silent: agent.Silent, Version: agent.Build, CanApply: agent.CanApply,
		IntervalSeconds: agent.Interval.Seconds(), Problem: optional(agent.Problem), Waiting: agent.Waiting,
	}
}
