package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Installed is what is known of a component in a cluster.
type Installed struct {
	Version string `json:"version"`
	// At is when a run last applied or found it.
	At time.Time `json:"at"`
	// Applied is zero for a release that a run found there, and that no install or manual upgrade has touched.
	Applied plan.Inputs `json:"applied,omitzero"`
}

// StoreInstalled writes the Installed field of a locked cluster.
func (c Cluster) StoreInstalled(ctx context.Context, tx *db.Queries) error {
	encoded, err := json.Marshal(c.Installed)
	if err != nil {
		return fmt.Errorf("encode what is installed: %w", err)
	}
	if err := tx.ClusterUpdateInstalled(ctx, db.ClusterUpdateInstalledParams{ID: c.ID, Installed: encoded}); err != nil {
		return fmt.Errorf("store what is installed on cluster %s: %w", c.ID, err)
	}
	return nil
}
