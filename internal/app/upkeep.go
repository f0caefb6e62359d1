package app

import (
	"context"
	"errors"
	"time"
)

const (
	pruneInterval  = time.Hour
	keyUseInterval = time.Minute
	// keyUseTimeout keeps a database that is away from holding up a stop.
	keyUseTimeout = 3 * time.Second
)

// Prune deletes what has outlived its use. Replicas may do so at the same time.
func (a *App) Prune(ctx context.Context) error {
	return errors.Join(a.server.Runs.Prune(ctx), a.server.Keys.PruneLogins(ctx), a.server.Commands.Prune(ctx))
}

// StoreKeyUses writes when keys were last used. It also works once ctx has ended, for a console that is stopping.
func (a *App) StoreKeyUses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyUseTimeout)
	defer cancel()
	if err := a.server.Keys.StoreUses(ctx); err != nil {
		a.log.Warn().Err(err).Msg("the last use of some keys is not stored yet")
	}
}

// KeepUp prunes now and then every hour, and stores the keys' last uses every minute, until ctx ends.
func (a *App) KeepUp(ctx context.Context) {
	prune, keyUses := time.After(0), time.Tick(keyUseInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-keyUses:
			a.StoreKeyUses(ctx)
		case <-prune:
			if err := a.Prune(ctx); err != nil && ctx.Err() == nil {
				a.log.Warn().Err(err).Msg("pruning failed, and will be tried again")
			}
			prune = time.After(pruneInterval)
		}
	}
}
