// Package fleet shows how clusters stand against what they should have.
package fleet

import (
	"context"
	"sync/atomic"

	"github.com/google/uuid"
	"golang.org/x/sync/semaphore"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Fleet reads clusters. It writes only the statuses that it keeps for filtering and counting.
type Fleet struct {
	db       *postgres.DB
	releases *store.Releases
	settings *settings.Store
	checker  *preview.Checker

	// refreshing is held by the one caller that may wait for the database's lock.
	refreshing *semaphore.Weighted
	// refreshed counts the clusters that were refreshed since the last vacuum.
	refreshed atomic.Int64
}

// New returns the fleet in a database.
func New(database *postgres.DB, releases *store.Releases, stored *settings.Store, checker *preview.Checker) *Fleet {
	return &Fleet{
		db: database, releases: releases, settings: stored, checker: checker, refreshing: semaphore.NewWeighted(1),
	}
}

// Get returns a cluster. An actor who may not read the values, Pre Run and Post Run gets settings without them.
func (f *Fleet) Get(ctx context.Context, actor auth.Actor, id uuid.UUID) (Overview, error) {
	stored, desired, err := f.settings.Desired(ctx, actor, id, auth.Read)
	if err != nil {
		return Overview{}, err
	}
	return f.withAgent(ctx, actor, stored, desired)
}

// Overview returns a cluster that has been read already, or one as a dry run would leave it.
func (f *Fleet) Overview(ctx context.Context, actor auth.Actor, stored settings.Stored) (Overview, error) {
	published, err := f.releases.Catalog(ctx)
	if err != nil {
		return Overview{}, err
	}
	return f.withAgent(ctx, actor, stored, stored.Resolve(published))
}

func (f *Fleet) withAgent(ctx context.Context, actor auth.Actor, stored settings.Stored, desired plan.Desired,
) (Overview, error) {
	agents, err := cluster.ReadAgents(ctx, f.db.Queries, stored.ID)
	return overviewOf(actor, stored, desired, agents[stored.ID]), err
}
