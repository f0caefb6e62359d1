// Package audit records who did what to which cluster. The log is not encrypted, so it holds no text and no secret.
package audit

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Kind is the sort of thing that an event refers to.
type Kind string

// The kinds. A revision of settings, an edit and a run belong to the event's cluster.
const (
	SettingsRevision Kind = "settings"
	RecordEdit       Kind = "record"
	SetRevision      Kind = "value-set"
	Proposal         Kind = "proposal"
	Run              Kind = "run"
	Rollout          Kind = "rollout"
)

// Ref says where an event's change can be seen. It is zero if the detail says all.
type Ref struct {
	Kind Kind
	// Number is a revision's number, or the ID of a proposal, a run or a rollout.
	Number int64
	// Name is that of a value set.
	Name string
}

// HasDiff reports whether it names a revision or an edit, which the event's own page shows as a diff.
func (r Ref) HasDiff() bool {
	return r.Kind == SettingsRevision || r.Kind == RecordEdit || r.Kind == SetRevision
}

// Event is one change.
type Event struct {
	ID        int64
	CreatedAt time.Time
	Actor     string
	ActorID   *uuid.UUID
	// Owner is the person behind the actor, or "".
	Owner string
	// Approver and ProposalID are set if the change was made by approving a proposal.
	Approver   string
	ProposalID *int64
	Action     Action
	ClusterID  *uuid.UUID
	// ClusterName is looked up by Record.
	ClusterName string
	// Detail names what changed. It never holds a secret, a stored value, or the text of Pre Run or Post Run.
	Detail string
	Ref    Ref
	// Reached are the clusters of a change that has many. A filter by one of them finds the event. It is not read back.
	Reached []uuid.UUID

	// ClusterDeleted is set on reading if the cluster has been deleted since, even if it was then added again.
	ClusterDeleted bool
	// RefGone is set on reading if what Ref names was deleted with its cluster, or is a run that was pruned.
	RefGone bool
}

// Summary says in one sentence what the actor did.
func (e Event) Summary() string { return strings.TrimSpace(phrases[e.Action] + " " + e.Detail) }

// Record writes an event. tx is the transaction that makes the change, so neither exists without the other.
func Record(ctx context.Context, tx *db.Queries, event Event) error {
	id, err := tx.AuditEventInsert(ctx, db.AuditEventInsertParams{
		Actor: event.Actor, ActorID: event.ActorID, Owner: event.Owner,
		ActorLower: strings.ToLower(event.Actor), OwnerLower: strings.ToLower(event.Owner),
		Approver: event.Approver, ProposalID: event.ProposalID,
		Action: string(event.Action), ClusterID: event.ClusterID, Detail: event.Detail,
		RefKind: string(event.Ref.Kind), RefNumber: event.Ref.Number, RefName: event.Ref.Name,
	})
	if err == nil && len(event.Reached) > 0 {
		err = tx.AuditReachInsert(ctx, db.AuditReachInsertParams{EventID: id, ClusterIds: event.Reached})
	}
	if err != nil {
		return fmt.Errorf("record %s: %w", event.Action, err)
	}
	return nil
}
