package run

import (
	"context"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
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
	return s.withRun(ctx, caller, func(run *active) error {
		if run.plan.KubeSystemUID != asked.KubeSystemUID {
			return errNoPlan
		}
		if run.request.Options.PlanOnly {
			return nil
		}
		if err := run.takeLock(ctx); err != nil {
			return err
		}
		if err := run.cluster.Bind(ctx, run.tx, caller.Actor, asked.KubeSystemUID); err != nil {
			return err
		}
		return run.recordLiveVersions(ctx, asked.Histories)
	})
}

// recordLiveVersions corrects what the console remembers by what is in the cluster.
func (a *active) recordLiveVersions(ctx context.Context, histories map[component.Name]plan.History) error {
	for _, name := range a.components() {
		deployed, _ := histories[name].Deployed()
		if deployed.Version() == nil {
			delete(a.cluster.Installed, name)
			continue
		}
		a.cluster.Installed[name] = cluster.Installed{Version: deployed.ChartVersion, At: time.Now(), Applied: a.cluster.Installed[name].Applied}
	}
	return a.cluster.StoreInstalled(ctx, a.tx)
}
