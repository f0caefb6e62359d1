package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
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
	// Version is that of the runner's protocol, and 0 for the shell installer.
	Version int `json:"version,omitempty"`
	// Attempts are what it is to do with each component, and StopOnDrift whether hand edits stop it.
	Attempts    map[component.Name]plan.Attempt `json:"attempts,omitempty"`
	StopOnDrift bool                            `json:"stopOnDrift,omitempty"`
}

func requestOf(keys encryption.Keys, row db.Run) (asked request, err error) {
	err = keys.UnsealJSON(encryption.RunRequest.Of(row.ClusterID, row.Kind, row.Revision), row.Request, &asked)
	return asked, err
}

// seesLiveState reports whether the run can find drift and judge CRDs, which the shell installer cannot.
func (r request) seesLiveState() bool { return r.Version >= 2 }

// knowsAdoption reports whether the run can adopt, roll back and fill references.
func (r request) knowsAdoption() bool { return r.Version >= 3 }

// storedPlan is as much of a plan as the rest of the run needs. It holds no values.
type storedPlan struct {
	KubeSystemUID string         `json:"kubeSystemUID"`
	Steps         []storedStep   `json:"steps"`
	RefusalHint   string         `json:"refusalHint,omitempty"`
	Adoptees      []plan.Adoptee `json:"adoptees,omitempty"`
	// AtFault lists the components over which the plan was refused.
	AtFault []component.Name `json:"atFault,omitempty"`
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
	// Change and Hold are as in plan.Step.
	Change *plan.Change `json:"change,omitempty"`
	Hold   *plan.Hold   `json:"hold,omitempty"`
}

// outline returns the step without its chart's files and its values.
func (s storedStep) outline() plan.Step {
	return plan.Step{Component: s.Component, Chart: plan.Chart{Version: s.Version}, Last: s.Last}
}

// active is a run that has not finished, with its cluster's row locked. Every call of a run takes that lock first,
// so the calls of one cluster's runs never overlap.
type active struct {
	service *Service
	caller  command.Caller
	tx      *db.Queries
	row     db.Run
	cluster settings.Stored
	request request
	plan    storedPlan
	// refused is the answer to a call whose writes are kept all the same.
	refused error
}

func (a *active) approved() bool { return a.row.HeldAt != nil }

var errFinished = refusal.Conflict.Errorf("This run has finished. Run the command again.")

func (s *Service) withRun(ctx context.Context, caller command.Caller, work func(*active) error) error {
	if caller.Revoked {
		return command.ErrRevoked
	}
	run := &active{service: s, caller: caller}
	err := s.db.Transact(ctx, func(tx *db.Queries) (err error) {
		run.tx = tx
		if run.cluster, err = s.lockCluster(ctx, tx, caller); err != nil {
			return err
		}
		run.row, err = tx.RunGet(ctx, db.RunGetParams{ID: caller.Run, ClusterID: caller.Cluster})
		switch {
		case postgres.NoRow(err) || err == nil && run.row.FinishedAt != nil:
			return errFinished
		case err != nil:
			return fmt.Errorf("read run %d: %w", caller.Run, err)
		}
		if run.request, err = requestOf(tx.Keys(), run.row); err != nil {
			return fmt.Errorf("decode the request of run %d: %w", run.row.ID, err)
		}
		if run.row.Plan != nil {
			if err := tx.Keys().UnsealJSON(encryption.RunPlan.Of(run.row.ID), run.row.Plan, &run.plan); err != nil {
				return fmt.Errorf("decode the plan of run %d: %w", run.row.ID, err)
			}
		}
		return work(run)
	})
	return cmp.Or(err, run.refused)
}

func (s *Service) lockCluster(ctx context.Context, tx *db.Queries, caller command.Caller) (settings.Stored, error) {
	target, err := s.settings.Lock(ctx, tx, caller.Actor, caller.Cluster)
	if refusal.NotFound.Is(err) && !caller.Actor.Selector.Empty() {
		return settings.Stored{}, refusal.Unauthenticated.Errorf("This command is revoked: its cluster was deleted, "+
			"or no longer matches %q, to which its key or login is limited. Get a new command.", caller.Actor.Selector)
	}
	if refusal.NotFound.Is(err) || err == nil && target.Incarnation != caller.Incarnation {
		return settings.Stored{}, refusal.Unauthenticated.Errorf("This command is revoked: its cluster was deleted from the console. Get a new command.")
	}
	return target, err
}

// checkSameReleases refuses a command from before the record named other Helm releases. Nothing overrides that, since
// what it saw and did would be recorded for the wrong ones.
func checkSameReleases(ctx context.Context, tx *db.Queries, caller command.Caller, target settings.Stored) error {
	then, err := target.RecordAt(ctx, tx, caller.RecordRevision)
	if err == nil && !target.SameReleases(then) {
		return refusal.Conflict.Errorf("This command is stale: the cluster's record has named other Helm releases " +
			"since it was copied. Get a new command.")
	}
	return err
}

// desiredBy resolves what a command asked for: its revisions, and the releases that it pinned.
func (s *Service) desiredBy(ctx context.Context, tx *db.Queries, caller command.Caller, target settings.Stored,
	published catalog.Catalog,
) (plan.Desired, error) {
	if err := checkSameReleases(ctx, tx, caller, target); err != nil {
		return plan.Desired{}, err
	}
	at := settings.Revisions{Record: caller.RecordRevision, Settings: caller.Revision, Sets: caller.Sets}
	desired, err := s.settings.ResolveAt(ctx, tx, target, at, published)
	if caller.Agent != nil {
		desired = desired.ForAgent(caller.Agent.Components)
	}
	return desired.Pinned(caller.Releases), err
}
