package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// SearchedText is what a search of the clusters looks in. A query has to spell it so to use the index.
	SearchedText = `lower(cluster.name || ' ' || cluster.region || ' ' || cluster.account_id || ' ' || cluster.id::text)`
	// SearchIndex makes a search fast, and needs SearchExtension. A search gives the same result without them.
	SearchIndex = "cluster_search"
	// SearchExtension indexes parts of words.
	SearchExtension = "pg_trgm"
)

// indexSearch makes the index unless the server lacks the extension or forbids it. It is no migration, so that a later
// start makes it once that has changed.
func indexSearch(ctx context.Context, pool *pgxpool.Pool) error {
	if exists, err := hasSearchIndex(ctx, pool); exists || err != nil {
		return err
	}
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "CREATE EXTENSION IF NOT EXISTS "+SearchExtension); err != nil {
			return err
		}
		// An administrator may have put it in a schema that is not on the search path.
		var schema string
		const find = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = $1"
		if err := tx.QueryRow(ctx, find, SearchExtension).Scan(&schema); err != nil {
			return err
		}
		// Each search reads the whole list of pending entries, so it is kept short.
		const create = "CREATE INDEX %s ON cluster USING gin (%s %s.gin_trgm_ops) WITH (gin_pending_list_limit = 64)"
		_, err := tx.Exec(ctx, fmt.Sprintf(create, SearchIndex, SearchedText, schema)+"; ANALYZE cluster")
		return err
	})
	if _, refused := errors.AsType[*pgconn.PgError](err); refused {
		return nil
	}
	return err
}

func hasSearchIndex(ctx context.Context, pool *pgxpool.Pool) (exists bool, err error) {
	err = pool.QueryRow(ctx, "SELECT to_regclass($1) IS NOT NULL", SearchIndex).Scan(&exists)
	return exists, err
}

// HasSearchIndex reports whether a search can avoid reading every cluster.
func (d *DB) HasSearchIndex(ctx context.Context) (bool, error) { return hasSearchIndex(ctx, d.Pool) }
