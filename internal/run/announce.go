package run

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

const (
	// SweepInterval is how often to call StallWatch.Sweep.
	SweepInterval = 2 * time.Second
	// longestGap between two sweeps that worked is no outage yet.
	longestGap = 10 * time.Second
)

// announce tells webhooks what follows from a journal that has just been stored.
func (a *active) announce(ctx context.Context, reported progress, status Status) error {
	if status == Failed && !a.request.Options.PlanOnly && !a.row.TurnedAway {
		event := eventOf(notify.RunFailed, "Run %d (%s) failed on cluster %s.", a.row.ID, a.row.Kind, a.cluster.Cluster)
		for _, name := range a.components() {
			if a.cluster.States[name].FailedRun == a.row.ID {
				event.Data.Components = append(event.Data.Components, name)
			}
		}
		if err := notify.Emit(ctx, a.tx, event); err != nil {
			return err
		}
	}
	// No condition was announced while the run held the cluster.
	if a.row.Holding && reported.released {
		return a.cluster.StoreState(ctx, a.tx)
	}
	return nil
}

func eventOf(event notify.Type, text string, id int64, kind string, of cluster.Cluster) notify.Event {
	return notify.Event{
		Type: event, Text: fmt.Sprintf(text, id, kind, of.Name),
		Data: notify.Data{ClusterID: of.ID, ClusterName: of.Name, RunID: id, Kind: kind},
	}
}

// StallWatch tells webhooks of each run that stalls, once. Every replica may have one.
type StallWatch struct {
	DB *postgres.DB
	// since and last are the first and the latest of the sweeps that have worked with no outage between them.
	since, last time.Time
}

// Sweep announces the runs that have stalled since the last one. An outage makes every run look silent, so silence
// counts only once this replica has been there to hear them for long enough.
func (w *StallWatch) Sweep(ctx context.Context, now time.Time) error {
	if now.Sub(w.last) > longestGap {
		w.since = now
	}
	silenceCounts := now.Sub(w.since) > stalledSeconds*time.Second
	stalled, err := w.DB.RunListNewlyStalled(ctx, db.RunListNewlyStalledParams{
		SilenceCounts: silenceCounts, StalledSeconds: stalledSeconds,
	})
	if err != nil {
		w.last = time.Time{}
		return fmt.Errorf("list the stalled runs: %w", err)
	}
	w.last = now
	for _, run := range stalled {
		if err := w.DB.Transact(ctx, func(tx *db.Queries) error { return announceStall(ctx, tx, run) }); err != nil {
			return fmt.Errorf("announce that run %d has stalled: %w", run.ID, err)
		}
	}
	return nil
}

func announceStall(ctx context.Context, tx *db.Queries, run db.RunListNewlyStalledRow) error {
	row, err := tx.ClusterLock(ctx, run.ClusterID)
	if postgres.NoRow(err) {
		return nil
	}
	of, err := cluster.FromRow(tx.Keys(), row, err)
	if err != nil {
		return err
	}
	// Meanwhile the run may have reported, or another replica announced it.
	marked, err := tx.RunMarkStallAnnounced(ctx, db.RunMarkStallAnnouncedParams{ID: run.ID, ReportedAt: run.ReportedAt})
	if err != nil || marked == 0 {
		return err
	}
	event := eventOf(notify.RunStalled, "Run %d (%s) has stopped reporting on cluster %s.", run.ID, run.Kind, of)
	if err := notify.Emit(ctx, tx, event); err != nil {
		return err
	}
	// One that died in its rollback had failed before.
	for name, state := range of.States {
		if state.Attempt.Run == run.ID && !state.Attempt.Bystander {
			of.Fail(name, run.ID)
		}
	}
	// The run no longer holds back the cluster's conditions.
	return of.StoreState(ctx, tx)
}
