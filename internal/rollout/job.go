package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/riverqueue/river"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/jobs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Interval is how often a running rollout is advanced. One that is paused or halted is only watched, and less often.
const (
	Interval     = time.Second
	idleInterval = 3 * time.Second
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
		job := advanceJob{row.ID, idleInterval}
		if Status(row.Status) == Running {
			job.period = Interval
		}
		due[i] = job
	}
	return s.DB.Transact(ctx, func(tx *db.Queries) error { return jobs.Insert(ctx, tx, due...) })
}

// AddWorker lets a replica advance rollouts.
func (s *Service) AddWorker(workers *river.Workers) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[advanceJob]) error {
		// Jobs pile up behind a long one, and the newest does the work of all.
		if time.Since(job.CreatedAt) > jobs.Timeout {
			return nil
		}
		return s.Advance(ctx, job.Args.Rollout)
	}))
}
