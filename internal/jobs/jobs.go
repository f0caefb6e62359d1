// Package jobs runs background work on River, which keeps it in Postgres, so that any replica can do it.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// The queues. Each has workers of its own, so slow receivers hold up no rollout.
const (
	Rollouts = "rollouts"
	Webhooks = "webhooks"
)

// WebhookWorkers is how many deliveries one replica makes at once.
const WebhookWorkers = 500

const (
	// timeout is the longest that a job may take, unless its worker says otherwise. A little later, it counts as lost
	// with its replica.
	timeout     = 15 * time.Second
	rescueAfter = 20 * time.Second
	// keepFinished is short, since rollouts and deliveries have records of their own.
	keepFinished = time.Minute
	pollInterval = 250 * time.Millisecond
	// stopTimeout is how long a replica that is stopping lets its jobs finish.
	stopTimeout = 2 * time.Second
)

// inserter has no pool, and so can only write in a transaction that it is given.
var inserter = sync.OnceValues(func() (*river.Client[pgx.Tx], error) {
	return river.NewClient(riverpgxv5.New(nil), &river.Config{PollOnly: true})
})

// Insert adds jobs in the transaction that causes them, so that neither exists without the other.
// Their arguments name their queue, by an InsertOpts method.
func Insert(ctx context.Context, tx *db.Queries, jobs ...river.JobArgs) error {
	if len(jobs) == 0 {
		return nil
	}
	within, ok := tx.Tx()
	if !ok {
		return errors.New("add a job: there is no transaction")
	}
	client, err := inserter()
	if err != nil {
		return fmt.Errorf("add a job: %w", err)
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i].Args = job
	}
	if _, err := client.InsertManyTx(ctx, within, params); err != nil {
		return fmt.Errorf("add a %s job: %w", jobs[0].Kind(), err)
	}
	return nil
}

// Run works on jobs until ctx ends. It fails only at its start.
func Run(ctx context.Context, database *postgres.DB, log zerolog.Logger, workers *river.Workers) error {
	// While the database is away, each poll would log an error.
	log = log.Level(max(log.GetLevel(), zerolog.WarnLevel)).Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})
	client, err := river.NewClient(riverpgxv5.New(database.Pool), &river.Config{
		Workers: workers, Logger: slog.New(zerolog.NewSlogHandler(log)),
		Queues: map[string]river.QueueConfig{
			// A step holds a connection, so one runs at a time, and the next follows at once.
			Rollouts: {MaxWorkers: 1, FetchCooldown: time.Millisecond},
			Webhooks: {MaxWorkers: WebhookWorkers},
		},
		// LISTEN does not work behind a pooler, and polling everywhere leaves one way to test.
		PollOnly: true, FetchPollInterval: pollInterval,
		// A replica of an older version leaves a newer one's jobs alone.
		FetchOnlyKnownKinds: true,
		JobTimeout:          timeout, RescueStuckJobsAfter: rescueAfter, SoftStopTimeout: stopTimeout,

		CompletedJobRetentionPeriod: keepFinished,
		CancelledJobRetentionPeriod: keepFinished,
		DiscardedJobRetentionPeriod: keepFinished,
	})
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return fmt.Errorf("start the background jobs: %w", err)
	}
	<-client.Stopped()
	return nil
}
