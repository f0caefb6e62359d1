package auth

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Record writes the audit event of a change that the actor makes in tx, where the detail says all.
func (a Actor) Record(ctx context.Context, tx *db.Queries, action audit.Action, clusterID *uuid.UUID, detail string,
) error {
	return a.RecordEvent(ctx, tx, audit.Event{Action: action, ClusterID: clusterID, Detail: detail})
}

// RecordEvent is Record for an event that refers to something. It adds who made the change, and who approved it.
func (a Actor) RecordEvent(ctx context.Context, tx *db.Queries, event audit.Event) error {
	event.Actor, event.Owner = a.Name, a.Owner
	if a.ID != uuid.Nil {
		event.ActorID = &a.ID
	}
	if a.Approval != nil {
		event.Approver, event.ProposalID = a.Approval.Approver, &a.Approval.ProposalID
		// A change with no diff of its own, such as a deletion, is shown by its proposal.
		event.Ref = cmp.Or(event.Ref, audit.Ref{Kind: audit.Proposal, Number: a.Approval.ProposalID})
	}
	return audit.Record(ctx, tx, event)
}
