package run

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Activity is what the runs of a cluster are doing, as far as its agent has to know.
type Activity struct {
	// Last is the newest run, or 0. AtWork means that some run is alive.
	Last   int64
	AtWork bool
	// Changing lists the components that a live run holds, or that a run has held since a given time.
	Changing []component.Name
}

// ActivitySince reads that of a locked cluster. A run that has fallen silent, as a killed one does, is not at work.
func ActivitySince(ctx context.Context, tx *db.Queries, cluster uuid.UUID, since time.Time) (Activity, error) {
	row, err := tx.RunActivity(ctx, db.RunActivityParams{ClusterID: cluster, Since: since, SilentSeconds: watchSeconds})
	if err != nil {
		return Activity{}, fmt.Errorf("read the runs of cluster %s: %w", cluster, err)
	}
	return Activity{Last: row.Last, AtWork: row.AtWork, Changing: componentsOf(row.Changing)}, nil
}

func componentsOf(names []string) (components []component.Name) {
	for _, name := range names {
		components = append(components, component.Name(name))
	}
	return components
}

// HaltedRollout names the halted rollout that keeps a cluster's agent from starting anything, or returns "".
func HaltedRollout(ctx context.Context, tx *db.Queries, cluster uuid.UUID) (string, error) {
	halted, err := tx.RolloutClusterHalted(ctx, cluster)
	if err != nil {
		return "", fmt.Errorf("read the rollouts of cluster %s: %w", cluster, err)
	}
	if len(halted) == 0 {
		return "", nil
	}
	return halted[0].Name, nil
}

// checkAssignment refuses to start an agent's run if anything has happened since its check-in. So a token starts one
// run at most, and two copies of an agent never both act on the same decision.
func checkAssignment(ctx context.Context, tx *db.Queries, caller command.Caller, assigned, current plan.Desired) error {
	if caller.Agent == nil {
		return nil
	}
	activity, err := ActivitySince(ctx, tx, caller.Cluster, time.Now())
	if err != nil {
		return err
	}
	if activity.Last != caller.Agent.AfterRun {
		return errOvertaken(fmt.Sprintf("run %d has started", activity.Last))
	}
	return checkWanted(ctx, tx, caller, assigned, current)
}

// checkWanted refuses an agent's run that the cluster should no longer get.
func checkWanted(ctx context.Context, tx *db.Queries, caller command.Caller, assigned, current plan.Desired) error {
	if current.Outdates(assigned) != "" {
		return errOvertaken("the cluster's settings, record or value sets have changed")
	}
	for _, each := range assigned.TouchedBy(caller.Kind) {
		now, _ := current.Component(each.Name)
		if now.Target == nil || each.Target == nil || now.Target.Version != each.Target.Version {
			return errOvertaken("the cluster's target has changed")
		}
	}
	halted, err := HaltedRollout(ctx, tx, caller.Cluster)
	if halted != "" {
		return errOvertaken(fmt.Sprintf("rollout %q has halted", halted))
	}
	return err
}

func errOvertaken(cause string) error {
	return refusal.Conflict.Errorf("Since the agent checked in, %s. Nothing was changed. "+
		"Its next check-in decides anew.", cause)
}

// turnAwayUnwanted refuses an agent's run that the cluster should no longer get. That is no failure of the cluster.
func (a *active) turnAwayUnwanted(ctx context.Context, published catalog.Catalog) error {
	if a.caller.Agent == nil || a.approved() {
		return nil
	}
	assigned, err := a.service.desiredBy(ctx, a.tx, a.caller, a.cluster, published)
	if err == nil {
		err = checkWanted(ctx, a.tx, a.caller, assigned, a.cluster.Resolve(published))
	}
	if refusal.Conflict.Is(err) {
		return a.refuse(ctx, err)
	}
	return err
}
