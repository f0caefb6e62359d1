package run

import (
	"context"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

var errNoPlan = refusal.Conflict.Errorf("This run has no plan for this cluster.")

// Preflight returns a run's steps and their preflight, for the shell installer, which cannot judge its own reports.
// That installer knows only the default releases.
func (s *Service) Preflight(ctx context.Context, caller command.Caller, facts plan.Facts) (steps []plan.Step, preflight plan.Preflight, err error) {
	err = s.withRun(ctx, caller, func(run *active) error {
		if run.plan.KubeSystemUID != facts.KubeSystemUID {
			return errNoPlan
		}
		for _, stored := range run.plan.Steps {
			step := stored.outline()
			step.Release = step.Component.Spec().DefaultRelease
			steps = append(steps, step)
		}
		preflight = plan.Preflight{Facts: facts, SkipPlacement: run.request.Options.SkipPlacement, Hint: run.plan.RefusalHint}
		return nil
	})
	return steps, preflight, err
}

// Approve ends a preflight that has passed. Unless the run is a plan, it binds the record, and gives the run the
// sole right to change its releases.
func (s *Service) Approve(ctx context.Context, caller command.Caller, asked protocol.ApproveRequest) error {
	if err := protocol.CheckUID(asked.KubeSystemUID); err != nil {
		return err
	}
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return err
	}
	return s.withRun(ctx, caller, func(run *active) error {
		if run.plan.KubeSystemUID != asked.KubeSystemUID {
			return errNoPlan
		}
		if run.changesNothing() {
			return nil
		}
		if err := run.turnAwayUnwanted(ctx, published); err != nil || run.refused != nil {
			return err
		}
		if err := checkSameReleases(ctx, run.tx, caller, run.cluster); err != nil {
			return err
		}
		if err := run.takeLock(ctx); err != nil || run.refused != nil {
			return err
		}
		if err := run.cluster.Bind(ctx, run.tx, caller.Actor, asked.KubeSystemUID); err != nil {
			return err
		}
		return run.recordIntent(ctx)
	})
}
