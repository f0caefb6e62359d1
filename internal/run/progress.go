package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// Progress takes a run's journal. One that is shorter than the last, or comes after the end, changes nothing.
func (s *Service) Progress(ctx context.Context, caller command.Caller, journal protocol.Journal) error {
	status := Running
	err := s.withRun(ctx, caller, func(run *active) error {
		reported := replay(journal, run.row.StartedAt)
		if reported.entries < int(run.row.JournalEntries) {
			return nil
		}
		for _, entry := range slices.Sorted(maps.Keys(reported.applied)) {
			if entry > int(run.row.JournalEntries) {
				if err := run.recordApplied(ctx, reported.applied[entry]); err != nil {
					return err
				}
			}
		}
		status = run.statusAfter(reported)
		return run.storeJournal(ctx, reported, status)
	})
	if err == nil && status != Running {
		s.metrics.finished.WithLabelValues(string(caller.Kind), string(status)).Inc()
	}
	// A run repeats its last report until it gets an answer.
	if errors.Is(err, errFinished) {
		return nil
	}
	return err
}

// recordApplied notes that a step of the plan has been carried out, unless the record has been unbound since.
func (a *active) recordApplied(ctx context.Context, number int) error {
	if !a.approved() || number < 1 || number > len(a.plan.Steps) || a.cluster.KubeSystemUID != a.plan.KubeSystemUID {
		return nil
	}
	step := a.plan.Steps[number-1]
	installed, outcome := a.cluster.Installed[step.Component], "applied"
	installed.Version, installed.At = step.Version, time.Now()
	if step.Inputs != nil {
		installed.Applied = *step.Inputs
	}
	a.cluster.Installed[step.Component] = installed
	if step.Version == "" {
		delete(a.cluster.Installed, step.Component)
		outcome = "removed"
	}
	if err := a.cluster.StoreInstalled(ctx, a.tx); err != nil {
		return err
	}
	return a.caller.Actor.Record(ctx, a.tx, audit.RunApply, &a.cluster.ID, fmt.Sprintf("run %d: %s %s", a.row.ID, outcome, step.outline().Title()))
}

func (a *active) statusAfter(reported progress) Status {
	switch {
	case reported.exitStatus == nil:
		return Running
	case *reported.exitStatus != 0:
		return Failed
	case a.request.Options.PlanOnly:
		return Planned
	}
	return Succeeded
}

func (a *active) storeJournal(ctx context.Context, reported progress, status Status) error {
	steps, err := json.Marshal(reported.steps)
	if err != nil {
		return fmt.Errorf("encode the steps of run %d: %w", a.row.ID, err)
	}
	err = a.tx.RunUpdateProgress(ctx, db.RunUpdateProgressParams{
		ID: a.row.ID, Steps: steps, JournalEntries: int32(reported.entries), Status: string(status), StillWorking: !reported.released,
	})
	if err != nil {
		return fmt.Errorf("store the progress of run %d: %w", a.row.ID, err)
	}
	if status == Running {
		return nil
	}
	return a.caller.Actor.Record(ctx, a.tx, audit.RunFinish, &a.cluster.ID, fmt.Sprintf("run %d: %s", a.row.ID, status))
}
