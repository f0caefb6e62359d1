package e2e

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const (
	composePassword = "POSTGRES_PASSWORD=a/b@c:d%"
	composeAdminKey = "CONSOLE_ADMIN_KEY=" + apptest.AdminKey
)

// composeConfig has Compose validate and resolve the file, which needs no engine. A .env in the checkout is not read.
func composeConfig(t *testing.T, variables ...string) ([]byte, error) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, "docker-compose.yml"))
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), testtool.Path(t, "docker-compose"), "--file", "-", "config", "--format", "json")
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(string(text))
	cmd.Env = append([]string{"HOME=" + cmd.Dir}, variables...)
	return cmd.CombinedOutput()
}

func TestComposeHasNoDefaultSecrets(t *testing.T) {
	t.Parallel()
	for missing, given := range map[string]string{"POSTGRES_PASSWORD": composeAdminKey, "CONSOLE_ADMIN_KEY": composePassword} {
		output, err := composeConfig(t, given, missing+"=")
		require.Error(t, err)
		require.Contains(t, string(output), "required variable "+missing)
	}
}

func TestComposeDescribesAConsoleThatStarts(t *testing.T) {
	t.Parallel()
	output, err := composeConfig(t, composePassword, composeAdminKey, "CONSOLE_PORT=9090")
	require.NoError(t, err, string(output))
	var project struct {
		Services map[string]struct {
			Build       struct{ Dockerfile string }
			Environment map[string]string
			Ports       []struct {
				HostIP    string `json:"host_ip"`
				Published string
				Target    json.Number
			}
		}
	}
	require.NoError(t, json.Unmarshal(output, &project), string(output))
	console, postgres := project.Services["console"], project.Services["postgres"]

	require.Empty(t, postgres.Ports)
	require.Len(t, console.Ports, 1)
	port := console.Ports[0]
	require.Equal(t, "127.0.0.1:9090", port.HostIP+":"+port.Published)
	dockerfile, err := os.ReadFile(filepath.Join(checkout, console.Build.Dockerfile))
	require.NoError(t, err)
	require.Contains(t, string(dockerfile), "\nENV CONSOLE_LISTEN=:"+port.Target.String()+"\n")

	database, err := url.Parse(console.Environment["CONSOLE_DATABASE_URL"])
	require.NoError(t, err)
	require.Equal(t,
		[]string{"postgres", postgres.Environment["POSTGRES_USER"], postgres.Environment["POSTGRES_PASSWORD"], "/" + postgres.Environment["POSTGRES_DB"]},
		[]string{database.Hostname(), database.User.Username(), console.Environment["PGPASSWORD"], database.Path})

	requireKnownVariables(t, console.Environment)
	console.Environment["CONSOLE_DATABASE_URL"] = pgtest.EmptyURL(t)
	address, welcome := serveBinary(t, []string{"serve"}, console.Environment)
	require.Contains(t, welcome, "is at http://127.0.0.1:9090\n")
	fetch(t, http.DefaultClient, "http://"+address+"/readyz")
}
