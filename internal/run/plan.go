package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// RecordNodes keeps the nodes that a run saw, whatever becomes of its plan: they are what the user needs in order to fix it.
func (s *Service) RecordNodes(ctx context.Context, caller command.Caller, report protocol.Nodes) error {
	facts := plan.Facts{KubeSystemUID: report.KubeSystemUID, Cloud: report.Cloud}
	return s.withCluster(ctx, caller, facts, func(run *active, _ plan.Messages) error {
		return run.cluster.RecordNodes(ctx, run.tx, report.Nodes)
	})
}

// Plan takes the facts of a cluster, and answers with the steps to try. It keeps what the run saw even if it then
// refuses, and does not bind the record.
func (s *Service) Plan(ctx context.Context, caller command.Caller, facts plan.Facts) (planned protocol.Planned, err error) {
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return planned, err
	}
	var takesStoredValues bool
	err = s.withCluster(ctx, caller, facts, func(run *active, warnings plan.Messages) (err error) {
		takesStoredValues = run.request.knowsAdoption()
		if run.approved() {
			return refusal.Conflict.Errorf("This run has passed its preflight, so its plan cannot change.")
		}
		if err := run.turnAwayUnwanted(ctx, published); err != nil || run.refused != nil {
			return err
		}
		planned.Again, err = run.awaitLock(ctx)
		if planned.Again || err != nil || run.refused != nil {
			return err
		}
		if err := run.recordFacts(ctx, facts); err != nil {
			return err
		}
		planned.Plan, err = run.makePlan(ctx, facts, published)
		planned.Plan.Messages = append(warnings, planned.Plan.Messages...)
		return err
	})
	if err == nil && !takesStoredValues {
		err = s.foldStoredValues(ctx, planned.Plan.Steps)
	}
	return planned, err
}

func (a *active) makePlan(ctx context.Context, facts plan.Facts, published catalog.Catalog) (made plan.Plan, err error) {
	asked := plan.Request{
		Kind: a.caller.Kind, Options: a.request.Options, Facts: facts, ForTerraform: a.caller.ForTerraform, Now: time.Now(),
		Applied: map[component.Name]plan.Inputs{}, Unfinished: map[component.Name]bool{},
		Past: map[component.Name]plan.Past{}, ForAgent: a.caller.Agent != nil,
	}
	if asked.Desired, err = a.service.desiredBy(ctx, a.tx, a.caller, a.cluster, published); err != nil {
		return plan.Plan{}, err
	}
	for _, name := range a.cluster.Provider.Components() {
		asked.Applied[name], asked.Unfinished[name] = a.cluster.Installed[name].Applied, a.cluster.States[name].UnfinishedRun != 0
		asked.Past[name] = a.past(name)
	}
	made, a.refused = plan.Make(asked)
	if a.refused != nil {
		return made, a.store(ctx, storedPlan{AtFault: plan.AtFault(a.refused)})
	}
	for i, step := range made.Steps {
		// The shell installer applies whatever CRDs it is given.
		if step.CRDs == plan.KeepNewerCRDs && !a.request.seesLiveState() {
			made.Steps[i].Chart.CRDsSHA256 = ""
			made.Messages.Note("The CRDs of %s are not applied, since the cluster has had newer ones.", step.Title())
		}
	}
	return made, a.store(ctx, outlineOf(made, facts.KubeSystemUID))
}

func outlineOf(made plan.Plan, kubeSystemUID string) storedPlan {
	stored := storedPlan{KubeSystemUID: kubeSystemUID, RefusalHint: made.RefusalHint}
	for _, each := range made.Adoptees {
		stored.Adoptees = append(stored.Adoptees,
			plan.Adoptee{Component: each.Component, Release: each.Release, Revision: each.Revision})
	}
	for _, step := range made.Steps {
		files := slices.DeleteFunc([]string{step.Chart.SHA256, step.Chart.CRDsSHA256}, func(name string) bool { return name == "" })
		stored.Steps = append(stored.Steps, storedStep{
			Component: step.Component, Version: step.Chart.Version, Files: files, Inputs: step.Inputs, Last: step.Last,
			Change: step.Change, Hold: step.Hold,
		})
	}
	return stored
}

func (a *active) store(ctx context.Context, stored storedPlan) error {
	encoded, err := a.tx.SealJSON(ctx, encryption.RunPlan.Of(a.row.ID), stored)
	if err != nil {
		return fmt.Errorf("encode a plan: %w", err)
	}
	if err := a.tx.RunUpdatePlan(ctx, db.RunUpdatePlanParams{ID: a.row.ID, Plan: encoded}); err != nil {
		return fmt.Errorf("store the plan of run %d: %w", a.row.ID, err)
	}
	return nil
}

// File returns a chart or its CRDs, if the run's plan has them.
func (s *Service) File(ctx context.Context, caller command.Caller, sha256 string) ([]byte, error) {
	err := s.withRun(ctx, caller, func(run *active) error {
		if !slices.ContainsFunc(run.plan.Steps, func(step storedStep) bool { return slices.Contains(step.Files, sha256) }) {
			return refusal.NotFound.Errorf("This run's plan has no such file.")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.releases.File(ctx, sha256)
}
