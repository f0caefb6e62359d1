package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// rules numbers the way in which a stored status is worked out. Raise it when the same row and releases come to
	// give another status, and every stored one is worked out again.
	rules = 2
	// refreshBatch bounds the memory that a refresh takes, and how long it holds the lock.
	refreshBatch = 250
	// vacuumAfter is how many refreshed clusters are worth a vacuum.
	vacuumAfter = 5000
)

// storedStatus is a row of cluster_status.
type storedStatus struct {
	ClusterID  uuid.UUID              `json:"cluster_id"`
	Name       string                 `json:"name"`
	Selectable label.Set              `json:"selectable"`
	Conditions []Condition            `json:"conditions"`
	Health     int                    `json:"health"`
	SeenAt     time.Time              `json:"seen_at"`
	Versions   map[values.Slot]string `json:"versions"`
}

func storedStatusOf(overview Overview) storedStatus {
	status := storedStatus{
		ClusterID: overview.ID, Name: overview.Name, Selectable: overview.Selectable(), Conditions: overview.Conditions(),
		SeenAt: overview.ObservedAt(), Versions: map[values.Slot]string{},
	}
	status.Health = healthOf(status.Conditions)
	for _, each := range overview.Components {
		if each.InstalledVersion != "" {
			status.Versions[overview.Provider.Slot(each.Component)] = each.InstalledVersion
		}
	}
	return status
}

// Refresh brings the stored statuses up to every change, of a cluster or a release, that was committed before the
// call. With none, it is one small read. Whatever it has done when ctx ends is kept.
func (f *Fleet) Refresh(ctx context.Context) error {
	if err := f.refresh(ctx); err != nil {
		return fmt.Errorf("refresh the clusters' statuses: %w", err)
	}
	return nil
}

func (f *Fleet) refresh(ctx context.Context) error {
	queries := db.New(f.db.Replanning(f.db.Pool))
	backlog, err := queries.ClusterStatusBacklog(ctx)
	if err == nil && isOutdated(backlog) {
		if err = f.locked(ctx, markAllStale); err == nil {
			backlog, err = queries.ClusterStatusBacklog(ctx)
		}
	}
	// Later marks are left to later calls, or steady writes would keep this one from returning.
	for until := backlog.NewestMark; err == nil && backlog.OldestMark != 0 && backlog.OldestMark <= until; {
		if err = f.refreshOldest(ctx, backlog.CatalogRevision); err == nil {
			backlog, err = queries.ClusterStatusBacklog(ctx)
		}
	}
	return err
}

// KeepUp refreshes ahead of the readers. After many changes it also vacuums: until autovacuum came by, lists would be
// planned for the old rows, and each read would pass over the marks that were deleted.
func (f *Fleet) KeepUp(ctx context.Context) error {
	if err := f.Refresh(ctx); err != nil || f.refreshed.Load() < vacuumAfter {
		return err
	}
	f.refreshed.Store(0)
	_, errVacuum := f.db.Pool.Exec(ctx, "VACUUM (ANALYZE, SKIP_LOCKED) stale_cluster, cluster_status, cluster_tally")
	_, errAnalyze := f.db.Pool.Exec(ctx, "ANALYZE (SKIP_LOCKED) cluster")
	return errors.Join(errVacuum, errAnalyze)
}

// isOutdated accepts the work of a later version, so that two versions do not undo each other's for ever.
func isOutdated(backlog db.ClusterStatusBacklogRow) bool {
	return backlog.CatalogRevision != backlog.CurrentCatalogRevision || backlog.Rules < rules
}

type lockedWork func(ctx context.Context, tx *db.Queries, basis db.ClusterStatusLockRow) error

// locked runs work in a transaction, alone among all replicas. Within one, callers wait without holding a connection.
func (f *Fleet) locked(ctx context.Context, work lockedWork) error {
	if err := f.refreshing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.refreshing.Release(1)
	return pgx.BeginFunc(ctx, f.db.Pool, func(tx pgx.Tx) error {
		queries := db.New(f.db.Replanning(tx))
		basis, err := queries.ClusterStatusLock(ctx)
		if err != nil {
			return err
		}
		return work(ctx, queries, basis)
	})
}

func markAllStale(ctx context.Context, tx *db.Queries, _ db.ClusterStatusLockRow) error {
	// Whoever had the lock before may have done it.
	backlog, err := tx.ClusterStatusBacklog(ctx)
	if err != nil || !isOutdated(backlog) {
		return err
	}
	if err := tx.StaleClusterInsertAll(ctx); err != nil {
		return err
	}
	return tx.ClusterStatusUpdateBasis(ctx, db.ClusterStatusUpdateBasisParams{
		CatalogRevision: backlog.CurrentCatalogRevision, Rules: rules,
	})
}

// refreshOldest refreshes one batch, unless the basis has moved on to another revision of the catalog.
// It reads the clusters after it has taken their marks, so a write that it does not see has left a mark of its own.
func (f *Fleet) refreshOldest(ctx context.Context, catalogRevision int64) error {
	published, err := f.releases.CatalogOf(ctx, catalogRevision)
	if err != nil {
		return err
	}
	return f.locked(ctx, func(ctx context.Context, tx *db.Queries, basis db.ClusterStatusLockRow) error {
		if basis.CatalogRevision != catalogRevision {
			return nil
		}
		ids, err := tx.StaleClusterTake(ctx, refreshBatch)
		if err != nil || len(ids) == 0 {
			return err
		}
		f.refreshed.Add(int64(len(ids)))
		statuses, err := f.statusesOf(ctx, tx, ids, published)
		if err != nil {
			return err
		}
		if err := storeStatuses(ctx, tx, ids, statuses); err != nil || basis.Rules <= rules {
			return err
		}
		// This tells the later version that not all statuses are by its rules.
		return tx.ClusterStatusUpdateBasis(ctx, db.ClusterStatusUpdateBasisParams{
			CatalogRevision: catalogRevision, Rules: rules,
		})
	})
}

func (f *Fleet) statusesOf(
	ctx context.Context, tx *db.Queries, ids []uuid.UUID, published catalog.Catalog,
) ([]storedStatus, error) {
	rows, err := tx.ClusterListInOrder(ctx, ids)
	if err != nil {
		return nil, err
	}
	agents, err := cluster.ReadAgents(ctx, tx, ids...)
	if err != nil {
		return nil, err
	}
	statuses := make([]storedStatus, len(rows))
	for i, row := range rows {
		stored, err := f.settings.FromRow(ctx, tx, row)
		if err != nil {
			return nil, err
		}
		statuses[i] = storedStatusOf(overviewOf(auth.Actor{}, stored, stored.Resolve(published), agents[row.ID]))
	}
	return statuses, nil
}

// storeStatuses replaces those of the clusters, and moves each cluster to its new group in the tally.
func storeStatuses(ctx context.Context, tx *db.Queries, ids []uuid.UUID, statuses []storedStatus) error {
	encoded, err := json.Marshal(statuses)
	if err != nil {
		return err
	}
	left, err := tx.ClusterTallyAdd(ctx, db.ClusterTallyAddParams{ClusterIds: ids, Weight: -1})
	if err != nil {
		return err
	}
	if err := tx.ClusterStatusStore(ctx, db.ClusterStatusStoreParams{ClusterIds: ids, Statuses: encoded}); err != nil {
		return err
	}
	if _, err := tx.ClusterTallyAdd(ctx, db.ClusterTallyAddParams{ClusterIds: ids, Weight: 1}); err != nil {
		return err
	}
	return tx.ClusterTallyDeleteEmpty(ctx, left)
}
