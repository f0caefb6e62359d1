package postgres_test

import (
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func TestMigrationsRunOnceHoweverManyConsolesStart(t *testing.T) {
	t.Parallel()
	address := pgtest.EmptyURL(t)
	var replicas sync.WaitGroup
	for range 3 {
		replicas.Go(func() {
			if database, err := postgres.Open(t.Context(), address); assert.NoError(t, err) {
				database.Close()
			}
		})
	}
	replicas.Wait()

	database, err := postgres.Open(t.Context(), address)
	require.NoError(t, err)
	defer database.Close()
	var applied, distinct int
	require.NoError(t, database.Pool.QueryRow(t.Context(), "SELECT count(*), count(DISTINCT version_id) FROM goose_db_version WHERE version_id > 0").Scan(&applied, &distinct))
	require.Positive(t, applied)
	require.Equal(t, distinct, applied)
}

func TestNewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	database := pgtest.Open(t)
	_, err := database.Pool.Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	require.NoError(t, err)
	_, err = postgres.Open(t.Context(), database.Pool.Config().ConnString())
	require.ErrorContains(t, err, "format 9999")
}

func TestOlderValuesThatLookSealedStayText(t *testing.T) {
	t.Parallel()
	const na, wa = "$sealed$off$a: 1", "$sealed$: 2"
	database, upgrade := pgtest.Older(t, 9)
	_, err := database.ExecContext(t.Context(), `
		INSERT INTO value_set_revision (name, revision, selector, priority, na_values, wa_values, deleted, changed, author)
		VALUES ('base', 1, '', 0, $1, $2, false, '{}', 'ci')`, na, wa)
	require.NoError(t, err)

	upgrade()

	for column, want := range map[*encryption.Column]string{encryption.SetNAValues: na, encryption.SetWAValues: wa} {
		var stored string
		require.NoError(t, database.QueryRowContext(t.Context(), "SELECT "+column.Name+" FROM "+column.Table).Scan(&stored))
		opened, err := encryption.Keys{}.UnsealText(column.Of("base", 1), stored)
		require.NoError(t, err)
		require.Equal(t, want, opened)
	}
}

func TestReplanningKeepsNoStatement(t *testing.T) {
	t.Parallel()
	database := pgtest.Open(t)
	const countItself = "SELECT count(*) FROM pg_prepared_statements WHERE statement LIKE $1"
	var replanned, prepared int
	require.NoError(t, database.Replanning(database.Pool).QueryRow(t.Context(), countItself, countItself).Scan(&replanned))
	require.NoError(t, database.Pool.QueryRow(t.Context(), countItself, countItself).Scan(&prepared))
	require.Equal(t, []int{0, 1}, []int{replanned, prepared})
}
