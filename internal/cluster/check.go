package cluster

import (
	"context"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Check returns the findings of a draft, and previews what it would install. It saves nothing.
func (s *Store) Check(ctx context.Context, actor auth.Actor, id uuid.UUID, draft Draft) (check.Result, error) {
	found, err := s.Open(ctx, actor, id, auth.ReadShell)
	if err != nil {
		return check.Result{}, err
	}
	return s.check(ctx, found, draft.ApplyTo(found.Settings), impatient)
}

func (s *Store) check(ctx context.Context, of Cluster, settings Settings, waits patience) (check.Result, error) {
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return check.Result{}, err
	}
	if err := settings.validate(catalog); err != nil {
		return check.Result{}, err
	}
	return s.checkAgainst(ctx, of, settings, catalog, waits, func(slot values.Slot) (release.Pin, bool) { return settings.Target(catalog, slot) })
}

// checkAgainst checks settings against the charts that target picks.
func (s *Store) checkAgainst(ctx context.Context, of Cluster, settings Settings, catalog release.Catalog, waits patience,
	target func(values.Slot) (release.Pin, bool),
) (check.Result, error) {
	done, err := s.turns.take(ctx, waits)
	if err != nil {
		return check.Result{}, err
	}
	defer done()
	began := time.Now()
	draft := check.Draft{
		PreRun: valueOf(settings.PreRunCommand), PostRun: valueOf(settings.PostRunCommand), Record: of.Fields(),
		EnableNodeAgent: settings.EnableNodeAgent, StorageClass: settings.StorageClassName(), HasOverlays: len(settings.NodeOverlays) > 0,
		Targets: map[values.Component]check.Target{},
	}
	if draft.Nodes, _, err = s.Nodes(ctx, of); err != nil {
		return check.Result{}, err
	}
	for _, component := range of.Provider.Components() {
		pin, ok := target(of.Provider.Slot(component))
		if !ok {
			continue
		}
		path := []release.Pin{pin}
		if installed, err := semver.NewVersion(of.Installed[component].Version); err == nil {
			path = catalog.Path(installed, pin, settings.FollowedChannel())
		}
		charts := make([]check.Chart, len(path))
		for i, step := range path {
			if charts[i], err = s.releases.Load(ctx, step.Chart); err != nil {
				return check.Result{}, err
			}
		}
		last := len(charts) - 1
		draft.Targets[component] = check.Target{Chart: charts[last], Steps: charts[:last], ImageSource: pin.ImageSource(valueOf(settings.ImageSource))}
	}
	result := check.Settings(draft)
	if pin, ok := target(of.Provider.Slot(values.NA)); ok && draft.HasOverlays {
		result.Findings = append(result.Findings, of.overlayWarnings(settings, pin)...)
	}
	s.metrics.checked(began, result.Findings)
	return result, nil
}
