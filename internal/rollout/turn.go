package rollout

import (
	"context"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// giveTurns gives the change to the next clusters of a stage, until one of them halts the rollout.
func (s *step) giveTurns(ctx context.Context, stage, turns int) error {
	next, err := s.membersOf(s.queries.RolloutClusterListWaiting(ctx,
		db.RolloutClusterListWaitingParams{RolloutID: s.ID, Stage: int32(stage), RowLimit: int32(turns)}))
	if err != nil {
		return err
	}
	rules, err := protect.Read(ctx, s.queries)
	if err != nil {
		return err
	}
	s.allowance -= turns
	return s.visit(ctx, s.queries.ClusterLockByID, next, func(member Member, locked settings.Stored, signs signs) (Member, error) {
		if s.Status != Running {
			return member, nil
		}
		if !member.approved && rules.Protect(locked.Selectable()) {
			return member.in(Failed, "An approval rule protects it, and nobody approved this rollout for it. "+
				"Skip it, or abort the rollout and propose another."), nil
		}
		return s.giveTurn(ctx, member, locked, signs)
	})
}

// giveTurn checks the change again, since the cluster may have been saved while it waited.
func (s *step) giveTurn(ctx context.Context, member Member, locked settings.Stored, signs signs) (Member, error) {
	if release, _ := s.published.Find(s.Change.TargetRelease); release != nil && release.Withdrawn {
		return member.in(Failed, "The release has been withdrawn."), nil
	}
	given, err := turned(ctx, s.subject, locked)
	if err != nil {
		return member, err
	}
	result := changeset.ClusterResult{Before: locked, After: given}
	finding, err := s.Changes.Stopping(ctx, s.queries, s.published, result, s.Forced)
	if err != nil {
		return member, err
	} else if finding != nil {
		member.Finding = finding.Placed()
		return member.in(Failed, "The change no longer passes its check there, so the cluster has not been given it."), nil
	}
	if err := locked.SaveAs(ctx, s.queries, s.actor(), given); err != nil {
		return member, err
	}
	if !given.SameState(locked.Cluster) {
		if err := given.StoreState(ctx, s.queries); err != nil {
			return member, err
		}
	}
	member.Previous = s.previous(locked, given, member.Previous)
	seen, now := s.see(s.subject, given, member.Previous.Concerns, signs), time.Now()
	member.TurnAt, member.afterRun = &now, seen.newestRun
	if len(member.Previous.Concerns) == 0 {
		return member.in(Done, "The change gives it no other values."), nil
	}
	return member.in(Applying, "").judged(seen, s.Stages[member.Stage].Soak, now), nil
}

// previous notes what a cluster has before it is given the change. A retry keeps what the first try noted, but for a
// target that someone has saved since.
func (s *step) previous(before, given settings.Stored, earlier *Previous) *Previous {
	if earlier != nil {
		kept := *earlier
		if !s.subject.isGiven(before) {
			kept.TargetRelease = before.Settings.TargetRelease
		}
		return &kept
	}
	previous := Previous{
		TargetRelease: before.Settings.TargetRelease, Versions: map[component.Name]string{},
		Concerns: s.subject.concerns(before.Resolve(s.published), given.Resolve(s.published)),
	}
	for name, installed := range before.Installed {
		previous.Versions[name] = installed.Version
		previous.Unhealthy = previous.Unhealthy || !before.States[name].Seen.Healthy()
	}
	if set := s.Change.ValueSet; set != nil {
		if pin, isPinned := before.Pins[set.Name]; isPinned {
			previous.Pin = &pin
		}
	}
	return &previous
}
