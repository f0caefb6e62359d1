package app

import (
	"context"
	"errors"
	"time"
)

const upkeepInterval = time.Hour

// Prune deletes what has outlived its use. Replicas may do so at the same time.
func (a *App) Prune(ctx context.Context) error {
	return errors.Join(a.server.Runs.Prune(ctx), a.server.Keys.PruneLogins(ctx), a.server.Commands.Prune(ctx))
}

// KeepUp prunes now and then every hour, until ctx ends.
func (a *App) KeepUp(ctx context.Context) {
	for {
		if err := a.Prune(ctx); err != nil && ctx.Err() == nil {
			a.log.Warn().Err(err).Msg("pruning failed, and will be tried again")
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(upkeepInterval):
		}
	}
}
