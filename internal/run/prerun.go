package run

import (
	"context"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// preRunJournal is the whole history of a run that stopped in Pre Run. Pre Run's own output may hold secrets.
var preRunJournal = protocol.Journal{Events: []protocol.Event{
	{Type: protocol.Step, Text: "Pre Run"},
	{Type: protocol.Failure, Text: "Pre Run failed or exited, so the installer did not start. Its output stayed in the terminal."},
	{Type: protocol.End, Number: 1},
}}

// FailInPreRun records a run that ended before its installer could start one.
func (s *Service) FailInPreRun(ctx context.Context, caller command.Caller, asked protocol.StartRequest) error {
	if !slices.Contains(plan.RunKinds, caller.Kind) || caller.Agent != nil {
		return command.ErrWrongKind
	}
	options, _ := inputs.Parse(asked.Variables) // Only whether it was a plan matters.
	err := s.db.Transact(ctx, func(tx *db.Queries) (err error) {
		if _, err = s.lockCluster(ctx, tx, caller); err != nil {
			return err
		}
		caller.Run, err = insertRun(ctx, tx, caller, request{Releases: caller.Releases, Options: options})
		return err
	})
	if err != nil {
		return err
	}
	s.metrics.started.WithLabelValues(string(caller.Kind)).Inc()
	_, err = s.Progress(ctx, caller, preRunJournal)
	return err
}
