package postgres_test

import (
	"context"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// plusHundred has no row for 0, and fails for a number that is too large for its column.
func plusHundred(database *postgres.DB) func(context.Context, []int) ([]*int, error) {
	return func(ctx context.Context, keys []int) ([]*int, error) {
		rows, _ := database.Pool.Query(ctx, "SELECT 100 + nullif(key, 0)::smallint FROM unnest($1::int[]) key", keys)
		return pgx.CollectRows(rows, pgx.RowTo[*int])
	}
}

func TestSharedReadGivesEachCallerItsOwnRow(t *testing.T) {
	t.Parallel()
	const callers = 300
	query, queries := plusHundred(pgtest.Open(t)), 0
	read := postgres.SharedRead[int, int]{Query: func(ctx context.Context, keys []int) ([]*int, error) {
		queries++
		return query(ctx, keys)
	}}

	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			key := caller % 50
			row, err := read.Get(t.Context(), key)
			if key == 0 {
				assert.True(t, postgres.NoRow(err), err)
			} else {
				assert.Equal(t, new(100+key), row, err)
			}
		})
	}
	all.Wait()
	require.Less(t, queries, callers)

	_, err := read.Get(t.Context(), 1<<20)
	require.ErrorContains(t, err, "out of range")
	row, err := read.Get(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, 101, *row)
}

func TestSharedReadOutlivesACallerWhoGivesUp(t *testing.T) {
	t.Parallel()
	query, asked, resume := plusHundred(pgtest.Open(t)), make(chan []int, 3), make(chan struct{})
	read := postgres.SharedRead[int, int]{Query: func(ctx context.Context, keys []int) ([]*int, error) {
		asked <- keys
		<-resume
		return query(ctx, keys)
	}}
	impatient, giveUp := context.WithCancel(t.Context())
	go func() {
		assert.Equal(t, []int{1}, <-asked)
		giveUp()
	}()

	for _, key := range []int{1, 2} {
		_, err := read.Get(impatient, key)
		require.ErrorIs(t, err, context.Canceled)
	}
	close(resume)
	row, err := read.Get(t.Context(), 3)

	require.NoError(t, err)
	require.Equal(t, 103, *row)
	require.Equal(t, []int{3}, <-asked, "nothing is read for a caller who has gone")
}
