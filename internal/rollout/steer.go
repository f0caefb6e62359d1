package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// steer does what a person asks of a rollout that has not ended.
func (s *Service) steer(ctx context.Context, actor auth.Actor, id int64, work func(*step) error) (Rollout, error) {
	if err := Authorize(actor, auth.Operate); err != nil {
		return Rollout{}, err
	}
	return s.transact(ctx, id, lockSets, func(s *step) error {
		if err := s.checkSeen(ctx, s.queries, actor, id); err != nil {
			return err
		}
		if s.Ended() {
			return refusal.Conflict.Errorf("Rollout %d has ended: its status is %s.", s.ID, s.Status)
		}
		return work(s)
	})
}

// Pause gives no more turns. The clusters that have had theirs go on.
func (s *Service) Pause(ctx context.Context, actor auth.Actor, id int64) (Rollout, error) {
	return s.steer(ctx, actor, id, func(s *step) error {
		switch s.Status {
		case Paused:
			return nil
		case Halted:
			return refusal.Conflict.Errorf("Rollout %d is halted, so it gives no turns. Resume it or abort it.", s.ID)
		default:
			return s.become(ctx, actor, Paused, "It was paused by "+actor.Name+".", Member{})
		}
	})
}

// Resume ends a pause, begins a manual stage, or retries the clusters that failed.
// After a halt, a manual stage that has not begun still waits for its own resume.
func (s *Service) Resume(ctx context.Context, actor auth.Actor, id int64) (Rollout, error) {
	return s.steer(ctx, actor, id, func(s *step) error {
		was := s.Status
		if err := s.watch(ctx); err != nil || s.Status == Running {
			return err
		} else if s.Status != was {
			return nil // Nobody has seen this failure yet, so nobody has asked to retry it.
		}
		if err := count(ctx, s.queries, s.Rollout); err != nil {
			return err
		}
		s.Begun = s.Begun || s.AtGate()
		if err := s.become(ctx, actor, Running, "", Member{}); err != nil {
			return err
		}
		if err := s.retry(ctx); err != nil {
			return err
		}
		return s.proceed(ctx)
	})
}

// retry has the clusters that failed wait for a new turn, so that retries keep to their stages' limits too.
func (s *step) retry(ctx context.Context) error {
	failed, err := s.members(ctx, MemberFilter{States: []State{Failed}})
	if err != nil {
		return err
	}
	for _, member := range failed {
		member.Finding, member.FailedRun = "", 0
		if err := s.store(ctx, member.in(Waiting, "It is tried again when its stage has a free place.")); err != nil {
			return err
		}
	}
	return nil
}

// Skip leaves a cluster out of the rest of a rollout. It keeps the change only if it has applied it, or is doing so.
// A halted rollout stays halted.
func (s *Service) Skip(ctx context.Context, actor auth.Actor, id int64, clusterID uuid.UUID) (Rollout, error) {
	return s.steer(ctx, actor, id, func(s *step) error {
		members, err := s.membersByID(ctx, clusterID)
		switch {
		case err != nil:
			return err
		case len(members) == 0:
			return refusal.NotFound.Errorf("That cluster is in no stage of rollout %d.", id)
		case members[0].State == Skipped:
			return nil
		case members[0].State == Done:
			return refusal.Conflict.Errorf("Cluster %s is done, so there is nothing to skip.", members[0].Name)
		}
		detail := fmt.Sprintf("skipped %s, which was %s", members[0].Name, members[0].State)
		if err := s.record(ctx, actor, audit.RolloutSkip, &clusterID, detail); err != nil {
			return err
		}
		err = s.visit(ctx, s.queries.ClusterLockByID, members, func(member Member, locked settings.Stored, signs signs) (Member, error) {
			member.Moved = s.hasMoved(member, locked, signs)
			if member = member.in(Skipped, "It was skipped by "+actor.Name+"."); member.Moved {
				return member, nil
			}
			return member, s.takeBack(ctx, actor, member, locked)
		})
		if err != nil {
			return err
		}
		return s.proceed(ctx)
	})
}

// Abort ends a rollout. Every cluster gets a value set back as it was. A release stays the target of the clusters that
// have moved to it, since going back is a rollback, which a person runs.
func (s *Service) Abort(ctx context.Context, actor auth.Actor, id int64) (Rollout, error) {
	return s.steer(ctx, actor, id, func(s *step) error {
		if err := s.become(ctx, actor, Aborted, "It was aborted by "+actor.Name+".", Member{}); err != nil {
			return err
		}
		members, err := s.members(ctx, MemberFilter{})
		if err != nil {
			return err
		}
		members = slices.DeleteFunc(members, func(member Member) bool { return !member.hasChange() })
		return s.visit(ctx, s.queries.ClusterLockByID, members, func(member Member, locked settings.Stored, signs signs) (Member, error) {
			if member.State != Failed && member.State != Skipped {
				member.Note = "" // It waits for nothing now.
			}
			if member.Moved = s.hasMoved(member, locked, signs); member.Moved && s.Change.ValueSet == nil {
				return member, nil
			}
			return member, s.takeBack(ctx, actor, member, locked)
		})
	})
}

// hasMoved reports whether a cluster has applied any of the change since its turn, or may be doing so.
func (s *step) hasMoved(member Member, of settings.Stored, signs signs) bool {
	if member.Previous == nil {
		return false
	}
	seen := s.see(s.subject, of, member.Previous.Concerns, signs)
	moved := seen.holdingRun > member.afterRun || s.Change.ValueSet != nil && seen.applied
	for name, state := range of.States {
		hasOtherVersion := of.Installed[name].Version != member.Previous.Versions[name]
		moved = moved || state.UnfinishedRun > member.afterRun || s.Change.ValueSet == nil && hasOtherVersion
	}
	return moved
}

// takeBack makes no check, since it has to succeed. A run checks what it is about to apply.
func (s *step) takeBack(ctx context.Context, actor auth.Actor, member Member, locked settings.Stored) error {
	if member.Previous == nil {
		return nil
	}
	before, err := s.subject.takeBack(ctx, locked, *member.Previous)
	if err != nil {
		return err
	}
	return locked.SaveAs(ctx, s.queries, actor, before)
}
