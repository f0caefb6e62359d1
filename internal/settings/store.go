package settings

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

// Store keeps settings.
type Store struct {
	db       *postgres.DB
	releases *store.Releases
	checker  *preview.Checker
}

// NewStore returns the settings in a database. The checker checks each save.
func NewStore(database *postgres.DB, releases *store.Releases, checker *preview.Checker) *Store {
	return &Store{db: database, releases: releases, checker: checker}
}

// Stored is a cluster with its current settings.
type Stored struct {
	cluster.Cluster
	Current
}

// Current is a cluster's newest revision.
type Current struct {
	Revision int64
	Settings Settings
	// guards is what check.Guards found when Pre Run was saved.
	guards []string
}

// Open returns a cluster with the whole of its settings, to an actor who has the permission on it.
func (s *Store) Open(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission) (Stored, error) {
	if err := actor.RequireOn(id, permission); err != nil {
		return Stored{}, err
	}
	return FromRow(s.db.ClusterGet(ctx, id))
}

// Lock returns a cluster, and keeps every other change to it waiting until tx ends.
func Lock(ctx context.Context, tx *db.Queries, id uuid.UUID) (Stored, error) {
	return FromRow(tx.ClusterLock(ctx, id))
}

// FromRow decodes the result of a query for a cluster.
func FromRow(row db.Cluster, err error) (Stored, error) {
	found, err := cluster.FromRow(row, err)
	if err != nil {
		return Stored{}, err
	}
	current, err := CurrentOf(row)
	return Stored{Cluster: found, Current: current}, err
}

// CurrentOf decodes the settings in a cluster's row.
func CurrentOf(row db.Cluster) (Current, error) {
	current := Current{Revision: row.Revision, guards: row.Guards}
	if err := json.Unmarshal(row.Settings, &current.Settings); err != nil {
		return Current{}, fmt.Errorf("decode the settings of cluster %s: %w", row.ID, err)
	}
	return current, nil
}
