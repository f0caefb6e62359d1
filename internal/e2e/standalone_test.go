package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// fetch returns the body of a GET that must succeed.
func fetch(t *testing.T, client *http.Client, address string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", address, body)
	return string(body)
}

func TestTheBinaryAloneDoesTheMainJob(t *testing.T) {
	t.Parallel()
	pgtest.EmptyURL(t) // Ends the test if PostgreSQL is not installed.
	// As root the database runs as another user, who could not enter t.TempDir.
	data, err := os.MkdirTemp("", "console") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(data) })
	address, welcome := serveBinary(t, []string{"serve"}, map[string]string{
		"CONSOLE_DATA_DIR": data, "PATH": os.Getenv("PATH"), "HOME": os.Getenv("HOME"), "CONSOLE_POSTGRES_BIN": os.Getenv("CONSOLE_POSTGRES_BIN"),
	})
	address = "http://" + address

	assets := regexp.MustCompile(`/static/[^"]+`).FindAllString(fetch(t, http.DefaultClient, address+"/sign-in"), -1)
	require.NotEmpty(t, assets)
	for _, asset := range assets {
		require.NotEmpty(t, fetch(t, http.DefaultClient, address+asset))
	}

	// The scene lends its cluster and terminal. Its own console is never called.
	s := newScene(t, setup{})
	client := t.TempDir()
	require.NoError(t, os.Symlink(binary(t), filepath.Join(client, "cloudpilot-console")))
	const selector = "nodeSelector: {example.com/pool: platform}\n"
	preRun := naValues(selector+"tolerations: ["+installCritical+", "+installDedicated+"]") +
		waValues(installTolerating(installDedicated)+"nodeAgent:\n  "+selector)
	require.NoError(t, os.WriteFile(filepath.Join(s.home, "pre-run.sh"), []byte(preRun), 0o600))

	// The PATH has no helm, kubectl or diff.
	s.paste(`set -e
cloudpilot-console command connect --provider aws --name shipped >connect.sh
bash connect.sh
cloudpilot-console pre-run save shipped pre-run.sh
for kind in install-na install-wa; do
  cloudpilot-console command "$kind" shipped >install.sh
  bash install.sh
done`, commandPath(t, "curl", "openssl")+":"+client, "CONSOLE_URL="+address, "CONSOLE_API_KEY="+regexp.MustCompile(`cpc_\w+`).FindString(welcome),
		"CLOUDPILOT_ACCOUNT_ID=000011112222").succeeds("downloading the runner", "Connected shipped").omits("warning", "shell installer")

	require.Equal(t, []string{"platform-a", "platform-b"}, s.nodesOf("optimizer"))
	require.Equal(t, []string{"platform-a", "platform-b"}, s.nodesOf("node-agent"))
}
