package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// RecordNodes keeps the nodes that the cluster has just reported, in place of the last ones.
func (c Cluster) RecordNodes(ctx context.Context, tx *db.Queries, nodes []placement.Node) error {
	encoded, err := json.Marshal(nodes)
	if err != nil {
		return fmt.Errorf("encode nodes: %w", err)
	}
	if err := tx.ClusterNodesPut(ctx, db.ClusterNodesPutParams{ClusterID: c.ID, Nodes: encoded}); err != nil {
		return fmt.Errorf("store the nodes of cluster %s: %w", c.ID, err)
	}
	return nil
}

// RegionOf returns the region that the nodes are labelled with, or "".
func RegionOf(nodes []placement.Node) string {
	for _, node := range nodes {
		if region := cmp.Or(node.Labels[corev1.LabelTopologyRegion], node.Labels[corev1.LabelFailureDomainBetaRegion]); region != "" {
			return region
		}
	}
	return ""
}
