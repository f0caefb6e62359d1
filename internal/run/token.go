package run

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// A token's audience keeps the two sorts apart: a command's can only start a run, and a run's can only serve that run.
const (
	forCommand = "command"
	forRun     = "run"
)

const usualTokenSize = 512

// claims are what a token says.
type claims struct {
	jwt.RegisteredClaims
	// Actor is the ID of the key or login that asked for the command. The token dies with it.
	Actor uuid.UUID `json:"actor"`
	Kind  Kind      `json:"kind"`

	Cluster     uuid.UUID `json:"cluster,omitzero"`
	Incarnation uuid.UUID `json:"incarnation,omitzero"`
	Revision    int64     `json:"revision,omitempty"`
	// Releases holds the release that each component's chart comes from.
	Releases map[values.Component]string `json:"releases,omitempty"`
	Run      int64                       `json:"run,omitempty"`

	// Provider and Name are those of the cluster that a connect command may register.
	Provider values.Provider `json:"provider,omitempty"`
	Name     string          `json:"name,omitempty"`
}

// sign joins the parts itself: jwt.Token's maps and marshallers would be a twelfth of the work of serving a command.
func sign(key db.SigningKey, content claims, audience string, expires time.Time) (string, error) {
	payload, err := json.Marshal(struct {
		claims
		Audience string `json:"aud"`
		Expires  int64  `json:"exp"`
	}{content, audience, expires.Unix()})
	if err != nil {
		return "", fmt.Errorf("write a token: %w", err)
	}
	header := `{"alg":"HS256","kid":"` + strconv.Itoa(int(key.ID)) + `"}`
	token := base64.RawURLEncoding.AppendEncode(make([]byte, 0, usualTokenSize), []byte(header))
	token = base64.RawURLEncoding.AppendEncode(append(token, '.'), payload)
	signature, err := jwt.SigningMethodHS256.Sign(string(token), key.Secret)
	if err != nil {
		return "", fmt.Errorf("sign a token: %w", err)
	}
	return string(base64.RawURLEncoding.AppendEncode(append(token, '.'), signature)), nil
}

// Caller is an installer whose token is good.
type Caller struct {
	actor  auth.Actor
	claims claims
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
	var content claims
	var lookup error
	secretOf := func(token *jwt.Token) (secret any, _ error) {
		name, _ := token.Header["kid"].(string)
		id, _ := strconv.ParseInt(name, 10, 32) // What is not a number names no key.
		secret, lookup = s.db.SigningKeyGet(ctx, int32(id))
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
	actor, err := s.keys.Resume(ctx, content.Actor)
	if refusal.Unauthenticated.Is(err) {
		return Caller{}, refusal.Unauthenticated.Errorf("This command is revoked: the key or login that asked for it was revoked or has expired. Get a new command.")
	}
	return Caller{actor: actor, claims: content}, err
}

var errWrongKind = refusal.Forbidden.Errorf("This command's token is for another kind of call.")
