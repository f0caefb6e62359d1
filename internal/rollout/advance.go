package rollout

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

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
	watched, err := s.membersOf(s.queries.RolloutClusterListWatched(ctx, s.ID))
	if err != nil {
		return err
	}
	return s.visit(ctx, s.queries.ClusterListInOrder, watched, func(member Member, of settings.Stored, signs signs) (Member, error) {
		return member.judged(s.see(s.subject, of, member.Previous.Concerns, signs), s.Stages[member.Stage].Soak, time.Now()), nil
	})
}

// due returns the first stage that is not complete, up to the current one, and how many of its clusters may have their
// turn now. It is an earlier stage only while a cluster there has failed or is being retried.
func (r Rollout) due() (stage, turns int, complete bool) {
	for i, each := range r.Stages[:r.Current+1] {
		waiting, taken := each.Count(Waiting), each.Count(unsettled...)
		if waiting+taken > 0 {
			return i, max(0, min(waiting, cmp.Or(each.MaxParallel, math.MaxInt)-taken)), false
		}
	}
	return r.Current, 0, true
}

func (r Rollout) canProceed() bool {
	_, turns, complete := r.due()
	return r.Status == Running && (turns > 0 || complete)
}

// proceed gives turns, and goes from stage to stage, until the rollout has to wait. The sets must be locked.
func (s *step) proceed(ctx context.Context) error {
	for s.allowance > 0 {
		if err := count(ctx, s.queries, s.Rollout); err != nil || !s.canProceed() {
			return err
		}
		var err error
		switch stage, turns, _ := s.due(); {
		case turns > 0 && (s.Begun || stage < s.Current):
			err = s.giveTurns(ctx, stage, min(turns, s.allowance))
		case !s.Begun && s.Stages[s.Current].Manual:
			cause := fmt.Sprintf("Stage %d is manual, and begins when someone resumes the rollout.", s.Current+1)
			err = s.become(ctx, s.actor(), Paused, cause, Member{})
		case !s.Begun:
			s.Begun = true
		case s.Current+1 < len(s.Stages):
			s.Current, s.Begun = s.Current+1, false
		default:
			if err = s.subject.finish(ctx, s.actor()); err == nil {
				err = s.become(ctx, s.actor(), Succeeded, "", Member{})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
