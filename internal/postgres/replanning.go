package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Replanning wraps the pool or a transaction, so that each query is planned for its own arguments. After five calls a
// prepared statement may settle on one plan for all, and no plan suits both a common and a rare value of a filter.
func (d *DB) Replanning(on db.DBTX) db.DBTX {
	if d.keepsStatements {
		on = replanning{on}
	}
	return db.WithKeys(on, d.Keys())
}

type replanning struct{ on db.DBTX }

func unnamed(args []any) []any { return append([]any{pgx.QueryExecModeCacheDescribe}, args...) }

func (r replanning) Exec(ctx context.Context, query string, args ...any) (pgconn.CommandTag, error) {
	return r.on.Exec(ctx, query, unnamed(args)...)
}

func (r replanning) Query(ctx context.Context, query string, args ...any) (pgx.Rows, error) {
	return r.on.Query(ctx, query, unnamed(args)...)
}

func (r replanning) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return r.on.QueryRow(ctx, query, unnamed(args)...)
}
