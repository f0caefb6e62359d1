package runner

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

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
	// outdatedCRDs are those of crds that it applies.
	outdatedCRDs []*kube.Object
	// newNamespaces says which of its objects' namespaces do not exist yet.
	newNamespaces map[string]bool
	report        plan.Report
	// workloads holds the object of each of the report's.
	workloads []runtime.Object

	// A component's last step has what all of them do to its objects, and to the release's own chart and values.
	changes   []change
	ofRelease change
}

// install does an install, an upgrade or a rollback. Every step is checked before the first one changes anything.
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
	if r.isPlan() {
		return r.showPlan(ctx, steps)
	}
	if err := r.checkDrift(steps); err != nil {
		return err
	}
	if err := r.checkInNewNamespace(ctx, steps); err != nil {
		return err
	}
	if err := r.approve(ctx); err != nil {
		return err
	}
	for _, each := range steps {
		r.warnOfUndoneEdits(each)
	}
	for i, each := range steps {
		if err := r.apply(ctx, each); err != nil {
			r.staying = whatStays(steps[:i])
			return plan.Fault(err, each.Component)
		}
	}
	r.out.Say(planned.Done)
	return nil
}

// showPlan prints the diff even if a run would be refused for drift, since that shows what the edits are.
func (r *runner) showPlan(ctx context.Context, steps []*step) error {
	if err := r.checkInNewNamespace(ctx, steps); err != nil {
		return err
	}
	for _, each := range steps {
		r.showChanges(each)
	}
	if err := r.checkDrift(steps); err != nil {
		return err
	}
	r.out.Say(planDone)
	return nil
}

// whatStays describes the steps that were done before one failed, which nothing undoes.
func whatStays(done []*step) (sentences []string) {
	var first *step
	for i, s := range done {
		if s.First {
			first = s
		}
		if i+1 < len(done) && !done[i+1].First {
			continue
		}
		if s.Returns() {
			sentences = append(sentences, fmt.Sprintf("The %s stays rolled back, at %s. The next rollback does the rest.",
				s.Component.Spec().Title, s.Chart.Version))
			continue
		}
		was := ""
		if first.From != "" && first.From != s.Chart.Version {
			was = ", where it was at " + first.From
		}
		sentences = append(sentences, fmt.Sprintf("The %s stays changed: it is at %s with this run's values%s.",
			s.Component.Spec().Title, s.Chart.Version, was))
	}
	return sentences
}

const planDone = "This was a plan. Nothing was changed."
