package runner

import (
	"context"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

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
		if err != nil && (s.Overlays.CRDIsCurrent || apierrors.IsForbidden(err) || strings.Contains(err.Error(), "denied")) {
			return fmt.Errorf("Kubernetes refuses the NodeOverlays. Nothing was changed.\n%w", err)
		}
		return nil
	})
}

// showOverlays prints what a plan would do to the NodeOverlays.
func (r *runner) showOverlays(ctx context.Context, s *step) error {
	if pruned := s.Overlays.Pruned; len(pruned) > 0 {
		r.wouldChange = true
		r.out.Note("NodeOverlays to delete: %s", strings.Join(pruned, " "))
	}
	if len(s.overlays) == 0 {
		return nil
	}
	r.out.Note("NodeOverlays to apply: %s", strings.Join(s.Overlays.Names, ", "))
	var diff string
	for _, object := range s.overlays {
		live, err := r.cluster.Live(ctx, object)
		if err != nil {
			return r.cluster.Unreadable(err)
		}
		planned, err := r.cluster.TryApply(ctx, object, kube.ConsoleManager)
		if err != nil {
			planned = object // Its CRD is still to come.
		}
		title := "NodeOverlay " + object.GetName()
		diff += udiff.Unified(title+" (live)", title+" (planned)", toYAML(kube.Content(live)), toYAML(kube.Content(planned)))
	}
	if diff == "" {
		r.out.Note("Their content stays as it is.")
		return nil
	}
	r.wouldChange = true
	r.out.Say(diff)
	return nil
}

// applyOverlays comes after the release is ready, so that one which is rolled back leaves the overlays as they were.
func (r *runner) applyOverlays(ctx context.Context, s *step) error {
	pruned := s.Overlays.Pruned
	if len(s.overlays)+len(pruned) == 0 {
		return nil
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
