package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// New returns the cluster that adding a record would make, or the record's refusal.
func New(record Record) (Cluster, error) {
	return Cluster{
		Record: record, ID: record.DeriveID(), CreatedAt: time.Now(),
		Installed: map[component.Name]Installed{}, States: map[component.Name]State{}, Configuration: Configuration{},
	}, record.Validate()
}

// CheckAgrees refuses a record that is added again with another value for an optional field or a label.
func (c Cluster) CheckAgrees(again Record) error {
	if err := again.Validate(); err != nil {
		return err
	}
	const differs = "Cluster %s exists, with another %s. Change that with PATCH /clusters/%[1]s."
	for field, carried := range again.optional() {
		if *carried != "" && *carried != c.Shown()[field] {
			return refusal.Conflict.Errorf(differs, c.ID, field)
		}
	}
	for _, key := range again.Labels.Keys() {
		if labelText(again.Labels, key) != labelText(c.Labels, key) {
			return refusal.Conflict.Errorf(differs, c.ID, values.LabelField(key))
		}
	}
	return nil
}

// Insert adds a record with its value sets, unless the cluster exists. tx has to hold the sets.
func Insert(ctx context.Context, tx *db.Queries, actor auth.Actor, record Record, sets valueset.Sets,
) (inserted bool, err error) {
	if err := record.Validate(); err != nil {
		return false, err
	}
	id := record.DeriveID()
	count, err := tx.ClusterInsert(ctx, db.ClusterInsertParams{
		ID: id, Name: record.Name, Provider: string(record.Provider), Region: record.Region, AccountID: record.AccountID,
		ProjectID: record.ProjectID, Location: record.Location,
		Identity: record.Identity, ProviderClusterID: record.ProviderClusterID,
		NaRelease: record.NARelease.Name, NaNamespace: record.NARelease.Namespace,
		WaRelease: record.WARelease.Name, WaNamespace: record.WARelease.Namespace,
		Labels: record.encodedLabels(), ValueSets: sets.IDs(),
	})
	if err != nil {
		return false, fmt.Errorf("add cluster %s: %w", id, err)
	} else if count == 0 {
		return false, nil
	}
	detail := fmt.Sprintf("%s (%s, %s)", record.Name, record.Provider, record.Region)
	return true, actor.Record(ctx, tx, audit.ClusterAdd, &id, detail)
}

func (r Record) encodedLabels() []byte {
	if len(r.Labels) == 0 {
		return []byte("{}")
	}
	encoded, _ := json.Marshal(r.Labels) // They are strings.
	return encoded
}

// Remove deletes a record with its settings and runs, and revokes its keys and commands. What is installed stays.
func Remove(ctx context.Context, tx *db.Queries, actor auth.Actor, id uuid.UUID) error {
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
}
