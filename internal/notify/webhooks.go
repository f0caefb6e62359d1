package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	secretPrefix = "whsec_"
	secretBytes  = 32
	// repeatShowsSecret is how long a form that is sent again still gets the secret. After a double click, a browser
	// shows only the second reply.
	repeatShowsSecret = time.Minute
)

// ErrNotFound is the refusal for an ID that names no webhook.
var ErrNotFound = refusal.NotFound.Errorf("There is no such webhook.")

// Service keeps webhooks and their deliveries. Only admins may call it.
type Service struct{ db *postgres.DB }

// NewService returns the webhooks in a database.
func NewService(database *postgres.DB) *Service { return &Service{db: database} }

// Webhook is a stored webhook. Its URL has no password, and Secret is set only by the call that made it.
type Webhook struct {
	NewWebhook
	ID uuid.UUID
	// Origin is the URL's scheme and host, which is as much of it as may be logged.
	Origin    string
	Secret    string
	CreatedBy string
	CreatedAt time.Time
}

// Create makes a webhook.
func (s *Service) Create(ctx context.Context, actor auth.Actor, wanted NewWebhook) (Webhook, error) {
	return s.CreateOnce(ctx, actor, wanted, auth.Form{})
}

// CreateOnce is Create for a form, which a browser may send twice. A repeat that comes late gets no Secret.
func (s *Service) CreateOnce(
	ctx context.Context, actor auth.Actor, wanted NewWebhook, form auth.Form,
) (made Webhook, err error) {
	if err := actor.Require(auth.Administer); err != nil {
		return Webhook{}, err
	}
	if wanted, err = wanted.cleaned(); err != nil {
		return Webhook{}, err
	}
	var request []byte
	if form.Token != "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", form, wanted))
		request = sum[:]
	}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.WebhookLockAll(ctx); err != nil {
			return fmt.Errorf("lock the webhooks: %w", err)
		}
		row, err := s.unsealed(tx.WebhookGetByRequest(ctx, request))
		if postgres.NoRow(err) {
			made, err = insert(ctx, tx, actor, wanted, request)
			return err
		} else if err != nil {
			return fmt.Errorf("look up the webhook of a form: %w", err)
		}
		if made = webhookOf(row); time.Since(row.CreatedAt) < repeatShowsSecret {
			made.Secret = row.Secret
		}
		return nil
	})
	return made, err
}

func insert(ctx context.Context, tx *db.Queries, actor auth.Actor, wanted NewWebhook, request []byte) (Webhook, error) {
	if count, err := tx.WebhookCount(ctx); err != nil {
		return Webhook{}, fmt.Errorf("count the webhooks: %w", err)
	} else if count >= MaxWebhooks {
		return Webhook{}, refusal.Conflict.Errorf("A console may have %d webhooks. Delete one first.", MaxWebhooks)
	}
	id, err := uuid.NewV7()
	if err != nil {
		return Webhook{}, fmt.Errorf("make a webhook's ID: %w", err)
	}
	secret := newSecret()
	sealedURL, errURL := tx.SealText(ctx, encryption.WebhookURL.Of(id), wanted.URL)
	sealedSecret, errSecret := tx.SealText(ctx, encryption.WebhookSecret.Of(id), secret)
	if err := cmp.Or(errURL, errSecret); err != nil {
		return Webhook{}, fmt.Errorf("seal a webhook: %w", err)
	}
	row, err := tx.WebhookInsert(ctx, db.WebhookInsertParams{
		ID: id, Url: sealedURL, Events: append([]string{}, wanted.Events...), Secret: sealedSecret,
		RequestSHA256: request, CreatedBy: actor.Name,
	})
	if err != nil {
		return Webhook{}, fmt.Errorf("store a webhook: %w", err)
	}
	row.Url = wanted.URL
	made := webhookOf(row)
	made.Secret = secret
	return made, actor.Record(ctx, tx, audit.WebhookCreate, nil, describe(row))
}

func newSecret() string {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // It never fails.
	return secretPrefix + base64.StdEncoding.EncodeToString(key)
}

// Get returns one webhook.
func (s *Service) Get(ctx context.Context, actor auth.Actor, id uuid.UUID) (Webhook, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return Webhook{}, err
	}
	row, err := s.unsealed(s.db.WebhookGet(ctx, id))
	if err != nil {
		return Webhook{}, readError(err)
	}
	return webhookOf(row), nil
}

// List returns the webhooks, newest first.
func (s *Service) List(ctx context.Context, actor auth.Actor, request paging.Request) (paging.Page[Webhook], error) {
	if err := actor.Require(auth.Administer); err != nil {
		return paging.Page[Webhook]{}, err
	}
	before, err := paging.Start(request, uuid.Max)
	if err != nil {
		return paging.Page[Webhook]{}, err
	}
	rows, err := s.db.WebhookList(ctx, db.WebhookListParams{Before: before, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Webhook]{}, fmt.Errorf("list webhooks: %w", err)
	}
	key := func(row db.Webhook) uuid.UUID { return row.ID }
	return paging.Of(request, rows, key, func(row db.Webhook) (Webhook, error) {
		row, err := unseal(s.db.Keys(), row)
		return webhookOf(row), err
	})
}

// Delete removes a webhook and its deliveries. Their jobs then find nothing to send.
func (s *Service) Delete(ctx context.Context, actor auth.Actor, id uuid.UUID) error {
	if err := actor.Require(auth.Administer); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		row, err := s.unsealed(tx.WebhookDelete(ctx, id))
		if err != nil {
			return readError(err)
		}
		return actor.Record(ctx, tx, audit.WebhookDelete, nil, describe(row))
	})
}

func readError(err error) error {
	if postgres.NoRow(err) {
		return ErrNotFound
	}
	return fmt.Errorf("read a webhook: %w", err)
}

// unsealed is unseal for the result of a query.
func (s *Service) unsealed(row db.Webhook, err error) (db.Webhook, error) {
	if err != nil {
		return db.Webhook{}, err
	}
	return unseal(s.db.Keys(), row)
}

// unseal returns a row with its URL and its secret in clear.
func unseal(keys encryption.Keys, row db.Webhook) (db.Webhook, error) {
	var errURL, errSecret error
	row.Url, errURL = keys.UnsealText(encryption.WebhookURL.Of(row.ID), row.Url)
	row.Secret, errSecret = keys.UnsealText(encryption.WebhookSecret.Of(row.ID), row.Secret)
	return row, cmp.Or(errURL, errSecret)
}

func webhookOf(row db.Webhook) Webhook {
	return Webhook{
		NewWebhook: NewWebhook{URL: withoutPassword(row.Url), Events: row.Events},
		ID:         row.ID, Origin: originOf(row.Url), CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt,
	}
}

func describe(row db.Webhook) string {
	events := "all events"
	if len(row.Events) > 0 {
		events = strings.Join(row.Events, ", ")
	}
	return fmt.Sprintf("webhook %s, to %s, for %s", row.ID, originOf(row.Url), events)
}
