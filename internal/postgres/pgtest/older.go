package pgtest

import (
	"database/sql"
	"testing"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/migrations"
)

// Older returns a new database at an earlier schema, and the function that runs the remaining migrations.
func Older(tb testing.TB, schema int64) (database *sql.DB, upgrade func()) {
	tb.Helper()
	database, err := sql.Open("pgx", EmptyURL(tb))
	require.NoError(tb, err)
	tb.Cleanup(func() { _ = database.Close() })
	migrator, err := goose.NewProvider(goose.DialectPostgres, database, migrations.Files)
	require.NoError(tb, err)
	_, err = migrator.UpTo(tb.Context(), schema)
	require.NoError(tb, err)
	return database, func() {
		tb.Helper()
		_, err := migrator.Up(tb.Context())
		require.NoError(tb, err)
	}
}
