package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// step is one transaction on a rollout, whose row it has locked. Every change of a rollout is one, so replicas may
// repeat or overlap their work, and a step that is cut short leaves nothing.
type step struct {
	scope
	Rollout
	subject subject
	// allowance is how many more turns it may give, which bounds how long it holds its locks.
	allowance int
}

// lockSets keeps out every other change of sets, labels or rollouts' clusters. It comes before any other lock.
func lockSets(ctx context.Context, tx *db.Queries) error {
	if err := errors.Join(tx.RolloutLimitIdle(ctx), tx.ValueSetLock(ctx)); err != nil {
		return fmt.Errorf("lock the value sets: %w", err)
	}
	return nil
}

// transact does some work on a rollout as a step. lock takes what the work needs beside the rollout's row.
func (s *Service) transact(ctx context.Context, id int64, lock func(context.Context, *db.Queries) error,
	work func(*step) error,
) (rollout Rollout, err error) {
	published, err := s.Releases.Catalog(ctx)
	if err != nil {
		return Rollout{}, err
	}
	err = s.DB.Transact(ctx, func(tx *db.Queries) error {
		if err := lock(ctx, tx); err != nil {
			return err
		}
		row, err := tx.RolloutLock(ctx, id)
		if err != nil {
			return readError(err)
		}
		rollout, err = scope{s, tx, published}.work(ctx, row, work)
		return err
	})
	return rollout, err
}

// work returns a locked rollout as some work has left it.
func (s scope) work(ctx context.Context, row db.Rollout, work func(*step) error) (Rollout, error) {
	step, err := s.stepOn(ctx, row)
	if err != nil {
		return Rollout{}, err
	}
	rollout := step.Rollout
	if err := work(step); err != nil {
		return Rollout{}, err
	}
	if step.Status != rollout.Status || step.Current != rollout.Current || step.Begun != rollout.Begun || step.Cause != rollout.Cause {
		row, err := s.queries.RolloutUpdate(ctx, db.RolloutUpdateParams{
			ID: step.ID, Stage: int32(step.Current), Begun: step.Begun, Status: string(step.Status), Cause: step.Cause,
		})
		if err != nil {
			return Rollout{}, fmt.Errorf("store rollout %d: %w", step.ID, err)
		}
		step.UpdatedAt, step.FinishedAt = row.UpdatedAt, row.FinishedAt
	}
	return step.Rollout, count(ctx, s.queries, step.Rollout)
}

func (s scope) stepOn(ctx context.Context, row db.Rollout) (*step, error) {
	rollout, errDecode := s.decode(ctx, s.queries, row)
	subject, errSubject := s.subjectOf(ctx, row)
	return &step{scope: s, Rollout: rollout, subject: subject, allowance: batchSize}, cmp.Or(errDecode, errSubject)
}

func (s scope) subjectOf(ctx context.Context, row db.Rollout) (subject, error) {
	if row.TargetRelease != nil {
		return s.releaseSubject(*row.TargetRelease)
	}
	staged, err := s.Sets.Load(ctx, s.queries, []int64{*row.StagedRevision})
	if err != nil {
		return nil, err
	}
	return s.setSubject(ctx, staged[0])
}

// actor is the author of what the rollout does by itself.
func (s *step) actor() auth.Actor {
	return auth.Actor{Name: fmt.Sprintf("rollout %d (%s)", s.ID, s.Name)}
}

func (s *step) record(ctx context.Context, actor auth.Actor, action audit.Action, cluster *uuid.UUID, detail string) error {
	return actor.RecordEvent(ctx, s.queries, s.auditEvent(action, cluster, detail))
}

func (s *step) auditEvent(action audit.Action, cluster *uuid.UUID, detail string) audit.Event {
	return audit.Event{
		Action: action, ClusterID: cluster, Detail: fmt.Sprintf("rollout %d, %s: %s", s.ID, s.Name, detail),
		Ref: audit.Ref{Kind: audit.Rollout, Number: s.ID},
	}
}

// become changes the status, with its audit row and its event. about is the cluster that is the cause, or zero.
func (s *step) become(ctx context.Context, actor auth.Actor, status Status, cause string, about Member) error {
	s.Status, s.Cause = status, cause
	var cluster *uuid.UUID
	if about.ClusterID != uuid.Nil {
		cluster = &about.ClusterID
	}
	change := statusChanges[status]
	event := s.auditEvent(change.action, cluster, cmp.Or(cause, string(status)))
	if status == Aborted { // It takes the change back, so it belongs in each cluster's log.
		members, err := s.members(ctx, MemberFilter{})
		if err != nil {
			return err
		}
		for _, member := range members {
			event.Reached = append(event.Reached, member.ClusterID)
		}
	}
	if err := actor.RecordEvent(ctx, s.queries, event); err != nil || change.event == "" {
		return err
	}
	return notify.Emit(ctx, s.queries, notify.Event{
		Type: change.event, Text: fmt.Sprintf("Rollout %s, of %s, has %s. %s", s.Name, s.Change, status, cause),
		Data: notify.Data{
			RolloutID: s.ID, RolloutName: s.Name, Stage: s.Current + 1,
			ClusterID: about.ClusterID, ClusterName: about.Name, RunID: about.FailedRun,
		},
	})
}

var statusChanges = map[Status]struct {
	action audit.Action
	event  notify.Type
}{
	Running:   {audit.RolloutResume, ""},
	Paused:    {audit.RolloutPause, notify.RolloutPaused},
	Halted:    {audit.RolloutHalt, notify.RolloutHalted},
	Succeeded: {audit.RolloutSucceed, notify.RolloutSucceeded},
	Aborted:   {audit.RolloutAbort, ""},
}

func (s *step) members(ctx context.Context, filter MemberFilter) ([]Member, error) {
	return s.membersOf(s.queries.RolloutClusterList(ctx, filter.params(s.ID, memberKey{}, math.MaxInt32)))
}

func (s *step) membersByID(ctx context.Context, ids ...uuid.UUID) ([]Member, error) {
	return s.membersOf(s.queries.RolloutClusterListByID(ctx, db.RolloutClusterListByIDParams{RolloutID: s.ID, ClusterIds: ids}))
}

// visit stores what edit makes of each member, given its cluster. The first that fails halts the rollout.
func (s *step) visit(ctx context.Context, read reader, members []Member,
	edit func(Member, settings.Stored, signs) (Member, error),
) error {
	ids, byID := make([]uuid.UUID, len(members)), map[uuid.UUID]Member{}
	for i, member := range members {
		ids[i], byID[member.ClusterID] = member.ClusterID, member
	}
	return s.eachBatch(ctx, read, ids, func(clusters []settings.Stored) error {
		signs, err := s.signsOf(ctx, clusters)
		if err != nil {
			return err
		}
		for _, stored := range clusters {
			member, err := edit(byID[stored.ID], stored, signs)
			if err == nil && member != byID[stored.ID] {
				err = s.store(ctx, member)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *step) store(ctx context.Context, member Member) error {
	err := member.store(ctx, s.queries, s.ID)
	if err != nil || member.State != Failed || s.Status == Halted || s.Ended() {
		return err
	}
	cause := fmt.Sprintf("Cluster %s, in stage %d: %s", member.Name, member.Stage+1, member.Note)
	return s.become(ctx, s.actor(), Halted, cause, member)
}
