package run

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// recordEvent writes an audit event that refers to a run.
func recordEvent(ctx context.Context, tx *db.Queries, caller command.Caller, run int64, action audit.Action,
	detail string,
) error {
	return caller.Actor.RecordEvent(ctx, tx, audit.Event{
		Action: action, ClusterID: &caller.Cluster, Detail: fmt.Sprintf("run %d: %s", run, detail),
		Ref: audit.Ref{Kind: audit.Run, Number: run},
	})
}
