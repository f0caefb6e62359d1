package preview

import (
	"context"
	"fmt"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

func targetOf(desired plan.Desired, name component.Name) (plan.Component, error) {
	found, _ := desired.Component(name)
	if found.Target == nil {
		return found, refusal.Invalid.Errorf("This cluster's target has no such chart. Its components are %v.", desired.Provider.Components())
	}
	return found, nil
}

// DefaultValues returns the values.yaml of a component's target chart, as it was written.
func (c *Checker) DefaultValues(ctx context.Context, desired plan.Desired, name component.Name) ([]byte, error) {
	wanted, err := targetOf(desired, name)
	if err != nil {
		return nil, err
	}
	chart, err := c.releases.Load(ctx, wanted.Target.Chart)
	if err != nil {
		return nil, err
	}
	return chart.ValuesFile, nil
}

// InstallValues returns, as one file, the layers that a fresh install of a component would pass.
func (c *Checker) InstallValues(ctx context.Context, of cluster.Cluster, desired plan.Desired, name component.Name) ([]byte, error) {
	wanted, err := targetOf(desired, name)
	if err != nil {
		return nil, err
	}
	if wanted.HasReferences() {
		return nil, refusal.Invalid.Errorf("The stored values have references, which only a run fills, " +
			"so this file would not be what an install passes. Have the pods read those values from a Secret instead.")
	}
	desired.Components = []plan.Component{wanted}
	result, err := c.Check(ctx, of, desired, Draft)
	if err != nil {
		return nil, err
	}
	preview := result.Previews[name]
	if preview.StoredInError {
		return nil, refusal.Invalid.Errorf("The stored values have an error, so an install would fail. Fix it first.")
	}
	unknown := runtimeChoice(desired, name)
	if preview.Unsure {
		unknown = name.Spec().ValuesVariable
	}
	if unknown != "" {
		return nil, refusal.Invalid.Errorf("%s has an error or is known only when Pre Run runs, so this file would not be what an install passes. "+
			"Store the values or write them in Pre Run itself, and fix any error.", unknown)
	}
	body, err := yaml.Marshal(preview.Chart.ForHelm(preview.Layers.Around(preview.Written)))
	if err != nil {
		return nil, fmt.Errorf("encode values: %w", err)
	}
	heading := fmt.Sprintf("# Values for chart %s %s, as release %s in namespace %s, from settings revision %d.\n",
		wanted.Target.Name, wanted.Target.Version, wanted.Release.Name, wanted.Release.Namespace, desired.Revision)
	if wanted.Target.Release.Sample {
		heading += "# This is a sample chart, which scales nothing.\n"
	}
	return append([]byte(heading), body...), nil
}

// runtimeChoice names a variable that becomes one of a component's explicit values, and that is known only when
// Pre Run runs. It is "" if there is none.
func runtimeChoice(desired plan.Desired, name component.Name) string {
	preRun, err := shell.Parse(shell.Normalize(desired.PreRun))
	if err != nil || name != component.WA {
		return ""
	}
	choices := []string{"NODE_AGENT_NODE_SELECTOR", "NODE_AGENT_TRACEFS_ENABLED"}
	if desired.StorageClass == "" {
		choices = append(choices, "STORAGE_CLASS")
	}
	environment := check.ReadPreRun(preRun, desired.Record)
	for _, choice := range choices {
		variable, found := environment.Lookup(choice)
		if found && (variable.Reach == shell.MaybeExported || variable.Reach == shell.Exported && !variable.Value.Known()) {
			return choice
		}
	}
	return ""
}
