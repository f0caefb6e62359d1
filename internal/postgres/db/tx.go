// Package db holds the queries, which sqlc writes. Only this file and keys.go are written by hand.
package db

import "github.com/jackc/pgx/v5"

// Tx returns the transaction that the queries run in, for a library that has to write in it too.
func (q *Queries) Tx() (tx pgx.Tx, ok bool) {
	on := q.db
	if wrapped, isKeyed := on.(keyed); isKeyed {
		on = wrapped.DBTX
	}
	tx, ok = on.(pgx.Tx)
	return tx, ok
}
