package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/rs/zerolog"
	"golang.org/x/oauth2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	defaultGroupsClaim = "groups"
	// maxProviderText bounds what is shown and logged of a provider's own words.
	maxProviderText = 500
)

// OIDCConfig describes an OpenID Connect provider, and what its people may do.
type OIDCConfig struct {
	Issuer, ClientID, ClientSecret string
	// GroupsClaim is "groups" if it is empty.
	GroupsClaim string
	Scopes      []string
	// Roles is short for a Grant to each of these groups, with no selector.
	Roles  map[string]Role
	Grants []Grant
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
	config.GroupsClaim, config.Grants = cmp.Or(config.GroupsClaim, defaultGroupsClaim), slices.Clone(config.Grants)
	for group, role := range config.Roles {
		if group != "" {
			config.Grants = append(config.Grants, Grant{Group: group, Role: role})
		}
	}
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

// Finish takes the query that the provider sent the browser back with, and returns the person with their grant.
func (o *OIDC) Finish(ctx context.Context, attempt OIDCAttempt, answer url.Values) (Actor, error) {
	expected := attempt.State != "" && answer.Get("state") == attempt.State
	if answer.Get("error") != "" {
		return Actor{}, providerError(ctx, answer, expected)
	}
	if !expected {
		return Actor{}, refusal.Unauthenticated.Errorf(
			"The sign-in took too long, has ended already, or was started in another browser. Try again.")
	}
	provider, client, err := o.discover(ctx)
	if err != nil {
		return Actor{}, err
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	tokens, err := client.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(attempt.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The rest of the reply may repeat the code or the secret.
		err = errors.New(refused.Response.Status + " " + refused.ErrorCode)
	}
	if err != nil {
		return Actor{}, failedSignIn(ctx, "The sign-in provider did not accept the console's request.", err)
	}
	who, err := o.readIDToken(ctx, provider, tokens, attempt)
	if err == nil && who.lacks(o.config.Grants) && provider.UserInfoEndpoint() != "" {
		who, err = o.askUserInfo(ctx, provider, tokens, who)
	}
	if err != nil {
		return Actor{}, failedSignIn(ctx, "The sign-in provider's answer could not be verified.", err)
	}
	return o.admit(ctx, who)
}

func (o *OIDC) readIDToken(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, attempt OIDCAttempt,
) (person, error) {
	rawToken, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: o.config.ClientID}).Verify(ctx, rawToken)
	if err != nil {
		return person{}, err
	}
	if token.Nonce != attempt.Nonce {
		return person{}, errors.New("the nonce is another sign-in's")
	}
	var said claims
	err = token.Claims(&said)
	return said.person(o.config.GroupsClaim), err
}

// askUserInfo adds what the ID token lacks. If the endpoint fails, the person still has what the token gives them.
func (o *OIDC) askUserInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, who person,
) (person, error) {
	var said claims
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err == nil {
		err = info.Claims(&said)
	}
	if err != nil {
		// The error quotes the reply, which may repeat the token.
		cause := strings.ReplaceAll(err.Error(), tokens.AccessToken, "(the access token)")
		zerolog.Ctx(ctx).Warn().Str("error", shorten(cause)).Msg("the sign-in provider's userinfo endpoint failed")
		who.userInfoFailed = true
		return who, nil
	}
	if info.Subject == "" || info.Subject != who.subject {
		return person{}, errors.New("the userinfo endpoint describes another subject than the ID token")
	}
	return who.completedBy(said.person(o.config.GroupsClaim)), nil
}

// admit gives a person their grant, or says why they have none.
func (o *OIDC) admit(ctx context.Context, who person) (Actor, error) {
	actor, grant := who.actor(), chooseGrant(o.config.Grants, who)
	actor.Role, actor.Selector = grant.Role, grant.Selector
	log := zerolog.Ctx(ctx).With().Str("name", actor.Name).Logger()
	if who.tooManyGroups {
		log.Warn().Msg("the sign-in provider left out the groups of someone who is in too many")
	}
	if actor.Role != "" {
		return actor, nil
	}
	log.Info().Strs("groups", who.groups).Bool("emailVerified", who.verified).Msg("single sign-on found no role")
	ifVerified := who
	ifVerified.verified = true
	switch {
	case who.tooManyGroups:
		return Actor{}, refusal.Forbidden.Errorf("%s is in too many groups, so the sign-in provider sent none "+
			"(Entra ID calls this an overage). Ask its admin to send only the groups that are assigned to this "+
			"application, or to use app roles.", actor.Name)
	case who.userInfoFailed:
		return Actor{}, refusal.Forbidden.Errorf("%s has no role by the ID token alone, and the sign-in provider's "+
			"userinfo endpoint failed. The console's log has the cause.", actor.Name)
	case chooseGrant(o.config.Grants, ifVerified).Role != "":
		return Actor{}, refusal.Forbidden.Errorf("The sign-in provider does not say that %q is verified, "+
			"so that address gives no role here.", shorten(who.email))
	}
	return Actor{}, refusal.Forbidden.Errorf("%s is in no group that has a role here. Ask an admin to add one of "+
		"your groups to CONSOLE_OIDC_ROLES, or you to CONSOLE_OIDC_GRANTS.", actor.Name)
}

var plainErrorCode = regexp.MustCompile(`^[a-z_]{1,64}$`)

// providerError reports an answer that has an error in place of a code. Anyone can write a link with such an answer,
// so its words are shown only to the browser that was waiting for it.
func providerError(ctx context.Context, answer url.Values, expected bool) error {
	code, description := shorten(answer.Get("error")), shorten(answer.Get("error_description"))
	zerolog.Ctx(ctx).Warn().Str("error", code).Str("description", description).Bool("expected", expected).
		Msg("the sign-in provider refused a sign-in")
	switch {
	case expected && description != "":
		return refusal.Unauthenticated.Errorf("The sign-in provider refused, with the error %q: %q", code, description)
	case expected || plainErrorCode.MatchString(code):
		return refusal.Unauthenticated.Errorf("The sign-in provider refused, with the error %q.", code)
	}
	return refusal.Unauthenticated.Errorf("The sign-in provider refused. The console's log has the cause.")
}

func shorten(text string) string { return fmt.Sprintf("%.*s", maxProviderText, oneLine(text)) }

func failedSignIn(ctx context.Context, message string, cause error) error {
	zerolog.Ctx(ctx).Warn().Err(cause).Msg("single sign-on failed")
	return refusal.Unauthenticated.Errorf("%s The console's log has the cause.", message)
}
