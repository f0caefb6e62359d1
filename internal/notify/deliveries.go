package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// retention is how long a delivery is kept that has been made or given up.
const retention = 14 * 24 * time.Hour

// Status is how a delivery stands.
type Status string

// The statuses of a delivery.
const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	// Failed means that it will not be tried again.
	Failed Status = "failed"
)

// Delivery is one event for one webhook.
type Delivery struct {
	Event
	// ID is the webhook-id header of each attempt.
	ID        uuid.UUID
	Status    Status
	Attempts  []Attempt
	CreatedAt time.Time
	// NextAttemptAt is set while it waits for a retry.
	NextAttemptAt *time.Time
}

// Attempt is one request to a receiver. It holds none of the receiver's own words.
type Attempt struct {
	At           time.Time `json:"at"`
	Milliseconds int64     `json:"milliseconds"`
	// StatusCode is 0 if no answer came.
	StatusCode int `json:"statusCode,omitempty"`
	// Error is empty if the receiver took the event.
	Error string `json:"error,omitempty"`
}

// LastAttempt is nil until there has been one.
func (d Delivery) LastAttempt() *Attempt {
	if len(d.Attempts) == 0 {
		return nil
	}
	return &d.Attempts[len(d.Attempts)-1]
}

// Deliveries returns a webhook's, newest first.
func (s *Service) Deliveries(
	ctx context.Context, actor auth.Actor, id uuid.UUID, request paging.Request,
) (paging.Page[Delivery], error) {
	if _, err := s.Get(ctx, actor, id); err != nil {
		return paging.Page[Delivery]{}, err
	}
	before, err := paging.Start(request, uuid.Max)
	if err != nil {
		return paging.Page[Delivery]{}, err
	}
	rows, err := s.db.WebhookDeliveryList(ctx, db.WebhookDeliveryListParams{
		WebhookID: id, Before: before, RowLimit: request.Rows(),
	})
	if err != nil {
		return paging.Page[Delivery]{}, fmt.Errorf("list the deliveries of webhook %s: %w", id, err)
	}
	return paging.Of(request, rows, func(row db.WebhookDelivery) uuid.UUID { return row.ID }, deliveryOf)
}

// Latest returns the newest delivery of each webhook that has one.
func (s *Service) Latest(ctx context.Context, actor auth.Actor) (map[uuid.UUID]*Delivery, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return nil, err
	}
	rows, err := s.db.WebhookDeliveryListLatest(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the latest deliveries: %w", err)
	}
	latest := map[uuid.UUID]*Delivery{}
	for _, row := range rows {
		delivery, err := deliveryOf(row)
		if err != nil {
			return nil, err
		}
		latest[row.WebhookID] = &delivery
	}
	return latest, nil
}

// SendTest queues an event of the type Test, which goes the way of any other but is tried only once.
func (s *Service) SendTest(ctx context.Context, actor auth.Actor, id uuid.UUID) (queued Delivery, err error) {
	if err := actor.Require(auth.Administer); err != nil {
		return Delivery{}, err
	}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		webhook, err := s.unsealed(tx.WebhookHold(ctx, id))
		if err != nil {
			return readError(err)
		}
		row, err := insertDelivery(ctx, tx, id, Event{Type: Test, Text: "This is a test from cloudpilot-console."})
		if err != nil {
			return err
		}
		if queued, err = deliveryOf(row); err != nil {
			return err
		}
		if err := jobs.Insert(ctx, tx, deliveryJob{Delivery: row.ID, Webhook: id}); err != nil {
			return err
		}
		return actor.Record(ctx, tx, audit.WebhookTest, nil, describe(webhook))
	})
	return queued, err
}

// Prune deletes old deliveries.
func (s *Service) Prune(ctx context.Context) error {
	if err := s.db.WebhookDeliveryDeleteOld(ctx, time.Now().Add(-retention)); err != nil {
		return fmt.Errorf("prune deliveries: %w", err)
	}
	return nil
}

func deliveryOf(row db.WebhookDelivery) (Delivery, error) {
	delivery := Delivery{
		Event: Event{Type: Type(row.Type)}, ID: row.ID, Status: Status(row.Status),
		CreatedAt: row.CreatedAt, NextAttemptAt: row.NextAttemptAt,
	}
	err := cmp.Or(json.Unmarshal(row.Event, &delivery.Event), json.Unmarshal(row.Attempts, &delivery.Attempts))
	if err != nil {
		return Delivery{}, fmt.Errorf("decode delivery %s: %w", row.ID, err)
	}
	return delivery, nil
}
