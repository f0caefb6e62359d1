package audit

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Filter chooses events. An event has to match every field that is set.
type Filter struct {
	// Person is an actor's name or owner, in any letter case.
	Person string
	// ClusterID keeps the events of one cluster.
	ClusterID *uuid.UUID
	// Reaching keeps the events of these clusters, and those that reached one of them.
	Reaching []uuid.UUID
	// Action is an action or a family.
	Action string
	// Since is the first moment that is kept, and Until the first that is not.
	Since, Until *time.Time
}

func (f Filter) params() (params db.AuditEventListParams, err error) {
	person := strings.TrimSpace(f.Person)
	if !utf8.ValidString(person) || strings.ContainsRune(person, 0) {
		return params, refusal.Malformed.Errorf("A person's name must be UTF-8 text with no NUL character.")
	}
	if f.Since != nil && f.Until != nil && !f.Since.Before(*f.Until) {
		return params, refusal.Malformed.Errorf("The period is empty. Put its start before its end.")
	}
	params = db.AuditEventListParams{
		Person: person, PersonLower: strings.ToLower(person),
		OnlyCluster: f.ClusterID, Reaching: f.Reaching, Since: f.Since, Until: f.Until,
	}
	if action := strings.TrimSpace(f.Action); action != "" {
		params.Actions, err = actionsNamed(action)
	}
	return params, err
}

// List returns the events that match, newest first. queries should plan each query anew, so that it suits the filter.
func List(ctx context.Context, queries *db.Queries, filter Filter, request paging.Request) (paging.Page[Event], error) {
	params, err := filter.params()
	if err != nil {
		return paging.Page[Event]{}, err
	}
	if params.Before, err = paging.Start[int64](request, math.MaxInt64); err != nil {
		return paging.Page[Event]{}, err
	}
	params.RowLimit = request.Rows()
	rows, err := queries.AuditEventList(ctx, params)
	if err != nil {
		return paging.Page[Event]{}, fmt.Errorf("list audit events: %w", err)
	}
	return paging.Of(request, rows, func(row db.AuditEventListRow) int64 { return row.AuditEvent.ID },
		func(row db.AuditEventListRow) (Event, error) { return eventOf(row), nil })
}

// Get returns one event.
func Get(ctx context.Context, queries *db.Queries, id int64) (Event, error) {
	rows, err := queries.AuditEventList(ctx, db.AuditEventListParams{OnlyID: &id, Before: math.MaxInt64, RowLimit: 1})
	if err != nil {
		return Event{}, fmt.Errorf("read audit event %d: %w", id, err)
	} else if len(rows) == 0 {
		return Event{}, refusal.NotFound.Errorf("The audit log has no such event.")
	}
	return eventOf(rows[0]), nil
}

func eventOf(found db.AuditEventListRow) Event {
	row := found.AuditEvent
	event := Event{
		ID: row.ID, CreatedAt: row.CreatedAt, Actor: row.Actor, ActorID: row.ActorID, Owner: row.Owner,
		Approver: row.Approver, ProposalID: row.ProposalID, Action: Action(row.Action), Detail: row.Detail,
		ClusterID: row.ClusterID, ClusterName: row.ClusterName, ClusterDeleted: found.ClusterDeleted,
		Ref: Ref{Kind: Kind(row.RefKind), Number: row.RefNumber, Name: row.RefName},
	}
	switch event.Ref.Kind {
	case SettingsRevision, RecordEdit:
		// A cluster that is added again has the same ID, and counts its revisions from 1.
		event.RefGone = found.ClusterDeleted
	case Run:
		event.RefGone = !found.RunKept
	}
	return event
}
