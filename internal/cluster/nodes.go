package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// RecordNodes keeps the nodes that the cluster has just reported, in place of the last ones.
func (c Cluster) RecordNodes(ctx context.Context, tx *db.Queries, nodes placement.PackedNodes) error {
	if err := nodes.Check(); err != nil {
		return refusal.Invalid.Errorf("The cluster's nodes cannot be kept: %v.", err)
	}
	encoded, err := json.Marshal(nodes)
	if err != nil {
		return fmt.Errorf("encode nodes: %w", err)
	}
	if err := tx.ClusterNodesPut(ctx, db.ClusterNodesPutParams{ClusterID: c.ID, Nodes: encoded}); err != nil {
		return fmt.Errorf("store the nodes of cluster %s: %w", c.ID, err)
	}
	return nil
}

// Nodes returns the nodes that the cluster last reported, and when. They are nil if it never has.
func (s *Store) Nodes(ctx context.Context, id uuid.UUID) ([]placement.Node, time.Time, error) {
	return ReadNodes(ctx, s.db.Queries, id)
}

// ReadNodes is Store.Nodes for a caller that may be in a transaction.
func ReadNodes(ctx context.Context, queries *db.Queries, id uuid.UUID) ([]placement.Node, time.Time, error) {
	row, err := queries.ClusterNodesGet(ctx, id)
	if postgres.NoRow(err) {
		return nil, time.Time{}, nil
	} else if err != nil {
		return nil, time.Time{}, fmt.Errorf("read the nodes of cluster %s: %w", id, err)
	}
	nodes, err := decodeNodes(row.Nodes)
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("decode the nodes of cluster %s: %w", id, err)
	}
	return nodes, row.ReportedAt, nil
}

// decodeNodes reads a packed list, or the plain array that was stored until database format 4.
func decodeNodes(stored []byte) (nodes []placement.Node, err error) {
	if bytes.HasPrefix(stored, []byte("[")) {
		err = json.Unmarshal(stored, &nodes)
		return nodes, err
	}
	var packed placement.PackedNodes
	if err := json.Unmarshal(stored, &packed); err != nil {
		return nil, err
	}
	return packed.Unpack(), nil
}

// RegionOf returns the region that the nodes are labelled with, or "".
func RegionOf(nodes []placement.Node) string {
	for _, node := range nodes {
		if region := cloud.RegionLabel(node.Labels); region != "" {
			return region
		}
	}
	return ""
}
