package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// Work that is quicker than firstProbe costs no probe.
	firstProbe = 500 * time.Millisecond
	nextProbe  = 2 * time.Second
)

// ErrSilent is the cause of a context that has ended because the database does not answer.
var ErrSilent = errors.New("the database did not answer in time")

// Watch returns a context that ends if the database falls silent, as a frozen or cut-off one does. A limit
// on each query could not tell that from slow work, so a new connection is tried while the work is slow.
func (d *DB) Watch(ctx context.Context) (watched context.Context, done func()) {
	watched, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(firstProbe, func() {
		for watched.Err() == nil {
			if _, err, _ := d.probes.Do("", func() (any, error) { return nil, d.probe() }); err != nil {
				cancel(err)
			}
			select {
			case <-watched.Done():
			case <-time.After(nextProbe):
			}
		}
	})
	return watched, func() { timer.Stop(); cancel(nil) }
}

// probe fails only for silence. A refusal, such as one for too many connections, leaves the open ones to speak for themselves.
func (d *DB) probe() error {
	config := d.Pool.Config().ConnConfig
	ctx, cancel := context.WithTimeout(context.Background(), config.ConnectTimeout*time.Duration(1+otherHosts(config)))
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, config)
	if err == nil {
		defer func() { _ = conn.Close(ctx) }()
		// A pooler accepts connections while the server behind it is away.
		_, err = conn.Exec(ctx, "SELECT 1")
	}
	if err != nil && (ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)) {
		return ErrSilent
	}
	return nil
}

// otherHosts counts the standbys that an address names. Each is tried for as long as the first.
func otherHosts(config *pgx.ConnConfig) int {
	hosts := map[string]bool{config.Host: true}
	for _, fallback := range config.Fallbacks {
		hosts[fallback.Host] = true
	}
	return len(hosts) - 1
}
