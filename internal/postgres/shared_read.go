package postgres

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// longestQueue is how long callers wait for the query before theirs, whose connection may be stuck.
	longestQueue = 100 * time.Millisecond
	// sharedReadTimeout ends a stuck query, since no caller can.
	sharedReadTimeout = 10 * time.Second
)

// SharedRead lets concurrent requests share one query. Callers who arrive while a query runs are gathered for the
// next one, so each row is read after its request arrived. Nothing is cached.
type SharedRead[Key comparable, Row any] struct {
	// Query returns the rows that the keys have, in any order. KeyOf returns the key of a row.
	Query func(context.Context, []Key) ([]Row, error)
	KeyOf func(Row) Key

	mu sync.Mutex
	// next is the batch that callers can still join, and last the one before it. Either may be nil.
	next, last *batch[Key, Row]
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
		go s.readNext(context.WithoutCancel(ctx), s.last)
	}
	s.next.keys = append(s.next.keys, key)
	return s.next
}

// readNext waits for the last batch, then closes the next one to newcomers and reads it.
func (s *SharedRead[Key, Row]) readNext(ctx context.Context, last *batch[Key, Row]) {
	if last != nil {
		select {
		case <-last.done:
		case <-time.After(longestQueue):
		}
	}
	runtime.Gosched() // Requests that are ready to run get to join.
	s.mu.Lock()
	taken := s.next
	s.next, s.last = nil, taken
	s.mu.Unlock()

	ctx, cancel := context.WithTimeoutCause(ctx, sharedReadTimeout, ErrSilent)
	defer cancel()
	rows, err := s.Query(ctx, taken.keys)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	taken.rows, taken.err = make(map[Key]Row, len(rows)), err
	for _, row := range rows {
		taken.rows[s.KeyOf(row)] = row
	}
	close(taken.done)
}
