package run

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// watchSeconds is how long a new run waits for an unfinished one to report: several of its heartbeats. It counts
// from the new run's start, since an outage of the console makes every run look silent.
const watchSeconds = 10

// rivals lists the other runs that may be changing a release that this one would change. A plan has none.
func (a *active) rivals(ctx context.Context) ([]db.RunListRivalsRow, error) {
	if a.request.Options.PlanOnly {
		return nil, nil
	}
	rivals, err := a.tx.RunListRivals(ctx, db.RunListRivalsParams{ID: a.row.ID, Components: a.componentNames()})
	if err != nil {
		return nil, fmt.Errorf("list the other runs of cluster %s: %w", a.cluster.ID, err)
	}
	return rivals, nil
}

// watchRivals refuses if a rival is alive, and takes over from those that have stayed silent.
// It reports whether it is too early to tell.
func (a *active) watchRivals(ctx context.Context) (watching bool, err error) {
	rivals, err := a.rivals(ctx)
	if err != nil {
		return false, err
	}
	for _, rival := range rivals {
		switch {
		case rival.Alive:
			return false, errRival(rival)
		case rival.WatchedSeconds < watchSeconds:
			watching = true
		default:
			if err := a.tx.RunPresumeDead(ctx, rival.ID); err != nil {
				return false, fmt.Errorf("take over from run %d: %w", rival.ID, err)
			}
		}
	}
	return watching, nil
}

func errRival(rival db.RunListRivalsRow) error {
	return refusal.Conflict.Errorf("Another run is in progress on the same release: run %d, started by %s. This one changed nothing. "+
		"Wait for that run to end, and run the command again.", rival.ID, rival.StartedBy)
}

func (a *active) componentNames() []string {
	var names []string
	for _, component := range a.claims.Kind.components(a.cluster.Provider) {
		names = append(names, string(component))
	}
	return names
}
