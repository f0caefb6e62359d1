package run

import (
	"context"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Approve judges the reports on each step of the plan. If they pass, and the run is not a plan, it binds the record
// and gives the run the sole right to change its releases.
func (s *Service) Approve(ctx context.Context, caller Caller, form Form) (reply Reply, err error) {
	seen, err := parseFacts(form["facts"])
	if err != nil {
		return Reply{}, err
	}
	err = s.withRun(ctx, caller, func(run *active) error {
		if run.plan.KubeSystemUID != seen.kubeSystemUID {
			return refusal.Conflict.Errorf("This run has no plan for this cluster.")
		}
		if reply, err = preflight(run.plan, run.request.Options, seen, form); err != nil || run.request.Options.PlanOnly {
			return run.withTerraformHint(err)
		}
		if rivals, err := run.rivals(ctx); err != nil {
			return err
		} else if len(rivals) > 0 {
			return errRival(rivals[0])
		}
		if err := run.cluster.Bind(ctx, run.tx, caller.actor, seen.kubeSystemUID); err != nil {
			return err
		}
		if err := run.tx.RunApprove(ctx, db.RunApproveParams{ID: run.row.ID, Components: run.componentNames()}); err != nil {
			return fmt.Errorf("approve run %d: %w", run.row.ID, err)
		}
		return run.adoptLiveVersions(ctx, seen)
	})
	return reply, err
}

// withTerraformHint adds to the refusal of a first install what someone whose Pre Run is in Terraform cannot guess.
func (a *active) withTerraformHint(err error) error {
	if !refusal.Invalid.Is(err) || a.claims.Kind != InstallNA || a.cluster.Settings.PreRun() != "" {
		return err
	}
	return refusal.Invalid.Errorf("%v\nThis cluster has no Pre Run yet, and Terraform saves pre_run_command only after the first install. Save it in the console first, "+
		"in Settings or with `cloudpilot-console pre-run save %s FILE`, and apply again.", err, a.cluster.ID)
}

// adoptLiveVersions corrects what the console remembers by what is in the cluster.
func (a *active) adoptLiveVersions(ctx context.Context, seen facts) error {
	for _, component := range a.claims.Kind.components(a.cluster.Provider) {
		good, _ := seen.history(component).good()
		if version := good.chartVersion(); version != nil {
			a.cluster.Installed[component] = cluster.Installed{Version: version.Original(), At: time.Now(), Applied: a.cluster.Installed[component].Applied}
		} else {
			delete(a.cluster.Installed, component)
		}
	}
	return a.cluster.StoreInstalled(ctx, a.tx)
}
