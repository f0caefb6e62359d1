package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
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
			if *carried != "" && *carried != stored.shown()[field] {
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
		NaRelease: record.NARelease.Name, NaNamespace: record.NARelease.Namespace,
		WaRelease: record.WARelease.Name, WaNamespace: record.WARelease.Namespace,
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
		NameField(component.NA): &r.NARelease.Name, NamespaceField(component.NA): &r.NARelease.Namespace,
		NameField(component.WA): &r.WARelease.Name, NamespaceField(component.WA): &r.WARelease.Namespace,
	}
}

// shown returns every field, with its default where it has one.
func (r Record) shown() values.Record {
	fields := r.Fields()
	for _, name := range component.All {
		maps.Copy(fields, ReleaseFields(name, r.Release(name)))
	}
	return fields
}

// Patch changes some fields of a record.
type Patch struct {
	// Fields holds the new values; "" unsets one. A field that makes the ID is accepted only with the value that it has.
	Fields values.Record
	// BaseRevision, if set, must be the record's revision.
	BaseRevision *int64
	// Was holds the values that the author saw. A field that has been given another since is not overwritten.
	Was values.Record
}

// Change edits a record. An edit that changes nothing makes no revision.
func (s *Store) Change(ctx context.Context, actor auth.Actor, id uuid.UUID, patch Patch) error {
	if err := actor.RequireOn(id, auth.Operate); err != nil {
		return err
	}
	return s.db.Transact(ctx, func(tx *db.Queries) error {
		stored, err := lock(ctx, tx, id)
		if err != nil {
			return err
		}
		return stored.Change(ctx, tx, actor, patch)
	})
}

// Change edits the record of a locked cluster.
func (c *Cluster) Change(ctx context.Context, tx *db.Queries, actor auth.Actor, patch Patch) error {
	before := c.Record
	changes, err := c.apply(patch)
	if err != nil || len(changes) == 0 {
		return err
	}
	if err := c.storeEdit(ctx, tx, actor.Name, changes); err != nil {
		return err
	}
	c.RecordRevision++
	for _, name := range c.moved(before) {
		c.forgetRelease(name)
		if err := c.StoreState(ctx, tx); err != nil {
			return err
		}
	}
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = string(change.Field)
	}
	return actor.Record(ctx, tx, audit.ClusterChange, &c.ID, strings.Join(names, ", "))
}

// Patched returns the record that Change would make of a patch, or its refusal.
func (c Cluster) Patched(patch Patch) (Record, error) {
	_, err := c.apply(patch)
	return c.Record, err
}

// Admits returns the refusal that Change would give a patch.
func (c Cluster) Admits(patch Patch) error {
	_, err := c.Patched(patch)
	return err
}

// ErrEditedMeanwhile is the refusal of a patch that would overwrite an edit which its author has not seen.
var ErrEditedMeanwhile = refusal.Conflict.Errorf("Someone has edited the record since you read it. Read it again, and reapply your edit.")

func (c *Cluster) apply(patch Patch) (changes []FieldChange, err error) {
	if patch.BaseRevision != nil && *patch.BaseRevision != c.RecordRevision {
		return nil, ErrEditedMeanwhile
	}
	before := c.Record
	for _, field := range slices.Sorted(maps.Keys(patch.Fields)) {
		wanted := patch.Fields[field]
		target, optional := c.optional()[field]
		was, seen := patch.Was[field]
		switch {
		case !optional && wanted != c.Fields()[field]:
			return nil, refusal.Invalid.Errorf("%s is part of the cluster's ID and cannot change. Add a new cluster instead.", field)
		case !optional || *target == wanted:
		case isReleaseField(field) && wanted == before.shown()[field]: // It names the default.
		case seen && was != *target:
			return nil, ErrEditedMeanwhile
		default:
			changes = append(changes, FieldChange{Field: field, From: *target, To: wanted})
			*target = wanted
		}
	}
	return changes, cmp.Or(c.validate(), c.checkMovable(before))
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
