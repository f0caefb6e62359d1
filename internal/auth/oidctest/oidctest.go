// Package oidctest runs an OpenID Connect provider on loopback for a test.
package oidctest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"math/big"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

// Provider shows no page: it sends a browser straight back, as the person last named to SignInAs.
type Provider struct {
	// URL is the issuer.
	URL                    string
	ClientID, ClientSecret string

	key    *rsa.PrivateKey
	mutex  sync.Mutex
	person jwt.MapClaims
	grants map[string]grant
	// userInfo is that endpoint's answer to accessToken, the last one that was issued.
	userInfo    object
	accessToken string
}

// grant is what an unused code stands for.
type grant struct {
	person  jwt.MapClaims
	request url.Values
}

type object = map[string]any

// Making a key is slow, so all providers share one.
var signingKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// Start runs a provider until the test ends. It denies every sign-in until SignInAs is called.
func Start(tb testing.TB) *Provider {
	tb.Helper()
	key, err := signingKey()
	require.NoError(tb, err)
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	p := &Provider{URL: server.URL, ClientID: "console", ClientSecret: rand.Text(), key: key, grants: map[string]grant{}}
	mux.HandleFunc("GET /.well-known/openid-configuration", p.describe)
	mux.HandleFunc("GET /keys", p.listKeys)
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.exchange)
	mux.HandleFunc("GET /userinfo", p.describeUser)
	return p
}

// SignInAs says who the sign-ins from now on are.
func (p *Provider) SignInAs(email string, groups ...string) {
	p.SignInWith(object{"sub": "id-of-" + email, "email": email, "email_verified": true, "groups": groups})
}

// SignInWith is SignInAs for any claims. They replace the token's own, such as aud and nonce.
func (p *Provider) SignInWith(claims map[string]any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.person, p.userInfo = claims, object{"sub": claims["sub"]}
}

// AnswerUserInfo sets that endpoint's claims until the next SignInWith. With nil it fails, and repeats the token.
func (p *Provider) AnswerUserInfo(claims map[string]any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.userInfo = claims
}

func (p *Provider) describeUser(w http.ResponseWriter, r *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if given := r.Header.Get("Authorization"); p.userInfo == nil || given != "Bearer "+p.accessToken {
		reply(w, http.StatusUnauthorized, object{"error": "invalid_token", "error_description": given})
		return
	}
	reply(w, http.StatusOK, p.userInfo)
}

func (p *Provider) describe(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{
		"issuer": p.URL, "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token", "jwks_uri": p.URL + "/keys",
		"userinfo_endpoint":                     p.URL + "/userinfo",
		"id_token_signing_alg_values_supported": []string{"RS256"}, "scopes_supported": []string{"openid", "profile", "email", "groups"},
	})
}

func (p *Provider) listKeys(w http.ResponseWriter, _ *http.Request) {
	encode := base64.RawURLEncoding.EncodeToString
	key := object{"kty": "RSA", "alg": "RS256", "use": "sig", "n": encode(p.key.N.Bytes()), "e": encode(big.NewInt(int64(p.key.E)).Bytes())}
	reply(w, http.StatusOK, object{"keys": []object{key}})
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	request := r.URL.Query()
	back, err := url.Parse(request.Get("redirect_uri"))
	if err != nil || request.Get("client_id") != p.ClientID || request.Get("response_type") != "code" || request.Get("code_challenge_method") != "S256" {
		reply(w, http.StatusBadRequest, object{"error": "invalid_request"})
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	answer := url.Values{"state": {request.Get("state")}}
	if p.person == nil {
		answer.Set("error", "access_denied")
	} else {
		code := rand.Text()
		p.grants[code] = grant{p.person, request}
		answer.Set("code", code)
	}
	back.RawQuery = answer.Encode()
	http.Redirect(w, r, back.String(), http.StatusFound)
}

func (p *Provider) exchange(w http.ResponseWriter, r *http.Request) {
	if id, secret, _ := r.BasicAuth(); id != p.ClientID || secret != p.ClientSecret {
		reply(w, http.StatusUnauthorized, object{"error": "invalid_client"})
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	code := r.PostFormValue("code")
	granted, known := p.grants[code]
	delete(p.grants, code)
	if !known || r.PostFormValue("redirect_uri") != granted.request.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != granted.request.Get("code_challenge") {
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	claims := jwt.MapClaims{"iss": p.URL, "aud": p.ClientID, "exp": time.Now().Add(time.Hour).Unix(), "nonce": granted.request.Get("nonce")}
	maps.Copy(claims, granted.person)
	token, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(p.key)
	if err != nil {
		reply(w, http.StatusInternalServerError, object{"error": "server_error"})
		return
	}
	p.accessToken = "access-token-" + rand.Text()
	reply(w, http.StatusOK, object{"access_token": p.accessToken, "token_type": "Bearer", "id_token": token})
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
