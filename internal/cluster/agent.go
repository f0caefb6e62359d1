package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Agent is what a cluster's agent last said of itself.
type Agent struct {
	// ReportedAt is by the database's clock, and zero if the cluster has no agent.
	ReportedAt time.Time
	Silent     bool
	Build      string
	Interval   time.Duration
	// CanApply means that it has the rights to change the releases.
	CanApply bool
	// Problem says why it could not look, and Waiting what keeps it from applying a change.
	Problem string
	Waiting []string
	// Lacks names the variables that the stored values refer to, and that its environment does not have.
	Lacks []string
	// ObservedAt is when it last found every component as the cluster's state has it. It outlasts the agent.
	ObservedAt time.Time
}

// Exists reports whether an agent has checked in, and has not been forgotten since.
func (a Agent) Exists() bool { return !a.ReportedAt.IsZero() }

// ReadAgents returns the agents of some clusters. One that is not in the map has none, as the zero Agent says.
func ReadAgents(ctx context.Context, queries *db.Queries, ids ...uuid.UUID) (map[uuid.UUID]Agent, error) {
	rows, err := queries.AgentList(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read agents: %w", err)
	}
	agents := make(map[uuid.UUID]Agent, len(rows))
	for _, row := range rows {
		var agent Agent
		if !row.Forgotten {
			agent = Agent{
				ReportedAt: row.ReportedAt, Silent: row.Silent, Build: row.Build, CanApply: row.CanApply,
				Interval: time.Duration(row.IntervalSeconds * float64(time.Second)),
				Problem:  row.Problem, Waiting: row.Waiting, Lacks: row.Lacks,
			}
		}
		if row.ObservedAt != nil {
			agent.ObservedAt = *row.ObservedAt
		}
		agents[row.ClusterID] = agent
	}
	return agents, nil
}

// ForgetAgent takes an agent that was removed off its cluster. If it reports again, it is back.
func (s *Store) ForgetAgent(ctx context.Context, actor auth.Actor, id uuid.UUID) error {
	if err := actor.Require(auth.Operate); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		if _, err := lock(ctx, tx, actor, id); err != nil {
			return err
		}
		forgotten, err := tx.AgentForget(ctx, db.AgentForgetParams{ClusterID: id})
		if err != nil {
			return fmt.Errorf("forget the agent of cluster %s: %w", id, err)
		}
		if forgotten == 0 {
			return refusal.NotFound.Errorf("This cluster has no agent.")
		}
		return actor.Record(ctx, tx, audit.AgentForget, &id, "")
	})
}

// Retry lets whatever works unattended try again a change that failed or was rolled back.
func (s *Store) Retry(ctx context.Context, actor auth.Actor, id uuid.UUID) error {
	if err := actor.Require(auth.Operate); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		stored, err := lock(ctx, tx, actor, id)
		if err != nil {
			return err
		}
		stored.AllowRetry()
		if err := stored.StoreState(ctx, tx); err != nil {
			return err
		}
		if err := tx.AgentClearWaiting(ctx, id); err != nil {
			return fmt.Errorf("clear what the agent of cluster %s waits for: %w", id, err)
		}
		return actor.Record(ctx, tx, audit.ClusterRetry, &id, "")
	})
}
