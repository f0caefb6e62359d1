package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestBackupMovesBetweenThePrivateAndAnExternalDatabase(t *testing.T) {
	t.Parallel()
	const text = "export A='é\\'\r\n"
	private := "CONSOLE_DATA_DIR=" + newDataDir(t)
	server := start(t, private, "CONSOLE_ADMIN_KEY="+adminKey)
	server.call(200, adminKey, "POST", "/clusters", demoCluster)
	server.call(200, adminKey, "PUT", demoPreRun, text)
	command := server.call(200, adminKey, "GET", demoCommand, "")
	requireRestored := func(database string) {
		restored := start(t, database, "CONSOLE_SAMPLES=false")
		require.Equal(t, text, restored.call(200, adminKey, "GET", demoPreRun, ""))
		restored.startRun(200, command)
		restored.stop()
	}
	u := nowhere(t)

	u.with(private).run(0, "backup running.dump")
	server.stop()
	u.with(private).run(0, "backup stopped.dump")
	info, err := os.Stat(filepath.Join(u.dir, "stopped.dump"))
	require.NoError(t, err)
	require.EqualValues(t, 0o600, info.Mode().Perm())

	// pg_restore would refuse the option that only the console's driver knows.
	external := "CONSOLE_DATABASE_URL=" + pgtest.EmptyURL(t) + "&pool_max_conns=5&password=hunter2"
	u.with(external).run(0, "restore running.dump")
	requireRestored(external)

	u.with(external).run(0, "backup external.dump")
	fresh := "CONSOLE_DATA_DIR=" + newDataDir(t)
	u.with(fresh).run(0, "restore external.dump")
	requireRestored(fresh)
}

func TestBackupAndRestoreLoseNothing(t *testing.T) {
	t.Parallel()
	u := nowhere(t)
	full, empty := u.with("CONSOLE_DATABASE_URL="+pgtest.URL(t)), u.with("CONSOLE_DATABASE_URL="+pgtest.EmptyURL(t))
	full.run(0, "backup whole.dump")
	whole, err := os.ReadFile(filepath.Join(u.dir, "whole.dump"))
	require.NoError(t, err)
	u.write("cut.dump", string(whole[:len(whole)-40]))
	u.write("notes.txt", "This is not a backup at all.")

	full.run(1, "backup whole.dump", "exists")
	full.run(1, "restore whole.dump", "never overwrites")
	empty.run(1, "backup nothing.dump", "is empty")
	require.NoFileExists(t, filepath.Join(u.dir, "nothing.dump"))
	u.run(1, "backup nothing.dump --data-dir mistyped", "there is no database in mistyped")
	empty.run(1, "restore notes.txt", "valid archive")
	empty.run(1, "restore cut.dump", "pg_restore failed")
	empty.run(0, "restore whole.dump")
}

func TestRotationKeepsCopiedCommandsUnlessTheOldKeyIsRevoked(t *testing.T) {
	t.Parallel()
	settings := []string{"CONSOLE_DATABASE_URL=" + pgtest.URL(t), "CONSOLE_ADMIN_KEY=" + adminKey, "CONSOLE_SAMPLES=true"}
	u, first, second := nowhere(t).with(settings...), start(t, settings...), start(t, settings...)
	first.call(200, adminKey, "POST", "/clusters", demoCluster)
	old := first.call(200, adminKey, "GET", demoCommand, "")

	u.run(0, "rotate-signing-key")
	signedAnew := second.call(200, adminKey, "GET", demoCommand, "")
	headerOf := func(command string) string {
		return strings.Split(apptest.Exported(command, "CLOUDPILOT_TOKEN"), ".")[0]
	}
	require.NotEqual(t, headerOf(old), headerOf(signedAnew), "the header names the key")
	second.startRun(200, old)
	first.startRun(200, signedAnew)

	u.run(0, "rotate-signing-key --revoke-old")
	first.startRun(401, old)
	second.startRun(401, signedAnew)
	second.startRun(200, first.call(200, adminKey, "GET", demoCommand, ""))
	require.Contains(t, first.call(200, adminKey, "GET", "/audit", ""), "key 3, and the older ones are revoked")
}

func TestServerPrunesWhatHasOutlivedItsUse(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	settings := []string{"CONSOLE_DATABASE_URL=" + address, "CONSOLE_ADMIN_KEY=" + adminKey}
	p := start(t, settings...)
	p.call(200, adminKey, "POST", "/clusters", demoCluster)
	dataOf[api.Cluster](p, "POST", "/clusters", strings.Replace(demoCluster, "demo-eks", "idle", 1))
	p.stop()
	database, err := postgres.Open(t.Context(), address)
	require.NoError(t, err)
	defer database.Close()
	_, err = database.Pool.Exec(t.Context(), `
		INSERT INTO run (cluster_id, kind, revision, started_by, request, reported_at)
		SELECT id, 'upgrade', 0, name || ' ' || days, '{}', now() - make_interval(days => days)
		FROM cluster, unnest('{400, 91, 89, 1}'::int[]) days WHERE name <> 'idle' OR days > 90 ORDER BY days DESC;
		INSERT INTO login (id, token_sha256, name, role, expires_at)
		VALUES (gen_random_uuid(), 'a', 'ended', 'viewer', now()), (gen_random_uuid(), 'b', 'alive', 'viewer', now() + interval '1 hour');
		INSERT INTO signing_key VALUES (2, 'b', now() - interval '8 days'), (3, 'c', now() - interval '6 days')`)
	require.NoError(t, err)

	start(t, settings...)

	ctx := t.Context()
	left := func() (rows string) {
		_ = database.Pool.QueryRow(t.Context(), `SELECT string_agg(name, ', ' ORDER BY name COLLATE "C") FROM (
			SELECT 'run ' || started_by AS name FROM run UNION ALL SELECT 'login ' || name FROM login UNION ALL SELECT 'key ' || id FROM signing_key) rows`).Scan(&rows)
		return rows
	}
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, "key 2, key 3, login alive, run demo-eks 1, run demo-eks 89, run idle 91", left())
		// Nobody has asked for them, so the statuses were stored in the background.
		var statuses int
		assert.NoError(t, database.Pool.QueryRow(ctx, "SELECT count(*) FROM cluster_status").Scan(&statuses))
		assert.Equal(t, 2, statuses)
	}, time.Minute, 10*time.Millisecond)
}
