package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// editors save one text after another, and note each that was acknowledged.
type editors struct {
	stop func()

	mu           sync.Mutex
	acknowledged map[int64]string
	// statuses counts the replies. A request with none counts as 0.
	statuses map[int]int
}

func startEditors(p *process) *editors {
	ctx, cancel := context.WithCancel(p.t.Context())
	var working sync.WaitGroup
	e := &editors{acknowledged: map[int64]string{}, statuses: map[int]int{}, stop: func() { cancel(); working.Wait() }}
	p.t.Cleanup(e.stop)
	for editor := range 4 {
		working.Go(func() {
			for attempt := 0; ctx.Err() == nil; attempt++ {
				text := fmt.Sprintf("echo %d %d", editor, attempt)
				status, body, _ := p.send(adminKey, "PUT", demoSetting+"/post-run", text)
				var reply struct{ Data api.SavedSettings }
				e.mu.Lock()
				if e.statuses[status]++; status == http.StatusOK && assert.NoError(p.t, json.Unmarshal([]byte(body), &reply)) {
					assert.NotContains(p.t, e.acknowledged, reply.Data.Revision, "a revision was given out twice")
					e.acknowledged[reply.Data.Revision] = text
				}
				e.mu.Unlock()
				if status != http.StatusOK {
					time.Sleep(10 * time.Millisecond) // Leaves the CPU to the recovery.
				}
			}
		})
	}
	return e
}

// await returns once so many more replies have had the status.
func (e *editors) await(t *testing.T, more, status int) {
	t.Helper()
	count := func() int {
		e.mu.Lock()
		defer e.mu.Unlock()
		return e.statuses[status]
	}
	wanted := count() + more
	require.Eventually(t, func() bool { return count() >= wanted }, 2*time.Minute, time.Millisecond)
}

func (e *editors) requireAllStored(t *testing.T, dataDir string) {
	t.Helper()
	stored := query[string](t, dataDir, "SELECT settings->>'postRunCommand' FROM cluster_revision ORDER BY revision")
	for revision, text := range e.acknowledged {
		require.LessOrEqual(t, int(revision), len(stored))
		require.Equal(t, text, stored[revision-1])
	}
	counts := query[int](t, dataDir, "SELECT revision FROM cluster UNION ALL SELECT count(*) FROM audit_event WHERE action = 'settings.save'")
	require.Equal(t, []int{len(stored), len(stored)}, counts, "a save was stored in part")
}

func query[T any](t *testing.T, dataDir, statement string) []T {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), embedded.RunningURL(dataDir))
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	rows, _ := conn.Query(t.Context(), statement)
	found, err := pgx.CollectRows(rows, pgx.RowTo[T])
	require.NoError(t, err)
	return found
}

// postgresOf returns a function that signals every process that the private database has now.
func postgresOf(t *testing.T, dataDir string) func(syscall.Signal) {
	t.Helper()
	pidFile, err := os.ReadFile(filepath.Join(dataDir, "postgres", "postmaster.pid"))
	require.NoError(t, err)
	postmaster, err := strconv.Atoi(strings.Fields(string(pidFile))[0])
	require.NoError(t, err)
	pids := append([]int{postmaster}, query[int](t, dataDir, "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")...)
	return func(signal syscall.Signal) {
		for _, pid := range pids {
			_ = syscall.Kill(pid, signal) // Some end by themselves.
		}
	}
}

func startWithPrivateDatabase(t *testing.T, dataDir string) *process {
	t.Helper()
	return start(t, "CONSOLE_DATA_DIR="+dataDir, "CONSOLE_ADMIN_KEY="+adminKey, "CONSOLE_SAMPLES=false")
}

func TestAcknowledgedSavesOutliveAKillOfTheServer(t *testing.T) {
	t.Parallel()
	dataDir := newDataDir(t)
	first := startWithPrivateDatabase(t, dataDir)
	first.call(200, adminKey, "POST", "/clusters", demoCluster)
	saving := startEditors(first)
	saving.await(t, 50, http.StatusOK)

	require.NoError(t, first.Process.Kill())
	require.Error(t, first.Wait())
	saving.stop()

	second := startWithPrivateDatabase(t, dataDir)
	saving.requireAllStored(t, dataDir)
	second.stop()
}

func TestAcknowledgedSavesOutliveAKillOfPostgres(t *testing.T) {
	t.Parallel()
	dataDir := newDataDir(t)
	p := startWithPrivateDatabase(t, dataDir)
	p.call(200, adminKey, "POST", "/clusters", demoCluster)
	saving := startEditors(p)
	saving.await(t, 50, http.StatusOK)

	postgresOf(t, dataDir)(syscall.SIGKILL)
	// More than were on their way at the kill.
	saving.await(t, 20, http.StatusOK)
	saving.stop()

	require.Len(t, saving.statuses, 2, saving.statuses)
	require.Positive(t, saving.statuses[http.StatusServiceUnavailable])
	saving.requireAllStored(t, dataDir)
	p.stop()
}

func TestFrozenDatabaseIsNoticedAndOutlived(t *testing.T) {
	t.Parallel()
	dataDir := newDataDir(t)
	p := startWithPrivateDatabase(t, dataDir)
	p.call(200, adminKey, "POST", "/clusters", demoCluster)
	signal := postgresOf(t, dataDir)
	signal(syscall.SIGSTOP)
	defer signal(syscall.SIGCONT)

	p.call(503, adminKey, "PUT", demoPreRun, "echo frozen")
	p.call(503, adminKey, "GET", demoCommand, "")
	p.call(503, "", "GET", "/../../readyz", "")
	p.call(200, "", "GET", "/../../healthz", "")

	signal(syscall.SIGCONT)
	p.call(200, "", "GET", "/../../readyz", "")
	require.Empty(t, p.call(200, adminKey, "GET", demoPreRun, ""))
	require.Contains(t, p.call(422, adminKey, "GET", demoCommand, ""), "publish a release")
	// The request's own time limit would have given a 503 too, a minute later.
	require.Contains(t, p.stop(), postgres.ErrSilent.Error())
}

func TestReadOnlyDatabaseIsNotReadyAndIsOutlived(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	p := start(t, "CONSOLE_DATABASE_URL="+address, "CONSOLE_ADMIN_KEY="+adminKey, "CONSOLE_SAMPLES=true")
	p.call(200, adminKey, "POST", "/clusters", demoCluster)
	p.call(200, adminKey, "GET", demoCommand, "") // The runner is stored by now.
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	execute := func(statement string) {
		_, err := conn.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	alter := "ALTER DATABASE " + conn.Config().Database

	// The primary restarts as a standby, and its address still leads to it.
	execute(alter + " SET default_transaction_read_only = on")
	execute("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity " +
		"WHERE datname = current_database() AND pid <> pg_backend_pid()")
	for range max(4, runtime.NumCPU()) + 1 { // More than the pool has connections, which are now broken.
		p.call(503, "", "GET", "/../../readyz", "")
	}
	require.Contains(t, p.call(503, adminKey, "PUT", demoPreRun, "echo refused"), "database is read-only")
	p.call(200, adminKey, "GET", demoCommand, "")

	// The address leads to the new primary. Open connections stay read-only.
	execute(alter + " RESET default_transaction_read_only")
	p.call(200, "", "GET", "/../../readyz", "")
	p.call(200, adminKey, "PUT", demoPreRun, "echo saved")
	require.Contains(t, p.stop(), "the database is read-only")
}
