package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// dexConfig takes Dex's own address and the console's. The hash is that of "password".
const dexConfig = `
issuer: http://%[1]s
web: {http: "%[1]s"}
storage: {type: memory}
oauth2: {skipApprovalScreen: true}
staticClients:
  - {id: console, name: Console, secret: a-secret, redirectURIs: ["%[2]s/sign-in/oidc/callback"]}
enablePasswordDB: true
staticPasswords:
  - {userID: "1", username: a, email: shop@other.example, groups: [all, shop],
     hash: &hash "$2a$10$2b2cU8CPhOTaGrs1HRQuAueS7JTT5ZHsHSzYiFPm1leZck7Mc8T4W"}
  - {userID: "2", username: b, email: verified@example.com, hash: *hash}
  - {userID: "3", username: c, email: unverified@example.com, emailVerified: false, hash: *hash}
  - {userID: "4", username: d, email: nobody@other.example, hash: *hash}
`

func TestSignInThroughDex(t *testing.T) {
	binary := os.Getenv("DEX")
	if binary == "" {
		t.Skip("optional: set DEX to the absolute path of a dex binary, of version 2.45 or later")
	}
	t.Parallel()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := free.Addr().String()
	console := start(t, "CONSOLE_DATABASE_URL="+pgtest.EmptyURL(t), "CONSOLE_OIDC_ISSUER=http://"+address,
		"CONSOLE_OIDC_CLIENT_ID=console", "CONSOLE_OIDC_CLIENT_SECRET=a-secret", "CONSOLE_OIDC_ROLES=all=viewer",
		`CONSOLE_OIDC_GRANTS=[{"group": "shop", "role": "operator", "selector": "team=shop"},
			{"domain": "example.com", "role": "reviewer"}]`)
	require.NoError(t, free.Close())
	startDex(t, binary, address, console.url)

	// Each sign-in begins before the first one ends, as in the tabs of one browser.
	console.client.Jar, err = cookiejar.New(nil)
	require.NoError(t, err)
	wanted := map[string]string{
		"shop@other.example": "shop@other.example operator", "verified@example.com": "verified@example.com reviewer",
		"unverified@example.com": "does not say that", "nobody@other.example": "is in no group",
	}
	forms := map[string]string{}
	for email := range wanted {
		forms[email], _ = console.browse(console.url+"/sign-in/oidc", nil)
	}
	for email, words := range wanted {
		_, text := console.browse(forms[email], url.Values{"login": {email}, "password": {"password"}})
		assert.Contains(t, text, words)
	}

	// Dex answers a scope that it does not know with an error in place of a code.
	console.client.CheckRedirect = func(request *http.Request, _ []*http.Request) error {
		request.URL.RawQuery = strings.Replace(request.URL.RawQuery, "scope=openid+profile", "scope=openid+odd", 1)
		return nil
	}
	_, text := console.browse(console.url+"/sign-in/oidc", nil)
	assert.Contains(t, text, `"invalid_scope": "Unrecognized scope`)
	assert.Contains(t, console.stop(), `"error":"invalid_scope"`)
}

func startDex(t *testing.T, binary, address, consoleURL string) {
	t.Helper()
	config := filepath.Join(t.TempDir(), "dex.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, dexConfig, address, consoleURL), 0o600))
	dex := exec.CommandContext(t.Context(), binary, "serve", config)
	dex.Stderr = t.Output()
	require.NoError(t, dex.Start())
	t.Cleanup(func() { _ = dex.Wait() })
	require.Eventually(t, func() bool {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && connection.Close() == nil
	}, time.Minute, 20*time.Millisecond)
}
