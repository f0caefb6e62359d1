package auth

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// MinAdminKeyLength is the least that a key from the environment may have.
const MinAdminKeyLength = 24

var bootstrapKey = NewKey{Name: "admin", Role: Admin}

// AdminKey is what a start did about the admin key.
type AdminKey struct {
	// Made is the secret of a key that this start made.
	Made string
	// Revoked means that the configured key has been revoked, and so does not work.
	Revoked bool
}

// Bootstrap sets up the admin key. A configured key becomes an admin key, and replaces the one that was configured
// before. With none configured, the first start makes a key.
func (k *Keys) Bootstrap(ctx context.Context, configured string) (admin AdminKey, err error) {
	err = k.db.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.APIKeyLockTable(ctx); err != nil {
			return err
		}
		if configured != "" {
			admin.Revoked, err = adopt(ctx, tx, configured)
			return err
		}
		if exists, err := tx.APIKeyAny(ctx); exists || err != nil {
			return err
		}
		key, err := insert(ctx, tx, Console, bootstrapKey, origin{secret: newSecret()})
		admin.Made = key.Secret
		return err
	})
	if err != nil {
		return AdminKey{}, fmt.Errorf("set up the admin key: %w", err)
	}
	return admin, nil
}

// adopt changes nothing for a secret that has been revoked. A replica that restarts with an outdated one would
// otherwise revoke the current key for good.
func adopt(ctx context.Context, tx *db.Queries, secret string) (revoked bool, err error) {
	existing, err := tx.APIKeyGetBySecret(ctx, hash(secret))
	isNew := postgres.NoRow(err)
	switch {
	case isNew:
	case err != nil:
		return false, err
	case existing.RevokedAt != nil:
		return true, nil
	case Role(existing.Role) != Admin:
		return false, refusal.Invalid.Errorf("CONSOLE_ADMIN_KEY is already in use as the %s; choose another",
			describe(existing))
	}
	outdated, err := tx.APIKeyRevokeOutdatedFromEnvironment(ctx, hash(secret))
	if err != nil {
		return false, err
	}
	for _, row := range outdated {
		if err := Console.Record(ctx, tx, audit.KeyRevoke, nil, describe(row)); err != nil {
			return false, err
		}
	}
	if isNew {
		_, err = insert(ctx, tx, Console, bootstrapKey, origin{secret: secret, environment: true})
	}
	return false, err
}
