package settings

import (
	"context"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
)

// Checked is a save that has passed its checks, as a protect.Held carries it.
type Checked struct {
	Before       Stored
	Settings     Settings
	RestoredFrom *int64
	Findings     []check.Finding
	Force        bool
}

// commit stores the save on its locked cluster, unless it has to be proposed. It returns the current revision.
func (c Checked) commit(ctx context.Context, tx *db.Queries, actor auth.Actor) (int64, error) {
	revision, err := c.Before.saveRevision(ctx, tx, actor, c.Settings, c.RestoredFrom)
	if err != nil || revision == c.Before.Revision {
		return revision, err
	}
	gate, err := protect.NewGate(ctx, tx, actor)
	if err != nil {
		return 0, err
	}
	gate.Reaches(c.Before.ID, c.Before.Name, c.Before.Selectable())
	return revision, protect.Pass(ctx, gate, c)
}
