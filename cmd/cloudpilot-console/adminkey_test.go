package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestLostKeyWithThePrivateDatabase(t *testing.T) {
	t.Parallel()
	dir := newDataDir(t)
	settings := []string{"CONSOLE_DATA_DIR=" + dir, "CONSOLE_SAMPLES=false"}

	server := start(t, settings...)
	u := newTerminal(t, server.url, "").with(settings...)
	whileRunning := strings.TrimSpace(u.run(0, "new-admin-key"))
	server.call(200, whileRunning, "GET", "/keys", "")
	server.stop()

	whileStopped := decoded[map[string]string](u, 0, "new-admin-key --name second")
	server = start(t, settings...)
	require.Contains(t, server.call(200, whileStopped["key"], "GET", "/keys", ""), whileStopped["id"])
	server.stop()
}

func TestLostKeyWithAnExternalDatabase(t *testing.T) {
	t.Parallel()
	database := "CONSOLE_DATABASE_URL=" + pgtest.URL(t)
	server := start(t, database)
	u := newTerminal(t, server.url, "")
	key := u.with(database).run(0, "new-admin-key")
	require.Regexp(t, `recovery +admin`, u.with("CONSOLE_API_KEY="+key).run(0, "keys list"))
}

func TestLostKeyMakesNoDatabase(t *testing.T) {
	t.Parallel()
	u := nowhere(t)
	require.Empty(t, u.run(1, "new-admin-key --data-dir mistyped", "there is no database in mistyped"))
	require.NoDirExists(t, filepath.Join(u.dir, "mistyped"))
}
