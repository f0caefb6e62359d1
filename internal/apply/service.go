// Package apply exports the fleet as files, makes the console agree with such files, and gives many clusters the
// same settings. It works out what differs, and package changeset checks and stores that.
package apply

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// batchSize is how many clusters one query reads.
const batchSize = 200

// Service exports and applies.
type Service struct {
	DB       *postgres.DB
	Releases *store.Releases
	Sets     *valueset.Store
	Settings *settings.Store
	Changes  *changeset.Service
}

// state is what the console held at one moment.
type state struct {
	clusters []settings.Stored
	sets     valueset.Sets
}

// snapshot reads all within an actor's limit. For a key that is limited to a cluster, that is no value set,
// and for one with a selector only its own.
func (s *Service) snapshot(ctx context.Context, actor auth.Actor) (now state, err error) {
	err = s.DB.Snapshot(ctx, func(queries *db.Queries) error {
		if actor.ClusterID != nil {
			now.clusters, err = s.readClusters(ctx, queries, []uuid.UUID{*actor.ClusterID})
			return err
		}
		if now.sets, err = s.Sets.Current(ctx, queries); err != nil {
			return err
		}
		now.sets = slices.DeleteFunc(now.sets, func(set valueset.Set) bool { return !actor.Covers(set.Selector) })
		ids, err := queries.ClusterListReached(ctx, db.ClusterListReachedParams{Path: actor.Selector.JSONPath()})
		if err != nil {
			return fmt.Errorf("list clusters: %w", err)
		} else if len(ids) > fleetfile.MaxClusters {
			return fleetfile.ErrTooLarge
		}
		now.clusters, err = s.readClusters(ctx, queries, ids)
		return err
	})
	return now, err
}

func (s *Service) readClusters(ctx context.Context, queries *db.Queries, ids []uuid.UUID) ([]settings.Stored, error) {
	var clusters []settings.Stored
	size := 0
	for batch := range slices.Chunk(ids, batchSize) {
		rows, err := queries.ClusterListInOrder(ctx, batch)
		if err != nil {
			return nil, fmt.Errorf("read clusters: %w", err)
		}
		for _, row := range rows {
			stored, err := s.Settings.FromRow(ctx, queries, row)
			if err != nil {
				return nil, err
			}
			if size += stored.Settings.Size(); size > fleetfile.MaxBytes {
				return nil, fleetfile.ErrTooLarge
			}
			clusters = append(clusters, stored)
		}
	}
	return clusters, nil
}
