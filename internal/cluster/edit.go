package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func (r *Record) optional() map[values.Field]*string {
	return map[values.Field]*string{
		values.ProjectID: &r.ProjectID, values.ClusterLocation: &r.Location,
		values.Identity: &r.Identity, values.ProviderClusterID: &r.ProviderClusterID,
		NameField(component.NA): &r.NARelease.Name, NamespaceField(component.NA): &r.NARelease.Namespace,
		NameField(component.WA): &r.WARelease.Name, NamespaceField(component.WA): &r.WARelease.Namespace,
	}
}

// Shown returns every field, with its default where it has one.
func (r Record) Shown() values.Record {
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
	Labels label.Edits
	// ClearLabels removes every label that Labels does not set.
	ClearLabels bool
	// BaseRevision, if set, must be the record's revision.
	BaseRevision *int64
	// Was holds the values that the author saw. A field that has been given another since is not overwritten.
	Was values.Record
}

// PatchTo returns the patch that makes the record equal to another of the same cluster.
func (r Record) PatchTo(wanted Record) Patch {
	patch := Patch{Fields: values.Record{}, Labels: r.Labels.EditsTo(wanted.Labels)}
	for field, value := range wanted.optional() {
		patch.Fields[field] = *value
	}
	return patch
}

// Change edits the record of a locked cluster. An edit that changes nothing makes no revision.
// Only package changeset may change labels, since they choose the cluster's value sets.
func (c *Cluster) Change(ctx context.Context, tx *db.Queries, actor auth.Actor, patch Patch) error {
	before := c.Record
	changes, err := c.apply(patch)
	if err != nil || len(changes) == 0 {
		return err
	}
	if err := c.storeEdit(ctx, tx, actor, changes); err != nil {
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
	return actor.RecordEvent(ctx, tx, audit.Event{
		Action: audit.ClusterChange, ClusterID: &c.ID, Detail: strings.Join(names, ", "),
		Ref: audit.Ref{Kind: audit.RecordEdit, Number: c.RecordRevision},
	})
}

// Patched returns the record that Change would make of a patch, or its refusal.
func (c Cluster) Patched(patch Patch) (Record, error) {
	changes, err := c.apply(patch)
	if len(changes) > 0 {
		c.RecordRevision++
	}
	return c.Record, err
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
		case isReleaseField(field) && wanted == before.Shown()[field]: // It names the default.
		case seen && was != *target:
			return nil, ErrEditedMeanwhile
		default:
			changes = append(changes, FieldChange{Field: field, From: *target, To: wanted})
			*target = wanted
		}
	}
	changes = append(changes, c.relabel(patch)...)
	return changes, cmp.Or(c.Validate(), c.checkMovable(before))
}
