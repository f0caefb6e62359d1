// Package preview checks what a cluster should have against its charts and nodes, and shows what would be installed.
package preview

import (
	"context"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Checker runs checks, a few at a time.
type Checker struct {
	releases *store.Releases
	clusters *cluster.Store
	limiter  *limiter
	metrics  metrics
}

// NewChecker returns a checker that takes charts from the releases, and nodes from the clusters.
func NewChecker(releases *store.Releases, clusters *cluster.Store) *Checker {
	return &Checker{releases: releases, clusters: clusters, limiter: newLimiter(usualSize()), metrics: newMetrics()}
}

// Check returns the findings of what a cluster should have, and previews a fresh install of it.
func (c *Checker) Check(ctx context.Context, of cluster.Cluster, desired plan.Desired, priority Priority) (check.Result, error) {
	var result check.Result
	var began time.Time
	err := c.limiter.run(ctx, of.ID, priority, func(renders context.Context) error {
		began = time.Now()
		draft, err := c.loadDraft(ctx, of, desired)
		if err == nil {
			result = check.Settings(renders, draft)
		}
		return err
	})
	if err != nil {
		return check.Result{}, err
	}
	if _, ok := result.Previews[component.NA]; ok {
		result.Findings = append(result.Findings, overlayWarnings(desired)...)
	}
	result.Findings = append(result.Findings, withdrawnWarnings(desired)...)
	c.metrics.checked(began, result.Findings)
	return result, nil
}

func (c *Checker) loadDraft(ctx context.Context, of cluster.Cluster, desired plan.Desired) (draft check.Draft, err error) {
	draft = check.Draft{
		PreRun: desired.PreRun, PostRun: desired.PostRun, Record: desired.Record,
		EnableNodeAgent: desired.EnableNodeAgent, StorageClass: desired.StorageClass, Targets: map[component.Name]check.Target{},
		Stored: map[component.Name][]values.Stored{},
	}
	if draft.Nodes, _, err = c.clusters.Nodes(ctx, of.ID); err != nil {
		return check.Draft{}, err
	}
	// A provider with no Node Autoscaler has no such component, and its stored values are still reported.
	draft.Stored[component.NA] = plan.Component{Values: desired.UnusedValues}.Stored()
	for _, each := range desired.Components {
		if draft.Stored[each.Name] = each.Stored(); each.Target == nil {
			continue
		}
		if draft.Targets[each.Name], err = c.loadTarget(ctx, desired, each, of.Installed[each.Name].Version); err != nil {
			return check.Draft{}, err
		}
	}
	return draft, nil
}

// loadTarget loads a component's target, and the charts between it and the installed version.
func (c *Checker) loadTarget(ctx context.Context, desired plan.Desired, of plan.Component, installed string) (check.Target, error) {
	path := []catalog.Pin{*of.Target}
	if version, err := semver.NewVersion(installed); err == nil {
		path = desired.Path(version, *of.Target)
	}
	steps := make([]check.Step, len(path))
	for i, pin := range path {
		chart, err := c.releases.Load(ctx, pin.Chart)
		if err != nil {
			return check.Target{}, err
		}
		steps[i] = check.Step{Chart: chart, Install: desired.Install(pin)}
	}
	last := len(steps) - 1
	return check.Target{Step: steps[last], OnTheWay: steps[:last], Release: of.Release}, nil
}
