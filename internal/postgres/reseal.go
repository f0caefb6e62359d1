package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// resealBatch is how many rows one transaction rewrites, and so keeps locked.
const resealBatch = 100

// resealColumn moves a column's values to the database's key, and returns how many it moved. It skips the rows that
// others have locked and comes back to them, so it cannot deadlock with a request.
func (d *DB) resealColumn(ctx context.Context, column *encryption.Column) (moved int, err error) {
	anyLeft := fmt.Sprintf("SELECT EXISTS (SELECT FROM %s WHERE (SELECT key_id FROM encryption) <> ANY (%s))",
		column.Table, column.KeyIDsSQL(column.Table))
	for {
		var after []any
		for more := true; more; {
			var batch []resealedRow
			err := d.betweenWrites(ctx, func(tx pgx.Tx) (err error) {
				batch, err = d.resealNext(ctx, tx, column, after)
				return err
			})
			if err != nil {
				return moved, err
			}
			moved += len(batch)
			if more = len(batch) == resealBatch; more {
				after = batch[len(batch)-1].primaryKey
			}
		}
		var left bool
		if err := d.Pool.QueryRow(ctx, anyLeft).Scan(&left); err != nil || !left {
			return moved, err
		}
		time.Sleep(lockRetryDelay)
	}
}

type resealedRow struct {
	// address is good while the row is locked.
	address              pgtype.TID
	primaryKey, identity []any
	stored               []byte
}

// resealNext rewrites the next batch of rows, after a primary key if one is given.
func (d *DB) resealNext(ctx context.Context, tx pgx.Tx, column *encryption.Column, after []any) ([]resealedRow, error) {
	id, err := db.New(tx).EncryptionHoldKey(ctx)
	if err != nil {
		return nil, err
	}
	rows, _ := tx.Query(ctx, nextBatchSQL(column, after != nil), append([]any{id}, after...)...)
	batch, err := pgx.CollectRows(rows, func(found pgx.CollectableRow) (row resealedRow, err error) {
		err = found.Scan(&row.address, &row.primaryKey, &row.identity, &row.stored)
		return row, err
	})
	if err != nil {
		return nil, err
	}
	var updates pgx.Batch
	update := fmt.Sprintf("UPDATE %s SET %s = $1 WHERE ctid = $2", column.Table, column.Name)
	for _, row := range batch {
		cell := column.Of(row.identity...)
		plain, err := d.Keys().Unseal(cell, row.stored)
		if err != nil {
			return nil, err
		}
		sealed, err := d.Keys().Seal(encryption.KeyID(id), cell, plain)
		if err != nil {
			return nil, err
		}
		updates.Queue(update, sealed, row.address)
	}
	return batch, tx.SendBatch(ctx, &updates).Close()
}

// nextBatchSQL takes the key that values are to be under, and then the primary key to go on after.
func nextBatchSQL(column *encryption.Column, goesOn bool) string {
	primaryKey := strings.Join(column.PrimaryKey, ", ")
	where := fmt.Sprintf("$1::text <> ANY (%s)", column.KeyIDsSQL(column.Table))
	if goesOn {
		parameters := make([]string, len(column.PrimaryKey))
		for i := range parameters {
			parameters[i] = fmt.Sprintf("$%d", i+2)
		}
		where += fmt.Sprintf(" AND (%s) > (%s)", primaryKey, strings.Join(parameters, ", "))
	}
	asTexts := func(names []string) string { return "ARRAY[" + strings.Join(names, "::text, ") + "::text]" }
	return fmt.Sprintf("SELECT ctid, %s, %s, %s FROM %s WHERE %s ORDER BY %s LIMIT %d FOR NO KEY UPDATE SKIP LOCKED",
		asTexts(column.PrimaryKey), asTexts(column.Identity()), column.Name, column.Table, where, primaryKey, resealBatch)
}
