package settings

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Resolve works out what a cluster should have, from its record, settings and value sets, and the published releases.
// What is installed plays no part.
func Resolve(record cluster.Record, current Current, published catalog.Catalog) plan.Desired {
	settings := current.Settings
	desired := plan.Desired{
		Provider:       record.Provider,
		Record:         record.Fields(),
		Revision:       current.Revision,
		RecordRevision: record.RecordRevision,
		PreRun:         valueOf(settings.PreRunCommand),
		PostRun:        valueOf(settings.PostRunCommand),
		Guards:         current.guards,

		Catalog: published,
		Channel: settings.FollowedChannel(),

		ImageSource:     valueOf(settings.ImageSource),
		StorageClass:    settings.StorageClassName(),
		EnableNodeAgent: settings.EnableNodeAgent,
		AutoUpgrade:     settings.AllowsAutoUpgrade(),
		AutoApply:       settings.AllowsAutoApply(),
		LeaveCRDs:       !settings.ManagesCRDs(),
		StopOnDrift:     valueOf(settings.OnDrift) == Stop,
		OverwriteDrift:  valueOf(settings.OnDrift) == Overwrite,
		Overlays:        settings.NodeOverlays,
		Autoscaler:      settings.Autoscaler,
	}
	for _, name := range record.Provider.Components() {
		desired.Components = append(desired.Components, plan.Component{
			Name: name, Release: record.Release(name), Adoption: settings.Adopted[name],
			Sets: current.Sets.Stored(name), Values: settings.Values(name),
		})
	}
	if !record.Provider.HasNA() {
		desired.UnusedValues = settings.Values(component.NA)
	}
	wanted := valueOf(settings.TargetRelease)
	if wanted == "" {
		published = published.Without(current.Withheld)
	}
	return desired.WithTargets(func(_ component.Name, slot values.Slot) (catalog.Pin, bool) {
		return published.Target(slot, desired.Channel, wanted)
	})
}

// Resolve returns what the cluster should have.
func (c Stored) Resolve(published catalog.Catalog) plan.Desired {
	return Resolve(c.Record, c.Current, published)
}

// with returns the cluster as it would be with other settings, such as a draft's.
func (c Stored) with(settings Settings) Stored {
	c.Settings = settings
	return c
}

// Desired resolves the current settings of a cluster, for an actor who has the permission on it.
func (s *Store) Desired(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission) (Stored, plan.Desired, error) {
	stored, err := s.Open(ctx, actor, id, permission)
	if err != nil {
		return Stored{}, plan.Desired{}, err
	}
	published, err := s.releases.Catalog(ctx)
	return stored, stored.Resolve(published), err
}

// Revisions names what a cluster had at one time.
type Revisions struct {
	Record, Settings int64
	// Sets holds the IDs of the revisions of its value sets.
	Sets []int64
}

// ResolveAt resolves earlier revisions, as a command that was copied then needs them.
func (s *Store) ResolveAt(ctx context.Context, queries *db.Queries, of Stored, at Revisions, published catalog.Catalog,
) (plan.Desired, error) {
	record, errRecord := of.RecordAt(ctx, queries, at.Record)
	settings, errSettings := of.settingsAt(ctx, queries, at.Settings)
	sets, errSets := s.sets.Load(ctx, queries, at.Sets)
	of.Record, of.Revision, of.Settings, of.Sets = record, at.Settings, settings, sets
	return of.Resolve(published), cmp.Or(errRecord, errSettings, errSets)
}
