package settings

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Store keeps settings.
type Store struct {
	db       *postgres.DB
	releases *store.Releases
	sets     *valueset.Store
	checker  *preview.Checker
}

// NewStore returns the settings in a database. The checker checks each save.
func NewStore(database *postgres.DB, releases *store.Releases, sets *valueset.Store, checker *preview.Checker) *Store {
	return &Store{db: database, releases: releases, sets: sets, checker: checker}
}

// Stored is a cluster with its current settings.
type Stored struct {
	cluster.Cluster
	Current
}

// Current is a cluster's newest revision, and the value sets below it.
type Current struct {
	Revision int64
	Settings Settings
	Sets     valueset.Sets
	Pins     valueset.Pins
	// Withheld lists the releases that its channel does not offer it, since their rollouts have not reached it.
	Withheld []string
	Authors  Authors
	// guards is what check.Guards found when Pre Run was saved.
	guards []string
}

// Open returns a cluster with the whole of its settings, to an actor who has the permission on it.
func (s *Store) Open(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission) (Stored, error) {
	if err := actor.Require(permission); err != nil {
		return Stored{}, err
	}
	row, err := cluster.Read(ctx, actor, id, s.db.ClusterGet)
	if err != nil {
		return Stored{}, err
	}
	return s.FromRow(ctx, s.db.Queries, row)
}

// Lock returns a cluster that the actor sees, and keeps every other change to it waiting until tx ends.
func (s *Store) Lock(ctx context.Context, tx *db.Queries, actor auth.Actor, id uuid.UUID) (Stored, error) {
	row, err := cluster.Read(ctx, actor, id, tx.ClusterLock)
	if err != nil {
		return Stored{}, err
	}
	return s.FromRow(ctx, tx, row)
}

// FromRow decodes a cluster's row. It reads the value sets that are not in memory through queries.
func (s *Store) FromRow(ctx context.Context, queries *db.Queries, row db.Cluster) (Stored, error) {
	found, err := cluster.FromRow(s.db.Keys(), row, nil)
	if err != nil {
		return Stored{}, err
	}
	current, err := s.CurrentOf(ctx, queries, row)
	return Stored{Cluster: found, Current: current}, err
}

// CurrentOf is FromRow for the settings and the value sets alone.
func (s *Store) CurrentOf(ctx context.Context, queries *db.Queries, row db.Cluster) (current Current, err error) {
	current = Current{Revision: row.Revision, Withheld: row.WithheldReleases, guards: row.Guards}
	current.Authors = Authors{
		Authorship{row.PreRunAuthor, row.PreRunApprover}, Authorship{row.PostRunAuthor, row.PostRunApprover},
	}
	current.Settings, err = decode(s.db.Keys(), encryption.ClusterSettings.Of(row.ID), row.Settings)
	if err := cmp.Or(err, json.Unmarshal(row.PinnedSets, &current.Pins)); err != nil {
		return Current{}, fmt.Errorf("decode the settings of cluster %s: %w", row.ID, err)
	}
	current.Sets, err = s.sets.Load(ctx, queries, row.ValueSets)
	return current, err
}
