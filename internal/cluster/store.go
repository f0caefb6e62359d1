package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/page"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ErrNotFound is the refusal for an ID that names no cluster.
var ErrNotFound = refusal.NotFound.Errorf("No cluster has that ID. Add it in the console, or with `cloudpilot-console clusters add`, " +
	"give it any identity and Pre Run that its first install needs, and run its connect command.")

// Store keeps clusters.
type Store struct {
	db       *postgres.DB
	releases *release.Store
	turns    *turns
	metrics  metrics
}

// NewStore returns the clusters in a database.
func NewStore(database *postgres.DB, releases *release.Store) *Store {
	return &Store{db: database, releases: releases, turns: newTurns(), metrics: newMetrics()}
}

// Get returns a cluster. An actor who may not read Pre Run and Post Run gets settings without them.
func (s *Store) Get(ctx context.Context, actor auth.Actor, id uuid.UUID) (Overview, error) {
	found, err := s.Open(ctx, actor, id, auth.Read)
	if err != nil {
		return Overview{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	return found.overview(actor, catalog), err
}

// Open returns the whole of a cluster to an actor who has the permission on it.
func (s *Store) Open(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission) (Cluster, error) {
	if err := actor.RequireOn(id, permission); err != nil {
		return Cluster{}, err
	}
	return clusterOf(s.db.ClusterGet(ctx, id))
}

// Lock returns a cluster, and keeps every other change to it waiting until tx ends.
func Lock(ctx context.Context, tx *db.Queries, id uuid.UUID) (Cluster, error) {
	return clusterOf(tx.ClusterLock(ctx, id))
}

type listKey struct {
	Name string
	ID   uuid.UUID
}

func keyOf(row db.Cluster) listKey { return listKey{row.Name, row.ID} }

// Filter narrows a list of clusters. Its zero value keeps them all.
type Filter struct {
	// Search is looked for in the name, region, account and ID, in any letter case.
	Search   string
	Provider values.Provider
}

// List returns the clusters that the actor sees, by name. One who is limited to a cluster gets it whatever the filter.
func (s *Store) List(ctx context.Context, actor auth.Actor, filter Filter, request page.Request) (page.Page[Overview], error) {
	if err := actor.Require(auth.Read); err != nil {
		return page.Page[Overview]{}, err
	}
	after, err := page.Start(request, listKey{})
	if err != nil {
		return page.Page[Overview]{}, err
	}
	var rows []db.Cluster
	if actor.ClusterID == nil {
		rows, err = s.db.ClusterList(ctx, db.ClusterListParams{
			AfterName: after.Name, AfterID: after.ID, RowLimit: request.Rows(), Search: searchable(filter.Search), Provider: searchable(string(filter.Provider)),
		})
	} else {
		rows = make([]db.Cluster, 1)
		rows[0], err = s.db.ClusterGet(ctx, *actor.ClusterID)
	}
	if err != nil {
		return page.Page[Overview]{}, fmt.Errorf("list clusters: %w", err)
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return page.Page[Overview]{}, err
	}
	return page.Of(request, rows, keyOf, func(row db.Cluster) (Overview, error) {
		found, err := clusterOf(row, nil)
		return found.overview(actor, catalog), err
	})
}

// searchable replaces what Postgres cannot compare, and no name holds.
func searchable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(strings.TrimSpace(text), "\x00", "\uFFFD"), "\uFFFD")
}

func clusterOf(row db.Cluster, err error) (Cluster, error) {
	if postgres.NoRow(err) {
		return Cluster{}, ErrNotFound
	}
	if err != nil {
		return Cluster{}, fmt.Errorf("read a cluster: %w", err)
	}
	found := Cluster{
		Record: Record{
			Name: row.Name, Provider: values.Provider(row.Provider), Region: row.Region, AccountID: row.AccountID,
			ProjectID: row.ProjectID, Location: row.Location, Identity: row.Identity, ProviderClusterID: row.ProviderClusterID,
		},
		ID: row.ID, Incarnation: row.Incarnation, KubeSystemUID: valueOf(row.KubeSystemUID), Revision: row.Revision, Guards: row.Guards, CreatedAt: row.CreatedAt,
	}
	if err := cmp.Or(json.Unmarshal(row.Settings, &found.Settings), json.Unmarshal(row.Installed, &found.Installed), json.Unmarshal(row.Configuration, &found.Configuration)); err != nil {
		return Cluster{}, fmt.Errorf("decode cluster %s: %w", row.ID, err)
	}
	return found, nil
}

// ForCommand returns as much of a cluster as its commands need: the record, and the settings but for the overlays.
func ForCommand(id uuid.UUID, row *db.CommandBasisListRow) (Cluster, error) {
	found := Cluster{
		Record: Record{
			Name: row.Name, Provider: values.Provider(row.Provider), Region: row.Region, AccountID: row.AccountID,
			ProjectID: row.ProjectID, Location: row.Location, Identity: row.Identity, ProviderClusterID: row.ProviderClusterID,
		},
		ID: id, Incarnation: row.Incarnation, Revision: row.Revision, Guards: row.Guards,
		Settings: Settings{PreRunCommand: &row.PreRun, PostRunCommand: &row.PostRun},
	}
	if err := json.Unmarshal(row.SmallSettings, &found.Settings); err != nil {
		return Cluster{}, fmt.Errorf("decode cluster %s: %w", id, err)
	}
	return found, nil
}

// valueOf reads an optional field, taking unset as zero.
func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}
