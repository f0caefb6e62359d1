package postgres_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

type stock struct{ Item, Count int }

// readStock reads a table in which items 1 to 40 have ten times their number. It calls queried after each query.
func readStock(t *testing.T, queried func()) (*postgres.DB, *postgres.SharedRead[int, stock]) {
	t.Helper()
	database := pgtest.Open(t)
	_, err := database.Pool.Exec(t.Context(), "CREATE TABLE stock AS SELECT item, 10 * item AS count FROM generate_series(1, 40) item")
	require.NoError(t, err)
	return database, &postgres.SharedRead[int, stock]{
		Query: func(ctx context.Context, items []int) ([]stock, error) {
			defer queried()
			rows, _ := database.Pool.Query(ctx, "SELECT item, count FROM stock WHERE item = ANY ($1)", items)
			return pgx.CollectRows(rows, pgx.RowToStructByPos[stock])
		},
		KeyOf: func(row stock) int { return row.Item },
	}
}

func TestSharedReadGivesEachCallerTheRowOfItsKey(t *testing.T) {
	t.Parallel()
	const callers = 300
	var queries atomic.Int64
	_, read := readStock(t, func() { queries.Add(1) })

	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			item := 1 + caller%50
			row, err := read.Get(t.Context(), item)
			if item > 40 {
				assert.True(t, postgres.NoRow(err), err)
			} else {
				assert.Equal(t, stock{item, 10 * item}, row, err)
			}
		})
	}
	all.Wait()

	require.Less(t, int(queries.Load()), callers)
}

func TestSharedReadNeverGivesARowThatWasReadBeforeTheCall(t *testing.T) {
	t.Parallel()
	hasRead, mayReturn := make(chan struct{}, 3), make(chan struct{})
	database, read := readStock(t, func() { hasRead <- struct{}{}; <-mayReturn })
	var early sync.WaitGroup
	defer early.Wait()
	early.Go(func() {
		row, err := read.Get(t.Context(), 1)
		assert.Equal(t, 10, row.Count, err)
	})
	<-hasRead
	_, err := database.Pool.Exec(t.Context(), "DELETE FROM stock")
	require.NoError(t, err)

	// A caller who has already given up returns at once, while the first query is still held.
	gone, giveUp := context.WithCancel(t.Context())
	giveUp()
	_, err = read.Get(gone, 2)
	require.ErrorIs(t, err, context.Canceled)
	go close(mayReturn)
	_, err = read.Get(t.Context(), 1)

	require.True(t, postgres.NoRow(err), "the row is gone, and the caller who gave up failed nobody: %v", err)
}

func TestSharedReadGoesOnPastAStuckQuery(t *testing.T) {
	t.Parallel()
	var queries atomic.Int64
	impatient, giveUp := context.WithCancel(t.Context())
	_, read := readStock(t, func() {
		if queries.Add(1) == 1 {
			giveUp()
			<-t.Context().Done()
		}
	})
	_, err := read.Get(impatient, 1)
	require.ErrorIs(t, err, context.Canceled)

	row, err := read.Get(t.Context(), 2)

	require.Equal(t, stock{2, 20}, row, err)
}

func TestSharedReadEndsAQueryThatNeverAnswers(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		read := postgres.SharedRead[int, stock]{Query: func(ctx context.Context, _ []int) ([]stock, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}}

		_, err := read.Get(t.Context(), 1)

		require.True(t, postgres.Unavailable(err), err)
	})
}

func TestSharedReadReportsAFailedQueryAndGoesOn(t *testing.T) {
	t.Parallel()
	_, read := readStock(t, func() {})

	_, err := read.Get(t.Context(), 1<<40)
	require.Error(t, err)
	require.False(t, postgres.NoRow(err))

	row, err := read.Get(t.Context(), 1)
	require.Equal(t, stock{1, 10}, row, err)
}
