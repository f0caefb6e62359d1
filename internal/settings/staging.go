package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// SaveAs makes a locked cluster equal to a copy that has other settings, value sets, pins or withheld releases.
// The caller has checked the copy.
func (c Stored) SaveAs(ctx context.Context, tx *db.Queries, actor auth.Actor, next Stored) error {
	if err := c.saveWithheld(ctx, tx, next.Withheld); err != nil {
		return err
	}
	c.Withheld = next.Withheld
	if _, err := c.saveRevision(ctx, tx, actor, next.Settings, nil); err != nil {
		return err
	}
	if slices.Equal(c.Sets.IDs(), next.Sets.IDs()) && maps.Equal(c.Pins, next.Pins) {
		return nil
	}
	return next.SaveSets(ctx, tx, c.ID)
}

// WithheldBut returns the releases that stay withheld from a cluster that has been given one.
func (c Current) WithheldBut(given string) []string {
	isGiven := func(version string) bool { return catalog.BareVersion(version) == catalog.BareVersion(given) }
	return slices.DeleteFunc(slices.Clone(c.Withheld), isGiven)
}

func (c Stored) saveWithheld(ctx context.Context, tx *db.Queries, withheld []string) error {
	if slices.Equal(c.Withheld, withheld) {
		return nil
	}
	if err := tx.ClusterUpdateWithheld(ctx, db.ClusterUpdateWithheldParams{ID: c.ID, WithheldReleases: withheld}); err != nil {
		return fmt.Errorf("withhold releases from cluster %s: %w", c.ID, err)
	}
	return nil
}

// HasStagedSet reports whether a cluster has had its turn in a value set's rollout that is still going.
func (s *Store) HasStagedSet(ctx context.Context, of Stored) (bool, error) {
	ids := slices.DeleteFunc(slices.Collect(maps.Values(of.Pins)), func(id int64) bool { return id == 0 })
	pinned, err := s.sets.Load(ctx, s.db.Queries, ids)
	return slices.ContainsFunc(pinned, func(set valueset.Set) bool { return set.Staged }), err
}

// SaveSets gives its value sets and pins to some locked clusters.
func (c Current) SaveSets(ctx context.Context, tx *db.Queries, ids ...uuid.UUID) error {
	params := db.ClusterUpdateValueSetsParams{Ids: ids, ValueSets: c.Sets.IDs()}
	if len(c.Pins) > 0 {
		params.PinnedSets, _ = json.Marshal(c.Pins) // Names and numbers cannot fail.
	}
	if err := tx.ClusterUpdateValueSets(ctx, params); err != nil {
		return fmt.Errorf("give clusters their value sets: %w", err)
	}
	return nil
}
