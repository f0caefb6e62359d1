package pgtest_test

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func TestDatabasesAreSeparate(t *testing.T) {
	t.Parallel()
	for range 2 {
		_, err := pgtest.Open(t).Pool.Exec(t.Context(), "CREATE TABLE only_here ()")
		require.NoError(t, err)
	}
}

func TestOnlyEmptyURLHasNoTables(t *testing.T) {
	t.Parallel()
	require.Positive(t, countTables(t, pgtest.URL(t)))
	require.Zero(t, countTables(t, pgtest.EmptyURL(t)))
}

func countTables(t *testing.T, url string) (count int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").Scan(&count))
	return count
}
