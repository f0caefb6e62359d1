package postgres

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	mostKeysPerRead = 64
	// sharedReadTimeout is shorter than a request's, because every other caller waits behind a read.
	sharedReadTimeout = 10 * time.Second
)

// SharedRead lets callers who arrive while a query is under way share the next one. Nobody waits for company,
// and nobody gets a row that was read before they asked.
type SharedRead[Key, Row any] struct {
	// Query returns one entry for each key, in their order, and nil for a key that has no row.
	Query func(context.Context, []Key) ([]*Row, error)

	mu      sync.Mutex
	waiting []*lookup[Key, Row]
	reading bool
}

type lookup[Key, Row any] struct {
	key Key
	// gaveUp returns an error once the caller has stopped waiting.
	gaveUp func() error
	done   chan struct{}
	row    *Row
	err    error
}

// Get returns the row of a key, or an error for which NoRow holds.
func (s *SharedRead[Key, Row]) Get(ctx context.Context, key Key) (*Row, error) {
	mine := &lookup[Key, Row]{key: key, gaveUp: ctx.Err, done: make(chan struct{})}
	s.mu.Lock()
	s.waiting = append(s.waiting, mine)
	if !s.reading {
		s.reading = true
		go s.readAll() //nolint:contextcheck // One caller who gives up must not fail the others.
	}
	s.mu.Unlock()
	select {
	case <-mine.done:
		return mine.row, mine.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *SharedRead[Key, Row]) readAll() {
	for lookups := s.next(); len(lookups) > 0; lookups = s.next() {
		keys := make([]Key, len(lookups))
		for i, asked := range lookups {
			keys[i] = asked.key
		}
		ctx, cancel := context.WithTimeout(context.Background(), sharedReadTimeout)
		rows, err := s.Query(ctx, keys)
		cancel()
		for i, asked := range lookups {
			if err == nil && rows[i] != nil {
				asked.row = rows[i]
			} else {
				asked.err = cmp.Or(err, pgx.ErrNoRows)
			}
			close(asked.done)
		}
	}
}

func (s *SharedRead[Key, Row]) next() (lookups []*lookup[Key, Row]) {
	runtime.Gosched() // Callers who are ready to run get to join this read.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = slices.DeleteFunc(s.waiting, func(asked *lookup[Key, Row]) bool { return asked.gaveUp() != nil })
	count := min(len(s.waiting), mostKeysPerRead)
	lookups, s.waiting = s.waiting[:count], s.waiting[count:]
	s.reading = count > 0
	return lookups
}
