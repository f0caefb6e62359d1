// Package postgres opens and migrates the console's database, and runs transactions on it.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	pgxuuid "github.com/vgarvardt/pgx-google-uuid/v5"
	"golang.org/x/sync/singleflight"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

const (
	oldestMajor           = 15
	defaultConnectTimeout = 3 * time.Second
)

// DB runs the generated queries, each on its own or together in Transact.
type DB struct {
	*db.Queries
	Pool   *pgxpool.Pool
	probes singleflight.Group
	// keepsStatements is false where no statement outlives its query, as behind a pooler.
	keepsStatements bool
}

// Open connects to the database at url and brings its schema up to date. It has no keys, so it opens no sealed value.
func Open(ctx context.Context, url string) (*DB, error) { return OpenWithKeys(ctx, url, nil) }

// OpenWithKeys is Open for any work. If it is given keys that do not fit, it fails before it has changed anything.
func OpenWithKeys(ctx context.Context, url string, keys *encryption.Keys) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's own error may quote the password.
		return nil, errors.New("the database URL is not valid: write it as postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = defaultConnectTimeout
	}
	if config.PingTimeout == 0 {
		// After a failover, an idle connection may lead to a host that is gone.
		config.PingTimeout = config.ConnConfig.ConnectTimeout
	}
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		// Otherwise each UUID is turned into text and back.
		pgxuuid.Register(conn.TypeMap())
		return nil
	}
	pooled, err := behindPooler(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("reach the database: %w", err)
	}
	// Behind a pooler, the next transaction may run on another server connection. So statements can have no names,
	// and what is true of a new connection says nothing of its later use.
	if pooled && config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if !pooled {
		avoidReadOnly(config)
	}
	var pool *pgxpool.Pool
	// The pool's other connections lead to the same server.
	onRefusedWrite(config.ConnConfig, func() { pool.Reset() })
	if pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := prepare(ctx, pool, keys); err != nil {
		pool.Close()
		return nil, err
	}
	keepsStatements := config.ConnConfig.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement
	queries := db.New(db.WithKeys(pool, *cmp.Or(keys, &encryption.Keys{})))
	return &DB{Queries: queries, Pool: pool, keepsStatements: keepsStatements}, nil
}

// behindPooler detects a pooler such as PgBouncer, which shows itself by making up the process ID that it reports.
func behindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var backend uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&backend); err != nil {
		return false, err
	}
	return backend != conn.PgConn().PID(), nil
}

func prepare(ctx context.Context, pool *pgxpool.Pool, keys *encryption.Keys) error {
	var major int
	var encoding string
	err := pool.QueryRow(ctx, "SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding')").Scan(&major, &encoding)
	switch {
	case err != nil:
		return fmt.Errorf("reach the database: %w", err)
	case major < oldestMajor:
		return fmt.Errorf("the database is PostgreSQL %d, and the console needs %d or later", major, oldestMajor)
	case encoding != "UTF8":
		return fmt.Errorf("the database's encoding is %s, which cannot hold every text: create it with ENCODING 'UTF8'", encoding)
	}
	if keys != nil {
		if err := CheckKeys(ctx, pool, *keys); err != nil {
			return err
		}
	}
	return migrate(ctx, pool)
}

// Close waits for running queries, then closes every connection.
func (d *DB) Close() { d.Pool.Close() }

// Transact runs work in one transaction, which commits only if work returns nil.
// work must use its argument alone: waiting for a second connection can deadlock a full pool.
func (d *DB) Transact(ctx context.Context, work func(*db.Queries) error) error {
	return pgx.BeginFunc(ctx, d.Pool, func(tx pgx.Tx) error { return work(d.within(tx)) })
}

// within is WithTx that keeps the encryption keys.
func (d *DB) within(tx pgx.Tx) *db.Queries { return db.New(db.WithKeys(tx, d.Keys())) }
