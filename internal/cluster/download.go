package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/prerun"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func (s *Store) openTarget(ctx context.Context, actor auth.Actor, id uuid.UUID, permission auth.Permission, component values.Component,
) (Cluster, release.Catalog, release.Pin, error) {
	found, err := s.Open(ctx, actor, id, permission)
	if err != nil {
		return Cluster{}, nil, release.Pin{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Cluster{}, nil, release.Pin{}, err
	}
	pin, ok := found.Settings.Target(catalog, found.Provider.Slot(component))
	if !ok || !slices.Contains(found.Provider.Components(), component) {
		return Cluster{}, nil, release.Pin{}, refusal.Invalid.Errorf("This cluster's target has no such chart. Its components are %v.", found.Provider.Components())
	}
	return found, catalog, pin, nil
}

// DefaultValues returns the values.yaml of a component's target chart, as it was written.
func (s *Store) DefaultValues(ctx context.Context, actor auth.Actor, id uuid.UUID, component values.Component) ([]byte, error) {
	_, _, pin, err := s.openTarget(ctx, actor, id, auth.Read, component)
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
	found, catalog, pin, err := s.openTarget(ctx, actor, id, auth.ReadShell, component)
	if err != nil {
		return nil, err
	}
	result, err := s.checkAgainst(ctx, found, found.Settings, catalog, impatient, func(slot values.Slot) (release.Pin, bool) { return pin, slot == pin.Slot })
	if err != nil {
		return nil, err
	}
	preview := result.Previews[component]
	unsure := found.Settings.runtimeChoice(component)
	if preview.Unsure {
		unsure = component.Names().ValuesVariable
	}
	if unsure != "" {
		return nil, refusal.Invalid.Errorf("%s has an error or is known only when Pre Run runs, so this file would not be what an install passes. "+
			"Write the values in Pre Run itself, and mend any error.", unsure)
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

// runtimeChoice names a variable that becomes one of a component's explicit values, and that only a run of Pre Run knows. It is "" if there is none.
func (s Settings) runtimeChoice(component values.Component) string {
	script, err := prerun.Parse(s.PreRun())
	if err != nil || component != values.WA {
		return ""
	}
	names := []string{"NODE_AGENT_NODE_SELECTOR", "NODE_AGENT_TRACEFS_ENABLED"}
	if s.StorageClassName() == "" {
		names = append(names, "STORAGE_CLASS")
	}
	environment := script.Read()
	for _, name := range names {
		variable, found := environment.Lookup(name)
		if found && (variable.Reach == prerun.MaybeExported || variable.Reach == prerun.Exported && !variable.Value.Known()) {
			return name
		}
	}
	return ""
}
