package command

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// checkApplies refuses a kind of command that could do nothing for the cluster.
func checkApplies(kind plan.Kind, desired plan.Desired) error {
	switch {
	case kind == plan.SendAutoscalerConfig:
		_, _, err := desired.Autoscaler.ScalewayRequest(desired.Record)
		return err
	case kind == plan.InstallNA && !desired.Provider.HasNA():
		return refusal.Invalid.Errorf("There is no Node Autoscaler for %s clusters, only for aws, azure and gcp.", desired.Provider)
	case kind == plan.AutoUpgrade && !desired.AutoUpgrade:
		return refusal.Invalid.Errorf("Unattended upgrades are off for this cluster. Set autoUpgrade to true in its settings.")
	case kind == plan.Uninstall, kind == plan.Status, kind == plan.Adopt, kind == plan.Rollback:
		return nil
	case slices.ContainsFunc(desired.TouchedBy(kind), func(each plan.Component) bool { return each.Target != nil }):
		return nil
	}
	only, _ := kind.Installs()
	return refusal.Invalid.Errorf("The cluster's target release or channel (%s) has no %s chart. "+
		"An admin can publish a release that has one; or change the channel or the target release.",
		desired.Channel, desired.Provider.Slot(cmp.Or(only, component.WA)))
}

// describe returns the texts and the exports of a cluster's command.
func describe(kind plan.Kind, desired plan.Desired, variant Variant) Command {
	command := Command{Kind: kind, Pins: map[component.Name]catalog.Pin{}}
	for _, export := range values.RecordExports {
		command.Exports = append(command.Exports, script.Export{Name: export.Variable, Value: desired.Record[export.Field]})
	}
	for _, each := range desired.Components {
		if each.Target != nil && kind != plan.SendAutoscalerConfig {
			command.Pins[each.Name] = *each.Target
			command.Exports = append(command.Exports, script.Export{Name: each.Name.Spec().PinVariable, Value: each.Target.Version})
			command.Sample = command.Sample || each.Target.Release.Sample
		}
	}
	if kind == plan.InstallWA || kind == plan.Upgrade || kind == plan.AutoApply {
		command.Exports = append(command.Exports, workloadExports(kind, desired, variant)...)
	}
	if variant.PlanOnly {
		command.Exports = append(command.Exports, script.PlanOnly)
	}
	if kinds[kind].preRun {
		command.PreRun = shell.Normalize(desired.PreRun)
	}
	if kinds[kind].postRun {
		command.PostRun = shell.Normalize(desired.PostRun)
	}
	if command.PreRun != "" && kind != plan.Uninstall && kind != plan.Rollback {
		for _, each := range desired.TouchedBy(kind) {
			if variable := each.Name.Spec().ValuesVariable; slices.Contains(desired.Guards, variable) {
				command.Guards = append(command.Guards, variable)
			}
		}
	}
	return command
}

func workloadExports(kind plan.Kind, desired plan.Desired, variant Variant) (exports []script.Export) {
	enable := cmp.Or(variant.EnableNodeAgent, desired.EnableNodeAgent)
	if enable != nil || kind == plan.InstallWA {
		exports = append(exports, script.Export{Name: "ENABLE_NODE_AGENT", Value: strconv.FormatBool(enable == nil || *enable), Editable: true})
	}
	if class := cmp.Or(variant.StorageClass, desired.StorageClass); class != "" {
		exports = append(exports, script.Export{Name: "STORAGE_CLASS", Value: class})
	}
	return exports
}
