package httpapi

import (
	"bytes"
	"context"
	"net/http"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
)

// ListProposals serves GET /proposals.
func (s *Server) ListProposals(w http.ResponseWriter, r *http.Request, params api.ListProposalsParams) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		filter := approval.Filter{Status: approval.Status(valueOf(params.Status)), ClusterID: params.ClusterID}
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[approval.Proposal], error) {
			return s.Approvals.List(ctx, actor, filter, request)
		}, listedProposalOf)
	})
}

// GetProposal serves GET /proposals/{id}.
func (s *Server) GetProposal(w http.ResponseWriter, r *http.Request, id string) {
	serveProposal(w, r, id, auth.Read, s.Approvals.Get)
}

// ApproveProposal serves POST /proposals/{id}/approve.
func (s *Server) ApproveProposal(w http.ResponseWriter, r *http.Request, id string) {
	approve := func(ctx context.Context, actor auth.Actor, id int64, comment string) (approval.Proposal, error) {
		return s.Approvals.Approve(ctx, actor, id, comment, ProgressOf(ctx))
	}
	serveDecision(w, r, id, approve)
}

// RejectProposal serves POST /proposals/{id}/reject.
func (s *Server) RejectProposal(w http.ResponseWriter, r *http.Request, id string) {
	serveDecision(w, r, id, s.Approvals.Reject)
}

// serveProposal is serve for a route that names a proposal, and answers with it.
func serveProposal(w http.ResponseWriter, r *http.Request, rawID string, permission auth.Permission,
	call func(context.Context, auth.Actor, int64) (approval.Proposal, error),
) {
	serve(w, r, permission, func(ctx context.Context, actor auth.Actor) (any, error) {
		id, err := strconv.ParseInt(rawID, 10, 64)
		if err != nil || id < 1 {
			return nil, approval.ErrNotFound
		}
		proposal, err := call(ctx, actor, id)
		return proposalOf(proposal), err
	})
}

// serveDecision is serveProposal for a route that takes a comment, or no body at all.
func serveDecision(w http.ResponseWriter, r *http.Request, rawID string,
	decide func(ctx context.Context, actor auth.Actor, id int64, comment string) (approval.Proposal, error),
) {
	call := func(ctx context.Context, actor auth.Actor, id int64) (approval.Proposal, error) {
		var draft api.DecisionDraft
		body, err := readBody(r)
		if err == nil && len(bytes.TrimSpace(body)) > 0 {
			draft, err = decodeBody[api.DecisionDraft](body)
		}
		if err != nil {
			return approval.Proposal{}, err
		}
		return decide(ctx, actor, id, valueOf(draft.Comment))
	}
	// That is the least that any proposal takes. The service knows what this one does.
	serveProposal(w, r, rawID, auth.EditValues, call)
}

func listedProposalOf(proposal approval.Proposal) api.Proposal {
	shown := api.Proposal{
		ID: proposal.ID, Status: api.ProposalStatus(proposal.Status), Title: proposal.Title,
		Author: proposal.Author, Comment: proposal.Comment, CreatedAt: proposal.CreatedAt,
		Rules: append([]string{}, proposal.Rules...), ValueSets: append([]string{}, proposal.Sets...),
		ClusterCount: len(proposal.Clusters),
	}
	if decision := proposal.Decision; decision != nil {
		shown.Decision = &api.Decision{By: decision.By, At: decision.At, Comment: decision.Comment}
	}
	return shown
}

func proposalOf(proposal approval.Proposal) api.Proposal {
	shown, report := listedProposalOf(proposal), reportOf(proposal.Report)
	shown.Clusters = new(convertAll(proposal.Clusters, func(each protect.Cluster) api.ReachedCluster {
		return api.ReachedCluster{ClusterID: each.ID.String(), ClusterName: each.Name, Protected: each.Protected}
	}))
	shown.Changes = new(convertAll(proposal.Changes, proposedChangeOf))
	shown.Findings, shown.OmittedFindings = &report.Findings, report.OmittedFindings
	shown.ValueChanges, shown.OmittedValueChanges = &report.ValueChanges, report.OmittedValueChanges
	shown.Forced, shown.Stale = optional(proposal.Forced), optional(proposal.Stale)
	return shown
}

func proposedChangeOf(change approval.Change) api.ProposedChange {
	return api.ProposedChange{
		Subject: string(change.Subject), Action: string(change.Action), Name: change.Name,
		ClusterID: idOf(optional(change.ClusterID)), Note: optional(change.Note), Diffs: settingChangesOf(change.Diffs),
	}
}
