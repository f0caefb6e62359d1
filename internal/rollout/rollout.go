// Package rollout takes a release, or a change of a value set, through stages of clusters.
//
// A rollout applies nothing itself. At a cluster's turn it changes what the cluster should have, and then waits until
// a run or an agent has seen that applied and ready.
package rollout

import (
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Status is how a rollout stands.
type Status string

// The statuses. Only a running rollout gives turns, and the last two are final.
const (
	Running   Status = "running"
	Paused    Status = "paused"
	Halted    Status = "halted"
	Succeeded Status = "succeeded"
	Aborted   Status = "aborted"
)

// Statuses lists them all.
var Statuses = []Status{Running, Paused, Halted, Succeeded, Aborted}

// Rollout is a change on its way through stages.
type Rollout struct {
	ID     int64
	Name   string
	Change Change
	Forced bool
	Status Status
	// Cause says why it is paused, halted or aborted. It quotes no value.
	Cause  string
	Stages []StageProgress
	// Current is the index of the stage that it is in. Begun is false while that waits at its gate.
	Current int
	Begun   bool

	CreatedBy string
	// Approver is "" unless it began as a proposal.
	Approver             string
	CreatedAt, UpdatedAt time.Time
	FinishedAt           *time.Time
}

// Ended reports whether the rollout has succeeded or was aborted.
func (r Rollout) Ended() bool { return r.Status == Succeeded || r.Status == Aborted }

// AtGate reports whether the rollout waits for a person to begin a manual stage.
func (r Rollout) AtGate() bool {
	stage, _, _ := r.due()
	return r.Status == Paused && !r.Begun && r.Stages[stage].Manual && stage == r.Current
}

// Change is what a rollout gives its clusters. One of the two is set.
type Change struct {
	TargetRelease string     `json:"targetRelease,omitempty"`
	ValueSet      *SetChange `json:"valueSet,omitempty"`
}

func (c Change) String() string {
	if c.ValueSet != nil {
		return "a change of value set " + c.ValueSet.Name
	}
	return "release " + c.TargetRelease
}

// SetChange is the new content of a value set, which need not exist yet.
type SetChange struct {
	Name string `json:"name"`
	valueset.Content
	// BaseRevision, if set in a request, must be the set's current revision. In a rollout, it is the one before it.
	BaseRevision *int64 `json:"baseRevision,omitempty"`
}

// Stage is a group of clusters that get the change together.
type Stage struct {
	// Selector picks among the clusters that the change is about, and that no earlier stage matches.
	Selector label.Selector `json:"selector"`
	// MaxParallel is how many may be between their turn and the end of their soak. 0 is no limit.
	MaxParallel int `json:"maxParallel,omitempty"`
	// Soak is how long each has to stay ready.
	Soak time.Duration `json:"soakNanoseconds,omitempty"`
	// Manual pauses the rollout before the stage begins.
	Manual bool `json:"manual,omitempty"`
}

// StageProgress is a stage with the number of its clusters in each state.
type StageProgress struct {
	Stage
	Counts map[State]int
}

// Count returns how many of its clusters are in one of some states.
func (p StageProgress) Count(states ...State) (count int) {
	for _, state := range states {
		count += p.Counts[state]
	}
	return count
}

// Total returns how many clusters it has.
func (p StageProgress) Total() int { return p.Count(States...) }

// State is how far one cluster has got.
type State string

// The states of a cluster.
const (
	// Waiting is before its turn, when it sees nothing of the change, or before a retry.
	Waiting State = "waiting"
	// Applying lasts until it is seen applied and ready.
	Applying State = "applying"
	Soaking  State = "soaking"
	Done     State = "done"
	Failed   State = "failed"
	Skipped  State = "skipped"
)

// States lists them in the order of showing.
var States = []State{Waiting, Applying, Soaking, Done, Failed, Skipped}

// unsettled are the states in which a cluster holds one of its stage's places.
var unsettled = []State{Applying, Soaking, Failed}

// Member is a cluster in a rollout.
type Member struct {
	ClusterID uuid.UUID
	Name      string
	// Stage is an index of the rollout's stages.
	Stage int
	State State
	// Note says what it waits for, or why it failed. It quotes no value.
	Note string
	// Finding is the error that stopped its turn. It is empty for an actor who may not read values.
	Finding string
	// FailedRun is the run that made it fail, or 0.
	FailedRun int64
	// TurnAt is when its turn came or was last retried, and ReadyAt when its soak began.
	TurnAt, ReadyAt *time.Time
	// Moved means that it had applied the change, or was applying it, when it was skipped or the rollout was aborted.
	Moved bool
	// Previous is nil until it has been given the change.
	Previous *Previous

	// afterRun is the newest run that it had at TurnAt. Only a later one can fail it.
	afterRun int64
	// approved means that it was in the rollout when that was approved. Only then does a protected cluster get a turn.
	approved bool
}

// hasChange reports whether it has been given the change, and no skip has taken that back.
func (m Member) hasChange() bool { return m.Previous != nil && (m.State != Skipped || m.Moved) }

// Previous is what a cluster had before its turn, and what that changed.
type Previous struct {
	// TargetRelease is nil if it followed its channel.
	TargetRelease *string `json:"targetRelease,omitempty"`
	// Pin is nil if it had the set's current revision.
	Pin       *int64                    `json:"pin,omitempty"`
	Versions  map[component.Name]string `json:"versions,omitempty"`
	Unhealthy bool                      `json:"unhealthy,omitempty"`
	// Concerns lists the components to which its turn made a difference.
	Concerns []component.Name `json:"concerns,omitempty"`
}

// Service starts, advances and steers rollouts.
type Service struct {
	DB       *postgres.DB
	Releases *store.Releases
	Sets     *valueset.Store
	Settings *settings.Store
	Changes  *changeset.Service
}
