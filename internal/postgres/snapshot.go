package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Snapshot runs queries that all see the database as it was at one moment. It keeps no writer waiting.
func (d *DB) Snapshot(ctx context.Context, read func(*db.Queries) error) error {
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, d.Pool, options, func(tx pgx.Tx) error { return read(d.within(tx)) })
}
