package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/rs/zerolog"
	"golang.org/x/oauth2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// OIDCConfig describes an OpenID Connect provider, and what its groups may do.
type OIDCConfig struct {
	Issuer, ClientID, ClientSecret string
	// GroupsClaim is "groups" if it is empty.
	GroupsClaim string
	Scopes      []string
	Roles       map[string]Role
}

// OIDC signs people in through a provider.
type OIDC struct {
	config      OIDCConfig
	callbackURL string
	// provider is looked up when it is first needed, so that the console starts while it is away.
	provider atomic.Pointer[oidc.Provider]
}

// NewOIDC returns the sign-in for a provider that sends people back to callbackURL.
func NewOIDC(config OIDCConfig, callbackURL string) *OIDC {
	return &OIDC{config: config, callbackURL: callbackURL}
}

// OIDCAttempt is what a browser has to keep between leaving for the provider and coming back.
type OIDCAttempt struct{ State, Nonce, Verifier string }

var providerClient = &http.Client{Timeout: 15 * time.Second}

func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	provider := o.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, providerClient), o.config.Issuer); err != nil {
			return nil, nil, failedSignIn(ctx, "The sign-in provider could not be reached.", err)
		}
		o.provider.Store(provider)
	}
	scopes := o.config.Scopes
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		var offered struct {
			Scopes []string `json:"scopes_supported"`
		}
		// Some providers send groups only with this scope, and others refuse it.
		if provider.Claims(&offered) == nil && slices.Contains(offered.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	return provider, &oauth2.Config{
		ClientID: o.config.ClientID, ClientSecret: o.config.ClientSecret, Endpoint: provider.Endpoint(),
		RedirectURL: o.callbackURL, Scopes: append([]string{oidc.ScopeOpenID}, scopes...),
	}, nil
}

// Begin returns the provider's address to send a browser to.
func (o *OIDC) Begin(ctx context.Context) (address string, attempt OIDCAttempt, err error) {
	_, client, err := o.discover(ctx)
	if err != nil {
		return "", OIDCAttempt{}, err
	}
	attempt = OIDCAttempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), attempt, nil
}

// Finish takes what the provider sent the browser back with, and returns the person with the strongest role of their groups.
func (o *OIDC) Finish(ctx context.Context, attempt OIDCAttempt, state, code string) (Actor, error) {
	if attempt.State == "" || state != attempt.State || code == "" {
		return Actor{}, refusal.Unauthenticated.Errorf("The sign-in was cancelled, took too long, or was started in another browser. Try again.")
	}
	provider, client, err := o.discover(ctx)
	if err != nil {
		return Actor{}, err
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The rest of the reply may repeat the code or the secret.
		err = errors.New(refused.Response.Status + " " + refused.ErrorCode)
	}
	if err != nil {
		return Actor{}, failedSignIn(ctx, "The sign-in provider did not accept the console's request.", err)
	}
	rawToken, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: o.config.ClientID}).Verify(ctx, rawToken)
	if err == nil && token.Nonce != attempt.Nonce {
		err = errors.New("the nonce is another sign-in's")
	}
	var claims map[string]any
	if err == nil {
		err = token.Claims(&claims)
	}
	if err != nil {
		return Actor{}, failedSignIn(ctx, "The sign-in provider's answer could not be verified.", err)
	}
	return o.actorOf(claims)
}

func (o *OIDC) actorOf(claims map[string]any) (Actor, error) {
	text := func(name string) string {
		value, _ := claims[name].(string)
		return strings.Join(strings.FieldsFunc(value, unicode.IsControl), " ")
	}
	actor := Actor{Name: cmp.Or(text("email"), text("preferred_username"), text("sub"))}
	// The audit log must not show an address that anyone could have typed in.
	if claims["email_verified"] == false || text("email_verified") == "false" {
		actor.Name = text("sub")
	}
	claim := cmp.Or(o.config.GroupsClaim, "groups")
	groups, _ := claims[claim].([]any)
	for _, group := range append(groups, text(claim)) {
		name, _ := group.(string)
		if role := o.config.Roles[name]; name != "" && slices.Index(PeopleRoles, role) > slices.Index(PeopleRoles, actor.Role) {
			actor.Role = role
		}
	}
	if actor.Role == "" {
		return Actor{}, refusal.Forbidden.Errorf("%s is in no group that has a role here. Ask an admin to add one of your groups to CONSOLE_OIDC_ROLES.", actor.Name)
	}
	return actor, nil
}

func failedSignIn(ctx context.Context, message string, cause error) error {
	zerolog.Ctx(ctx).Warn().Err(cause).Msg("single sign-on failed")
	return refusal.Unauthenticated.Errorf("%s The console's log has the cause.", message)
}
