package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// subject is what a rollout changes: the target release, or a value set. The methods that return a cluster
// return a copy, and store nothing.
type subject interface {
	// reaches reports whether the change is about a cluster.
	reaches(of traits) bool
	// concerns lists the components to which a turn makes a difference.
	concerns(before, given plan.Desired) []component.Name
	// hold returns a cluster as it has to be while it waits, so as to see nothing of the change.
	hold(of settings.Stored) settings.Stored
	// give returns a cluster as its turn leaves it, and takeBack as it was before.
	give(ctx context.Context, of settings.Stored) (settings.Stored, error)
	takeBack(ctx context.Context, of settings.Stored, previous Previous) (settings.Stored, error)
	// isGiven reports whether a cluster should have the change.
	isGiven(of settings.Stored) bool
	// lackedBy reports whether an installed component has yet to apply the change.
	lackedBy(status fleet.Status) bool
	// whyNoAgent says why a cluster's agent would not apply the change, or returns "".
	whyNoAgent(agent cluster.Agent, of cluster.Cluster, desired plan.Desired) string
	// lift returns what a rollback still holds back, once someone has asked for this change.
	lift(hold plan.Hold) plan.Hold
	// finish ends a rollout that has succeeded.
	finish(ctx context.Context, author auth.Actor) error
}

// scope is what one look at the database needs: a transaction or the pool, and the releases as they then were.
type scope struct {
	*Service
	queries   *db.Queries
	published catalog.Catalog
}

// batchSize is how many clusters are in memory at a time.
const batchSize = 100

// reader returns the rows of some clusters, and may lock them.
type reader func(context.Context, []uuid.UUID) ([]db.Cluster, error)

// eachBatch calls visit with those of some clusters that still exist.
func (s scope) eachBatch(ctx context.Context, read reader, ids []uuid.UUID, visit func([]settings.Stored) error) error {
	for batch := range slices.Chunk(ids, batchSize) {
		rows, err := read(ctx, batch)
		if err != nil {
			return fmt.Errorf("read clusters: %w", err)
		}
		clusters := make([]settings.Stored, len(rows))
		for i, row := range rows {
			if clusters[i], err = s.Settings.FromRow(ctx, s.queries, row); err != nil {
				return err
			}
		}
		if err := visit(clusters); err != nil {
			return err
		}
	}
	return nil
}

// turned returns a cluster as its turn leaves it. Starting a rollout asks for its change even where that has failed or
// was rolled back before. A rollback of anything else still holds.
func turned(ctx context.Context, subject subject, of settings.Stored) (settings.Stored, error) {
	of.Cluster = of.Clone()
	for name, state := range of.States {
		state.Attempt, state.Repairs, state.Past.Hold = plan.Attempt{}, plan.Repairs{}, subject.lift(state.Past.Hold)
		of.States[name] = state
	}
	return subject.give(ctx, of)
}

// rewrite locks some clusters, and stores what edit makes of each.
func (s scope) rewrite(ctx context.Context, actor auth.Actor, ids []uuid.UUID,
	edit func(settings.Stored) (settings.Stored, error),
) error {
	return s.eachBatch(ctx, s.queries.ClusterLockByID, ids, func(clusters []settings.Stored) error {
		for _, locked := range clusters {
			edited, err := edit(locked)
			if err == nil {
				err = locked.SaveAs(ctx, s.queries, actor, edited)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
