package postgres_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestSnapshotSeesNoLaterWrite(t *testing.T) {
	t.Parallel()
	database := pgtest.Open(t)
	count := func(queries *db.Queries) int {
		ids, err := queries.ClusterListReached(t.Context(), db.ClusterListReachedParams{Path: "1 == 1"})
		require.NoError(t, err)
		return len(ids)
	}
	require.NoError(t, database.Snapshot(t.Context(), func(queries *db.Queries) error {
		require.Zero(t, count(queries))
		_, err := database.ClusterInsert(t.Context(), db.ClusterInsertParams{
			Name: "a", Provider: "aws", Region: "a", AccountID: "a", Labels: []byte("{}"),
		})
		require.Zero(t, count(queries))
		return err
	}))
	require.Equal(t, 1, count(database.Queries))
}
