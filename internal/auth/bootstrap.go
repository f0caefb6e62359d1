package auth

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// MinAdminKeyLength is the least that a key from the environment may have.
const MinAdminKeyLength = 24

var bootstrapKey = NewKey{Name: "admin", Role: Admin}

// Bootstrap makes sure that someone can sign in. A configured key becomes an admin key, and replaces the one
// that was configured before. With none configured, the first start makes a key and returns it; later ones return "".
func (k *Keys) Bootstrap(ctx context.Context, configured string) (made string, err error) {
	err = k.db.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.APIKeyLockTable(ctx); err != nil {
			return err
		}
		if configured != "" {
			return adopt(ctx, tx, configured)
		}
		if exists, err := tx.APIKeyAny(ctx); exists || err != nil {
			return err
		}
		key, err := insert(ctx, tx, Console, bootstrapKey, origin{secret: newSecret()})
		made = key.Secret
		return err
	})
	if err != nil {
		return "", fmt.Errorf("set up the admin key: %w", err)
	}
	return made, nil
}

func adopt(ctx context.Context, tx *db.Queries, secret string) error {
	outdated, err := tx.APIKeyRevokeOutdatedFromEnvironment(ctx, hash(secret))
	if err != nil {
		return err
	}
	for _, row := range outdated {
		if err := Console.Record(ctx, tx, audit.KeyRevoke, nil, describe(row)); err != nil {
			return err
		}
	}
	existing, err := tx.APIKeyListBySecrets(ctx, [][]byte{hash(secret)})
	switch {
	case err != nil:
		return err
	case len(existing) == 0:
		_, err = insert(ctx, tx, Console, bootstrapKey, origin{secret: secret, environment: true})
	case Role(existing[0].Role) != Admin:
		err = refusal.Invalid.Errorf("CONSOLE_ADMIN_KEY is already in use as the %s; choose another", describe(existing[0]))
	}
	return err
}
