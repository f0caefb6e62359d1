package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// The pool is smaller than a console's own, and hands its connections out in turn, so that
// whatever counts on staying with one of them fails.
const pgBouncerSettings = `[databases]
* = host=%[1]s port=5432
[pgbouncer]
unix_socket_dir = %[2]s
listen_port = 5432
auth_type = trust
auth_file = %[2]s/users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
log_connections = 0
log_disconnections = 0
`

// ThroughPgBouncer runs a PgBouncer in transaction mode until the test ends, and returns the address of a database behind it.
func ThroughPgBouncer(tb testing.TB, address string) string {
	tb.Helper()
	program, err := exec.LookPath("/usr/sbin/pgbouncer")
	if err != nil {
		program = testtool.Path(tb, "pgbouncer")
	}
	parsed, err := url.Parse(address)
	require.NoError(tb, err)
	query := parsed.Query()
	// Under root it runs as the database's user, who could not enter tb.TempDir.
	dir, err := os.MkdirTemp("", "pgbouncer") //nolint:usetesting // See above.
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	for name, content := range map[string]string{
		"settings": fmt.Sprintf(pgBouncerSettings, query.Get("host"), dir), "users": fmt.Sprintf("%q \"\"\n", parsed.User.Username()),
	} {
		require.NoError(tb, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}

	cmd := exec.CommandContext(tb.Context(), program, filepath.Join(dir, "settings"))
	if os.Geteuid() == 0 {
		info, err := os.Stat(query.Get("host"))
		require.NoError(tb, err)
		owner := info.Sys().(*syscall.Stat_t)
		require.NoError(tb, os.Chown(dir, int(owner.Uid), int(owner.Gid)))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	log, err := cmd.StderrPipe()
	require.NoError(tb, err)
	require.NoError(tb, cmd.Start())
	tb.Cleanup(func() { _ = cmd.Wait() })
	var printed strings.Builder
	for lines := bufio.NewScanner(log); !strings.Contains(printed.String(), "process up"); printed.WriteString(lines.Text() + "\n") {
		require.True(tb, lines.Scan(), "PgBouncer did not start:\n%s", &printed)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	query.Set("host", dir)
	parsed.RawQuery = query.Encode()
	return parsed.String()
}
