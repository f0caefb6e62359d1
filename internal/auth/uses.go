package auth

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// usesPerStatement keeps each write short. Every agent has a key of its own, and uses it all the time.
const usesPerStatement = 100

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
	unstored := k.uses.unstored()
	for ids := range slices.Chunk(slices.Collect(maps.Keys(unstored)), usesPerStatement) {
		times := make([]time.Time, len(ids))
		for i, id := range ids {
			times[i] = unstored[id]
		}
		stored, err := k.db.APIKeyUpdateLastUses(ctx, db.APIKeyUpdateLastUsesParams{Ids: ids, UsedAt: times})
		if err != nil {
			return fmt.Errorf("store the last use of keys: %w", err)
		}
		for _, id := range stored {
			k.uses.forget(id, unstored[id])
		}
	}
	return nil
}
