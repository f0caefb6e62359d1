package e2e

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth/oidctest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const browserDir = "../web/browser"

func TestANewcomerInstallsFromTheBrowser(t *testing.T) {
	t.Parallel()
	browser := findBrowser(t)
	s := newScene(t, setup{})
	s.console.Call(http.MethodDelete, "/clusters/"+s.id, nil).Expect(http.StatusOK)
	gate := filepath.Join(s.home, "gate")
	require.NoError(t, syscall.Mkfifo(gate, 0o600))
	terminal, err := json.Marshal(s.environment())
	require.NoError(t, err)

	browser.run(s.console, "newcomer.js", "TEST_TERMINAL="+string(terminal), "TEST_GATE="+gate)

	require.Equal(t, "platform", dig(s.values(naRelease), "nodeSelector", "example.com/pool"), "the fixed key reached Helm")
}

func TestThePagesInTheBrowser(t *testing.T) {
	t.Parallel()
	browser := findBrowser(t)
	provider := oidctest.Start(t)
	provider.SignInAs("robin@example.com", "platform")
	console := apptest.Start(t, apptest.Config{Options: func(options *app.Options) {
		options.OIDC = auth.OIDCConfig{
			Issuer: provider.URL, ClientID: provider.ClientID, ClientSecret: provider.ClientSecret, Roles: map[string]auth.Role{"platform": auth.Operator},
		}
	}})
	console.RunBackground()
	bare := apptest.Start(t, apptest.Config{Options: func(options *app.Options) { options.Samples = false }})

	browser.run(console, "pages.js", "TEST_ISSUER="+provider.URL, "TEST_BARE_CONSOLE="+bare.Server.URL,
		"TEST_PUBLISHING="+startPublishing(t), "TEST_FLEET="+startShownFleet(t), "TEST_ROLLOUT="+startShownRollout(t))
}

// startPublishing starts a console whose releases trouble no other case, and repositories of the oldest sample chart,
// which takes no overlays. It returns their addresses as JSON.
func startPublishing(t *testing.T) string {
	t.Helper()
	releases, err := samples.Releases()
	require.NoError(t, err)
	chart := releases[0].Charts["aws"]
	public := repotest.HTTP(t, "", "", chart.Archive)
	private, authority := repotest.BehindTLS(t, public)
	hanging, wrap := repotest.Hanging(t)
	encoded, err := json.Marshal(map[string]string{
		"address": apptest.Start(t, apptest.Config{Wrap: wrap}).Server.URL, "name": chart.Name, "version": chart.Version,
		"repository": public, "privateRepository": private, "authority": authority, "hangingRepository": hanging,
	})
	require.NoError(t, err)
	return string(encoded)
}

// browser runs the cases of one script in internal/web/browser/test, which share one Chromium.
type browser struct {
	tb             testing.TB
	node, chromium string
}

func findBrowser(tb testing.TB) browser {
	tb.Helper()
	if _, err := os.Stat(filepath.Join(browserDir, "node_modules", "playwright-core")); err != nil {
		testtool.Missing(tb, "playwright-core is not installed")
	}
	// Listing the scripts makes go test forget a cached result when one of them changes.
	_, err := os.ReadDir(filepath.Join(browserDir, "test"))
	require.NoError(tb, err)
	// The headless shell is the same engine, and takes a third less CPU.
	chromium, err := exec.LookPath("chromium-headless-shell")
	if err != nil {
		chromium = testtool.Path(tb, "chromium")
	}
	return browser{tb: tb, node: testtool.Path(tb, "node"), chromium: chromium}
}

func (b browser) run(console *apptest.Console, script string, env ...string) {
	b.tb.Helper()
	ctx, cancel := context.WithTimeout(b.tb.Context(), 3*patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.node, "--test-reporter=spec", filepath.Join(browserDir, "test", script))
	cmd.Env = append(append(os.Environ(), env...), "TEST_CHROMIUM="+b.chromium, "TEST_CONSOLE="+console.Server.URL, "TEST_ADMIN_KEY="+console.Key)
	// Interrupted, Playwright closes its browser. Killed, it could not.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	output, err := cmd.CombinedOutput()
	b.tb.Logf("%s", output)
	require.NoError(b.tb, err, "a case of %s failed", script)
}
