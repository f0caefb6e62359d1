package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Encryption says which keys a database's values are under.
type Encryption struct {
	// Key is the one that values are written under.
	Key encryption.KeyID
	// Earlier are those that some values may still be under.
	Earlier []encryption.KeyID

	revision int64
}

// ReadEncryption also reads a database that is empty or has not been migrated.
func ReadEncryption(ctx context.Context, on db.DBTX) (Encryption, error) {
	var exists bool
	err := on.QueryRow(ctx, "SELECT to_regclass('encryption') IS NOT NULL").Scan(&exists)
	row := db.Encryption{KeyID: string(encryption.Off)}
	if exists {
		row, err = db.New(on).EncryptionGet(ctx)
	}
	if err != nil {
		return Encryption{}, fmt.Errorf("read how the database is encrypted: %w", err)
	}
	return EncryptionOf(row), nil
}

// EncryptionOf decodes the row of the table encryption.
func EncryptionOf(row db.Encryption) Encryption {
	state := Encryption{Key: encryption.KeyID(row.KeyID), revision: row.Revision}
	for _, id := range row.EarlierKeyIds {
		state.Earlier = append(state.Earlier, encryption.KeyID(id))
	}
	return state
}

// HasClearValues reports whether some values may be in clear.
func (e Encryption) HasClearValues() bool {
	return e.Key == encryption.Off || slices.Contains(e.Earlier, encryption.Off)
}

// Check returns an error unless the keys open every value.
func (e Encryption) Check(keys encryption.Keys) error {
	if !keys.OrOff().Has(e.Key) {
		return &encryption.MissingKeyError{Needed: e.Key, Has: keys}
	}
	for _, id := range e.Earlier {
		if !keys.OrOff().Has(id) {
			return fmt.Errorf("a change of the encryption key has not finished, and some values are still under key %s: "+
				"add that key to CONSOLE_ENCRYPTION_KEY, after a comma", id)
		}
	}
	return nil
}

// CheckKeys is Check for a database as it is now.
func CheckKeys(ctx context.Context, on db.DBTX, keys encryption.Keys) error {
	state, err := ReadEncryption(ctx, on)
	if err != nil {
		return err
	}
	return state.Check(keys)
}

// checkKey fails once another replica has changed to a key that this one lacks.
func (d *DB) checkKey(ctx context.Context) error {
	row, err := d.EncryptionGet(ctx)
	if id := encryption.KeyID(row.KeyID); err == nil && !d.Keys().Has(id) {
		return &encryption.MissingKeyError{Needed: id, Has: d.Keys()}
	}
	return err
}

// LacksKey reports whether err means that the database uses an encryption key which this replica does not have.
func LacksKey(err error) bool {
	_, missing := errors.AsType[*encryption.MissingKeyError](err)
	return missing || Violates(err, "encryption_key_current")
}

// UseFirstKey makes the first of the process's keys the database's, and moves every value to it. It tells progress of
// each column in which it has moved some. It can be stopped anywhere, and several replicas can call it at once.
func (d *DB) UseFirstKey(ctx context.Context, progress func(column string, rows int)) (Encryption, error) {
	first := d.Keys().First()
	if first != encryption.Off {
		for _, column := range encryption.Columns {
			if err := d.guard(ctx, column); err != nil {
				return Encryption{}, fmt.Errorf("guard %s against clear text: %w", column, err)
			}
		}
	}
	if err := d.changeKey(ctx, first); err != nil {
		return Encryption{}, err
	}
	for {
		state, err := ReadEncryption(ctx, d.Pool)
		if err != nil || len(state.Earlier) == 0 {
			return state, err
		}
		for _, column := range encryption.Columns {
			if rows, err := d.resealColumn(ctx, column); err != nil {
				return Encryption{}, fmt.Errorf("change the encryption of %s: %w", column, err)
			} else if rows > 0 {
				progress(column.String(), rows)
			}
			// The planner's statistics hold samples of the values as they were.
			table, name := pgx.Identifier{column.Table}.Sanitize(), pgx.Identifier{column.Name}.Sanitize()
			if _, err := d.Pool.Exec(ctx, fmt.Sprintf("ANALYZE %s (%s)", table, name)); err != nil {
				return Encryption{}, fmt.Errorf("renew the statistics of %s: %w", column, err)
			}
		}
		// This does nothing if another replica has changed the key again meanwhile.
		if err := d.EncryptionFinish(ctx, state.revision); err != nil {
			return Encryption{}, fmt.Errorf("finish the change of the encryption key: %w", err)
		}
	}
}

// changeKey returns once no transaction can still write under another key.
func (d *DB) changeKey(ctx context.Context, id encryption.KeyID) error {
	if state, err := ReadEncryption(ctx, d.Pool); err != nil {
		return err
	} else if state.Key == id {
		return state.Check(d.Keys())
	}
	return d.betweenWrites(ctx, func(tx pgx.Tx) error {
		if err := db.New(tx).EncryptionLock(ctx); err != nil {
			return fmt.Errorf("wait to change the encryption key: %w", err)
		}
		if err := CheckKeys(ctx, tx, d.Keys()); err != nil {
			return err
		}
		return db.New(tx).EncryptionChangeKey(ctx, string(id))
	})
}

// guard makes the database refuse a column's values unless they are under its key, whichever replica writes them.
// A console that never had a key has no such triggers, and pays nothing for them.
func (d *DB) guard(ctx context.Context, column *encryption.Column) error {
	name := column.Name + "_stays_sealed"
	var exists bool
	const find = "SELECT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = $1::text::regclass AND tgname = $2)"
	if err := d.Pool.QueryRow(ctx, find, column.Table, name).Scan(&exists); err != nil || exists {
		return err
	}
	create := fmt.Sprintf(`CREATE OR REPLACE TRIGGER %s BEFORE INSERT OR UPDATE OF %s ON %s FOR EACH ROW
		WHEN (hold_encryption_key() <> ANY (%s)) EXECUTE FUNCTION refuse_other_encryption_key()`,
		name, column.Name, column.Table, column.KeyIDsSQL("NEW"))
	return d.betweenWrites(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, create); err != nil {
			return err
		}
		// A column that a later version seals has clear values, in a database that is encrypted otherwise.
		return db.New(tx).EncryptionExpectClear(ctx)
	})
}

const lockNotAvailable = "55P03"

// betweenWrites runs a transaction that takes a lock which writers need. It gives way to them until it gets its turn.
func (d *DB) betweenWrites(ctx context.Context, work func(pgx.Tx) error) error {
	for {
		err := pgx.BeginFunc(ctx, d.Pool, func(tx pgx.Tx) error {
			if err := db.New(tx).EncryptionLimitWaits(ctx); err != nil {
				return err
			}
			return work(tx)
		})
		if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != lockNotAvailable {
			return err
		}
		time.Sleep(lockRetryDelay)
	}
}
