package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
)

// apply carries out one step. If Helm fails or the pods are not ready in time, it rolls the release back.
func (r *runner) apply(ctx context.Context, s *step) error {
	if err := r.beginChange(ctx, s.number, s.release); err != nil {
		return err
	}
	s.release.Keep(s.KeptRevisions...)
	if err := r.prepare(ctx, s); err != nil {
		r.cancelChange(s.number, s.release)
		return err
	}

	r.out.Step("%s", s.Action)
	if s.isApplied() {
		r.out.Note("An earlier run has applied this as revision %d, and was cut short.", s.LiveRevision)
	}
	revision, err := s.callHelm(ctx)
	if err != nil {
		return r.abandon(ctx, s, "Helm failed.\n"+err.Error(), helm.IsBusy(err))
	}
	r.out.Step("Wait for its pods")
	if unready := r.awaitWorkloads(ctx, s.objects); unready != "" {
		return r.abandon(ctx, s, fmt.Sprintf("Not ready after %.0f seconds: %s.", r.timeout().Seconds(), unready), false)
	}
	allReady := r.awaitDaemonSets(ctx, s)
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.applyOverlays(ctx, s); err != nil {
		return err
	}
	if err := r.finishChange(ctx, s.number, s.release); err != nil {
		return err
	}
	s.release.newest, s.release.good = revision.Number, revision
	// With no hand edit that may have stayed, the wait has seen all there is to see.
	if allReady && len(s.release.edits) == 0 {
		seen := plan.History{revision.Revision}.Observation()
		seen.NodeAgent, seen.StorageClass = choicesIn(s.objects, s.Component.Spec())
		s.release.result = &seen
	}
	return nil
}

func (s *step) callHelm(ctx context.Context) (helm.Revision, error) {
	switch {
	case s.isApplied():
		return s.resume(), nil
	case s.Returns():
		return s.release.Return(ctx, s.release.revision(s.ReturnTo), s.release.good, s.change.ClientSide)
	case s.release.newest == 0:
		return s.release.Install(ctx, s.change)
	}
	return s.release.Upgrade(ctx, s.change)
}

// prepare does what has to come before Helm. Either part may take long, so the run then asks again whether to go on.
func (r *runner) prepare(ctx context.Context, s *step) error {
	if err := r.recoverRelease(ctx, s); err != nil {
		return err
	}
	if err := r.applyCRDs(ctx, s); err != nil || s.Recovery == plan.NoRecovery && len(s.outdatedCRDs) == 0 {
		return err
	}
	return r.mayGoOn(ctx)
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
			r.out.Warn("The rollback failed, so the run goes on from the release as it is. %s", s.redactor.error(errRollBack))
		}
	case plan.UpgradeOver:
		if err := s.release.MarkFailed(); err != nil {
			return r.cluster.Unreadable(err)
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

// abandon reports why a step failed, and undoes it if there is a revision to go back to.
// An interrupted step is left as it is, for the next run to recover. After a takeover, the pods are another run's.
func (r *runner) abandon(ctx context.Context, s *step, cause string, helmWasBusy bool) error {
	if err := cmp.Or(r.console.checkLock(ctx), ctx.Err()); err != nil {
		return err
	}
	r.out.Fail(s.hideInReasons(cause))
	r.out.Fail(s.hideInReasons(strings.Join(r.reasons(ctx, s, s.workloadNames()), "\n")))

	good := s.release.good
	if good.Number == 0 {
		return errors.New("This first install stays in place for inspection. Correct the cause, and run the command again.")
	}
	switch newest, err := s.release.newestRevision(); {
	case helmWasBusy || err == nil && newest.Number == s.release.newest:
		r.cancelChange(s.number, s.release)
		return fmt.Errorf("Helm did not change release %s. The CRDs were not undone.", s.Release.Name)
	case newest.Number > s.release.newest+1:
		return fmt.Errorf("Someone else has changed release %s since, so it is not rolled back.", s.Release.Name)
	}
	r.out.Step("Roll back release %s", s.Release.Name)
	// Should the run be killed from here on, no agent takes the change for one to finish. The rollback needs no console.
	r.out.Record(protocol.Event{Type: protocol.Abandoned, Number: s.number})
	_ = r.console.report(ctx)
	r.deleteHookJobs(ctx, s)
	if err := s.release.RollBack(ctx, good.Number, s.change.ClientSide); err != nil {
		return fmt.Errorf("The rollback failed too. The next run will try it again. The CRDs were not undone.\n%s", s.redactor.error(err))
	}
	r.cancelChange(s.number, s.release)
	restored, _ := good.Objects() // Helm has just read the same manifest.
	if unready := r.awaitWorkloads(ctx, restored); unready != "" && ctx.Err() == nil {
		r.out.Warn("Still not ready after the rollback: %s.", unready)
	}
	r.out.Note("Rolled back to revision %d. The CRDs were not undone.", good.Number)
	return errReported
}

// reasons returns what the pods of some of a step's workloads say of themselves, and this run's events about them.
func (r *runner) reasons(ctx context.Context, s *step, workloads []string) []string {
	events := r.cluster.Events(ctx, s.Release.Namespace).Since(s.release.oldEvents)
	return append(r.cluster.PodReasons(ctx, s.Release.Namespace, workloads), events.Reasons(workloads)...)
}

// hideInReasons also hides the values from before the run, which its old pods still have.
func (s *step) hideInReasons(text string) string {
	return s.redactorFor(s.release.revision(s.LiveRevision).Values, s.customer).text(text)
}

func (s *step) workloadNames() (names []string) {
	for _, workload := range s.report.Workloads {
		names = append(names, workload.Name)
	}
	return names
}
