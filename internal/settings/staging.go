package settings

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// SaveAs makes a locked cluster equal to a copy that has other settings, value sets, pins or withheld releases.
// The caller has checked the copy.
func (c Stored) SaveAs(ctx context.Context, tx *db.Queries, actor auth.Actor, next Stored) error {
	if _, err := c.saveRevision(ctx, tx, actor, next.Settings, nil); err != nil {
		return err
	}
	if !slices.Equal(c.Withheld, next.Withheld) {
		err := tx.ClusterUpdateWithheld(ctx, db.ClusterUpdateWithheldParams{ID: c.ID, WithheldReleases: next.Withheld})
		if err != nil {
			return fmt.Errorf("withhold releases from cluster %s: %w", c.ID, err)
		}
	}
	if slices.Equal(c.Sets.IDs(), next.Sets.IDs()) && maps.Equal(c.Pins, next.Pins) {
		return nil
	}
	return next.SaveSets(ctx, tx, c.ID)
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
