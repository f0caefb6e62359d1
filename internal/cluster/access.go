package cluster

import (
	"context"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Query returns a cluster's row, and may lock it.
type Query func(context.Context, uuid.UUID) (db.Cluster, error)

// Read returns a cluster's row to an actor who sees it. Every call that names a cluster by its ID goes through here.
// The refusal is the same for a cluster that the actor does not see as for one that does not exist.
func Read(ctx context.Context, actor auth.Actor, id uuid.UUID, query Query) (db.Cluster, error) {
	if err := RefuseOther(actor, id); err != nil {
		return db.Cluster{}, err
	}
	row, err := query(ctx, id)
	if err != nil {
		return db.Cluster{}, ReadError(err)
	} else if actor.Selector.Empty() {
		return row, nil
	}
	record, err := RecordOf(row)
	if err != nil {
		return db.Cluster{}, err
	} else if !record.SeenBy(actor) {
		return db.Cluster{}, ErrNotFound
	}
	return row, nil
}

// RefuseOther refuses a key that is limited to another cluster, before anything is read. It knows no labels, so a
// cluster that passes may still be one that the actor does not see.
func RefuseOther(actor auth.Actor, id uuid.UUID) error {
	if actor.ClusterID != nil && *actor.ClusterID != id {
		return refusal.Forbidden.Errorf("This key is limited to cluster %s.", actor.ClusterID)
	}
	return nil
}

// SeenBy reports whether a stored cluster is within an actor's limit.
func (c Cluster) SeenBy(actor auth.Actor) bool {
	return !actor.Limited() || actor.Sees(c.ID, c.Selectable())
}

// SeenBy reports whether the cluster would be within an actor's limit, if it were stored.
func (r Record) SeenBy(actor auth.Actor) bool {
	return !actor.Limited() || actor.Sees(r.DeriveID(), r.Selectable())
}

// CheckWithin refuses a record that is added or relabelled, if the actor would not see it.
func (r Record) CheckWithin(actor auth.Actor) error {
	if err := RefuseOther(actor, r.DeriveID()); err != nil || r.SeenBy(actor) {
		return err
	}
	return refusal.Forbidden.Errorf("You are limited to the clusters that match %q, and this cluster's labels would "+
		"not. Give it labels that match.", actor.Selector)
}

// ErrCannotAdd is the refusal of a record whose ID is that of a cluster which the actor does not see.
var ErrCannotAdd = refusal.Forbidden.Errorf(
	"You may not add a cluster with this provider, name, region and account. Check those, or ask an admin.")
