package postgres_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func write(ctx context.Context, database *postgres.DB) error {
	return database.Transact(ctx, func(tx *db.Queries) error {
		_, err := tx.AuditEventInsert(ctx, db.AuditEventInsertParams{Actor: "a test", Action: "write"})
		return err
	})
}

// fill makes the pool open every connection that it may, and runs a statement on each.
func fill(t *testing.T, database *postgres.DB, statement string) {
	t.Helper()
	var held []*pgxpool.Conn
	for range database.Pool.Config().MaxConns {
		conn, err := database.Pool.Acquire(t.Context())
		require.NoError(t, err)
		held = append(held, conn)
		_, err = conn.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	for _, conn := range held {
		conn.Release()
	}
}

// setReadOnly decides what new connections to a database are.
func setReadOnly(t *testing.T, address, onOrOff string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), "BEGIN READ WRITE; ALTER DATABASE "+conn.Config().Database+
		" SET default_transaction_read_only = "+onOrOff+"; COMMIT")
	require.NoError(t, err)
}

func TestConnectionsThatTurnReadOnlyAllLeaveThePool(t *testing.T) {
	t.Parallel()
	for way, notice := range map[string]func(*testing.T, *postgres.DB){
		"at the first write": func(t *testing.T, database *postgres.DB) {
			err := write(t.Context(), database)
			require.True(t, postgres.ReadOnly(err) && postgres.Unavailable(err), err)
		},
		"at the first probe": func(t *testing.T, database *postgres.DB) {
			require.NoError(t, database.Ready(t.Context()))
		},
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			database := pgtest.Open(t)
			fill(t, database, "SET default_transaction_read_only = on")
			notice(t, database)
			fill(t, database, "DELETE FROM login")
		})
	}
}

func TestConnectionsMadeWhileReadOnlyLeaveWithNoWriteOrProbe(t *testing.T) {
	t.Parallel()
	database := pgtest.Open(t)
	address := database.Pool.Config().ConnString()
	setReadOnly(t, address, "on")
	database.Pool.Reset()
	fill(t, database, "SELECT FROM login")

	setReadOnly(t, address, "off")

	require.Eventually(t, func() bool {
		var readOnly string
		err := database.Pool.QueryRow(t.Context(), "SHOW transaction_read_only").Scan(&readOnly)
		return err == nil && readOnly == "off"
	}, time.Minute, 10*time.Millisecond)
}

func TestReadOnlyConnectionLeavesPgBouncerToo(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	database, err := postgres.Open(t.Context(), pgtest.ThroughPgBouncer(t, address))
	require.NoError(t, err)
	defer database.Close()
	// The pooler hands out its three server connections in turn.
	for range 3 {
		_, err = database.Pool.Exec(t.Context(), "SET default_transaction_read_only = on")
		require.NoError(t, err)
	}
	require.True(t, postgres.ReadOnly(write(t.Context(), database)))
	for range 2 {
		_ = write(t.Context(), database)
	}
	for range 3 {
		require.NoError(t, write(t.Context(), database))
	}
}

func TestOfSeveralHostsTheOneThatTakesWritesIsUsed(t *testing.T) {
	t.Parallel()
	primary, err := url.Parse(pgtest.URL(t))
	require.NoError(t, err)
	//nolint:usetesting // Under root, the database's user could not enter t.TempDir.
	dir, err := os.MkdirTemp("", "standby")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	other, err := embedded.Start(t.Context(), embedded.Options{DataDir: dir, Log: zerolog.Nop(), Disposable: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, other.Stop()) })
	conn, err := pgx.Connect(t.Context(), other.URL())
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	name := filepath.Base(primary.Path)
	for _, statement := range []string{
		"CREATE DATABASE " + name, "ALTER DATABASE " + name + " SET default_transaction_read_only = on",
	} {
		_, err = conn.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	query := primary.Query()
	query.Set("host", conn.Config().Host+","+query.Get("host"))
	primary.RawQuery = query.Encode()

	database, err := postgres.Open(t.Context(), primary.String())

	require.NoError(t, err)
	defer database.Close()
	require.NoError(t, write(t.Context(), database))
}
