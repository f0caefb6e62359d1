package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Advance looks at the clusters that have had their turn, and then gives the turns that are due.
// Any replica may call it at any time.
func (s *Service) Advance(ctx context.Context, id int64) error {
	// Looking needs no lock on the sets, so a rollout that only waits holds up nobody.
	limitIdle := func(ctx context.Context, tx *db.Queries) error { return tx.RolloutLimitIdle(ctx) }
	for {
		rollout, err := s.transact(ctx, id, limitIdle, func(s *step) error { return s.watch(ctx) })
		if err != nil || !rollout.canProceed() {
			return err
		}
		rollout, err = s.transact(ctx, id, lockSets, func(s *step) error { return s.proceed(ctx) })
		if err != nil || !rollout.canProceed() {
			return err
		}
	}
}

// watch goes on while a rollout is paused or halted, since the clusters that have the change do.
func (s *step) watch(ctx context.Context) error {
	if s.Ended() {
		return nil
	}
	watched, err := membersOf(s.queries.RolloutClusterListWatched(ctx, s.ID))
	if err != nil {
		return err
	}
	return s.visit(ctx, s.queries.ClusterListInOrder, watched, func(member Member, of settings.Stored, signs signs) (Member, error) {
		return member.judged(s.see(s.subject, of, signs), s.Stages[member.Stage].Soak, time.Now()), nil
	})
}

// dueTurns returns how many clusters of the current stage may have their turn now, and whether the stage is complete.
func (r Rollout) dueTurns() (turns int, complete bool) {
	if !r.earlierAreSettled() {
		return 0, false
	}
	stage := r.Stages[r.Current]
	waiting, taken := stage.Count(Waiting), stage.Count(unsettled...)
	if stage.MaxParallel == 0 {
		return waiting, waiting+taken == 0
	}
	return max(0, min(waiting, stage.MaxParallel-taken)), waiting+taken == 0
}

func (r Rollout) canProceed() bool {
	turns, complete := r.dueTurns()
	return r.Status == Running && (turns > 0 || complete)
}

// proceed gives turns, and goes from stage to stage, until the rollout has to wait. The sets must be locked.
func (s *step) proceed(ctx context.Context) error {
	for s.allowance > 0 {
		if err := count(ctx, s.queries, s.Rollout); err != nil || !s.canProceed() {
			return err
		}
		var err error
		switch turns, _ := s.dueTurns(); {
		case !s.Begun && s.Stages[s.Current].Manual:
			cause := fmt.Sprintf("Stage %d is manual, and begins when someone resumes the rollout.", s.Current+1)
			err = s.become(ctx, s.actor(), Paused, cause, Member{})
		case !s.Begun:
			s.Begun = true
		case turns > 0:
			err = s.giveTurns(ctx, min(turns, s.allowance))
		default:
			err = s.endStage(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// endStage goes on to the next stage, or ends the rollout, unless clusters have joined this one meanwhile.
func (s *step) endStage(ctx context.Context) error {
	found, err := s.cover(ctx, s.Rollout, s.subject)
	if err != nil {
		return err
	}
	if gained, err := s.assign(ctx, found); err != nil || gained {
		return err
	}
	if s.Current+1 < len(s.Stages) {
		s.Current, s.Begun = s.Current+1, false
		return nil
	}
	members, err := s.members(ctx, MemberFilter{States: []State{Done}})
	if err != nil {
		return err
	}
	done := make([]uuid.UUID, len(members))
	for i, member := range members {
		done[i] = member.ClusterID
	}
	if err := s.subject.finish(ctx, s.actor(), found.reached, done); err != nil {
		return err
	}
	return s.become(ctx, s.actor(), Succeeded, "", Member{})
}
