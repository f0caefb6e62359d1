package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// preflight tries every step without changing anything.
func (r *runner) preflight(ctx context.Context, planned plan.Plan) (steps []*step, err error) {
	if err := r.readReferences(ctx, planned.Steps); err != nil {
		return nil, err
	}
	steps = make([]*step, len(planned.Steps))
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
			return nil, plan.Fault(err, name)
		}
		for _, each := range own {
			reports = append(reports, each.report)
		}
	}

	r.out.Step("Check that the pods fit the nodes")
	preflight := plan.Preflight{Facts: r.facts, PodsOn: r.residents(ctx), SkipPlacement: r.started.Options.SkipPlacement, Hint: planned.RefusalHint}
	if preflight.Nodes, err = r.nodes.neededBy(preflight, reports); err != nil {
		return nil, r.cluster.Unreadable(err)
	}
	return steps, r.judge(preflight.Check(reports))
}

// judge prints a check's warnings, and returns its refusal.
func (r *runner) judge(warnings plan.Messages, refusal error) error {
	for _, warning := range warnings {
		r.out.WarnOnce(warning.Text)
	}
	return refusal
}

// fetch downloads and reads a step's chart, CRDs and overlays.
func (r *runner) fetch(ctx context.Context, s *step) error {
	if s.Returns() {
		return nil
	}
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
	if steps[0].Returns() {
		return r.checkReturn(ctx, steps[0])
	}
	text, err := r.valuesText(steps[0])
	if err != nil {
		return err
	}
	last := steps[len(steps)-1]
	findings := r.checkValues(ctx, text, steps)
	crds := &crdCheck{cluster: r.cluster, out: r.out, definitions: map[string]*definition{}}
	for _, s := range steps {
		r.out.Step("Check %s", s.Title())
		s.keepLiveNulls()
		err := r.try(ctx, s, crds)
		if err != nil || s.Last {
			r.printFindings(s, findings, errors.As(err, &rejection{}))
		}
		if err != nil {
			return r.refusal(ctx, s, err)
		}
	}
	r.warnOfOmitted(ctx, last)
	r.noteTrust(last)
	return r.checkEffects(ctx, steps)
}

// checkEffects works out what one component's steps do to the live objects, and asks whether their pods are admitted.
func (r *runner) checkEffects(ctx context.Context, steps []*step) error {
	last := steps[len(steps)-1]
	if err := r.previewChanges(ctx, steps); err != nil {
		return err
	}
	if last.keepsAdoptedValues() && len(last.ofRelease.undone) == 0 {
		last.ofRelease.planned = last.ofRelease.live
	}
	markUnchanged(steps)
	for _, s := range steps {
		if err := r.askAboutPods(ctx, s); err != nil {
			return err
		}
	}
	last.release.oldEvents = r.cluster.Events(ctx, last.Release.Namespace)
	return nil
}

// try renders a step, chooses its CRDs, and has the API server check the result.
func (r *runner) try(ctx context.Context, s *step, crds *crdCheck) (err error) {
	if s.customer == nil {
		return rejection{by: "Helm"}
	}
	if err := r.render(ctx, s); err != nil {
		return err
	}
	if err := crds.choose(ctx, s); err != nil {
		return err
	}
	warnings, err := r.dryRun(ctx, s)
	if r.warnFromAPIServer(s, warnings); err != nil {
		return err
	}
	if s.report, s.workloads, err = reportOf(s.Step, s.objects); err != nil {
		return rejection{"Kubernetes", err}
	}
	if !s.KeepLiveValues {
		s.report.Dropped = droppedValues(s.release.revision(s.LiveRevision).Values, s.customer, s.Layers)
	}
	return r.dryRunOverlays(ctx, s)
}

func (r *runner) render(ctx context.Context, s *step) error {
	rendered, err := s.release.Render(ctx, s.change, !s.FirstInstall)
	if err == nil {
		s.objects, err = rendered.Objects()
	}
	if err != nil {
		return rejection{"Helm", err}
	}
	s.newNamespaces, err = r.missingNamespaces(ctx, s)
	return err
}

// rejection is Helm's or the API server's error about a step, of which the values may be the cause.
type rejection struct {
	by    string
	cause error
}

func (e rejection) Error() string { return fmt.Sprint(e.by, ": ", e.cause) }

// refusal words a rejection, and returns any other error as it is.
func (r *runner) refusal(ctx context.Context, s *step, err error) error {
	rejected, isRejection := errors.AsType[rejection](err)
	if !isRejection {
		return err
	}
	var with string
	if r.valuesAreTheCause(ctx, *s, rejected) {
		with = " with " + r.valuesName(s)
	}
	return fmt.Errorf("%s refuses %s%s. Nothing was changed.\n%s", rejected.by, s.Title(), with, s.redactor.error(rejected.cause))
}

// valuesAreTheCause tries a copy of the step without them.
func (r *runner) valuesAreTheCause(ctx context.Context, bare step, rejected rejection) bool {
	if len(bare.customer) == 0 {
		return bare.customer == nil
	}
	bare.change.Values = bare.valuesAround(values.Tree{})
	err := r.render(ctx, &bare)
	if err == nil {
		_, err = r.dryRun(ctx, &bare)
	}
	// A chart may need some values, and so fail in another way without them.
	return err == nil || err.Error() != rejected.Error() && !kube.IsDenied(rejected.cause)
}
