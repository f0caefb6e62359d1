package db

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
)

// keyed carries the encryption keys to wherever queries go, since the generated Queries has no other field.
type keyed struct {
	DBTX
	keys encryption.Keys
}

// WithKeys wraps the pool or a transaction, so that its Queries can seal and unseal.
func WithKeys(on DBTX, keys encryption.Keys) DBTX { return keyed{on, keys} }

// Keys returns the keys that unseal what the queries read.
func (q *Queries) Keys() encryption.Keys {
	wrapped, _ := q.db.(keyed)
	return wrapped.keys
}

// Seal returns a value as its cell is to store it. Call it in the transaction that writes the value.
//
// A process with several keys asks the database which is in use, so it follows a change that another replica makes.
// One with a single key has no choice, and the database refuses the write if that key is no longer the one.
func (q *Queries) Seal(ctx context.Context, cell encryption.Cell, plain []byte) ([]byte, error) {
	keys := q.Keys()
	if len(keys.IDs()) == 1 || len(plain) == 0 {
		return keys.Seal(keys.First(), cell, plain)
	}
	id, err := q.EncryptionHoldKey(ctx)
	if err != nil {
		return nil, fmt.Errorf("ask which encryption key is in use: %w", err)
	}
	return keys.Seal(encryption.KeyID(id), cell, plain)
}

// SealText is Seal for a text.
func (q *Queries) SealText(ctx context.Context, cell encryption.Cell, plain string) (string, error) {
	sealed, err := q.Seal(ctx, cell, []byte(plain))
	return string(sealed), err
}

// SealJSON is Seal for a value that is stored as JSON.
func (q *Queries) SealJSON(ctx context.Context, cell encryption.Cell, value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return q.Seal(ctx, cell, encoded)
}
