// Package pgtest gives each test a migrated database of its own, on one private server for the test binary.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const migratedTemplate = "migrated"

var (
	server    *embedded.Server
	dataDir   string
	databases atomic.Int64
	startOnce = sync.OnceValue(start)
)

// Run runs the tests and then stops the server, if one of them started it. Call it from TestMain.
func Run(m *testing.M) int {
	code := m.Run()
	if server != nil {
		if err := server.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stop the test database:", err)
			code = 1
		}
	}
	if dataDir != "" {
		_ = os.RemoveAll(dataDir)
	}
	return code
}

// Open returns a new migrated database, which is closed when the test ends.
func Open(tb testing.TB) *postgres.DB {
	tb.Helper()
	return open(tb, URL(tb))
}

// Filled returns a function like Open, whose databases are copies of one that fill has filled once.
func Filled(name string, fill func(context.Context, *postgres.DB) error) func(testing.TB) *postgres.DB {
	prepare := sync.OnceValue(func() error { return newTemplate(context.Background(), name, fill) })
	return func(tb testing.TB) *postgres.DB {
		tb.Helper()
		needServer(tb)
		require.NoError(tb, prepare())
		return open(tb, newDatabase(tb, name))
	}
}

func open(tb testing.TB, address string) *postgres.DB {
	tb.Helper()
	database, err := postgres.Open(tb.Context(), address)
	require.NoError(tb, err)
	tb.Cleanup(database.Close)
	return database
}

// URL returns the address of a new migrated database.
func URL(tb testing.TB) string {
	tb.Helper()
	return newDatabase(tb, migratedTemplate)
}

// EmptyURL returns the address of a new database with no tables.
func EmptyURL(tb testing.TB) string {
	tb.Helper()
	return newDatabase(tb, "template0")
}

func needServer(tb testing.TB) {
	tb.Helper()
	err := startOnce()
	if errors.Is(err, embedded.ErrNotInstalled) {
		testtool.Missing(tb, "PostgreSQL is not installed")
	}
	require.NoError(tb, err)
}

func newDatabase(tb testing.TB, template string) string {
	tb.Helper()
	needServer(tb)
	address, err := create(tb.Context(), fmt.Sprintf("test_%d", databases.Add(1)), template)
	require.NoError(tb, err)
	return address
}

func start() (err error) {
	ctx := context.Background()
	if dataDir, err = os.MkdirTemp("", "pgtest"); err != nil {
		return err
	}
	if server, err = embedded.Start(ctx, embedded.Options{DataDir: dataDir, Log: zerolog.Nop(), Disposable: true}); err != nil {
		return err
	}
	return newTemplate(ctx, migratedTemplate, func(context.Context, *postgres.DB) error { return nil })
}

func newTemplate(ctx context.Context, name string, fill func(context.Context, *postgres.DB) error) error {
	address, err := create(ctx, name, "template0")
	if err != nil {
		return err
	}
	database, err := postgres.Open(ctx, address)
	if err != nil {
		return err
	}
	defer database.Close()
	return fill(ctx, database)
}

func create(ctx context.Context, name, template string) (string, error) {
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE "+template); err != nil {
		return "", err
	}
	address, err := url.Parse(server.URL())
	if err != nil {
		return "", err
	}
	address.Path = "/" + name
	return address.String(), nil
}
