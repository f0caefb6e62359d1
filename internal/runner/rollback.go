package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// checkReturn is the preflight of a rollback's step. Nothing is rendered: its objects are those that Helm has stored.
func (r *runner) checkReturn(ctx context.Context, s *step) error {
	r.out.Step("Check %s, as in revision %d", s.Title(), s.ReturnTo)
	target := s.release.revision(s.ReturnTo)
	// The chart need not be published, so the step has an empty one.
	s.change = helm.Change{Chart: &helmchart.Chart{}, Values: target.Values}
	s.customer = target.Values
	s.redactor = s.redactorFor(target.Values, s.release.revision(s.LiveRevision).Values)
	r.out.Hide(newRedactor(nil, target.Values).inKeys)
	s.release.LeaveCRDs()

	stored, err := target.Objects()
	if err != nil {
		return fmt.Errorf("Revision %d of release %s does not parse. Nothing was changed.",
			s.ReturnTo, s.Release.Name)
	}
	s.objects = touchedByRollback(stored)
	if err := r.warnOfMissingCRDs(ctx, s, kube.OnlyCRDs(helm.Owned(stored, s.Release))); err != nil {
		return err
	}
	if s.newNamespaces, err = r.missingNamespaces(ctx, s); err != nil {
		return err
	}
	warnings, err := r.dryRun(ctx, s)
	if r.warnFromAPIServer(s, warnings); err == nil {
		s.report, s.workloads, err = reportOf(s.Step, s.objects)
	}
	if rejected, isRejection := errors.AsType[rejection](err); isRejection {
		err = rejected.cause
	}
	if err != nil {
		return fmt.Errorf("Kubernetes refuses %s as it was in revision %d. Nothing was changed.\n%s",
			s.Title(), s.ReturnTo, s.redactor.error(err))
	}
	return r.checkEffects(ctx, []*step{s})
}

// touchedByRollback leaves out the CRDs, and the hooks that a rollback does not run.
func touchedByRollback(objects []*kube.Object) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *kube.Object) bool {
		if events := helm.HookEvents(object); events != "" {
			return !strings.Contains(events, "rollback")
		}
		return object.GetKind() == kube.CRDKind
	})
}

// warnOfMissingCRDs names those of the earlier chart's templates that are gone, since a rollback makes none.
func (r *runner) warnOfMissingCRDs(ctx context.Context, s *step, crds []*kube.Object) error {
	for _, object := range crds {
		live, err := r.liveObject(ctx, s.release, object)
		if err != nil {
			return r.cluster.Unreadable(err)
		}
		if live == nil {
			r.out.Warn("%s had CRD %s, which is gone. A rollback does not bring it back.", s.Title(), object.GetName())
		}
	}
	return nil
}
