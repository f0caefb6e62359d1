package embedded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const (
	consoleDirVariable        = "EMBEDDED_TEST_DATA_DIR"
	consoleDisposableVariable = "EMBEDDED_TEST_DISPOSABLE"
	patience                  = 2 * time.Minute // Only a failing test waits this long.
)

// TestMain lets the test binary stand in for a console that tests can signal.
func TestMain(m *testing.M) {
	if dir := os.Getenv(consoleDirVariable); dir != "" {
		if err := runConsole(dir); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// runConsole prints the URL, reports each Ctrl-C, and stops when its input closes.
func runConsole(dir string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	server, err := Start(context.Background(), Options{DataDir: dir, Log: zerolog.Nop(), Disposable: os.Getenv(consoleDisposableVariable) != ""})
	if err != nil {
		return err
	}
	fmt.Println(server.URL())
	go func() {
		for range interrupts {
			fmt.Println("interrupted")
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return server.Stop()
}

type console struct {
	*exec.Cmd
	lines *bufio.Scanner
	url   string
}

func startConsole(t *testing.T, dir string, env ...string) *console {
	t.Helper()
	c := spawnConsole(t, dir, env...)
	c.url = c.readLine(t)
	require.True(t, strings.HasPrefix(c.url, "postgres://"), c.url)
	return c
}

func spawnConsole(t *testing.T, dir string, env ...string) *console {
	t.Helper()
	installed(t)
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), self)
	cmd.Env = append(append(os.Environ(), consoleDirVariable+"="+dir), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	return &console{Cmd: cmd, lines: bufio.NewScanner(stdout)}
}

func (c *console) readLine(t *testing.T) string {
	t.Helper()
	require.True(t, c.lines.Scan(), "the console exited")
	return c.lines.Text()
}

func (c *console) kill(t *testing.T) {
	t.Helper()
	require.NoError(t, c.Process.Kill())
	require.Error(t, c.Wait())
}

// installed returns the PostgreSQL that Start would pick, and the account that would run it.
func installed(t *testing.T) (installation, account) {
	t.Helper()
	runAs, err := chooseAccount("", false)
	require.NoError(t, err)
	install, err := findInstallation(t.Context(), runAs, "", noData, "")
	if errors.Is(err, ErrNotInstalled) {
		testtool.Missing(t, "PostgreSQL is not installed")
	}
	require.NoError(t, err)
	return install, runAs
}

func tryStart(t *testing.T, dir string) (*Server, error) {
	t.Helper()
	installed(t)
	server, err := Start(t.Context(), Options{DataDir: dir, Log: zerolog.Nop(), Disposable: true})
	if err == nil {
		t.Cleanup(func() { require.NoError(t, server.Stop()) })
	}
	return server, err
}

func mustStart(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := tryStart(t, dir)
	require.NoError(t, err)
	return server
}

// savedDataDir returns a data folder whose stopped database holds the row that requireRow looks for.
func savedDataDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	server := mustStart(t, dir)
	saveRow(t, server.URL())
	require.NoError(t, server.Stop())
	return dir
}

// openTempDir returns a folder that every account may enter, unlike t.TempDir.
func openTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "embedded") //nolint:usetesting // t.TempDir is closed to other accounts.
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

func tryQuery(ctx context.Context, url, sql string) (value string, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	err = conn.QueryRow(ctx, sql).Scan(&value)
	return value, err
}

func query(t *testing.T, url, sql string) string {
	t.Helper()
	value, err := tryQuery(t.Context(), url, sql)
	require.NoError(t, err)
	return value
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

func saveRow(t *testing.T, url string) {
	t.Helper()
	_, err := connect(t, url).Exec(t.Context(), "SET synchronous_commit = on; CREATE TABLE kept AS SELECT 'naïve 集群' AS note")
	require.NoError(t, err)
}

func requireRow(t *testing.T, url string) {
	t.Helper()
	require.Equal(t, "naïve 集群", query(t, url, "SELECT note FROM kept"))
}

func clusterIn(dir string) string { return (&dataDir{path: dir}).cluster() }

func postmasterIn(t *testing.T, dir string) pidFile {
	t.Helper()
	state, err := readPIDFile(clusterIn(dir))
	require.NoError(t, err)
	return state
}

func writeInCluster(t *testing.T, dir, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(clusterIn(dir), name), []byte(text), 0o644))
}

func waitFor(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, patience, pollInterval)
}

// waitUntilUnused waits until no PostgreSQL process is left on the data folder.
func waitUntilUnused(t *testing.T, dir string) {
	t.Helper()
	lease, err := os.Open((&dataDir{path: dir}).leaseFile())
	require.NoError(t, err)
	defer func() { _ = lease.Close() }()
	waitFor(t, func() bool { return syscall.Flock(int(lease.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	require.NoError(t, syscall.Flock(int(lease.Fd()), syscall.LOCK_UN))
}

func permissions(t *testing.T, path string) os.FileMode {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}
