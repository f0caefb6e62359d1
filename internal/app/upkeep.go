package app

import (
	"context"
	"errors"
	"time"
)

const (
	pruneInterval   = time.Hour
	keyUseInterval  = time.Minute
	refreshInterval = 2 * time.Second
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

// keepStatusesFresh does early what the next reader would have to wait for, such as after a release is published.
func (a *App) keepStatusesFresh(ctx context.Context) {
	for failing := false; ctx.Err() == nil; {
		watched, done := a.database.Watch(ctx)
		err := a.server.Fleet.KeepUp(watched)
		done()
		if err != nil && !failing && ctx.Err() == nil {
			a.log.Warn().Err(err).Msg("refreshing failed, and will be tried again")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(refreshInterval):
		}
	}
}

// KeepUp prunes now and then every hour, stores the keys' last uses every minute, and keeps the clusters' statuses
// fresh, until ctx ends.
func (a *App) KeepUp(ctx context.Context) {
	go a.keepStatusesFresh(ctx)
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
