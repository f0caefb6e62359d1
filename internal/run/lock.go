package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// watchSeconds is how long a new run waits for an unfinished one to report: several of its heartbeats. It counts
// from the new run's start, since an outage of the console makes every run look silent.
const watchSeconds = 10

// components lists those that the run may change, and therefore locks.
func (a *active) components() []component.Name {
	return slices.DeleteFunc(a.cluster.Provider.Components(), func(name component.Name) bool {
		return !a.caller.Touches(name)
	})
}

func (a *active) lockNames() (names []string) {
	locked := a.components()
	// An adoption changes no release, but none must change while it reads them.
	if a.caller.Kind == plan.Adopt {
		locked = a.cluster.Provider.Components()
	}
	for _, name := range locked {
		names = append(names, string(name))
	}
	return names
}

func (a *active) changesNothing() bool {
	return a.request.Options.PlanOnly || a.caller.Kind == plan.Status
}

// conflicting lists the other runs that may be changing a release that this one would change. A plan has none.
func (a *active) conflicting(ctx context.Context) ([]db.RunListConflictingRow, error) {
	if a.changesNothing() {
		return nil, nil
	}
	others, err := a.tx.RunListConflicting(ctx, db.RunListConflictingParams{ID: a.row.ID, Components: a.lockNames()})
	if err != nil {
		return nil, fmt.Errorf("list the other runs of cluster %s: %w", a.cluster.ID, err)
	}
	return others, nil
}

// othersAtWork reports whether any other run of the cluster is alive, even one that is still in its preflight.
func (a *active) othersAtWork(ctx context.Context) (bool, error) {
	found, err := a.tx.RunAnyOtherAtWork(ctx, db.RunAnyOtherAtWorkParams{ClusterID: a.cluster.ID, ID: a.row.ID, SilentSeconds: watchSeconds})
	if err != nil {
		return false, fmt.Errorf("list the other runs of cluster %s: %w", a.cluster.ID, err)
	}
	return found, nil
}

// awaitLock turns the run away if a run that holds the lock is alive, and breaks the lock of one that has stayed silent.
// It reports whether it is too early to tell.
func (a *active) awaitLock(ctx context.Context) (tooEarly bool, err error) {
	others, err := a.conflicting(ctx)
	if err != nil {
		return false, err
	}
	for _, other := range others {
		switch {
		case other.Alive:
			return false, a.turnAway(ctx, other)
		case other.WatchedSeconds < watchSeconds:
			tooEarly = true
		default:
			if err := a.tx.RunPresumeDead(ctx, other.ID); err != nil {
				return false, fmt.Errorf("take over from run %d: %w", other.ID, err)
			}
		}
	}
	return tooEarly, nil
}

// takeLock keeps every other run from changing this one's releases, until its journal says that it is done with them.
func (a *active) takeLock(ctx context.Context) error {
	others, err := a.conflicting(ctx)
	if err != nil {
		return err
	}
	if len(others) > 0 {
		return a.turnAway(ctx, others[0])
	}
	if err := a.tx.RunApprove(ctx, db.RunApproveParams{ID: a.row.ID, ClusterID: a.cluster.ID, Components: a.lockNames()}); err != nil {
		return fmt.Errorf("approve run %d: %w", a.row.ID, err)
	}
	return nil
}

// turnAway refuses the run because another is in progress.
func (a *active) turnAway(ctx context.Context, other db.RunListConflictingRow) error {
	return a.refuse(ctx, refusal.Conflict.Errorf("Another run is in progress on the same release: run %d, "+
		"started by %s. This one changed nothing. Wait for that run to end, and run the command again.",
		other.ID, other.StartedBy))
}

// refuse turns the run away, for a cause that is no failure of the cluster.
func (a *active) refuse(ctx context.Context, cause error) error {
	if err := a.tx.RunTurnAway(ctx, a.row.ID); err != nil {
		return fmt.Errorf("turn run %d away: %w", a.row.ID, err)
	}
	a.refused = cause
	return nil
}
