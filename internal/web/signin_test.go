package web_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth/oidctest"
)

func TestSignInLeadsBackToThePageButNeverAway(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t, apptest.Config{})
	v := newVisitor(t, c)
	require.Equal(t, "/sign-in", v.get("/").expect(200).address)
	refused := v.get("/?search=a%26b").submit("/sign-in", "apiKey", "not-a-key").expect(401, "unknown")
	require.NotContains(t, refused.body, "not-a-key")
	require.Equal(t, "/?search=a%26b", refused.submit("/sign-in", "apiKey", " "+c.Key+" ").expect(200).address)
	for _, next := range []string{"", "https://other.invalid", "//other.invalid", `/\other.invalid`, "/\t/other.invalid", "javascript:1", "/.//"} {
		require.Equal(t, "/", v.staying().post("/sign-in", fields("apiKey", c.Key, "next", next)).header.Get("Location"), next)
	}
}

func TestLoginCookieIsHiddenFromScriptsAndOtherSites(t *testing.T) {
	t.Parallel()
	for name, secure := range map[string]bool{"console_login": false, "__Host-console_login": true} {
		v := newVisitor(t, apptest.Start(t, apptest.Config{TLS: secure}))
		cookie, err := http.ParseSetCookie(v.staying().post("/sign-in", fields("apiKey", v.Key)).header.Get("Set-Cookie"))
		require.NoError(t, err)
		require.Equal(t, []any{name, true, secure, http.SameSiteLaxMode, "/"}, []any{cookie.Name, cookie.HttpOnly, cookie.Secure, cookie.SameSite, cookie.Path})
		require.NotContains(t, cookie.Value, v.Key)
		v.get("/").expect(200, "Sign out")
	}
}

func TestLoginEndsWithItsCommands(t *testing.T) {
	t.Parallel()
	admin, _, path := start(t)
	for name, end := range map[string]func(v visitor, keyID string){
		"sign-out":    func(v visitor, _ string) { v.get("/").submit("/sign-out").expect(200) },
		"revoked key": func(_ visitor, keyID string) { admin.get("/keys").submit(keyID + "/revoke").expect(200) },
		"expired key": func(v visitor, keyID string) {
			v.execute("UPDATE api_key SET expires_at = '2001-01-01' WHERE id = $1", keyID)
		},
		"expired login": func(v visitor, keyID string) {
			v.execute("UPDATE login SET expires_at = now() WHERE key_id = $1", keyID)
		},
	} {
		key := admin.NewKey("operator", "")
		v := signedIn(t, admin.Console, *key.Key)
		home, err := url.Parse(v.Server.URL)
		require.NoError(t, err)
		cookies, command := v.client.Jar.Cookies(home), v.get(path+"/commands?kind=install-wa").copyable("command")
		v.startRun(command).Expect(200)
		end(v, key.ID)
		v.client.Jar.SetCookies(home, cookies)
		require.Equal(t, "/sign-in", v.get("/").address, name)
		v.startRun(command).Expect(401)
		require.Equal(t, "/sign-in", v.post("/sign-out", nil).expect(200).address, name)
	}
}

func TestFormFromAnotherSiteIsIgnored(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	form := fields("name", "demo", "apiKey", v.Key)
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.invalid"}, {"Origin", "null"}} {
		for _, action := range []string{path + "/delete", "/sign-in", "/sign-out"} {
			require.NotContains(t, v.post(action, form, header...).expect(403, "another site").body, "<input")
		}
	}
	v.get(path+"/settings").expect(200, "demo")
}

func TestFormPassesAProxyThatChangesTheHost(t *testing.T) {
	t.Parallel()
	v := newVisitor(t, apptest.Start(t, apptest.Config{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { r.Host = "behind.invalid"; next.ServeHTTP(w, r) })
	}}))
	v.post("/sign-in", fields("apiKey", v.Key), "Origin", v.Server.URL).expect(200, "Sign out")
}

func TestPagesAllowNoInlineScriptAndAreNotCached(t *testing.T) {
	t.Parallel()
	v, _, path := start(t)
	for _, address := range []string{"/sign-in", "/", path + "/settings", "/clusters/none/settings", "/none"} {
		page := v.send("GET", address, nil, "Accept", "text/html")
		policy := page.header.Get("Content-Security-Policy")
		for _, rule := range []string{"default-src 'none';", "script-src 'self';", "form-action 'self';", "frame-ancestors 'none'"} {
			require.Contains(t, policy, rule, address)
		}
		require.NotContains(t, policy, "unsafe")
		require.NotRegexp(t, `<script[^>]*>[^<]|src="(https?:)?//`, page.body)
		require.Equal(t, "no-store", page.header.Get("Cache-Control"))
	}
	require.Contains(t, v.get(v.get("/").attribute("stylesheet", "href")).expect(200).header.Get("Cache-Control"), "immutable")
}

func startWithOIDC(t *testing.T) (*apptest.Console, *oidctest.Provider) {
	t.Helper()
	provider := oidctest.Start(t)
	return apptest.Start(t, apptest.Config{Options: func(options *app.Options) {
		options.OIDC = auth.OIDCConfig{
			Issuer: provider.URL, ClientID: provider.ClientID, ClientSecret: provider.ClientSecret,
			Roles: map[string]auth.Role{"all": auth.Viewer, "sre": auth.Operator, "platform": auth.Admin},
		}
	}}), provider
}

func TestOIDCGivesTheStrongestRoleOfTheGroups(t *testing.T) {
	t.Parallel()
	c, provider := startWithOIDC(t)
	for groups, role := range map[string]string{"all": "viewer", "other sre all": "operator", "all platform sre": "admin"} {
		provider.SignInAs("ada@example.com", strings.Fields(groups)...)
		v := newVisitor(t, c)
		require.Equal(t, "/releases", v.get(v.get("/releases").attribute("/sign-in/oidc", "href")).expect(200, "ada@example.com "+role).address)
	}
	for _, unverified := range []any{false, "false"} {
		provider.SignInWith(object{"sub": "id-7", "email": "ada@example.com", "email_verified": unverified, "groups": "sre"})
		newVisitor(t, c).get("/sign-in/oidc").expect(200, "id-7 operator")
	}
	provider.SignInAs("bob@example.com", "other")
	refused := newVisitor(t, c).get("/sign-in/oidc?next=/releases").expect(403, "bob@example.com is in no group")
	require.Equal(t, "/sign-in", refused.get("/").address)
	require.Equal(t, "/releases", refused.submit("/sign-in", "apiKey", c.Key).address)
}

func TestOIDCRefusesAnAnswerToAnotherSignIn(t *testing.T) {
	t.Parallel()
	c, provider := startWithOIDC(t)
	v := newVisitor(t, c)
	v.get("/sign-in/oidc").expect(401, "cancelled")
	provider.SignInAs("ada@example.com", "sre")
	answer := func() (callback string, query url.Values) {
		back, err := url.Parse(v.staying().get(v.staying().get("/sign-in/oidc").header.Get("Location")).header.Get("Location"))
		require.NoError(t, err)
		return back.Path + "?", back.Query()
	}
	callback, query := answer()
	newVisitor(t, c).get(callback+query.Encode()).expect(401, "another browser")
	query.Set("state", "wrong")
	v.get(callback+query.Encode()).expect(401, "another browser")

	_, used := answer()
	v.get(callback + used.Encode()).expect(200).submit("/sign-out")
	v.get(callback + used.Encode()).expect(401)
	_, query = answer()
	query.Set("code", used.Get("code"))
	v.get(callback+query.Encode()).expect(401, "did not accept")

	for claim, value := range (object{"nonce": "another", "aud": "another", "exp": 1}) {
		provider.SignInWith(object{"sub": "ada", "groups": "sre", claim: value})
		v.get("/sign-in/oidc").expect(401, "could not be verified")
	}
	require.Equal(t, "/sign-in", v.get("/").address)
}
