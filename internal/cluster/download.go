package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func (s *Store) openTarget(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission, component values.Component) (Cluster, release.Pin, error) {
	found, err := s.Open(ctx, actor, id, permission)
	if err != nil {
		return Cluster{}, release.Pin{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Cluster{}, release.Pin{}, err
	}
	pin, ok := found.Settings.Target(catalog, found.Provider.Slot(component))
	if !ok || !slices.Contains(found.Provider.Components(), component) {
		return Cluster{}, release.Pin{}, refusal.Invalid.Errorf("This cluster's target has no such chart. Its components are %v.", found.Provider.Components())
	}
	return found, pin, nil
}

// DefaultValues returns the values.yaml of a component's target chart, as it was written.
func (s *Store) DefaultValues(ctx context.Context, actor auth.Actor, id uuid.UUID, component values.Component) ([]byte, error) {
	_, pin, err := s.openTarget(ctx, actor, id, auth.Read, component)
	if err != nil {
		return nil, err
	}
	chart, err := s.releases.Load(ctx, pin.Chart)
	if err != nil {
		return nil, err
	}
	return chart.ValuesFile, nil
}

// InstallValues returns, as one file, the layers that a fresh install of a component would pass.
func (s *Store) InstallValues(ctx context.Context, actor auth.Actor, id uuid.UUID, component values.Component) ([]byte, error) {
	found, pin, err := s.openTarget(ctx, actor, id, auth.ReadShell, component)
	if err != nil {
		return nil, err
	}
	result, err := s.check(ctx, found, found.Settings, impatient)
	if err != nil {
		return nil, err
	}
	preview := result.Previews[component]
	if preview.Unsure {
		return nil, refusal.Invalid.Errorf("%s has an error or is known only when Pre Run runs, so this file would not be what an install passes. "+
			"Write the values in Pre Run itself, and mend any error.", component.Names().ValuesVariable)
	}
	body, err := yaml.Marshal(preview.Layers.Around(preview.Customer))
	if err != nil {
		return nil, fmt.Errorf("encode values: %w", err)
	}
	heading := fmt.Sprintf("# Values for chart %s %s, as release %s in namespace %s, from settings revision %d.\n",
		pin.Name, pin.Version, component.Names().Release, values.Namespace, found.Revision)
	if pin.Release.Sample {
		heading += "# This is a sample chart, which scales nothing.\n"
	}
	return append([]byte(heading), body...), nil
}
