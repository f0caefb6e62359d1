// Package notify tells webhooks what has happened. Emit records an event with its cause, and River delivers it.
package notify

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Type names a kind of event.
type Type string

// The types of event.
const (
	RunFailed        Type = "run.failed"
	RunStalled       Type = "run.stalled"
	ClusterDrifted   Type = "cluster.drifted"
	ClusterUnhealthy Type = "cluster.unhealthy"
	ClusterSilent    Type = "cluster.silent"
	RolloutHalted    Type = "rollout.halted"
	RolloutPaused    Type = "rollout.paused"
	RolloutSucceeded Type = "rollout.succeeded"
	ProposalOpened   Type = "proposal.opened"
	// Test goes to one webhook, whichever types it has asked for.
	Test Type = "webhook.test"
)

// Types lists those that a webhook can ask for.
var Types = []Type{
	RunFailed, RunStalled, ClusterDrifted, ClusterUnhealthy, ClusterSilent,
	RolloutHalted, RolloutPaused, RolloutSucceeded, ProposalOpened,
}

// Event is something that has happened. It holds names, kinds and counts only. A run's messages, a chart's errors and
// the paths of drift may quote values, and so have no place in it.
type Event struct {
	Type Type `json:"-"`
	// Text is a sentence or two. Emit makes it one line with no markup, and a link that fits Data is added to it.
	Text string `json:"text"`
	Data Data   `json:"data"`
}

// Data is what a program needs of an event. Fields that do not apply are left zero.
type Data struct {
	ClusterID   uuid.UUID `json:"clusterID,omitzero"`
	ClusterName string    `json:"clusterName,omitempty"`
	RunID       int64     `json:"runID,omitempty"`
	// Kind is the run's.
	Kind        string           `json:"kind,omitempty"`
	Components  []component.Name `json:"components,omitempty"`
	RolloutID   int64            `json:"rolloutID,omitempty"`
	RolloutName string           `json:"rolloutName,omitempty"`
	// Stage counts from 1.
	Stage      int   `json:"stage,omitempty"`
	ProposalID int64 `json:"proposalID,omitempty"`
}

// backlog is how many undelivered events a webhook may have before its new ones give way to those of others.
const backlog = 20

// Emit writes a delivery for each webhook that wants the event. tx is the transaction of its cause, so neither exists
// without the other.
func Emit(ctx context.Context, tx *db.Queries, event Event) error {
	receivers, err := tx.WebhookHoldWanting(ctx, db.WebhookHoldWantingParams{Type: string(event.Type), Backlog: backlog})
	if err != nil {
		return fmt.Errorf("find the webhooks for %s: %w", event.Type, err)
	}
	var added []river.JobArgs
	for _, receiver := range receivers {
		row, err := insertDelivery(ctx, tx, receiver.ID, event)
		if err != nil {
			return err
		}
		added = append(added, deliveryJob{Delivery: row.ID, Webhook: receiver.ID, backlogged: receiver.Backlogged})
	}
	return jobs.Insert(ctx, tx, added...)
}

func insertDelivery(ctx context.Context, tx *db.Queries, webhook uuid.UUID, event Event) (db.WebhookDelivery, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return db.WebhookDelivery{}, fmt.Errorf("make a delivery's ID: %w", err)
	}
	event.Text = plainLine(event.Text)
	encoded, err := json.Marshal(event)
	if err != nil {
		return db.WebhookDelivery{}, fmt.Errorf("encode %s: %w", event.Type, err)
	}
	row, err := tx.WebhookDeliveryInsert(ctx, db.WebhookDeliveryInsertParams{
		ID: id, WebhookID: webhook, Type: string(event.Type), Event: encoded,
	})
	if err != nil {
		return db.WebhookDelivery{}, fmt.Errorf("store a delivery of %s: %w", event.Type, err)
	}
	return row, nil
}
