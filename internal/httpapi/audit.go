package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit/reader"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
)

// ListAuditEvents serves GET /audit.
func (s *Server) ListAuditEvents(w http.ResponseWriter, r *http.Request, params api.ListAuditEventsParams) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		query := auditQuery(api.ExportAuditEventsParams{
			Person: params.Person, Cluster: params.Cluster, ClusterID: params.ClusterID,
			Action: params.Action, Since: params.Since, Until: params.Until,
		})
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[audit.Event], error) {
			return s.Audit.List(ctx, actor, query, request)
		}, auditEventOf)
	})
}

// GetAuditEvent serves GET /audit/{event}.
func (s *Server) GetAuditEvent(w http.ResponseWriter, r *http.Request, id string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		entry, err := s.Audit.Get(ctx, actor, id)
		return api.AuditEntry{Event: auditEventOf(entry.Event), Changes: settingChangesOf(entry.Changes)}, err
	})
}

// ExportAuditEvents serves GET /audit/export.
func (s *Server) ExportAuditEvents(w http.ResponseWriter, r *http.Request, params api.ExportAuditEventsParams) {
	actor, _ := r.Context().Value(actorKey{}).(auth.Actor)
	if err := ExportAudit(r.Context(), w, s.Audit, actor, auditQuery(params)); err != nil {
		WriteError(w, r, err)
	}
}

// ExportAudit responds with the events as JSON lines. It returns an error only if it has written nothing.
func ExportAudit(ctx context.Context, w http.ResponseWriter, log *reader.Service, actor auth.Actor, query reader.Query,
) error {
	lines, begun := json.NewEncoder(w), false
	lines.SetEscapeHTML(false)
	err := log.Export(ctx, actor, query, func(events []audit.Event) error {
		if !begun {
			w.Header().Set("Content-Type", "application/jsonl")
			w.Header().Set("Content-Disposition", `attachment; filename="audit.jsonl"`)
			begun = true
		}
		for _, event := range events {
			if err := lines.Encode(auditEventOf(event)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil || !begun {
		return err
	}
	// The status has been sent. So the last line says what happened, and the transfer is broken off as well,
	// which makes curl and browsers report a failure.
	_, message := Explain(ctx, err)
	_ = lines.Encode(api.AuditExportFailure{Error: "The export is incomplete. " + message})
	connection := http.NewResponseController(w)
	_ = connection.Flush()
	_ = connection.SetWriteDeadline(time.Unix(1, 0))
	return nil
}

func auditQuery(params api.ExportAuditEventsParams) reader.Query {
	return reader.Query{Cluster: valueOf(params.Cluster), Filter: audit.Filter{
		Person: valueOf(params.Person), ClusterID: params.ClusterID, Action: valueOf(params.Action),
		Since: params.Since, Until: params.Until,
	}}
}

func auditEventOf(event audit.Event) api.AuditEvent {
	shown := api.AuditEvent{
		ID: event.ID, Time: event.CreatedAt, Actor: event.Actor, ActorID: idOf(event.ActorID),
		Owner: optional(event.Owner), Approver: optional(event.Approver), ProposalID: event.ProposalID,
		Action: string(event.Action), Detail: event.Detail, Summary: new(event.Summary()),
		ClusterID: idOf(event.ClusterID), ClusterName: optional(event.ClusterName),
		ClusterDeleted: optional(event.ClusterDeleted), Link: optional(reader.Link(event)),
	}
	if ref := event.Ref; ref.Kind != "" {
		shown.Ref = &api.AuditRef{
			Kind: string(ref.Kind), Number: ref.Number, Name: optional(ref.Name), Gone: optional(event.RefGone),
		}
	}
	return shown
}
