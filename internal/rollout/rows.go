package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

func encodeStages(stages []Stage) []byte {
	encoded, _ := json.Marshal(stages) // Texts and numbers cannot fail.
	return encoded
}

func decodeStages(encoded []byte) (stages []StageProgress, err error) {
	var stored []Stage
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return nil, errors.New(err.Error()) // A bad selector is no fault of the caller's.
	}
	for _, each := range stored {
		stages = append(stages, StageProgress{each, map[State]int{}})
	}
	return stages, nil
}

// decode returns a rollout with no counts.
func (s *Service) decode(ctx context.Context, queries *db.Queries, row db.Rollout) (Rollout, error) {
	stages, err := decodeStages(row.Stages)
	if err != nil {
		return Rollout{}, fmt.Errorf("decode the stages of rollout %d: %w", row.ID, err)
	}
	rollout := Rollout{
		ID: row.ID, Name: row.Name, Forced: row.Forced, Status: Status(row.Status), Cause: row.Cause,
		Stages: stages, Current: int(row.Stage), Begun: row.Begun,
		CreatedBy: row.CreatedBy, Approver: row.Approver,
		CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt, FinishedAt: row.FinishedAt,
	}
	if row.TargetRelease != nil {
		rollout.Change.TargetRelease = *row.TargetRelease
		return rollout, nil
	}
	staged, err := s.Sets.Load(ctx, queries, []int64{*row.StagedRevision})
	if err != nil {
		return Rollout{}, err
	}
	rollout.Change.ValueSet = setChangeOf(staged[0])
	return rollout, nil
}

func setChangeOf(staged valueset.Set) *SetChange {
	return &SetChange{Name: staged.Name, Content: staged.Content, BaseRevision: new(staged.Revision - 1)}
}

// count fills in how many clusters each stage has in each state.
func count(ctx context.Context, queries *db.Queries, rollouts ...Rollout) error {
	ids := make([]int64, len(rollouts))
	for i, rollout := range rollouts {
		ids[i] = rollout.ID
		for _, stage := range rollout.Stages {
			clear(stage.Counts)
		}
	}
	rows, err := queries.RolloutClusterCount(ctx, ids)
	if err != nil {
		return fmt.Errorf("count the clusters of rollouts: %w", err)
	}
	for _, row := range rows {
		rollouts[slices.Index(ids, row.RolloutID)].Stages[row.Stage].Counts[State(row.State)] = int(row.Count)
	}
	return nil
}

func (s *Service) memberOf(row db.RolloutCluster) (Member, error) {
	finding, err := s.DB.Keys().UnsealText(encryption.RolloutFinding.Of(row.RolloutID, row.ClusterID), row.Finding)
	if err != nil {
		return Member{}, err
	}
	member := Member{
		ClusterID: row.ClusterID, Name: row.Name, Stage: int(row.Stage), State: State(row.State),
		Note: row.Note, Finding: finding, FailedRun: row.FailedRun, TurnAt: row.TurnAt, ReadyAt: row.ReadyAt,
		Moved: row.Moved, afterRun: row.AfterRun, approved: row.Approved,
	}
	if row.Previous == nil {
		return member, nil
	}
	if err := json.Unmarshal(row.Previous, &member.Previous); err != nil {
		return Member{}, fmt.Errorf("decode cluster %s of rollout %d: %w", row.ClusterID, row.RolloutID, err)
	}
	return member, nil
}

// membersOf decodes the result of a query for members.
func (s *Service) membersOf(rows []db.RolloutCluster, err error) ([]Member, error) {
	if err != nil {
		return nil, fmt.Errorf("list the clusters of a rollout: %w", err)
	}
	members := make([]Member, len(rows))
	for i, row := range rows {
		if members[i], err = s.memberOf(row); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (m Member) store(ctx context.Context, tx *db.Queries, rollout int64) error {
	finding, err := tx.SealText(ctx, encryption.RolloutFinding.Of(rollout, m.ClusterID), m.Finding)
	if err != nil {
		return err
	}
	params := db.RolloutClusterUpdateParams{
		RolloutID: rollout, ClusterID: m.ClusterID, State: string(m.State), Note: m.Note, Finding: finding,
		FailedRun: m.FailedRun, AfterRun: m.afterRun, TurnAt: m.TurnAt, ReadyAt: m.ReadyAt, Moved: m.Moved,
	}
	if m.Previous != nil {
		params.Previous, _ = json.Marshal(m.Previous) // Texts and numbers cannot fail.
	}
	if err := tx.RolloutClusterUpdate(ctx, params); err != nil {
		return fmt.Errorf("store cluster %s of rollout %d: %w", m.ClusterID, rollout, err)
	}
	return nil
}
