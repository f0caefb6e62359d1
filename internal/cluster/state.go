package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Installed is a component that is known to be installed.
type Installed struct {
	Version string `json:"version"`
	// At is when a run last applied or found it.
	At time.Time `json:"at"`
	// Applied is zero for a release that a run found there, and that no install or manual upgrade has touched.
	Applied plan.Inputs `json:"applied,omitzero"`
}

// State is what runs have seen of a component, installed or not, and how the runs that were to change it ended.
type State struct {
	Seen plan.Observation `json:"seen,omitzero"`
	// SeenAt is zero until a run has looked. SeenIn is the kube-system UID of the cluster that it looked at.
	SeenAt time.Time `json:"seenAt,omitzero"`
	SeenIn string    `json:"seenIn,omitempty"`

	// UnhealthyAt is when it was last seen unhealthy, so that a soak misses no spell that has passed.
	UnhealthyAt time.Time `json:"unhealthyAt,omitzero"`

	// Found are the installs of it that the cluster has, while the record's own release is not known to exist.
	Found []plan.Controller `json:"found,omitempty"`

	// AppliedRun is the last run that changed it successfully, and FailedRun a later one that failed.
	AppliedRun int64 `json:"appliedRun,omitempty"`
	FailedRun  int64 `json:"failedRun,omitempty"`
	// UnfinishedRun began to change it, and neither finished nor rolled back. What it holds is then not known.
	UnfinishedRun int64 `json:"unfinishedRun,omitempty"`
	// UnfinishedUpgrade means that it was the agent's, and kept the live values. Any later change finishes it.
	UnfinishedUpgrade bool `json:"unfinishedUpgrade,omitempty"`
	// AppliedRevision is a revision of its Helm release that holds what was last applied, or 0.
	AppliedRevision int `json:"appliedRevision,omitempty"`
	// Past is what a rollback needs, and what one has taken back.
	Past plan.Past `json:"past,omitzero"`
	// Attempt is the last change that failed, and Repairs what the agent has done about drift.
	Attempt plan.Attempt `json:"attempt,omitzero"`
	Repairs plan.Repairs `json:"repairs,omitzero"`
}

// Baseline returns the revision from which a later one would be a hand edit, or 0.
func (s State) Baseline() int {
	if s.UnfinishedRun != 0 {
		return 0
	}
	return s.AppliedRevision
}

// ObservedAt returns when a run last looked at the cluster. It is zero if none has.
func (c Cluster) ObservedAt() (latest time.Time) {
	for _, state := range c.States {
		if state.SeenAt.After(latest) {
			latest = state.SeenAt
		}
	}
	return latest
}

// The methods below change the cluster's two maps in memory. StoreState writes the result.

// Observe takes what a runner saw of a component.
func (c Cluster) Observe(name component.Name, seen plan.Observation, kubeSystemUID string) {
	c.observe(name, seen, kubeSystemUID)
	state := c.States[name]
	wasApplied := state.AppliedRun != 0 || c.Installed[name].Applied.Record != nil
	// Helm forgets old revisions, so the baseline moves on to each new one that holds the same.
	if wasApplied && state.UnfinishedRun == 0 && !slices.ContainsFunc(seen.Drift, plan.Drift.IsOfRelease) {
		state.AppliedRevision = seen.Revision
	}
	state.Repairs = state.Repairs.Seen(seen.Drift, state.SeenAt)
	c.States[name] = state
}

// ObserveHistory takes what a shell installer saw, which leaves out readiness and drift.
func (c Cluster) ObserveHistory(name component.Name, history plan.History, kubeSystemUID string) {
	seen := history.Observation()
	if earlier := c.States[name].Seen; earlier.Status == seen.Status && earlier.Revision == seen.Revision {
		seen = earlier
	}
	c.observe(name, seen, kubeSystemUID)
}

func (c Cluster) observe(name component.Name, seen plan.Observation, kubeSystemUID string) {
	state := c.States[name]
	state.Seen, state.SeenAt, state.SeenIn = seen, time.Now(), kubeSystemUID
	if !seen.Healthy() {
		state.UnhealthyAt = state.SeenAt
	}
	if !seen.Exists() {
		state = State{
			SeenAt: state.SeenAt, SeenIn: kubeSystemUID,
			FailedRun: state.FailedRun, Found: state.Found, Past: state.Past,
		}
	} else {
		state.Found = nil
	}
	c.States[name] = state

	installed, wasInstalled := c.Installed[name]
	// Helm calls a first install deployed before its pods have come up.
	if seen.Version == "" || !wasInstalled && state.UnfinishedRun != 0 && !seen.Healthy() {
		delete(c.Installed, name)
		return
	}
	installed.Version, installed.At = seen.Version, state.SeenAt
	c.Installed[name] = installed
}

// BeginChange notes that a run is about to change a component.
func (c Cluster) BeginChange(name component.Name, run int64) {
	state := c.States[name]
	state.UnfinishedRun = cmp.Or(state.UnfinishedRun, run)
	c.States[name] = state
}

// UndoChange notes that a run has left a component as it found it.
func (c Cluster) UndoChange(name component.Name, run int64) {
	if state := c.States[name]; state.UnfinishedRun == run {
		state.UnfinishedRun, state.UnfinishedUpgrade = 0, false
		c.States[name] = state
	}
}

// FinishChange notes that a run has put a chart version in place, or with "" has removed the component.
// inputs is nil if it kept the live values, and so whatever an unfinished run had left in them.
func (c Cluster) FinishChange(name component.Name, run int64, version string, inputs *plan.Inputs) {
	c.UndoChange(name, run)
	state := State{SeenAt: time.Now(), SeenIn: c.KubeSystemUID, AppliedRun: run}
	installed := Installed{Version: version, At: state.SeenAt, Applied: c.Installed[name].Applied}
	if version == "" {
		c.States[name] = state
		delete(c.Installed, name)
		return
	}
	state.Seen, state.Past = plan.Observation{Status: "deployed", Version: version}, c.States[name].Past
	if inputs != nil {
		installed.Applied = *inputs
	} else if !c.States[name].UnfinishedUpgrade {
		state.UnfinishedRun = c.States[name].UnfinishedRun
	}
	c.States[name], c.Installed[name] = state, installed
}

// SetPast replaces what a rollback knows of a component.
func (c Cluster) SetPast(name component.Name, past plan.Past) {
	state := c.States[name]
	state.Past = past
	c.States[name] = state
}

// Fail notes a failed run, unless a later one has already changed the component.
func (c Cluster) Fail(name component.Name, run int64) {
	if state := c.States[name]; state.AppliedRun <= run {
		state.FailedRun = run
		c.States[name] = state
	}
}

// AllowRetry lets an agent try again a change that failed or was rolled back.
func (c Cluster) AllowRetry() {
	for name, state := range c.States {
		state.Past.Hold, state.Attempt, state.Repairs = plan.Hold{}, plan.Attempt{}, plan.Repairs{}
		c.States[name] = state
	}
}

// forget makes a component's state unknown.
func (c Cluster) forget(name component.Name) {
	delete(c.Installed, name)
	delete(c.States, name)
}

// StoreState writes the Installed and States fields of a locked cluster, and tells webhooks of conditions that begin.
func (c Cluster) StoreState(ctx context.Context, tx *db.Queries) error {
	installed, errInstalled := tx.SealJSON(ctx, encryption.ClusterInstalled.Of(c.ID), c.Installed)
	states, errStates := tx.SealJSON(ctx, encryption.ClusterStates.Of(c.ID), c.States)
	if err := cmp.Or(errInstalled, errStates); err != nil {
		return fmt.Errorf("encode the state of cluster %s: %w", c.ID, err)
	}
	announced, err := tx.ClusterUpdateState(ctx, db.ClusterUpdateStateParams{ID: c.ID, Installed: installed, States: states})
	if err != nil {
		return fmt.Errorf("store the state of cluster %s: %w", c.ID, err)
	}
	return c.announce(ctx, tx, announced)
}
