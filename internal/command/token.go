package command

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// A token's audience keeps the two sorts apart. A command's can only start a run, and a run's can only serve that run.
const (
	forCommand = "command"
	forRun     = "run"
)

// CredentialTTL is how long a run may last.
const CredentialTTL = 6 * time.Hour

// Claims are what a token says.
type Claims struct {
	jwt.RegisteredClaims
	// ActorID is the ID of the key or login that asked for the command. A command dies with it.
	ActorID uuid.UUID `json:"actor"`
	Kind    plan.Kind `json:"kind"`

	Cluster        uuid.UUID `json:"cluster,omitzero"`
	Incarnation    uuid.UUID `json:"incarnation,omitzero"`
	Revision       int64     `json:"revision,omitempty"`
	RecordRevision int64     `json:"recordRevision,omitempty"`
	// Sets holds the IDs of the revisions of the cluster's value sets.
	Sets []int64 `json:"sets,omitempty"`
	// Releases holds the release that each component's chart comes from.
	Releases     map[component.Name]string `json:"releases,omitempty"`
	ForTerraform bool                      `json:"terraform,omitempty"`

	// Agent is set if a check-in gave the token.
	Agent *Assignment `json:"agent,omitempty"`

	// A run outlives the login that asked for it, so its credential has that actor's name, owner and key, if any.
	Run        int64     `json:"run,omitempty"`
	ActorName  string    `json:"actorName,omitempty"`
	ActorOwner string    `json:"actorOwner,omitempty"`
	ActorKey   uuid.UUID `json:"actorKey,omitzero"`

	// HasBootstrap is false for a command that was copied from a console with no runner.
	HasBootstrap bool `json:"bootstrap,omitempty"`

	// Provider and Name are those of the cluster that a connect command may register.
	Provider values.Provider `json:"provider,omitempty"`
	Name     string          `json:"name,omitempty"`
}

func sign(keys encryption.Keys, key db.SigningKey, content Claims, audience string, expires time.Time) (string, error) {
	secret, err := signingSecret(keys, key)
	if err != nil {
		return "", err
	}
	content.Audience, content.ExpiresAt = jwt.ClaimStrings{audience}, jwt.NewNumericDate(expires)
	token := jwt.NewWithClaims(jwt.SigningMethodHS256, content)
	token.Header["kid"] = strconv.Itoa(int(key.ID))
	signed, err := token.SignedString(secret)
	if err != nil {
		return "", fmt.Errorf("sign a token: %w", err)
	}
	return signed, nil
}

// Caller is a runner or a shell installer whose token is good.
type Caller struct {
	Actor auth.Actor
	// Revoked means that the run's key was revoked after it had started. It may then only report.
	Revoked bool
	Claims
}

// Credential returns the token with which a caller serves the run that it has started in tx.
func (c Caller) Credential(ctx context.Context, tx *db.Queries, run int64) (string, error) {
	key, err := newestSigningKey(ctx, tx)
	if err != nil {
		return "", err
	}
	c.Run, c.ActorName, c.ActorOwner, c.ActorKey = run, c.Actor.Name, c.Actor.Owner, c.Actor.ID
	return sign(tx.Keys(), key, c.Claims, forRun, time.Now().Add(CredentialTTL))
}

// AuthenticateCommand accepts the token inside a command.
func (s *Service) AuthenticateCommand(ctx context.Context, token string) (Caller, error) {
	return s.authenticate(ctx, token, forCommand)
}

// AuthenticateRun accepts the credential that starting a run gave.
func (s *Service) AuthenticateRun(ctx context.Context, token string) (Caller, error) {
	return s.authenticate(ctx, token, forRun)
}

func (s *Service) authenticate(ctx context.Context, token, audience string) (Caller, error) {
	var content Claims
	var lookup error
	secretOf := func(token *jwt.Token) (secret any, _ error) {
		name, _ := token.Header["kid"].(string)
		id, _ := strconv.ParseInt(name, 10, 32) // What is not a number names no key.
		key := db.SigningKey{ID: int32(id)}
		if key.Secret, lookup = s.db.SigningKeyGet(ctx, key.ID); lookup == nil {
			secret, lookup = signingSecret(s.db.Keys(), key)
		}
		return secret, lookup
	}
	_, err := jwt.ParseWithClaims(token, &content, secretOf,
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithAudience(audience), jwt.WithExpirationRequired(), jwt.WithStrictDecoding())
	if lookup != nil && !postgres.NoRow(lookup) {
		return Caller{}, fmt.Errorf("read a signing key: %w", lookup)
	}
	if errors.Is(err, jwt.ErrTokenExpired) {
		return Caller{}, refusal.Unauthenticated.Errorf("This %s expired at %s. Get a new command.", audience, content.ExpiresAt.UTC().Format(time.RFC3339))
	} else if err != nil {
		return Caller{}, refusal.Unauthenticated.Errorf("The token is not valid for this call to this console. Get a new command, and paste it whole.")
	}
	return s.callerOf(ctx, content)
}

func (s *Service) callerOf(ctx context.Context, content Claims) (caller Caller, err error) {
	caller.Claims = content
	if caller.Actor, err = s.keys.Resume(ctx, content.ActorID); !refusal.Unauthenticated.Is(err) {
		return caller, err
	}
	if content.ActorName == "" {
		return Caller{}, ErrRevoked
	}
	// With no role and one cluster, this actor is good for nothing but the run's own record.
	caller.Actor = auth.Actor{
		ID: content.ActorKey, Name: content.ActorName, Owner: content.ActorOwner, ClusterID: &content.Cluster,
	}
	caller.Revoked, err = s.keys.WasRevoked(ctx, content.ActorKey)
	return caller, err
}

// ErrRevoked is the refusal of a token whose key or login has ended.
var ErrRevoked = refusal.Unauthenticated.Errorf(
	"This command is revoked: the key or login that asked for it was revoked or has expired. Get a new command.")

// ErrWrongKind is the refusal of a good token on a route that its command has no use for.
var ErrWrongKind = refusal.Forbidden.Errorf("This command's token is for another kind of call.")
