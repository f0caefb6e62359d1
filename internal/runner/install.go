package runner

import (
	"context"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// step is a step of the plan, with what its preflight has prepared.
type step struct {
	plan.Step
	// number is its place in the plan, from 1.
	number  int
	release *release
	change  helm.Change
	// customer holds the values between the console's layers, and redactor hides them in errors.
	customer values.Tree
	redactor redactor

	crds, objects, overlays []*kube.Object
	// outdatedCRDs are those of crds that differed from the cluster's before the run.
	outdatedCRDs []*kube.Object
	report       plan.Report
	// liveEdits names the objects that would change, whatever the diff says. It is filled only for a plan.
	liveEdits []string
}

// install does an install or an upgrade. Every step is checked before the first one changes anything.
func (r *runner) install(ctx context.Context) error {
	if err := r.observe(ctx); err != nil {
		return err
	}
	planned, err := r.getPlan(ctx)
	if err != nil {
		return err
	}
	steps, err := r.preflight(ctx, planned)
	if err != nil {
		return err
	}
	if err := r.approve(ctx); err != nil {
		return err
	}
	carryOut, done := r.apply, planned.Done
	if r.isPlan() {
		carryOut, done = r.showChanges, planDone
	}
	for _, each := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := carryOut(ctx, each); err != nil {
			return err
		}
	}
	r.out.Say(done)
	return nil
}

const planDone = "This was a plan. Nothing was changed."
