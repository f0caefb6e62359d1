package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// apply carries out one step. If Helm fails or the pods are not ready in time, it rolls the release back.
func (r *runner) apply(ctx context.Context, s *step) error {
	if err := r.recoverRelease(ctx, s); err != nil {
		return err
	}
	if err := r.applyCRDs(ctx, s); err != nil {
		return err
	}

	r.out.Step("%s", s.Action)
	change := s.release.Upgrade
	if s.release.newest == 0 {
		change = s.release.Install
	}
	revision, err := change(ctx, s.change)
	if err != nil {
		return r.abandon(ctx, s, "Helm failed.\n"+s.redactor.error(err), helm.IsBusy(err))
	}
	r.out.Step("Wait for its pods")
	if unready := r.awaitWorkloads(ctx, s.objects); unready != "" {
		return r.abandon(ctx, s, fmt.Sprintf("Not ready after %.0f seconds: %s.", r.timeout().Seconds(), unready), false)
	}
	r.awaitDaemonSets(ctx, s)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.applyOverlays(ctx, s); err != nil {
		return err
	}
	r.out.Record(protocol.Event{Type: protocol.Applied, Number: s.number})
	s.release.newest, s.release.good = revision.Number, revision
	return nil
}

// recoverRelease gets a release that a failed or killed run left behind into a state that Helm can change.
func (r *runner) recoverRelease(ctx context.Context, s *step) error {
	if s.Recovery == plan.NoRecovery {
		return nil
	}
	r.out.Step("Recover release %s", s.Release.Name)
	r.out.Note("%s", s.RecoveryReason)
	r.deleteHookJobs(ctx, s)
	var errRollBack error
	switch s.Recovery {
	case plan.Clear:
		if err := s.release.Uninstall(ctx, false); err != nil {
			return fmt.Errorf("Release %s could not be cleared.\n%s", s.Release.Name, s.redactor.error(err))
		}
	case plan.RollBack:
		if errRollBack = s.release.RollBack(ctx, s.release.good.Number, s.change.ClientSide); errRollBack != nil && ctx.Err() == nil {
			r.out.Warn("The rollback failed, so the upgrade goes on from the release as it is. %s", s.redactor.error(errRollBack))
		}
	default:
	}
	newest, err := s.release.newestRevision()
	if err != nil {
		return r.cluster.Unreadable(err)
	}
	s.release.newest = newest.Number
	if s.Recovery == plan.RollBack && errRollBack == nil {
		s.release.good = newest
	}
	return ctx.Err()
}

// newestRevision reads the release's last revision anew. It is zero if there is none.
func (r *release) newestRevision() (helm.Revision, error) {
	history, err := r.History()
	if len(history) == 0 {
		return helm.Revision{}, err
	}
	return history[len(history)-1], nil
}

// deleteHookJobs clears the way for the next hook of the same name. One that never ran keeps its bad selector.
func (r *runner) deleteHookJobs(ctx context.Context, s *step) {
	for _, object := range s.objects {
		if object.GetKind() == "Job" && helm.HookEvents(object) != "" {
			_ = r.cluster.Delete(ctx, object) // If it is in the way, Helm says so.
		}
	}
}

// applyCRDs does what Helm leaves out of an upgrade. Nothing undoes it.
func (r *runner) applyCRDs(ctx context.Context, s *step) (err error) {
	if len(s.crds) == 0 {
		return nil
	}
	r.out.Step("Apply the CRDs of %s", s.Title())
	outdated := s.outdatedCRDs
	if s.number > 1 {
		// An earlier step may have changed them since the preflight.
		if outdated, err = r.cluster.Outdated(ctx, s.crds); err != nil {
			return r.cluster.Unreadable(err)
		}
	}
	if len(outdated) == 0 {
		return nil
	}
	err = kube.ForEach(outdated, func(_ int, crd *kube.Object) error { return r.cluster.Apply(ctx, crd, kube.ConsoleManager) })
	if err != nil {
		return fmt.Errorf("The CRDs could not be applied. Release %s is as it was.\n%w", s.Release.Name, err)
	}
	defer r.out.Waiting(func() string { return "the CRDs to be established" })()
	if err := r.cluster.AwaitCRDs(ctx, outdated, r.timeout()); err != nil {
		return fmt.Errorf("The CRDs did not become ready. Release %s is as it was.\n%w", s.Release.Name, err)
	}
	s.release.ForgetCapabilities()
	return nil
}

// abandon reports why a step failed, and undoes it if there is a revision to go back to.
// An interrupted step is left as it is, for the next run to recover.
func (r *runner) abandon(ctx context.Context, s *step, cause string, helmWasBusy bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.out.Fail(cause)
	names := s.workloadNames()
	reasons := append(r.cluster.PodReasons(ctx, s.Release.Namespace, names), r.cluster.EventReasons(ctx, s.Release.Namespace, names)...)
	r.out.Fail(strings.Join(reasons, "\n"))

	good := s.release.good
	if good.Number == 0 {
		return errors.New("This first install stays in place for inspection. Correct the cause, and run the command again.")
	}
	if newest, err := s.release.newestRevision(); helmWasBusy || err == nil && newest.Number == s.release.newest {
		return fmt.Errorf("Helm did not change release %s. The CRDs were not undone.", s.Release.Name)
	}
	r.out.Step("Roll back release %s", s.Release.Name)
	r.deleteHookJobs(ctx, s)
	if err := s.release.RollBack(ctx, good.Number, s.change.ClientSide); err != nil {
		return fmt.Errorf("The rollback failed too. The next run will try it again. The CRDs were not undone.\n%s", s.redactor.error(err))
	}
	restored, _ := good.Objects() // Helm has just read the same manifest.
	if unready := r.awaitWorkloads(ctx, restored); unready != "" && ctx.Err() == nil {
		r.out.Warn("Still not ready after the rollback: %s.", unready)
	}
	r.out.Note("Rolled back to revision %d. The CRDs were not undone.", good.Number)
	return errReported
}

func (s *step) workloadNames() (names []string) {
	for _, workload := range s.report.Workloads {
		names = append(names, workload.Name)
	}
	return names
}
