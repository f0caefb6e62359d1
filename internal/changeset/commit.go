package changeset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// maxLockedChecks is how many clusters are checked again within the transaction. Without these checks, one cluster
// that is saved all the time could hold a change off for ever. More would keep others waiting.
const maxLockedChecks = 20

var errCheckAgain = errors.New("other saves have changed many clusters that were checked")

// commit works the change out again under its locks, and stores it.
func (c *change) commit(ctx context.Context) (outcome Outcome, err error) {
	err = c.db.Transact(ctx, func(tx *db.Queries) error {
		lock := tx.ValueSetLock
		if len(c.request.Sets) == 0 && len(c.request.Clusters) == 1 {
			lock = tx.ValueSetHold
		}
		if err := lock(ctx); err != nil {
			return fmt.Errorf("lock the value sets: %w", err)
		}
		p, err := c.newPass(ctx, tx)
		if err != nil {
			return err
		}
		p.read = tx.ClusterLockByID
		if err := p.writeSets(ctx); err != nil {
			return err
		}
		gate, err := protect.NewGate(ctx, tx, c.actor)
		if err != nil {
			return err
		}
		allowance := maxLockedChecks
		err = p.eachBatch(ctx, func(targets []target, _ int) error {
			unchecked := c.unchecked(targets)
			if allowance -= len(unchecked); allowance < 0 {
				return errCheckAgain
			}
			if err := p.checkLocked(ctx, unchecked); err != nil {
				return err
			}
			for _, t := range targets {
				t.Show(gate, c.actor.Proposes)
			}
			if gate.Holds() {
				return nil // It would all be rolled back.
			}
			return p.writeClusters(ctx, targets)
		})
		if err == nil {
			err = p.recordSets(ctx)
		}
		if err != nil {
			return err
		}
		if outcome, err = p.finish(); err != nil {
			return err
		}
		return protect.Pass(ctx, gate, Checked{outcome, c.request.Force})
	})
	return outcome, err
}

// checkLocked waits for no worker, since the workers may be waiting for the connections that this lock holds up.
func (p *pass) checkLocked(ctx context.Context, targets []target) error {
	for _, t := range targets {
		difference, err := p.compare(ctx, t)
		if err != nil {
			return err
		}
		if p.note(t, difference); slices.ContainsFunc(difference.Findings, p.request.blocks) {
			return errCheckAgain // The next check has the finding, and refuses with a whole outcome.
		}
	}
	return nil
}

func (p *pass) writeSets(ctx context.Context) error {
	for i, result := range p.outcome.Sets {
		if !result.Changed() {
			continue
		}
		written, err := valueset.Write(ctx, p.queries, result.After)
		if err != nil {
			return err
		}
		p.outcome.Sets[i].After, p.next = written, p.next.With(written)
	}
	return nil
}

func (p *pass) writeClusters(ctx context.Context, targets []target) error {
	// Most clusters have the same sets as many others, and one statement serves each such group.
	type move struct {
		to       settings.Current
		clusters []uuid.UUID
	}
	moves := map[string]move{}
	var placed []uuid.UUID
	for _, t := range targets {
		if err := p.writeCluster(ctx, t); err != nil {
			return err
		}
		p.noteReach(t)
		if !t.Deleted && (t.Added || !maps.Equal(t.Before.Labels, t.After.Labels)) {
			placed = append(placed, t.After.ID)
		}
		if t.setsMove() && !t.Deleted {
			key := fmt.Sprint(t.After.Sets.IDs(), t.After.Pins)
			moves[key] = move{t.After.Current, append(moves[key].clusters, t.After.ID)}
		}
	}
	for _, move := range moves {
		if err := move.to.SaveSets(ctx, p.queries, move.clusters...); err != nil {
			return err
		}
	}
	return p.OnPlaced.Call(ctx, p.queries, placed...)
}

func (p *pass) writeCluster(ctx context.Context, t target) error {
	locked := t.Before
	if t.Deleted {
		return cluster.Remove(ctx, p.queries, p.actor, locked.ID)
	}
	if t.Added {
		inserted, err := cluster.Insert(ctx, p.queries, p.actor, locked.Record, nil)
		if err != nil {
			return err
		} else if !inserted {
			return errCheckAgain // Someone else has just added it.
		}
	}
	if t.Unbound {
		if err := locked.Unbind(ctx, p.queries, p.actor); err != nil {
			return err
		}
	}
	if t.RecordChanged {
		if err := locked.Change(ctx, p.queries, p.actor, t.patch); err != nil {
			return err
		}
	}
	if t.SettingsChanged {
		return locked.SaveChecked(ctx, p.queries, p.actor, t.After.Settings, t.RestoredFrom)
	}
	return nil
}
