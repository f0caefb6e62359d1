package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// storedStage is a stage as a rollout's row has it.
type storedStage struct {
	Selector    string        `json:"selector"`
	MaxParallel int           `json:"maxParallel,omitempty"`
	Soak        time.Duration `json:"soakNanoseconds,omitempty"`
	Manual      bool          `json:"manual,omitempty"`
}

func encodeStages(stages []Stage) []byte {
	stored := make([]storedStage, len(stages))
	for i, stage := range stages {
		stored[i] = storedStage{stage.Selector.String(), stage.MaxParallel, stage.Soak, stage.Manual}
	}
	encoded, _ := json.Marshal(stored) // Texts and numbers cannot fail.
	return encoded
}

func decodeStages(encoded []byte) (stages []StageProgress, err error) {
	var stored []storedStage
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return nil, err
	}
	for _, each := range stored {
		selector, err := label.ParseSelector(each.Selector)
		if err != nil {
			return nil, errors.New(err.Error()) // It is no fault of the caller's.
		}
		stages = append(stages, StageProgress{Stage{selector, each.MaxParallel, each.Soak, each.Manual}, map[State]int{}})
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
		CreatedBy: row.CreatedBy, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt, FinishedAt: row.FinishedAt,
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

func memberOf(row db.RolloutCluster) (Member, error) {
	member := Member{
		ClusterID: row.ClusterID, Name: row.Name, Stage: int(row.Stage), State: State(row.State),
		Note: row.Note, Finding: row.Finding, FailedRun: row.FailedRun, TurnAt: row.TurnAt, ReadyAt: row.ReadyAt,
		Moved: row.Moved, afterRun: row.AfterRun,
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
func membersOf(rows []db.RolloutCluster, err error) ([]Member, error) {
	if err != nil {
		return nil, fmt.Errorf("list the clusters of a rollout: %w", err)
	}
	members := make([]Member, len(rows))
	for i, row := range rows {
		if members[i], err = memberOf(row); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (m Member) store(ctx context.Context, tx *db.Queries, rollout int64) error {
	params := db.RolloutClusterUpdateParams{
		RolloutID: rollout, ClusterID: m.ClusterID, State: string(m.State), Note: m.Note, Finding: m.Finding,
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
