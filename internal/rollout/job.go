package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

const (
	// Interval is how often a running rollout is advanced. One that is paused or halted is only watched.
	Interval     = time.Second
	idleInterval = 3 * time.Second
	// clustersPerInterval bounds the cost of looking to a few hundredths of a core.
	clustersPerInterval = 250
	// longestJob allows for the last step of a set's rollout, which writes every cluster that has the set.
	longestJob = 10 * time.Minute
)

// advanceJob is tried once. If it fails, or its replica dies, the next one is due before a retry would be.
type advanceJob struct {
	Rollout int64 `json:"rollout"`
	period  time.Duration
}

func (advanceJob) Kind() string { return "rollout.advance" }

// InsertOpts makes the replicas' jobs for one period count as one.
func (j advanceJob) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: jobs.Rollouts, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: j.period}}
}

// Schedule adds a job for each rollout that has not ended. Every replica calls it, at Interval. River's own periodic
// jobs would stop with its leader, and would be written while there is no rollout.
func (s *Service) Schedule(ctx context.Context) error {
	active, err := s.DB.RolloutListActive(ctx)
	if err != nil {
		return fmt.Errorf("list the rollouts in progress: %w", err)
	} else if len(active) == 0 {
		return nil
	}
	due := make([]river.JobArgs, len(active))
	for i, row := range active {
		due[i] = advanceJob{row.ID, period(Status(row.Status), row.InFlight)}
	}
	return s.DB.Transact(ctx, func(tx *db.Queries) error { return jobs.Insert(ctx, tx, due...) })
}

// period is how often a rollout is advanced. Each look reads every cluster in flight, and they may stay so for days.
func period(status Status, inFlight int64) time.Duration {
	least := Interval
	if status != Running {
		least = idleInterval
	}
	return max(least, time.Duration(inFlight/clustersPerInterval)*Interval)
}

type worker struct {
	river.WorkerDefaults[advanceJob]
	service *Service
}

// AddWorker lets a replica advance rollouts.
func (s *Service) AddWorker(workers *river.Workers) { river.AddWorker(workers, &worker{service: s}) }

func (*worker) Timeout(*river.Job[advanceJob]) time.Duration { return longestJob }

func (w *worker) Work(ctx context.Context, job *river.Job[advanceJob]) error {
	ctx, done := w.service.DB.Watch(ctx)
	defer done()
	return w.service.Advance(ctx, job.Args.Rollout)
}
