package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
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
