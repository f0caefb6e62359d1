package rollout

import (
	"context"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// giveTurns gives the change to the next clusters of the current stage.
func (s *step) giveTurns(ctx context.Context, turns int) error {
	next, err := membersOf(s.queries.RolloutClusterListWaiting(ctx,
		db.RolloutClusterListWaitingParams{RolloutID: s.ID, Stage: int32(s.Current), RowLimit: int32(turns)}))
	if err != nil {
		return err
	}
	s.allowance -= turns
	relabelled := false
	err = s.visit(ctx, s.queries.ClusterLockByID, next, func(member Member, locked settings.Stored, signs signs) (Member, error) {
		if stage := s.stageOf(locked.Selectable()); stage < 0 || stage > s.Current {
			relabelled = true
		} else if s.Status == Running {
			return s.giveTurn(ctx, member, locked, signs)
		}
		return member, nil
	})
	if err != nil || !relabelled {
		return err
	}
	found, err := s.cover(ctx, s.Rollout, s.subject)
	if err == nil {
		_, err = s.assign(ctx, found)
	}
	return err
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
	seen, now := s.see(s.subject, given, signs), time.Now()
	if member.Previous == nil || !s.subject.isGiven(locked) {
		member.Previous = s.previous(locked, seen, member.Previous)
	}
	member.TurnAt, member.afterRun = &now, seen.newestRun
	if s.isSame(locked, given) {
		return member.in(Done, "The change gives it no other values."), nil
	}
	return member.in(Applying, "").judged(seen, s.Stages[member.Stage].Soak, now), nil
}

// previous notes what a cluster has before it is given the change. A retry keeps the versions from before the first try.
func (s *step) previous(before settings.Stored, seen sight, earlier *Previous) *Previous {
	previous := Previous{Versions: map[component.Name]string{}, Unhealthy: len(seen.unhealthy) > 0}
	for name, installed := range before.Installed {
		previous.Versions[name] = installed.Version
	}
	if earlier != nil {
		previous = *earlier
	}
	previous.TargetRelease = before.Settings.TargetRelease
	if set := s.Change.ValueSet; set != nil {
		if pin, isPinned := before.Pins[set.Name]; isPinned {
			previous.Pin = &pin
		}
	}
	return &previous
}
