package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// unknownLabel stands for the region or account of a cluster that has none.
const unknownLabel = "default"

// Connect binds a Kubernetes cluster to the record that it describes, which is added if there is none.
// A record that was made in advance is kept as it is, with its settings.
func (s *Store) Connect(ctx context.Context, actor auth.Actor, found Record, kubeSystemUID string, nodes []placement.Node,
	installs map[component.Name][]plan.Controller,
) (connected Cluster, err error) {
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		sets, err := s.sets.Hold(ctx, tx)
		if err != nil {
			return err
		}
		record, err := recognise(ctx, tx, actor, found, kubeSystemUID, nodes)
		if err != nil {
			return err
		}
		sets = sets.Matching(record.Selectable())
		if err := s.mayConnect(ctx, tx, actor, record, sets); err != nil {
			return err
		}
		inserted, err := Insert(ctx, tx, actor, record, sets)
		if err == nil && inserted {
			err = s.OnPlaced.Call(ctx, tx, record.DeriveID())
		}
		if err != nil {
			return err
		}
		if connected, err = lock(ctx, tx, actor, record.DeriveID()); errors.Is(err, ErrNotFound) {
			return ErrCannotAdd
		} else if err != nil {
			return err
		}
		if err := connected.Bind(ctx, tx, actor, kubeSystemUID); err != nil {
			return err
		}
		connected.NoteFound(installs, kubeSystemUID)
		if err := connected.StoreState(ctx, tx); err != nil {
			return err
		}
		return connected.RecordNodes(ctx, tx, placement.Pack(nodes))
	})
	return connected, err
}

// mayConnect refuses a record that is not the actor's to bind, or to add with these value sets.
func (s *Store) mayConnect(ctx context.Context, tx *db.Queries, actor auth.Actor, record Record, sets valueset.Sets,
) error {
	if err := cmp.Or(actor.Require(auth.Operate), RefuseOther(actor, record.DeriveID())); err != nil {
		return err
	} else if actor.Selector.Empty() {
		return nil
	}
	if _, err := Read(ctx, actor, record.DeriveID(), tx.ClusterGet); !errors.Is(err, ErrNotFound) {
		return err
	}
	if !record.SeenBy(actor) {
		return refusal.Forbidden.Errorf("This command is limited to the clusters that match %q, and connecting gives "+
			"a new record no labels. Add the cluster with its labels first, and then connect it.", actor.Selector)
	}
	view, err := s.sets.ViewOf(ctx, tx, actor)
	if err != nil {
		return err
	}
	return view.CheckGains(ctx, record.Selectable(), sets)
}

// recognise returns the stored record that a connecting cluster means, or else the record to add.
func recognise(ctx context.Context, tx *db.Queries, actor auth.Actor, found Record, kubeSystemUID string, nodes []placement.Node) (Record, error) {
	rows, err := tx.ClusterListByName(ctx, db.ClusterListByNameParams{Name: found.Name, Provider: string(found.Provider)})
	if err != nil {
		return Record{}, fmt.Errorf("look up clusters by name: %w", err)
	}
	var candidates []Record
	for _, row := range rows {
		stored, err := FromRow(tx.Keys(), row, nil)
		if err != nil {
			return Record{}, err
		}
		agrees := cmp.Or(found.Region, stored.Region) == stored.Region && cmp.Or(found.AccountID, stored.AccountID) == stored.AccountID
		switch {
		case !agrees || !stored.SeenBy(actor):
		case stored.KubeSystemUID == kubeSystemUID:
			return stored.Record, nil
		// On a cloud, a namesake in another region or account is another cluster, so both have to be known.
		case !found.Provider.HasNA() || found.Region != "" && found.AccountID != "":
			candidates = append(candidates, stored.Record)
		}
	}
	switch {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		return Record{}, refusal.Conflict.Errorf("Several records are named %q. Export CLOUDPILOT_REGION and CLOUDPILOT_ACCOUNT_ID to say which this is.", found.Name)
	}
	return found.completed(nodes)
}

func (r Record) completed(nodes []placement.Node) (Record, error) {
	if r.Provider == values.Universal {
		r.Region, r.AccountID = cmp.Or(r.Region, RegionOf(nodes), unknownLabel), cmp.Or(r.AccountID, unknownLabel)
	}
	switch {
	case r.Region == "":
		return r, refusal.Invalid.Errorf("The cluster's region could not be found. Export CLOUDPILOT_REGION, and run the command again.")
	case r.AccountID == "":
		return r, refusal.Invalid.Errorf("The cluster's account could not be found. Sign in to the cloud's CLI or export CLOUDPILOT_ACCOUNT_ID, and run the command again.")
	case r.Provider == values.GCP && r.ProjectID == "":
		return r, refusal.Invalid.Errorf("The cluster's project could not be found. Set one for gcloud or export CLOUDPILOT_PROJECT_ID, and run the command again.")
	}
	return r, nil
}
