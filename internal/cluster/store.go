package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// ErrNotFound is the refusal for an ID that names no cluster.
var ErrNotFound = refusal.NotFound.Errorf("No cluster has that ID. Add it in the console, or with `cloudpilot-console clusters add`, " +
	"give it any identity and Pre Run that its first install needs, and run its connect command.")

// PlacedHook is told of clusters that were added or relabelled, in that transaction, which holds the value sets.
// Rollouts use it, so that a cluster is in its stage from the first moment.
type PlacedHook func(ctx context.Context, tx *db.Queries, ids []uuid.UUID) error

// Call does nothing if there is no hook, or no cluster.
func (h PlacedHook) Call(ctx context.Context, tx *db.Queries, ids ...uuid.UUID) error {
	if h == nil || len(ids) == 0 {
		return nil
	}
	return h(ctx, tx, ids)
}

// Store keeps clusters.
type Store struct {
	// OnPlaced, if set, is told of a cluster that Connect adds.
	OnPlaced PlacedHook

	db   *postgres.DB
	sets *valueset.Store
}

// NewStore returns the clusters in a database.
func NewStore(database *postgres.DB, sets *valueset.Store) *Store {
	return &Store{db: database, sets: sets}
}

// Open returns a cluster to an actor who has the permission on it.
func (s *Store) Open(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission) (Cluster, error) {
	if err := actor.Require(permission); err != nil {
		return Cluster{}, err
	}
	return open(ctx, s.db.Keys(), actor, id, s.db.ClusterGet)
}

// lock returns a cluster that the actor sees, and keeps every other change to it waiting until tx ends.
func lock(ctx context.Context, tx *db.Queries, actor auth.Actor, id uuid.UUID) (Cluster, error) {
	return open(ctx, tx.Keys(), actor, id, tx.ClusterLock)
}

func open(ctx context.Context, keys encryption.Keys, actor auth.Actor, id uuid.UUID, query Query) (Cluster, error) {
	row, err := Read(ctx, actor, id, query)
	if err != nil {
		return Cluster{}, err
	}
	return FromRow(keys, row, nil)
}

// FromRow decodes the result of a query for a cluster.
func FromRow(keys encryption.Keys, row db.Cluster, err error) (Cluster, error) {
	if err != nil {
		return Cluster{}, ReadError(err)
	}
	record, err := RecordOf(row)
	if err != nil {
		return Cluster{}, err
	}
	found := Cluster{Record: record, ID: row.ID, Incarnation: row.Incarnation, CreatedAt: row.CreatedAt}
	if row.KubeSystemUID != nil {
		found.KubeSystemUID = *row.KubeSystemUID
	}
	err = cmp.Or(
		keys.UnsealJSON(encryption.ClusterInstalled.Of(row.ID), row.Installed, &found.Installed),
		keys.UnsealJSON(encryption.ClusterStates.Of(row.ID), row.States, &found.States),
		json.Unmarshal(row.Configuration, &found.Configuration))
	if err != nil {
		return Cluster{}, fmt.Errorf("decode cluster %s: %w", row.ID, err)
	}
	return found, nil
}

// RecordOf returns the record in a cluster's row.
func RecordOf(row db.Cluster) (Record, error) {
	record := Record{
		Name: row.Name, Provider: values.Provider(row.Provider), Region: row.Region, AccountID: row.AccountID,
		ProjectID: row.ProjectID, Location: row.Location, Identity: row.Identity, ProviderClusterID: row.ProviderClusterID,
		NARelease:      component.Release{Name: row.NaRelease, Namespace: row.NaNamespace},
		WARelease:      component.Release{Name: row.WaRelease, Namespace: row.WaNamespace},
		RecordRevision: row.RecordRevision,
	}
	if err := json.Unmarshal(row.Labels, &record.Labels); err != nil {
		return Record{}, fmt.Errorf("decode the labels of cluster %s: %w", row.ID, err)
	}
	return record, nil
}

// ReadError explains the failure of a query for a cluster.
func ReadError(err error) error {
	if postgres.NoRow(err) {
		return ErrNotFound
	}
	return fmt.Errorf("read a cluster: %w", err)
}
