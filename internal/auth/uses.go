package auth

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// uses holds the last use of each key until it is stored, so that no request has to write.
type uses struct {
	mu    sync.Mutex
	byKey map[uuid.UUID]time.Time
}

func (u *uses) note(id uuid.UUID, at time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.byKey[id] = at.Truncate(time.Second)
}

func (u *uses) unstored() map[uuid.UUID]time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	return maps.Clone(u.byKey)
}

// forget drops a use that has been stored, and keeps a later one.
func (u *uses) forget(id uuid.UUID, stored time.Time) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.byKey[id].Equal(stored) {
		delete(u.byKey, id)
	}
}

// StoreUses writes when keys were last used on this replica. What it fails to write is kept for the next call.
func (k *Keys) StoreUses(ctx context.Context) error {
	// A statement for each key cannot deadlock with another replica's.
	for id, at := range k.uses.unstored() {
		if err := k.db.APIKeyUpdateLastUse(ctx, db.APIKeyUpdateLastUseParams{ID: id, UsedAt: at}); err != nil {
			return fmt.Errorf("store the last use of key %s: %w", id, err)
		}
		k.uses.forget(id, at)
	}
	return nil
}
