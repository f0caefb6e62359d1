// Package fleet shows how clusters stand against what they should have.
package fleet

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Fleet reads clusters. It changes nothing.
type Fleet struct {
	db       *postgres.DB
	releases *store.Releases
	settings *settings.Store
	checker  *preview.Checker
}

// New returns the fleet in a database.
func New(database *postgres.DB, releases *store.Releases, stored *settings.Store, checker *preview.Checker) *Fleet {
	return &Fleet{db: database, releases: releases, settings: stored, checker: checker}
}

// Get returns a cluster. An actor who may not read Pre Run and Post Run gets settings without them.
func (f *Fleet) Get(ctx context.Context, actor auth.Actor, id uuid.UUID) (Overview, error) {
	stored, desired, err := f.settings.Desired(ctx, actor, id, auth.Read)
	return overviewOf(actor, stored, desired), err
}

// Overview returns a cluster that has been read already, or one as a dry run would leave it.
func (f *Fleet) Overview(ctx context.Context, actor auth.Actor, stored settings.Stored) (Overview, error) {
	published, err := f.releases.Catalog(ctx)
	return overviewOf(actor, stored, stored.Resolve(published)), err
}

// Filter narrows a list of clusters. Its zero value keeps them all.
type Filter struct {
	// Search is looked for in the name, region, account and ID, in any letter case.
	Search   string
	Provider values.Provider
}

type listKey struct {
	Name string
	ID   uuid.UUID
}

func keyOf(row db.Cluster) listKey { return listKey{row.Name, row.ID} }

// List returns the clusters that the actor sees, by name. One who is limited to a cluster gets it whatever the filter.
func (f *Fleet) List(ctx context.Context, actor auth.Actor, filter Filter, request paging.Request) (paging.Page[Overview], error) {
	if err := actor.Require(auth.Read); err != nil {
		return paging.Page[Overview]{}, err
	}
	after, err := paging.Start(request, listKey{})
	if err != nil {
		return paging.Page[Overview]{}, err
	}
	var rows []db.Cluster
	if actor.ClusterID == nil {
		rows, err = f.db.ClusterList(ctx, db.ClusterListParams{
			AfterName: after.Name, AfterID: after.ID, RowLimit: request.Rows(),
			Search: searchable(filter.Search), Provider: searchable(string(filter.Provider)),
		})
	} else {
		rows = make([]db.Cluster, 1)
		rows[0], err = f.db.ClusterGet(ctx, *actor.ClusterID)
	}
	if err != nil {
		return paging.Page[Overview]{}, fmt.Errorf("list clusters: %w", err)
	}
	published, err := f.releases.Catalog(ctx)
	if err != nil {
		return paging.Page[Overview]{}, err
	}
	return paging.Of(request, rows, keyOf, func(row db.Cluster) (Overview, error) {
		stored, err := f.settings.FromRow(ctx, f.db.Queries, row)
		return overviewOf(actor, stored, stored.Resolve(published)), err
	})
}

// searchable replaces NUL and invalid UTF-8, which Postgres refuses and no name holds.
func searchable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(text), "\x00", "\uFFFD"), "\uFFFD")
}
