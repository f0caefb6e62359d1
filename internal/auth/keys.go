package auth

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	// The prefix lets secret scanners and people recognise a key.
	secretPrefix  = "cpc_"
	maxNameLength = 100
	// maxOwnerLength is that of an email address.
	maxOwnerLength = 254
	// lastYear is the last that RFC 3339, and so JSON, can show.
	lastYear = 9999
)

// Keys stores API keys, as hashes.
type Keys struct {
	db       *postgres.DB
	bySecret *postgres.SharedRead[secretHash, db.ApiKey]
	attempts *attempts
	uses     uses
}

// NewKeys returns the keys in a database.
func NewKeys(database *postgres.DB) *Keys {
	return &Keys{
		db: database, bySecret: keysBySecret(database), attempts: newAttempts(),
		uses: uses{byKey: map[uuid.UUID]time.Time{}},
	}
}

// NewKey describes a key to make.
type NewKey struct {
	Name      string
	Role      Role
	ClusterID *uuid.UUID
	Selector  label.Selector
	// Owner is the person whom it belongs to, or "".
	Owner     string
	ExpiresAt *time.Time
}

// Key is a stored key. Secret is set only by the call that made it.
type Key struct {
	NewKey
	ID        uuid.UUID
	CreatedBy string
	CreatedAt time.Time
	// LastUsedAt is nil if no use is known. Another replica's shows once that replica has stored it.
	LastUsedAt *time.Time
	Secret     string
}

// Expired reports whether the key's time is over.
func (n NewKey) Expired() bool { return n.ExpiresAt != nil && !time.Now().Before(*n.ExpiresAt) }

// origin is a new key's secret, and where that comes from.
type origin struct {
	secret      string
	environment bool
	// requestSHA256, if set, names a request that may make only one key.
	requestSHA256 []byte
}

func (n NewKey) validate() error {
	switch {
	case strings.TrimSpace(n.Name) == "" || utf8.RuneCountInString(n.Name) > maxNameLength || strings.ContainsFunc(n.Name, unicode.IsControl):
		return refusal.Invalid.Errorf("name must be one line of 1 to %d characters.", maxNameLength)
	// A character that cannot be seen would make one person look like two.
	case utf8.RuneCountInString(n.Owner) > maxOwnerLength || !plaintext.IsPrintable(n.Owner):
		return refusal.Invalid.Errorf("owner must be one line of up to %d printable characters.", maxOwnerLength)
	case grants[n.Role] == nil:
		return refusal.Invalid.Errorf("role must be viewer, reviewer, editor, operator, admin, upgrader or agent.")
	case n.Role == Admin && !n.Selector.Empty():
		return refusal.Invalid.Errorf("An admin key cannot have a selector. Leave it out, or use the operator role.")
	case n.ClusterID != nil && !n.Selector.Empty():
		return refusal.Invalid.Errorf("A key is limited to one cluster or by a selector. Give only one of the two.")
	case n.Role == Admin && n.ClusterID != nil:
		return refusal.Invalid.Errorf("An admin key cannot be limited to a cluster. Leave out clusterID, or use the operator role.")
	case n.Role == Upgrader && n.ClusterID == nil:
		return refusal.Invalid.Errorf("An upgrader key needs the clusterID of the cluster that it upgrades.")
	case n.Role == Agent && n.ClusterID == nil:
		return refusal.Invalid.Errorf("An agent key needs the clusterID of the cluster that it runs in.")
	case n.Expired():
		return refusal.Invalid.Errorf("expiresAt is in the past.")
	case n.ExpiresAt != nil && n.ExpiresAt.UTC().Year() > lastYear:
		return refusal.Invalid.Errorf("expiresAt is too far ahead. Leave it out for a key that never expires.")
	}
	return nil
}

// Create makes a key.
func (k *Keys) Create(ctx context.Context, actor Actor, wanted NewKey) (Key, error) {
	return k.create(ctx, actor, wanted, origin{secret: newSecret()})
}

func (k *Keys) create(ctx context.Context, actor Actor, wanted NewKey, from origin) (key Key, err error) {
	if err := actor.Require(Administer); err != nil {
		return Key{}, err
	}
	wanted.Owner = strings.TrimSpace(wanted.Owner)
	if err := wanted.validate(); err != nil {
		return Key{}, err
	}
	err = k.db.Transact(ctx, func(tx *db.Queries) error {
		if wanted.ClusterID != nil {
			// Holding the cluster means that a concurrent delete sees this key, and revokes it.
			if _, err := tx.ClusterHold(ctx, *wanted.ClusterID); postgres.NoRow(err) {
				return refusal.Invalid.Errorf("clusterID %s names no cluster. Add the cluster first.", wanted.ClusterID)
			} else if err != nil {
				return fmt.Errorf("look up the key's cluster: %w", err)
			}
		}
		key, err = insert(ctx, tx, actor, wanted, from)
		return err
	})
	return key, err
}

func newSecret() string { return secretPrefix + strings.ToLower(rand.Text()) }

func insert(ctx context.Context, tx *db.Queries, actor Actor, wanted NewKey, from origin) (Key, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return Key{}, fmt.Errorf("make a key ID: %w", err)
	}
	row, err := tx.APIKeyInsert(ctx, db.APIKeyInsertParams{
		ID: id, Name: wanted.Name, Role: string(wanted.Role), ClusterID: wanted.ClusterID, ExpiresAt: wanted.ExpiresAt,
		SecretSHA256: hash(from.secret), FromEnvironment: from.environment, RequestSHA256: from.requestSHA256,
		Selector: wanted.Selector.String(), Owner: wanted.Owner, CreatedBy: actor.Name,
	})
	if err != nil {
		return Key{}, fmt.Errorf("store a key: %w", err)
	}
	key, err := keyOf(row)
	if err != nil {
		return Key{}, err
	}
	key.Secret = from.secret
	return key, actor.Record(ctx, tx, audit.KeyCreate, row.ClusterID, describe(row))
}

// List returns the keys that have not been revoked, newest first.
func (k *Keys) List(ctx context.Context, actor Actor, request paging.Request) (paging.Page[Key], error) {
	if err := actor.Require(Administer); err != nil {
		return paging.Page[Key]{}, err
	}
	before, err := paging.Start(request, uuid.Max)
	if err != nil {
		return paging.Page[Key]{}, err
	}
	// This is read first, since a use leaves it once it is stored.
	unstored := k.uses.unstored()
	rows, err := k.db.APIKeyList(ctx, db.APIKeyListParams{Before: before, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Key]{}, fmt.Errorf("list keys: %w", err)
	}
	return paging.Of(request, rows, func(row db.ApiKey) uuid.UUID { return row.ID }, func(row db.ApiKey) (Key, error) {
		if at, ok := unstored[row.ID]; ok && (row.LastUsedAt == nil || at.After(*row.LastUsedAt)) {
			row.LastUsedAt = &at
		}
		return keyOf(row)
	})
}

// Revoke ends a key, and with it every command that the key asked for.
func (k *Keys) Revoke(ctx context.Context, actor Actor, id uuid.UUID) error {
	if err := actor.Require(Administer); err != nil {
		return err
	}
	return k.db.Transact(ctx, func(tx *db.Queries) error {
		row, err := tx.APIKeyRevoke(ctx, id)
		if postgres.NoRow(err) {
			return refusal.NotFound.Errorf("There is no such key.")
		}
		if err != nil {
			return fmt.Errorf("revoke key %s: %w", id, err)
		}
		if Role(row.Role) == Agent {
			if _, err := tx.AgentForget(ctx, db.AgentForgetParams{ClusterID: *row.ClusterID, KeyID: &id}); err != nil {
				return fmt.Errorf("forget the agent of key %s: %w", id, err)
			}
		}
		return actor.Record(ctx, tx, audit.KeyRevoke, row.ClusterID, describe(row))
	})
}

func keyOf(row db.ApiKey) (Key, error) {
	if row.ExpiresAt != nil {
		row.ExpiresAt = new(row.ExpiresAt.UTC()) // In the server's zone it may be past lastYear.
	}
	selector, err := storedSelector(row.Selector)
	return Key{
		NewKey: NewKey{
			Name: row.Name, Owner: row.Owner, Role: Role(row.Role),
			ClusterID: row.ClusterID, Selector: selector, ExpiresAt: row.ExpiresAt,
		},
		ID: row.ID, CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt, LastUsedAt: row.LastUsedAt,
	}, err
}

func describe(row db.ApiKey) string {
	text := fmt.Sprintf("%s key %q (%s)", row.Role, row.Name, row.ID)
	if row.Owner != "" {
		text += fmt.Sprintf(", owned by %q", row.Owner)
	}
	if row.Selector != "" {
		text += fmt.Sprintf(", limited to %q", row.Selector)
	}
	return text
}
