package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Authenticate returns the actor whose key this is.
func (k *Keys) Authenticate(ctx context.Context, attempt Attempt) (Actor, error) {
	if attempt.Secret == "" {
		return Actor{}, refusal.Unauthenticated.Errorf("Send an API key in the X-API-KEY header, or as Authorization: Bearer.")
	}
	key, err := k.db.APIKeyGetBySecret(ctx, attempt.Hash())
	if err == nil {
		return k.Admit(attempt, key)
	}
	if postgres.NoRow(err) {
		if limited := k.attempts.fail(attempt, time.Now()); limited != nil {
			return Actor{}, limited
		}
	}
	return actorOf(key, err)
}

// Admit is Authenticate for a caller that has found the key, unrevoked, by the attempt's Hash.
func (k *Keys) Admit(attempt Attempt, key db.ApiKey) (Actor, error) {
	if key.FromEnvironment {
		if limited := k.attempts.admitConfigured(attempt.From, time.Now()); limited != nil {
			return Actor{}, limited
		}
	}
	return actorOf(key, nil)
}

// Resume returns the actor with this Credential, for as long as that is good. It is how a token dies with its key or login.
func (k *Keys) Resume(ctx context.Context, credential uuid.UUID) (Actor, error) {
	key, err := k.db.APIKeyGet(ctx, credential)
	if postgres.NoRow(err) {
		login, err := k.db.LoginGet(ctx, credential)
		return k.loginActor(ctx, login, err)
	}
	return actorOf(key, err)
}

func actorOf(key db.ApiKey, err error) (Actor, error) {
	switch {
	case postgres.NoRow(err):
		return Actor{}, refusal.Unauthenticated.Errorf("The API key is unknown or has been revoked.")
	case err != nil:
		return Actor{}, fmt.Errorf("look up a key: %w", err)
	case key.ExpiresAt != nil && !time.Now().Before(*key.ExpiresAt):
		return Actor{}, refusal.Unauthenticated.Errorf("The API key expired at %s.", key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return Actor{ID: key.ID, Name: key.Name, Role: Role(key.Role), ClusterID: key.ClusterID, Until: key.ExpiresAt}, nil
}

// Hash is what the key of an attempt would be stored as.
func (a Attempt) Hash() []byte { return hash(a.Secret) }

// Keys are long and random, so a slow password hash would add nothing but delay.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
