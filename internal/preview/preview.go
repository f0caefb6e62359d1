// Package preview checks what a cluster should have against its charts and nodes, and shows what would be installed.
package preview

import (
	"context"
	"slices"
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
		draft, err := loadDraft(ctx, c.releases.Load, of, desired, nil)
		if err != nil {
			return err
		}
		if draft.Nodes, _, err = c.clusters.Nodes(ctx, of.ID); err == nil {
			result = checkDraft(renders, draft, desired)
		}
		return err
	})
	if err != nil {
		return check.Result{}, err
	}
	c.metrics.checked(began, result.Findings)
	return result, nil
}

func checkDraft(ctx context.Context, draft check.Draft, desired plan.Desired) check.Result {
	result := check.Settings(ctx, draft)
	if _, ok := result.Previews[component.NA]; ok {
		result.Findings = append(result.Findings, overlayWarnings(desired)...)
	}
	result.Findings = append(result.Findings, withdrawnWarnings(desired)...)
	return result
}

type chartLoader func(context.Context, catalog.Chart) (check.Chart, error)

// loadDraft returns all that a check needs but the nodes.
func loadDraft(ctx context.Context, load chartLoader, of cluster.Cluster, desired plan.Desired,
	skipped []component.Name,
) (draft check.Draft, err error) {
	draft = check.Draft{
		PreRun: desired.PreRun, PostRun: desired.PostRun, Record: desired.Record, Skipped: skipped,
		EnableNodeAgent: desired.EnableNodeAgent, StorageClass: desired.StorageClass,
		Targets: map[component.Name]check.Target{}, Stored: map[component.Name][]values.Stored{},
	}
	for _, name := range component.All {
		draft.Stored[name] = storedOf(desired, name)
		each, _ := desired.Component(name)
		if each.Target == nil || slices.Contains(skipped, name) {
			continue
		}
		if draft.Targets[name], err = loadTarget(ctx, load, desired, each, of.Installed[name].Version); err != nil {
			return check.Draft{}, err
		}
	}
	return draft, nil
}

// storedOf returns a component's stored texts. A provider with no Node Autoscaler has no such component, and the
// cluster's own values for it are still reported.
func storedOf(desired plan.Desired, name component.Name) []values.Stored {
	each, has := desired.Component(name)
	if !has && name == component.NA {
		each.Values = desired.UnusedValues
	}
	return each.Stored()
}

// loadTarget loads a component's target, and the charts between it and the installed version.
func loadTarget(ctx context.Context, load chartLoader, desired plan.Desired, of plan.Component, installed string,
) (check.Target, error) {
	path := []catalog.Pin{*of.Target}
	if version, err := semver.NewVersion(installed); err == nil {
		path = desired.Path(version, *of.Target)
	}
	steps := make([]check.Step, len(path))
	for i, pin := range path {
		chart, err := load(ctx, pin.Chart)
		if err != nil {
			return check.Target{}, err
		}
		steps[i] = check.Step{Chart: chart, Install: desired.Install(pin)}
	}
	last := len(steps) - 1
	return check.Target{Step: steps[last], OnTheWay: steps[:last], Release: of.Release}, nil
}
