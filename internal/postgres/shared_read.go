package postgres

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// sharedReadTimeout is shorter than a request's, because every other caller waits behind a query.
const sharedReadTimeout = 10 * time.Second

// SharedRead lets concurrent requests share one query. Callers who arrive while a query runs are gathered for the
// next one, so each row is read after its request arrived. Nothing is cached.
type SharedRead[Key comparable, Row any] struct {
	// Query returns the rows that the keys have, in any order. KeyOf returns the key of a row.
	Query func(context.Context, []Key) ([]Row, error)
	KeyOf func(Row) Key

	// querying is held for the length of a query.
	querying sync.Mutex
	// mu guards next, the batch that callers can still join.
	mu   sync.Mutex
	next *batch[Key, Row]
}

// batch is the keys of one query. Its rows and err are set when done is closed.
type batch[Key comparable, Row any] struct {
	keys []Key
	done chan struct{}
	rows map[Key]Row
	err  error
}

// Get returns the row of a key, or an error for which NoRow holds. Callers with one key get the same row, and must not change it.
func (s *SharedRead[Key, Row]) Get(ctx context.Context, key Key) (row Row, err error) {
	joined := s.join(ctx, key)
	select {
	case <-joined.done:
	case <-ctx.Done():
		return row, ctx.Err()
	}
	row, found := joined.rows[key]
	if !found && joined.err == nil {
		return row, pgx.ErrNoRows
	}
	return row, joined.err
}

func (s *SharedRead[Key, Row]) join(ctx context.Context, key Key) *batch[Key, Row] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = &batch[Key, Row]{done: make(chan struct{})}
		// A caller who gives up must not fail the others.
		go s.readNext(context.WithoutCancel(ctx))
	}
	s.next.keys = append(s.next.keys, key)
	return s.next
}

// readNext waits for the running query, then closes the next batch to newcomers and reads it.
func (s *SharedRead[Key, Row]) readNext(ctx context.Context) {
	s.querying.Lock()
	defer s.querying.Unlock()
	runtime.Gosched() // Requests that are ready to run get to join.
	s.mu.Lock()
	taken := s.next
	s.next = nil
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(ctx, sharedReadTimeout)
	defer cancel()
	rows, err := s.Query(ctx, taken.keys)
	taken.rows, taken.err = make(map[Key]Row, len(rows)), err
	for _, row := range rows {
		taken.rows[s.KeyOf(row)] = row
	}
	close(taken.done)
}
