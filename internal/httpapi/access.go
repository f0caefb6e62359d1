package httpapi

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ListKeys serves GET /keys.
func (s *Server) ListKeys(w http.ResponseWriter, r *http.Request, params api.ListKeysParams) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[auth.Key], error) {
			return s.Keys.List(ctx, actor, request)
		}, keyOf)
	})
}

// CreateKey serves POST /keys.
func (s *Server) CreateKey(w http.ResponseWriter, r *http.Request) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		body, err := decode[api.NewKey](r)
		if err != nil {
			return nil, err
		}
		wanted := auth.NewKey{
			Name: body.Name, Role: auth.Role(body.Role), Owner: valueOf(body.Owner), ExpiresAt: body.ExpiresAt,
		}
		// An empty clusterID is refused: an unset variable must not make a key with no limit.
		if body.ClusterID != nil {
			id, err := uuid.Parse(*body.ClusterID)
			if err != nil {
				return nil, refusal.Invalid.Errorf("clusterID is not a cluster's ID.")
			}
			wanted.ClusterID = &id
		}
		if wanted.Selector, err = label.ParseSelector(valueOf(body.Selector)); err != nil {
			return nil, err
		}
		key, err := s.Keys.Create(ctx, actor, wanted)
		return keyOf(key), err
	})
}

// RevokeKey serves DELETE /keys/{id}.
func (s *Server) RevokeKey(w http.ResponseWriter, r *http.Request, rawID string) {
	serve(w, r, auth.Administer, func(ctx context.Context, actor auth.Actor) (any, error) {
		id, _ := uuid.Parse(rawID) // What is not a UUID names no key.
		return nil, s.Keys.Revoke(ctx, actor, id)
	})
}

func keyOf(key auth.Key) api.Key {
	return api.Key{
		ID: key.ID.String(), Name: key.Name, Role: api.Role(key.Role), ClusterID: idOf(key.ClusterID), ExpiresAt: key.ExpiresAt,
		Selector: optional(key.Selector.String()), Owner: optional(key.Owner),
		CreatedBy: key.CreatedBy, CreatedAt: key.CreatedAt, LastUsedAt: key.LastUsedAt, Key: optional(key.Secret),
	}
}

func idOf(id *uuid.UUID) *string {
	if id == nil {
		return nil
	}
	return new(id.String())
}
