// Package checkin answers the agents in clusters. It keeps what they see, decides what they are to do, and notices when
// one falls silent. An agent has no rules of its own.
package checkin

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

const (
	// nodesInterval is how old a cluster's nodes may be before its agent is asked for them.
	nodesInterval = 15 * time.Minute
	// The lengths, in characters, to which an agent's own words are cut.
	maxBuildLength, maxProblemLength = 100, 500
)

// Service answers agents.
type Service struct {
	db       *postgres.DB
	clusters *postgres.SharedRead[uuid.UUID, db.AgentListForCheckInRow]
	releases *store.Releases
	settings *settings.Store
	commands *command.Service
}

// NewService returns the service for the agents of the clusters in a database.
func NewService(database *postgres.DB, releases *store.Releases, stored *settings.Store, commands *command.Service,
) *Service {
	clusters := &postgres.SharedRead[uuid.UUID, db.AgentListForCheckInRow]{
		Query: database.AgentListForCheckIn,
		KeyOf: func(row db.AgentListForCheckInRow) uuid.UUID { return row.Cluster.ID },
	}
	return &Service{db: database, clusters: clusters, releases: releases, settings: stored, commands: commands}
}

// CheckIn takes an agent's report, and says what it is to do. One that finds nothing new and brings no work takes no
// lock, and writes only the agent's own row.
func (s *Service) CheckIn(ctx context.Context, actor auth.Actor, asked protocol.CheckIn) (protocol.CheckedIn, error) {
	if err := actor.Require(auth.CheckIn); err != nil {
		return protocol.CheckedIn{}, err
	}
	if err := validate(asked); err != nil {
		return protocol.CheckedIn{}, err
	}
	row, err := s.clusters.Get(ctx, *actor.ClusterID)
	if err != nil {
		return protocol.CheckedIn{}, cluster.ReadError(err)
	}
	v := &visit{service: s, actor: actor, asked: asked, now: row.ReadAt}
	if v.published, err = s.releases.CatalogOf(ctx, row.CatalogRevision); err != nil {
		return protocol.CheckedIn{}, err
	}
	stored, err := s.settings.FromRow(ctx, s.db.Queries, row.Cluster)
	if err != nil {
		return protocol.CheckedIn{}, err
	}
	result, err := v.answer(ctx, stored)
	if err != nil {
		return protocol.CheckedIn{}, err
	}
	result.WantsNodes = result.observed && row.ReadAt.Sub(row.NodesAt) > nodesInterval
	if asked.Look == nil && asked.Problem == "" && !asked.Busy {
		return result.CheckedIn, nil // Nothing says yet which Kubernetes cluster it is in.
	}
	return result.CheckedIn, s.storeReport(ctx, actor, asked, result)
}

func validate(asked protocol.CheckIn) error {
	switch seconds := asked.IntervalSeconds; {
	case asked.Version > protocol.Version:
		return refusal.Invalid.Errorf("This agent is newer than the console. Upgrade the console first.")
	case seconds < protocol.MinInterval.Seconds() || seconds > protocol.MaxInterval.Seconds():
		return refusal.Invalid.Errorf("The agent's interval must be from a second to a day.")
	case asked.Look != nil:
		return protocol.CheckUID(asked.Look.Facts.KubeSystemUID)
	}
	return nil
}

func (s *Service) storeReport(ctx context.Context, actor auth.Actor, asked protocol.CheckIn, result outcome) error {
	err := s.db.AgentReport(ctx, db.AgentReportParams{
		KeyID: actor.ID, IntervalSeconds: asked.IntervalSeconds, CanApply: asked.CanApply,
		Build:    fmt.Sprintf("%.*s", maxBuildLength, protocol.OneLine(asked.Build)),
		Problem:  fmt.Sprintf("%.*s", maxProblemLength, protocol.OneLine(asked.Problem)),
		Observed: result.observed, Waiting: result.waiting, Lacks: result.lacks,
	})
	if err != nil {
		return fmt.Errorf("store the report of cluster %s: %w", actor.ClusterID, err)
	}
	return nil
}

// RecordNodes keeps the nodes that an agent has listed.
func (s *Service) RecordNodes(ctx context.Context, actor auth.Actor, report protocol.AgentNodes) error {
	if err := actor.Require(auth.CheckIn); err != nil {
		return err
	}
	if err := protocol.CheckUID(report.KubeSystemUID); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		stored, err := s.settings.Lock(ctx, tx, actor, *actor.ClusterID)
		if err != nil {
			return err
		}
		facts := plan.Facts{KubeSystemUID: report.KubeSystemUID, Cloud: report.Cloud}
		if _, err := run.CheckCluster(ctx, tx, actor, stored, plan.Status, facts, report.AllowMismatch); err != nil {
			return err
		}
		return stored.RecordNodes(ctx, tx, report.Nodes.Nodes)
	})
}
