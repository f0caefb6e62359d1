package run

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// request is what a run was asked to do, as it is stored.
type request struct {
	Releases map[component.Name]string `json:"releases"`
	Options  inputs.Options            `json:"options"`
}

// storedPlan is as much of a plan as the rest of the run needs. It holds no values.
type storedPlan struct {
	KubeSystemUID string       `json:"kubeSystemUID"`
	Steps         []storedStep `json:"steps"`
	RefusalHint   string       `json:"refusalHint,omitempty"`
}

type storedStep struct {
	Component component.Name `json:"component"`
	// Version is the chart's, and empty if the step removes the component.
	Version string `json:"version,omitempty"`
	// Files are what the step may download.
	Files []string `json:"files,omitempty"`
	// Inputs is nil if the step keeps the live values.
	Inputs *plan.Inputs `json:"inputs,omitempty"`
	Last   bool         `json:"last,omitempty"`
}

// outline returns the step without its chart's files and its values.
func (s storedStep) outline() plan.Step {
	return plan.Step{Component: s.Component, Chart: plan.Chart{Version: s.Version}, Last: s.Last}
}

// active is a run that has not finished, with its cluster's row locked. Every call of a run takes that lock first,
// so the calls of one cluster's runs never overlap.
type active struct {
	caller  command.Caller
	tx      *db.Queries
	row     db.Run
	cluster settings.Stored
	request request
	plan    storedPlan
}

func (a *active) approved() bool { return a.row.HeldAt != nil }

var errFinished = refusal.Conflict.Errorf("This run has finished. Run the command again.")

func (s *Service) withRun(ctx context.Context, caller command.Caller, work func(*active) error) error {
	return s.db.Transact(ctx, func(tx *db.Queries) (err error) {
		run := &active{caller: caller, tx: tx}
		if run.cluster, err = lockCluster(ctx, tx, caller); err != nil {
			return err
		}
		run.row, err = tx.RunGet(ctx, db.RunGetParams{ID: caller.Run, ClusterID: caller.Cluster})
		switch {
		case postgres.NoRow(err) || err == nil && run.row.FinishedAt != nil:
			return errFinished
		case err != nil:
			return fmt.Errorf("read run %d: %w", caller.Run, err)
		}
		if err := json.Unmarshal(run.row.Request, &run.request); err != nil {
			return fmt.Errorf("decode the request of run %d: %w", run.row.ID, err)
		}
		if run.row.Plan != nil {
			if err := json.Unmarshal(run.row.Plan, &run.plan); err != nil {
				return fmt.Errorf("decode the plan of run %d: %w", run.row.ID, err)
			}
		}
		return work(run)
	})
}

func lockCluster(ctx context.Context, tx *db.Queries, caller command.Caller) (settings.Stored, error) {
	target, err := settings.Lock(ctx, tx, caller.Cluster)
	if refusal.NotFound.Is(err) || err == nil && target.Incarnation != caller.Incarnation {
		return settings.Stored{}, refusal.Unauthenticated.Errorf("This command is revoked: its cluster was deleted from the console. Get a new command.")
	}
	return target, err
}

// desiredBy resolves what a command asked for: its revision of the settings, and the releases that it pinned.
func desiredBy(ctx context.Context, tx *db.Queries, caller command.Caller, target settings.Stored, published catalog.Catalog) (plan.Desired, error) {
	desired, err := target.ResolveAt(ctx, tx, caller.Revision, published)
	return desired.Pinned(caller.Releases), err
}
