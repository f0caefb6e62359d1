package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

const (
	useShell = "CLOUDPILOT_INSTALLER=shell"

	// queueOfCluster is a Pre Run that needs the record's name, and not the one that leftOverName puts in the terminal.
	queueOfCluster = `export CLOUDPILOT_NA_HELM_VALUES="
logLevel: debug
settings:
  interruptionQueue: Karpenter-${CLUSTER_NAME}
"
`
	leftOverName = "CLUSTER_NAME=left-over"
)

func TestShellInstallerAndRunnerTakeTurnsOnARelease(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.putOverlay("discount", pricedAt("0.25"))
		s.save(object{"targetRelease": "0.8.1", "preRunCommand": queueOfCluster, "postRunCommand": countedPostRun})

		s.paste(connectCommand(s, "aws", "demo"), useShell, "CLOUDPILOT_ACCOUNT_ID=012345678901").succeeds("shell installer", s.id)
		s.run(installNA, useShell, leftOverName).
			succeeds("using the shell installer, since CLOUDPILOT_INSTALLER asks for it", "Applied: discount")
		byShell := s.values(naRelease)
		require.Equal(t, "Karpenter-demo", dig(byShell, "settings", "interruptionQueue"))
		s.run(upgrade, leftOverName).succeeds().omits("shell installer", "will be dropped")
		require.Equal(t, byShell, s.values(naRelease))

		s.save(object{"targetRelease": nil})
		s.run(upgrade, useShell).succeeds("from 0.18.1 to 0.19.0")
		require.False(t, s.record().PendingChanges)
		require.Equal(t, api.RunStatusSucceeded, s.runs()[0].Status)
		require.Equal(t, "post\npost\npost\n", s.hooksThatRan())

		s.run(uninstall, useShell).succeeds("namespace/cloudpilot")
		require.Empty(t, s.tool("helm", "list", "--short"))
	})
}

func TestConsoleWithNoRunnerFallsBackAndStillRefusesAndRecovers(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{console: apptest.Config{Options: func(options *app.Options) { options.Runners = nil }}})
	s.unchangedBy(func() {
		s.run(installNA, commandPath(t, "curl", "shasum", "date", "sleep", "printenv", "kubectl")).
			fails("using the shell installer, since this console has no runner for", "helm is not installed")
		s.run(installNA, commandPath(t, "curl", "shasum", "date", "sleep", "printenv")+":"+s.bin).fails("kubectl is not installed")
		s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES=nodeSelector: {example.com/pool: absent}").fails("fits no node")
	})

	s.killInHook(installWA)
	s.skipTheWatch()
	s.run(installWA).succeeds("Revision 1 is pending-install")
}

// The command, its token's key and its installer's bytes all come from the release that made this backup.
func TestCommandThatWasCopiedFromTheFirstReleaseStillWorks(t *testing.T) {
	t.Parallel()
	held := heldBy(t, keptBackups+"/format-3.dump")
	database := restore(t, keptBackups+"/format-3.dump", "")
	s := newScene(t, setup{provider: "universal", console: apptest.Config{Database: database}})
	s.id = held.Cluster
	s.console.Call(http.MethodDelete, "/clusters/"+s.id+"/binding", nil).Expect(http.StatusOK)
	text, err := os.ReadFile("testdata/commands/format-3-install-na.txt")
	require.NoError(t, err)
	require.Contains(t, string(text), "/installers/"+held.Installer)
	token := apptest.Exported(string(text), "CLOUDPILOT_TOKEN")
	today := strings.NewReplacer("https://console.example.com", s.console.Server.URL, token, s.renewed(token))

	s.paste(today.Replace(string(text))).succeeds("shell installer", "done\n")

	require.Equal(t, "platform", dig(s.values(naRelease), "podAnnotations", "team"))
	require.Equal(t, api.RunStatusSucceeded, s.runs()[0].Status)
}

// renewed returns a token with the same claims but for its end, once the console's first key has been found to have signed it.
func (s *scene) renewed(token string) string {
	s.tb.Helper()
	secret, err := s.console.DB.SigningKeyGet(s.tb.Context(), 1)
	require.NoError(s.tb, err)
	parsed, err := jwt.Parse(token, func(*jwt.Token) (any, error) { return secret, nil }, jwt.WithoutClaimsValidation())
	require.NoError(s.tb, err)
	parsed.Claims.(jwt.MapClaims)["exp"] = time.Now().Add(time.Hour).Unix()
	token, err = parsed.SignedString(secret)
	require.NoError(s.tb, err)
	return token
}
