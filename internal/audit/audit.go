// Package audit records who did what to which cluster.
package audit

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Action names a kind of change.
type Action string

// The changes that are recorded.
const (
	ClusterAdd        Action = "cluster.add"
	ClusterChange     Action = "cluster.change"
	ClusterDelete     Action = "cluster.delete"
	ClusterAdopt      Action = "cluster.adopt"
	ClusterBind       Action = "cluster.bind"
	ClusterUnbind     Action = "cluster.unbind"
	ClusterRetry      Action = "cluster.retry"
	AgentForget       Action = "agent.forget"
	ConfigurationSave Action = "configuration.save"
	SettingsSave      Action = "settings.save"
	SettingsRestore   Action = "settings.restore"
	ValueSetSave      Action = "value-set.save"
	ValueSetRestore   Action = "value-set.restore"
	ValueSetDelete    Action = "value-set.delete"
	ReleasePublish    Action = "release.publish"
	ReleasePromote    Action = "release.promote"
	ReleaseWithdraw   Action = "release.withdraw"
	ReleaseReinstate  Action = "release.reinstate"
	KeyCreate         Action = "key.create"
	KeyRevoke         Action = "key.revoke"
	WebhookCreate     Action = "webhook.create"
	WebhookDelete     Action = "webhook.delete"
	WebhookTest       Action = "webhook.test"
	LoginStart        Action = "login.start"
	LoginEnd          Action = "login.end"
	SigningKeyRotate  Action = "signing-key.rotate"
	RolloutStart      Action = "rollout.start"
	RolloutPause      Action = "rollout.pause"
	RolloutResume     Action = "rollout.resume"
	RolloutSkip       Action = "rollout.skip"
	RolloutHalt       Action = "rollout.halt"
	RolloutAbort      Action = "rollout.abort"
	RolloutSucceed    Action = "rollout.succeed"
	RunStart          Action = "run.start"
	RunApply          Action = "run.apply"
	RunFinish         Action = "run.finish"
)

// Event is one change. Detail names what changed, and never holds a secret or the text of Pre Run or Post Run.
type Event struct {
	ID        int64
	CreatedAt time.Time
	Actor     string
	ActorID   *uuid.UUID
	Action    Action
	ClusterID *uuid.UUID
	Detail    string
}

// Record writes an event. tx is the transaction that makes the change, so neither exists without the other.
func Record(ctx context.Context, tx *db.Queries, event Event) error {
	err := tx.AuditEventInsert(ctx, db.AuditEventInsertParams{
		Actor: event.Actor, ActorID: event.ActorID, Action: string(event.Action), ClusterID: event.ClusterID, Detail: event.Detail,
	})
	if err != nil {
		return fmt.Errorf("record %s: %w", event.Action, err)
	}
	return nil
}

// List returns events, newest first: those of one cluster, or all if clusterID is nil.
func List(ctx context.Context, queries *db.Queries, clusterID *uuid.UUID, request paging.Request) (paging.Page[Event], error) {
	before, err := paging.Start[int64](request, math.MaxInt64)
	if err != nil {
		return paging.Page[Event]{}, err
	}
	var rows []db.AuditEvent
	if clusterID == nil {
		rows, err = queries.AuditEventList(ctx, db.AuditEventListParams{Before: before, RowLimit: request.Rows()})
	} else {
		rows, err = queries.AuditEventListByCluster(ctx, db.AuditEventListByClusterParams{ClusterID: *clusterID, Before: before, RowLimit: request.Rows()})
	}
	if err != nil {
		return paging.Page[Event]{}, fmt.Errorf("list audit events: %w", err)
	}
	return paging.Of(request, rows, func(row db.AuditEvent) int64 { return row.ID }, func(row db.AuditEvent) (Event, error) {
		return Event{
			ID: row.ID, CreatedAt: row.CreatedAt, Actor: row.Actor, ActorID: row.ActorID,
			Action: Action(row.Action), ClusterID: row.ClusterID, Detail: row.Detail,
		}, nil
	})
}
