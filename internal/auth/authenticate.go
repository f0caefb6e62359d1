package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

type secretHash [sha256.Size]byte

func keysBySecret(database *postgres.DB) *postgres.SharedRead[secretHash, db.ApiKey] {
	return &postgres.SharedRead[secretHash, db.ApiKey]{
		Query: func(ctx context.Context, wanted []secretHash) ([]db.ApiKey, error) {
			hashes := make([][]byte, len(wanted))
			for i := range wanted {
				hashes[i] = wanted[i][:]
			}
			return database.APIKeyListBySecrets(ctx, hashes)
		},
		KeyOf: func(key db.ApiKey) secretHash { return secretHash(key.SecretSHA256) },
	}
}

// Authenticate returns the actor whose key this is.
func (k *Keys) Authenticate(ctx context.Context, attempt Attempt) (Actor, error) {
	if attempt.Secret == "" {
		return Actor{}, refusal.Unauthenticated.Errorf("Send an API key in the X-API-KEY header, or as Authorization: Bearer.")
	}
	key, err := k.bySecret.Get(ctx, secretHash(hash(attempt.Secret)))
	if err == nil && key.FromEnvironment {
		if limited := k.attempts.admitConfigured(attempt.From, time.Now()); limited != nil {
			return Actor{}, limited
		}
	}
	if postgres.NoRow(err) {
		if limited := k.attempts.fail(attempt, time.Now()); limited != nil {
			return Actor{}, limited
		}
	}
	return k.admit(key, err)
}

// Resume returns the actor with this Credential, for as long as that is good. It is how a token dies with its key or login.
func (k *Keys) Resume(ctx context.Context, credential uuid.UUID) (Actor, error) {
	key, err := k.db.APIKeyGet(ctx, credential)
	if postgres.NoRow(err) {
		login, err := k.db.LoginGet(ctx, credential)
		return k.loginActor(ctx, login, err)
	}
	return k.admit(key, err)
}

// WasRevoked tells a key that was revoked from one that has only expired. The zero ID is no key, and was not.
func (k *Keys) WasRevoked(ctx context.Context, id uuid.UUID) (bool, error) {
	if id == uuid.Nil {
		return false, nil
	}
	_, err := k.db.APIKeyGet(ctx, id)
	if err != nil && !postgres.NoRow(err) {
		return false, fmt.Errorf("look up a key: %w", err)
	}
	return err != nil, nil
}

// admit returns the actor of a key that was looked up, and notes the use.
func (k *Keys) admit(key db.ApiKey, err error) (Actor, error) {
	switch {
	case postgres.NoRow(err):
		return Actor{}, refusal.Unauthenticated.Errorf("The API key is unknown or has been revoked.")
	case err != nil:
		return Actor{}, fmt.Errorf("look up a key: %w", err)
	case NewKey{ExpiresAt: key.ExpiresAt}.Expired():
		return Actor{}, refusal.Unauthenticated.Errorf("The API key expired at %s.", key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	selector, err := storedSelector(key.Selector)
	if err != nil {
		return Actor{}, err
	}
	k.uses.note(key.ID, time.Now())
	return Actor{
		ID: key.ID, Name: key.Name, Owner: key.Owner, Role: Role(key.Role),
		ClusterID: key.ClusterID, Selector: selector, Until: key.ExpiresAt,
	}, nil
}

// storedSelector reads the selector of a key or a login. A failure is no refusal, since the caller cannot fix it.
func storedSelector(text string) (label.Selector, error) {
	if text == "" {
		return label.Selector{}, nil
	}
	selector, err := label.ParseSelector(text)
	if err != nil {
		return label.Selector{}, fmt.Errorf("decode a stored selector: %s", err.Error())
	}
	return selector, nil
}

// Keys are long and random, so a slow password hash would add nothing but delay.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
