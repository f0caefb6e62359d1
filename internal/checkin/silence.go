package checkin

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

const (
	// SweepInterval is how often to call SilenceWatch.Sweep. A gap longer than longestGap was an outage.
	SweepInterval = time.Second
	longestGap    = 3 * time.Second

	// An agent is silent once it has missed this many reports. The slack is the time that the last one may take.
	missedReports = 3
	slack         = 2 * time.Second
	// silenceBatch bounds how many agents one transaction marks.
	silenceBatch = 100
)

// SilenceWatch marks the agents that have stopped reporting, and tells webhooks once. Every replica may have one.
type SilenceWatch struct {
	DB *postgres.DB
	// steady means that the last sweep worked. Before the first, or after one that failed, there was an outage.
	steady bool
}

// Sweep marks those that have fallen silent. It goes by the database's clock alone.
func (w *SilenceWatch) Sweep(ctx context.Context) (err error) {
	for marked := silenceBatch; marked == silenceBatch && err == nil; w.steady = err == nil {
		err = w.DB.AgentConfirmUptime(ctx, db.AgentConfirmUptimeParams{
			Lapsed: !w.steady, GapSeconds: longestGap.Seconds(),
		})
		if err == nil {
			err = w.DB.Transact(ctx, func(tx *db.Queries) (err error) {
				marked, err = markSilent(ctx, tx)
				return err
			})
		}
	}
	if err != nil {
		return fmt.Errorf("look for silent agents: %w", err)
	}
	return nil
}

func markSilent(ctx context.Context, tx *db.Queries) (marked int, err error) {
	silent, err := tx.AgentMarkSilent(ctx, db.AgentMarkSilentParams{
		Missed: missedReports, SlackSeconds: slack.Seconds(), RowLimit: silenceBatch,
		BackoffIntervals: protocol.BackoffIntervals, BackoffSeconds: protocol.MaxBackoff.Seconds(),
	})
	if err != nil {
		return 0, err
	}
	for _, each := range silent {
		err := notify.Emit(ctx, tx, notify.Event{
			Type: notify.ClusterSilent, Text: fmt.Sprintf("The agent of cluster %s has stopped reporting.", each.Name),
			Data: notify.Data{ClusterID: each.ClusterID, ClusterName: each.Name},
		})
		if err != nil {
			return 0, err
		}
	}
	return len(silent), nil
}
