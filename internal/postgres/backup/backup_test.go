package backup_test

import (
	"bytes"
	"net/url"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/backup"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Run(m)) }

func TestABackupMovesBetweenServersWithAndWithoutTheSearchExtension(t *testing.T) {
	t.Parallel()
	move := func(from, to string, indexed bool) {
		var dump bytes.Buffer
		require.NoError(t, backup.Database{URL: from}.Dump(t.Context(), &dump))
		require.NoError(t, backup.Database{URL: to}.Restore(t.Context(), &dump))
		database, err := postgres.Open(t.Context(), to)
		require.NoError(t, err)
		defer database.Close()
		has, err := database.HasSearchIndex(t.Context())
		require.NoError(t, err)
		require.Equal(t, indexed, has)
		var found string
		search := "SELECT name FROM cluster WHERE " + postgres.SearchedText + " LIKE '%prod west%'"
		require.NoError(t, database.Pool.QueryRow(t.Context(), search).Scan(&found))
		require.Equal(t, "Prod", found)
	}
	first, limited := pgtest.URL(t), pgtest.EmptyURL(t)
	execute(t, first, `
		INSERT INTO cluster (id, name, provider, region, account_id, project_id, location, identity, provider_cluster_id)
		VALUES (gen_random_uuid(), 'Prod', 'aws', 'west', '', '', '', '', '')`)
	// This role may make tables, and no extension.
	execute(t, limited, "CREATE ROLE tables_only; GRANT CREATE ON SCHEMA public TO tables_only")
	address, err := url.Parse(limited)
	require.NoError(t, err)
	query := address.Query()
	query.Set("options", "--role=tables_only")
	address.RawQuery = query.Encode()
	move(first, address.String(), false)

	last := pgtest.EmptyURL(t)
	execute(t, last, "CREATE SCHEMA extensions; CREATE EXTENSION pg_trgm SCHEMA extensions")
	move(address.String(), last, true)
}

func execute(t *testing.T, address, statement string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	_, err = conn.Exec(t.Context(), statement)
	require.NoError(t, err)
}
