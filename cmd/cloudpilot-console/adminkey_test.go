package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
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

func TestRevokedAdminKeyStaysRevoked(t *testing.T) {
	t.Parallel()
	database := "CONSOLE_DATABASE_URL=" + pgtest.URL(t)
	startWithRevoked := func(key string) *process {
		p := start(t, database, "CONSOLE_ADMIN_KEY="+key)
		p.call(401, key, "GET", "/keys", "")
		require.Contains(t, p.welcome, "has been revoked")
		return p
	}
	p := start(t, database, "CONSOLE_ADMIN_KEY="+adminKey)
	p.call(200, adminKey, "DELETE", "/keys/"+dataOf[api.KeyPage](p, "GET", "/keys", "").Items[0].ID, "")
	require.NotContains(t, p.stop(), "revoked")

	p = startWithRevoked(adminKey)
	recovery := strings.TrimSpace(newTerminal(t, p.url, "").with(database).run(0, "new-admin-key"))
	p.call(200, recovery, "GET", "/keys", "")
	log := p.stop()
	require.Regexp(t, `"level":"warn".*CONSOLE_ADMIN_KEY.* revoked.*new key.*new-admin-key`, log)
	require.NotContains(t, p.welcome+log, adminKey)

	second, third := "second-"+adminKey, "third-"+adminKey
	start(t, database, "CONSOLE_ADMIN_KEY="+second).call(200, second, "GET", "/keys", "")
	startWithRevoked(adminKey).call(200, second, "GET", "/keys", "")

	// A key that was replaced is revoked like any other.
	start(t, database, "CONSOLE_ADMIN_KEY="+third).stop()
	startWithRevoked(second).call(200, third, "GET", "/keys", "")
}

func TestLastUseOutlivesARestartAndIsListed(t *testing.T) {
	t.Parallel()
	settings := []string{"CONSOLE_DATABASE_URL=" + pgtest.URL(t), "CONSOLE_ADMIN_KEY=" + adminKey}
	p := start(t, settings...)
	used := dataOf[api.Key](p, "POST", "/keys", `{"name": "used", "role": "viewer"}`)
	p.call(200, adminKey, "POST", "/keys", `{"name": "idle", "role": "viewer", "expiresAt": "2999-06-15T12:00:00Z"}`)
	p.call(200, *used.Key, "GET", "/clusters", "")
	p.stop()

	listed := newTerminal(t, start(t, settings...).url, adminKey).run(0, "keys list")

	require.Regexp(t, `^NAME +ROLE +CLUSTER +EXPIRES +USED +SELECTOR +OWNER +ID\n`, listed)
	require.Regexp(t, `idle +viewer +- +2999-06-1\d [\d:]+ +- `, listed)
	require.Regexp(t, `used +viewer +- +never +20[\d-]+ [\d:]+ +- +- +`+used.ID, listed)
}
