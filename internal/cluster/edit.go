package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Add stores a record, and returns its ID.
// Adding it again changes nothing, and is a conflict only if an optional field that it carries differs.
func (s *Store) Add(ctx context.Context, actor auth.Actor, record Record) (uuid.UUID, error) {
	id := record.DeriveID()
	if err := actor.RequireOn(id, auth.Operate); err != nil {
		return id, err
	}
	return id, s.db.Transact(ctx, func(tx *db.Queries) error {
		stored, err := insertAndLock(ctx, tx, actor, record)
		if err != nil {
			return err
		}
		for field, carried := range record.optional() {
			if *carried != "" && *carried != stored.Fields()[field] {
				return refusal.Conflict.Errorf("Cluster %s exists, with another %s. Change that with PATCH /clusters/%[1]s.", id, field)
			}
		}
		return nil
	})
}

// insertAndLock returns the cluster with the record's ID, which it adds if there is none.
func insertAndLock(ctx context.Context, tx *db.Queries, actor auth.Actor, record Record) (Cluster, error) {
	if err := record.validate(); err != nil {
		return Cluster{}, err
	}
	id := record.DeriveID()
	inserted, err := tx.ClusterInsert(ctx, db.ClusterInsertParams{
		ID: id, Name: record.Name, Provider: string(record.Provider), Region: record.Region, AccountID: record.AccountID,
		ProjectID: record.ProjectID, Location: record.Location, Identity: record.Identity, ProviderClusterID: record.ProviderClusterID,
	})
	if err != nil {
		return Cluster{}, fmt.Errorf("add cluster %s: %w", id, err)
	}
	if inserted > 0 {
		if err := actor.Record(ctx, tx, audit.ClusterAdd, &id, fmt.Sprintf("%s (%s, %s)", record.Name, record.Provider, record.Region)); err != nil {
			return Cluster{}, err
		}
	}
	return lock(ctx, tx, id)
}

func (r *Record) optional() map[values.Field]*string {
	return map[values.Field]*string{
		values.ProjectID: &r.ProjectID, values.ClusterLocation: &r.Location,
		values.Identity: &r.Identity, values.ProviderClusterID: &r.ProviderClusterID,
	}
}

// Change sets fields of a record; "" unsets one. A field that makes the ID is accepted only with the value that it has.
func (s *Store) Change(ctx context.Context, actor auth.Actor, id uuid.UUID, patch values.Record) error {
	if err := actor.RequireOn(id, auth.Operate); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		stored, err := lock(ctx, tx, id)
		if err != nil {
			return err
		}
		changed, err := stored.apply(patch)
		if err != nil || len(changed) == 0 {
			return err
		}
		err = tx.ClusterUpdateRecord(ctx, db.ClusterUpdateRecordParams{
			ID: id, ProjectID: stored.ProjectID, Location: stored.Location, Identity: stored.Identity, ProviderClusterID: stored.ProviderClusterID,
		})
		if err != nil {
			return fmt.Errorf("change cluster %s: %w", id, err)
		}
		return actor.Record(ctx, tx, audit.ClusterChange, &id, strings.Join(changed, ", "))
	})
}

// Admits returns the refusal that Change would give a patch.
func (r Record) Admits(patch values.Record) error {
	_, err := r.apply(patch)
	return err
}

func (r *Record) apply(patch values.Record) (changed []string, err error) {
	for _, field := range slices.Sorted(maps.Keys(patch)) {
		switch target, ok := r.optional()[field]; {
		case !ok && patch[field] != r.Fields()[field]:
			return nil, refusal.Invalid.Errorf("%s is part of the cluster's ID and cannot change. Add a new cluster instead.", field)
		case ok && *target != patch[field]:
			*target = patch[field]
			changed = append(changed, string(field))
		}
	}
	return changed, r.validate()
}

// Delete removes a record with its settings and runs, and revokes its keys and commands. What is installed stays.
func (s *Store) Delete(ctx context.Context, actor auth.Actor, id uuid.UUID) error {
	if err := actor.RequireOn(id, auth.Operate); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		name, err := tx.ClusterDelete(ctx, id)
		if postgres.NoRow(err) {
			return ErrNotFound
		} else if err != nil {
			return fmt.Errorf("delete cluster %s: %w", id, err)
		}
		revoked, err := tx.APIKeyRevokeByCluster(ctx, id)
		if err != nil {
			return fmt.Errorf("revoke the keys of cluster %s: %w", id, err)
		}
		return actor.Record(ctx, tx, audit.ClusterDelete, &id, fmt.Sprintf("%s; keys revoked: %d", name, revoked))
	})
}
