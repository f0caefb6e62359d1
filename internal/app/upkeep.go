package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/checkin"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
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
	return errors.Join(a.server.Runs.Prune(ctx), a.server.Keys.PruneLogins(ctx), a.server.Commands.Prune(ctx),
		a.server.Webhooks.Prune(ctx))
}

// StoreKeyUses writes when keys were last used. It also works once ctx has ended, for a console that is stopping.
func (a *App) StoreKeyUses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keyUseTimeout)
	defer cancel()
	if err := a.server.Keys.StoreUses(ctx); err != nil {
		a.log.Warn().Err(err).Msg("the last use of some keys is not stored yet")
	}
}

// every repeats work that any replica may do at any time, until ctx ends. Of a series of failures it logs the first.
func (a *App) every(ctx context.Context, interval time.Duration, what string, work func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		next := time.After(interval)
		err := work(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			a.log.Warn().Err(err).Msgf("%s failed, and will be tried again", what)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-next:
		}
	}
}

// watched ends work if the database falls silent.
func (a *App) watched(work func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, done := a.database.Watch(ctx)
		defer done()
		return work(ctx)
	}
}

// KeepUp does the work in the background. It returns once ctx has ended and the work has stopped.
func (a *App) KeepUp(ctx context.Context) {
	var group sync.WaitGroup
	repeat := func(interval time.Duration, what string, work func(context.Context) error) {
		group.Go(func() { a.every(ctx, interval, what, a.watched(work)) })
	}
	repeat(pruneInterval, "pruning", a.Prune)
	repeat(keyUseInterval, "storing the last use of keys", a.server.Keys.StoreUses)
	// This does early what the next reader would have to wait for, such as after a release is published.
	repeat(refreshInterval, "refreshing", a.server.Fleet.KeepUp)
	repeat(checkin.SweepInterval, "looking for silent agents", (&checkin.SilenceWatch{DB: a.database}).Sweep)
	stalls := &run.StallWatch{DB: a.database}
	repeat(run.SweepInterval, "looking for stalled runs", func(ctx context.Context) error {
		return stalls.Sweep(ctx, time.Now())
	})
	repeat(rollout.Interval, "scheduling rollouts", a.server.Rollouts.Schedule)
	group.Go(func() { a.every(ctx, time.Second, "starting jobs", a.runJobs) })
	group.Wait()
}

func (a *App) runJobs(ctx context.Context) error {
	workers := river.NewWorkers()
	a.server.Rollouts.AddWorker(workers)
	river.AddWorker(workers, a.deliverer)
	return jobs.Run(ctx, a.database, a.log, workers)
}
