package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// Progress takes a run's journal, and says whether the run may go on. A journal that is shorter than the last, or
// comes after the end, changes nothing. A run that has to stop is still recorded, and keeps its lock until it has.
func (s *Service) Progress(ctx context.Context, caller command.Caller, journal protocol.Journal) (reply protocol.Progressed, err error) {
	status := Running
	reply.Revoked = caller.Revoked
	caller.Revoked = false
	err = s.withRun(ctx, caller, func(run *active) (err error) {
		if reply.OthersAtWork, err = run.othersAtWork(ctx); err != nil {
			return err
		}
		if other := run.row.TakenOverBy; other != nil {
			reply.TakenOverBy = *other
		}
		reported := replay(journal, run.row.StartedAt)
		if reported.entries < int(run.row.JournalEntries) {
			return nil
		}
		status = run.statusAfter(reported)
		if err := run.updateState(ctx, journal.Events[run.row.JournalEntries:reported.entries], reported, status); err != nil {
			return err
		}
		if err := run.storeJournal(ctx, reported, status); err != nil {
			return err
		}
		return run.announce(ctx, reported, status)
	})
	if err == nil && status != Running {
		s.metrics.finished.WithLabelValues(string(caller.Kind), string(status)).Inc()
	}
	// A run repeats its last report until it gets an answer.
	if errors.Is(err, errFinished) {
		return reply, nil
	}
	return reply, err
}

func (a *active) updateState(ctx context.Context, added []protocol.Event, reported progress, status Status) error {
	if !slices.ContainsFunc(added, protocol.Event.ChangesState) {
		return nil
	}
	if err := a.recordChanges(ctx, added); err != nil {
		return err
	}
	if status != Running {
		a.recordEnd(status, reported)
	}
	return a.cluster.StoreState(ctx, a.tx)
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
	steps, err := a.tx.SealJSON(ctx, encryption.RunSteps.Of(a.row.ID), reported.steps)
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
	return recordEvent(ctx, a.tx, a.caller, a.row.ID, audit.RunFinish, string(status))
}
