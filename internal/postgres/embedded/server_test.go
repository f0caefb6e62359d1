package embedded

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServer(t *testing.T) {
	t.Parallel()

	t.Run("KeepsDataAcrossRestarts", func(t *testing.T) {
		t.Parallel()
		requireRow(t, mustStart(t, savedDataDir(t)).URL())
	})

	t.Run("ListensOnlyOnAPrivateSocket", func(t *testing.T) {
		t.Parallel()
		server := mustStart(t, t.TempDir())
		address, err := url.Parse(server.URL())
		require.NoError(t, err)
		require.Equal(t, "/"+query(t, server.URL(), "SELECT current_database()::text"), address.Path)
		require.Equal(t, os.FileMode(0o700), permissions(t, address.Query().Get("host")))
		require.Empty(t, query(t, server.URL(), "SHOW listen_addresses"))
	})

	t.Run("StopEndsSessionsAndCleansUp", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		server := mustStart(t, dir)
		conn := connect(t, server.URL())
		require.NoError(t, server.Stop())
		require.NoError(t, server.Stop())
		require.Error(t, conn.Ping(t.Context()))
		require.NoDirExists(t, server.socketDir)
		require.NoFileExists(t, filepath.Join(clusterIn(dir), pidFileName))
	})

	t.Run("RefusesASecondConsole", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		first := mustStart(t, dir)
		conn := connect(t, first.URL())
		_, err := tryStart(t, dir)
		require.ErrorContains(t, err, "another console is using the data folder "+dir)
		require.NoError(t, conn.Ping(t.Context()))
	})

	t.Run("IsDurableUTF8AndPrivateInAnyEnvironment", func(t *testing.T) {
		t.Parallel()
		deep := filepath.Join(openTempDir(t), strings.Repeat("long 'name', ", 12))
		require.NoError(t, os.Mkdir(deep, 0o755))
		c := startConsole(t, filepath.Join(deep, "new", "data"),
			"LC_ALL=xx_XX.ISO-8859-1", "LANG=POSIX", "PGDATA=/nowhere", "PGPORT=1", "PGCLIENTENCODING=LATIN1", "TMPDIR="+deep)
		require.Equal(t, "UTF8", query(t, c.url, "SHOW server_encoding"))
		require.Equal(t, "on", query(t, c.url, "SHOW fsync"))
		require.Equal(t, "on", query(t, c.url, "SHOW synchronous_commit"))
		saveRow(t, c.url)
		requireRow(t, c.url)
	})

	t.Run("CtrlCReachesOnlyTheConsole", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		c := startConsole(t, dir, consoleDisposableVariable+"=1")
		conn := connect(t, c.url)
		group, err := syscall.Getpgid(postmasterIn(t, dir).pid)
		require.NoError(t, err)
		require.NotEqual(t, c.Process.Pid, group)

		require.NoError(t, syscall.Kill(-c.Process.Pid, syscall.SIGINT))
		require.Equal(t, "interrupted", c.readLine(t))
		require.NoError(t, conn.Ping(t.Context()))
	})

	t.Run("QuotesPostgresWhenItCannotStart", func(t *testing.T) {
		t.Parallel()
		dir := savedDataDir(t)
		writeInCluster(t, dir, "postgresql.auto.conf", "no_such_setting = 1\n")
		_, err := tryStart(t, dir)
		require.ErrorContains(t, err, `unrecognized configuration parameter "no_such_setting"`)

		writeInCluster(t, dir, "postgresql.auto.conf", "")
		requireRow(t, mustStart(t, dir).URL())
	})
}
