package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	readOnlyCode = "25006"
	// readOnlyLifetime is how long the pool uses a connection that was read-only from its start.
	readOnlyLifetime = time.Second
	// expiryKey is where such a connection's custom data has the end of that time.
	expiryKey = "expiry"
)

var errReadOnly = errors.New("the database is read-only")

// ReadOnly reports whether err means that the database takes no writes, as a former primary does after a failover.
func ReadOnly(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == readOnlyCode || errors.Is(err, errReadOnly)
}

// Ready returns nil if the database answers and takes this replica's writes. It writes nothing.
func (d *DB) Ready(ctx context.Context) error {
	err := d.checkWritable(ctx)
	if ReadOnly(err) {
		// The address may lead to a new primary by now.
		d.Pool.Reset()
		err = d.checkWritable(ctx)
	}
	if err != nil {
		return err
	}
	return d.checkKey(ctx)
}

func (d *DB) checkWritable(ctx context.Context) error {
	return d.Pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return checkWritable(ctx, conn.Conn().PgConn()) })
}

func checkWritable(ctx context.Context, conn *pgconn.PgConn) error {
	err := pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn)
	if errors.Is(err, pgconn.ErrReadOnlyConnection) {
		return errReadOnly
	}
	return err
}

// avoidReadOnly keeps connections that are read-only from their start out of the pool.
func avoidReadOnly(config *pgxpool.Config) {
	switch {
	case config.ConnConfig.ValidateConnect != nil: // The address has its own target_session_attrs.
	case otherHosts(config.ConnConfig) > 0:
		config.ConnConfig.ValidateConnect = checkWritable
	default:
		config.ConnConfig.ValidateConnect, config.PrepareConn = expireIfReadOnly, unexpired
	}
}

// expireIfReadOnly lets reads go on while the only host takes no writes, and has that host looked up again soon.
func expireIfReadOnly(ctx context.Context, conn *pgconn.PgConn) error {
	if err := checkWritable(ctx, conn); !ReadOnly(err) {
		return err
	}
	conn.CustomData()[expiryKey] = time.Now().Add(readOnlyLifetime)
	return nil
}

// unexpired tells the pool whether it may hand out a connection.
func unexpired(_ context.Context, conn *pgx.Conn) (bool, error) {
	expiry, expires := conn.PgConn().CustomData()[expiryKey].(time.Time)
	return !expires || time.Now().Before(expiry), nil
}

// onRefusedWrite makes a connection that turns out to be read-only close, and call reset.
func onRefusedWrite(config *pgx.ConnConfig, reset func()) {
	staysOpen := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, failure *pgconn.PgError) bool {
		if ReadOnly(failure) {
			reset()
			return false
		}
		return staysOpen(conn, failure)
	}
}
