package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// preflight tries every step without changing anything.
func (r *runner) preflight(ctx context.Context, planned plan.Plan) ([]*step, error) {
	steps := make([]*step, len(planned.Steps))
	for i, each := range planned.Steps {
		steps[i] = &step{Step: each, number: i + 1, release: r.releases[each.Component]}
		if err := r.fetch(ctx, steps[i]); err != nil {
			return nil, err
		}
	}
	var reports []plan.Report
	for _, name := range component.All {
		own := slices.DeleteFunc(slices.Clone(steps), func(each *step) bool { return each.Component != name })
		if err := r.checkComponent(ctx, own); err != nil {
			return nil, err
		}
		for _, each := range own {
			reports = append(reports, each.report)
		}
	}

	r.out.Step("Check that the pods fit the nodes")
	nodes, err := r.nodes()
	if err != nil {
		return nil, r.cluster.Unreadable(err)
	}
	preflight := plan.Preflight{Facts: r.facts, Nodes: nodes, SkipPlacement: r.started.Options.SkipPlacement, Hint: planned.RefusalHint}
	warnings, err := preflight.Check(reports)
	r.out.Print(warnings)
	return steps, err
}

// fetch downloads and reads a step's chart, CRDs and overlays.
func (r *runner) fetch(ctx context.Context, s *step) error {
	archive, err := r.console.download(ctx, s.Step, s.Chart.SHA256)
	if err != nil {
		return err
	}
	var crds []byte
	if s.Chart.CRDsSHA256 != "" {
		if crds, err = r.console.download(ctx, s.Step, s.Chart.CRDsSHA256); err != nil {
			return err
		}
	}
	var errChart, errCRDs, errOverlays error
	s.change.Chart, errChart = helmchart.Load(archive)
	s.crds, errCRDs = kube.Parse(string(crds))
	s.overlays, errOverlays = kube.Parse(s.Overlays.Manifest)
	if err := cmp.Or(errChart, errCRDs, errOverlays); err != nil {
		return fmt.Errorf("The files of %s could not be read. %w", s.Title(), err)
	}
	return nil
}

// checkComponent checks one component's values as a save would, and then tries each of its steps against the cluster.
// The cluster has the last word on a finding about the chart or its objects, since a save may be forced past one that is wrong.
func (r *runner) checkComponent(ctx context.Context, steps []*step) error {
	if len(steps) == 0 {
		return nil
	}
	text, err := r.valuesText(steps[0])
	if err != nil {
		return err
	}
	customer, findings := checkValues(text, steps)
	hide := newRedactor(customer)
	for _, s := range steps {
		r.out.Step("Check %s", s.Title())
		s.customer, s.redactor, s.change.Values = customer, hide, s.Layers.Around(customer)
		if customer == nil {
			err = s.refusal("Helm", nil)
		} else {
			err = r.try(ctx, s)
		}
		if err != nil || s.Last {
			r.printFindings(s, findings, err != nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// try renders a step, and has the API server check the result.
func (r *runner) try(ctx context.Context, s *step) error {
	rendered, err := s.release.Render(ctx, s.change, !s.FirstInstall)
	if err == nil {
		s.objects, err = rendered.Objects()
	}
	if err != nil {
		return s.refusal("Helm", err)
	}
	if s.outdatedCRDs, err = r.cluster.Outdated(ctx, s.crds); err != nil {
		return r.cluster.Unreadable(err)
	}
	if err := r.dryRun(ctx, s); err != nil {
		return s.refusal("Kubernetes", err)
	}
	if s.report, err = reportOf(s.Step, s.objects); err != nil {
		return s.refusal("Kubernetes", err)
	}
	if !s.KeepLiveValues {
		s.report.Dropped = droppedValues(s.release.revision(s.LiveRevision).Values, s.customer, s.Layers)
	}
	return r.dryRunOverlays(ctx, s)
}

// refusal says who refuses a step, with the cause if there is one.
func (s *step) refusal(who string, cause error) error {
	source := "the values in " + s.Component.Spec().ValuesVariable
	if s.KeepLiveValues {
		source = "the live values"
	}
	return fmt.Errorf("%s refuses %s with %s. Nothing was changed.\n%s", who, s.Title(), source, s.redactor.error(cause))
}
