package run

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// RecordNodes keeps the nodes that a run saw, whatever becomes of its plan: they are what the user needs in order to fix it.
func (s *Service) RecordNodes(ctx context.Context, caller command.Caller, report protocol.Nodes) error {
	return s.withCluster(ctx, caller, report.KubeSystemUID, func(run *active) error {
		return run.cluster.RecordNodes(ctx, run.tx, report.Nodes)
	})
}

// withCluster is withRun for a report on a Kubernetes cluster, which must not be another record's.
func (s *Service) withCluster(ctx context.Context, caller command.Caller, kubeSystemUID string, work func(*active) error) error {
	if caller.Kind == plan.SendAutoscalerConfig {
		return command.ErrWrongKind
	}
	if err := protocol.CheckUID(kubeSystemUID); err != nil {
		return err
	}
	return s.withRun(ctx, caller, func(run *active) error {
		if err := run.cluster.CheckBinding(ctx, run.tx, caller.Actor, kubeSystemUID); err != nil {
			return err
		}
		return work(run)
	})
}

// Plan takes the facts of a cluster, and answers with the steps to try. It changes neither the binding nor what counts as installed.
func (s *Service) Plan(ctx context.Context, caller command.Caller, facts plan.Facts) (planned protocol.Planned, err error) {
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return planned, err
	}
	err = s.withCluster(ctx, caller, facts.KubeSystemUID, func(run *active) (err error) {
		if run.approved() {
			return refusal.Conflict.Errorf("This run has passed its preflight, so its plan cannot change.")
		}
		planned.Again, err = run.awaitLock(ctx)
		if planned.Again || err != nil {
			return err
		}
		planned.Plan, err = run.makePlan(ctx, facts, published)
		return err
	})
	return planned, err
}

func (a *active) makePlan(ctx context.Context, facts plan.Facts, published catalog.Catalog) (plan.Plan, error) {
	desired, err := desiredBy(ctx, a.tx, a.caller, a.cluster, published)
	if err != nil {
		return plan.Plan{}, err
	}
	applied := map[component.Name]plan.Inputs{}
	for name, installed := range a.cluster.Installed {
		applied[name] = installed.Applied
	}
	made, err := plan.Make(plan.Request{
		Kind: a.caller.Kind, Desired: desired, Options: a.request.Options, Facts: facts, Applied: applied, Now: time.Now(),
	})
	if err != nil {
		return plan.Plan{}, err
	}
	return made, a.storePlan(ctx, made, facts.KubeSystemUID)
}

func (a *active) storePlan(ctx context.Context, made plan.Plan, kubeSystemUID string) error {
	stored := storedPlan{KubeSystemUID: kubeSystemUID, RefusalHint: made.RefusalHint}
	for _, step := range made.Steps {
		files := slices.DeleteFunc([]string{step.Chart.SHA256, step.Chart.CRDsSHA256}, func(name string) bool { return name == "" })
		stored.Steps = append(stored.Steps, storedStep{
			Component: step.Component, Version: step.Chart.Version, Files: files, Inputs: step.Inputs, Last: step.Last,
		})
	}
	encoded, err := json.Marshal(stored)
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
