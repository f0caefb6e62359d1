package command

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// newSigningSecret returns the secret of the key with an ID, as it is stored.
func newSigningSecret(ctx context.Context, tx *db.Queries, id int32) ([]byte, error) {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // It never fails.
	return tx.Seal(ctx, encryption.SigningSecret.Of(id), secret)
}

// storeFirstSigningKey does nothing if there is a key.
func storeFirstSigningKey(ctx context.Context, database *postgres.DB) error {
	return database.Transact(ctx, func(tx *db.Queries) error {
		secret, err := newSigningSecret(ctx, tx, 1)
		if err != nil {
			return err
		}
		return tx.SigningKeyInsertFirst(ctx, secret)
	})
}

func storeNextSigningKey(ctx context.Context, tx *db.Queries) (id int32, err error) {
	if id, err = tx.SigningKeyNextID(ctx); err != nil {
		return 0, err
	}
	secret, err := newSigningSecret(ctx, tx, id)
	if err != nil {
		return 0, err
	}
	return id, tx.SigningKeyInsert(ctx, db.SigningKeyInsertParams{ID: id, Secret: secret})
}

// signingSecret returns the secret of a stored key.
func signingSecret(keys encryption.Keys, key db.SigningKey) ([]byte, error) {
	return keys.Unseal(encryption.SigningSecret.Of(key.ID), key.Secret)
}

func newestSigningKey(ctx context.Context, queries *db.Queries) (db.SigningKey, error) {
	key, err := queries.SigningKeyGetNewest(ctx)
	if err != nil {
		return db.SigningKey{}, fmt.Errorf("read the signing key: %w", err)
	}
	return key, nil
}

// RotateSigningKey makes the key that new tokens are signed with. Unless they are revoked, the old ones are kept
// until no token of theirs can be alive.
func RotateSigningKey(ctx context.Context, database *postgres.DB, revokeOld bool) error {
	return database.Transact(ctx, func(tx *db.Queries) error {
		id, err := storeNextSigningKey(ctx, tx)
		if err != nil {
			return fmt.Errorf("store a signing key: %w", err)
		}
		detail := fmt.Sprintf("key %d", id)
		if revokeOld {
			detail += ", and the older ones are revoked"
			if err := tx.SigningKeyDeleteOthers(ctx, id); err != nil {
				return fmt.Errorf("revoke the old signing keys: %w", err)
			}
		}
		return auth.Console.Record(ctx, tx, audit.SigningKeyRotate, nil, detail)
	})
}
