package command

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

func newSigningSecret() []byte {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // It never fails.
	return secret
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
		id, err := tx.SigningKeyInsertNext(ctx, newSigningSecret())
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
