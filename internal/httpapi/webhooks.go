package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
)

// ListWebhooks serves GET /webhooks.
func (s *Server) ListWebhooks(w http.ResponseWriter, r *http.Request, params api.ListWebhooksParams) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[notify.Webhook], error) {
			return s.Webhooks.List(ctx, actor, request)
		}, webhookOf)
	})
}

// CreateWebhook serves POST /webhooks.
func (s *Server) CreateWebhook(w http.ResponseWriter, r *http.Request) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		body, err := decode[api.NewWebhook](r)
		if err != nil {
			return nil, err
		}
		made, err := s.Webhooks.Create(ctx, actor, notify.NewWebhook{URL: body.URL, Events: valueOf(body.Events)})
		return webhookOf(made), err
	})
}

// GetWebhook serves GET /webhooks/{id}.
func (s *Server) GetWebhook(w http.ResponseWriter, r *http.Request, rawID string) {
	serveWebhook(w, r, rawID, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		found, err := s.Webhooks.Get(ctx, actor, id)
		return webhookOf(found), err
	})
}

// DeleteWebhook serves DELETE /webhooks/{id}.
func (s *Server) DeleteWebhook(w http.ResponseWriter, r *http.Request, rawID string) {
	serveWebhook(w, r, rawID, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return nil, s.Webhooks.Delete(ctx, actor, id)
	})
}

// ListDeliveries serves GET /webhooks/{id}/deliveries.
func (s *Server) ListDeliveries(w http.ResponseWriter, r *http.Request, rawID string, params api.ListDeliveriesParams) {
	serveWebhook(w, r, rawID, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[notify.Delivery], error) {
			return s.Webhooks.Deliveries(ctx, actor, id, request)
		}, deliveryOf)
	})
}

// TestWebhook serves POST /webhooks/{id}/test.
func (s *Server) TestWebhook(w http.ResponseWriter, r *http.Request, rawID string) {
	serveWebhook(w, r, rawID, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		queued, err := s.Webhooks.SendTest(ctx, actor, id)
		return deliveryOf(queued), err
	})
}

// serveWebhook is serve for a route that names a webhook.
func serveWebhook(
	w http.ResponseWriter, r *http.Request, rawID string, call func(context.Context, auth.Actor, uuid.UUID) (any, error),
) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		id, err := uuid.Parse(rawID)
		if err != nil {
			return nil, notify.ErrNotFound
		}
		return call(ctx, actor, id)
	})
}

func webhookOf(webhook notify.Webhook) api.Webhook {
	return api.Webhook{
		ID: webhook.ID.String(), URL: webhook.URL, Origin: webhook.Origin, Events: append([]string{}, webhook.Events...),
		CreatedBy: webhook.CreatedBy, CreatedAt: webhook.CreatedAt, Secret: optional(webhook.Secret),
	}
}

func deliveryOf(delivery notify.Delivery) api.Delivery {
	return api.Delivery{
		ID: delivery.ID.String(), Type: string(delivery.Type), Text: delivery.Text,
		Status: api.DeliveryStatus(delivery.Status), CreatedAt: delivery.CreatedAt, NextAttemptAt: delivery.NextAttemptAt,
		Attempts: convertAll(delivery.Attempts, func(attempt notify.Attempt) api.DeliveryAttempt {
			return api.DeliveryAttempt{
				Time: attempt.At, Milliseconds: attempt.Milliseconds,
				StatusCode: optional(attempt.StatusCode), Error: optional(attempt.Error),
			}
		}),
	}
}
