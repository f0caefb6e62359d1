package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// dryRunOverlays has the API server check a step's NodeOverlays. Where their CRD is missing or is about to be
// replaced, the console's check against the release's own CRD has to do, and only a policy's refusal counts.
func (r *runner) dryRunOverlays(ctx context.Context, s *step) error {
	if r.facts.Overlays == nil {
		return nil
	}
	return kube.ForEach(s.overlays, func(_ int, object *kube.Object) error {
		_, err := r.cluster.TryApply(ctx, object, kube.ConsoleManager)
		if err != nil && (s.Overlays.CRDIsCurrent || kube.IsDenied(err)) {
			return fmt.Errorf("Kubernetes refuses the NodeOverlays. Nothing was changed.\n%w", err)
		}
		return nil
	})
}

// previewOverlays returns what a step does to the NodeOverlays.
func (r *runner) previewOverlays(ctx context.Context, s *step) (changes []change, err error) {
	for _, object := range s.overlays {
		live, err := r.cluster.Live(ctx, object)
		if err != nil {
			return nil, err
		}
		trial, _ := r.cluster.TryApply(ctx, object, kube.ConsoleManager) // It fails if its CRD is still to come.
		changes = append(changes, change{id: idOf(object), live: kube.Content(live), planned: kube.Content(cmp.Or(trial.Result, object))})
	}
	for _, name := range s.Overlays.Pruned {
		live, err := r.cluster.LiveNamed(ctx, s.Overlays.Resource, name)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change{id: idOf(live), live: kube.Content(live)})
	}
	return changes, nil
}

// applyOverlays comes after the release is ready, so that one which is rolled back leaves the overlays as they were.
func (r *runner) applyOverlays(ctx context.Context, s *step) error {
	pruned := s.Overlays.Pruned
	if len(s.overlays)+len(pruned) == 0 {
		return nil
	}
	if err := r.mayGoOn(ctx); err != nil {
		return err
	}
	r.out.Step("Apply the NodeOverlays")
	err := kube.ForEach(s.overlays, func(_ int, object *kube.Object) error { return r.cluster.Apply(ctx, object, kube.ConsoleManager) })
	if err != nil {
		return fmt.Errorf("The NodeOverlays could not be applied. The release itself is ready.\n%w", err)
	}
	if len(s.overlays) > 0 {
		r.out.Note("Applied: %s", strings.Join(s.Overlays.Names, ", "))
	}
	for _, name := range pruned {
		if err := r.cluster.DeleteNamed(ctx, s.Overlays.Resource, name); err != nil {
			return fmt.Errorf("The NodeOverlays that the console no longer holds could not be deleted.\n%w", err)
		}
	}
	if len(pruned) > 0 {
		r.out.Note("Deleted: %s", strings.Join(pruned, " "))
	}
	return nil
}
