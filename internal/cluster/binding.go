package cluster

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// CheckBinding refuses if the record is bound to another Kubernetes cluster than this one, or this one to another record.
func (c Cluster) CheckBinding(ctx context.Context, tx *db.Queries, actor auth.Actor, kubeSystemUID string) error {
	if c.KubeSystemUID == kubeSystemUID {
		return nil
	}
	if c.KubeSystemUID != "" {
		return refusal.Conflict.Errorf(
			"The record %q is bound to another Kubernetes cluster (kube-system UID %s; this one has %s). Switch to the right kube context. "+
				"If the cluster was rebuilt, DELETE /api/v1/clusters/%s/binding undoes the binding.", c.Name, c.KubeSystemUID, kubeSystemUID, c.ID)
	}
	row, err := tx.ClusterGetByBinding(ctx, kubeSystemUID)
	other, err := FromRow(tx.Keys(), row, err)
	if refusal.NotFound.Is(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("look up a binding: %w", err)
	}
	name, id := "another record", "{its ID}"
	if other.SeenBy(actor) {
		name, id = fmt.Sprintf("another record, %q", other.Name), other.ID.String()
	}
	return refusal.Conflict.Errorf("This Kubernetes cluster is bound to %s. Switch to the right kube context, or use that record's command. "+
		"If that binding is wrong, DELETE /api/v1/clusters/%s/binding undoes it.", name, id)
}

// Bind ties a locked record to a Kubernetes cluster, unless CheckBinding refuses.
func (c Cluster) Bind(ctx context.Context, tx *db.Queries, actor auth.Actor, kubeSystemUID string) error {
	if err := c.CheckBinding(ctx, tx, actor, kubeSystemUID); err != nil || c.KubeSystemUID == kubeSystemUID {
		return err
	}
	err := tx.ClusterBind(ctx, db.ClusterBindParams{ID: c.ID, KubeSystemUID: kubeSystemUID})
	if postgres.Violates(err, "cluster_binding_unique") {
		return refusal.Conflict.Errorf("This Kubernetes cluster has just been bound to another record. Run the command again to see which.")
	} else if err != nil {
		return fmt.Errorf("bind cluster %s: %w", c.ID, err)
	}
	// While it was unbound, a plan may have looked at another cluster.
	for name, state := range c.States {
		if state.SeenIn != "" && state.SeenIn != kubeSystemUID {
			c.forget(name)
		}
	}
	if err := c.StoreState(ctx, tx); err != nil {
		return err
	}
	return actor.Record(ctx, tx, audit.ClusterBind, &c.ID, "kube-system UID "+kubeSystemUID)
}

// Unbind frees a locked record for a rebuilt cluster, and forgets what was seen in the old one.
func (c Cluster) Unbind(ctx context.Context, tx *db.Queries, actor auth.Actor) error {
	if c.KubeSystemUID == "" && len(c.States) == 0 {
		return nil
	}
	if err := tx.ClusterUnbind(ctx, c.ID); err != nil {
		return fmt.Errorf("unbind cluster %s: %w", c.ID, err)
	}
	if err := tx.ClusterNodesDelete(ctx, c.ID); err != nil {
		return fmt.Errorf("forget the nodes of cluster %s: %w", c.ID, err)
	}
	return actor.Record(ctx, tx, audit.ClusterUnbind, &c.ID, "kube-system UID "+cmp.Or(c.KubeSystemUID, "none"))
}

// BoundTo returns the cluster that is bound to a kube-system UID, to an actor who may get its commands.
func (s *Store) BoundTo(ctx context.Context, actor auth.Actor, kubeSystemUID string) (Cluster, error) {
	row, err := s.db.ClusterGetByBinding(ctx, kubeSystemUID)
	found, err := FromRow(s.db.Keys(), row, err)
	if refusal.NotFound.Is(err) || err == nil && !found.SeenBy(actor) {
		return Cluster{}, refusal.NotFound.Errorf("No record that this command's key can see is bound to this Kubernetes cluster. " +
			"Check the kube context. If the cluster is new to this console, connect it first, as with `cloudpilot-console command connect --provider P --name N`.")
	}
	if err != nil {
		return Cluster{}, err
	}
	return found, actor.Require(auth.Operate)
}
