package web

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// autoscalerField is one setting as the form has it. An empty Value is unset, and Was travels with the form so that only an edit is saved.
type autoscalerField struct {
	Name, Label, Hint string
	// Choices, if any, make it a list.
	Choices []string
	// isText means that the value is a JSON string, and not a number or a boolean.
	isText     bool
	Value, Was string
	// Conflict means that a colleague has changed it too, to what Was now holds.
	Conflict bool
}

func emptyAutoscalerFields(provider values.Provider) []autoscalerField {
	yesOrNo := []string{"true", "false"}
	return []autoscalerField{
		{Name: "scaleDownDisabled", Label: "Disable scale-down", Hint: "Never remove nodes. Scaling up goes on.", Choices: yesOrNo},
		{Name: "scaleDownDelayAfterAdd", Label: "Delay after adding", Hint: "How long after adding a node none is removed. Usually 10m.", isText: true},
		{Name: "scaleDownUnneededTime", Label: "Unneeded time", Hint: "How long a node must be unneeded before it is removed. Usually 10m.", isText: true},
		{Name: "scaleDownUtilizationThreshold", Label: "Utilization threshold", Hint: "The share of a node in use under which it may be removed. Usually 0.5."},
		{Name: "ignoreDaemonsetsUtilization", Label: "Ignore DaemonSets", Hint: "Leave their pods out of a node's utilization.", Choices: yesOrNo},
		{Name: "maxGracefulTerminationSec", Label: "Longest termination", Hint: "Seconds that a removed node's pods may take to stop. Usually 600."},
		{Name: "expendablePodsPriorityCutoff", Label: "Expendable priority", Hint: "Pods below it neither add a node nor keep one. Usually -10."},
		{Name: "expander", Label: "Expander", Hint: "How the node group to grow is chosen.", Choices: clusterautoscaler.Expanders(provider), isText: true},
		{Name: "estimator", Label: "Estimator", Hint: "How the number of nodes to add is worked out.", Choices: []string{"binpacking"}, isText: true},
		{Name: "balanceSimilarNodeGroups", Label: "Balance similar groups", Hint: "Keep like node groups the same size.", Choices: yesOrNo},
	}
}

func autoscalerFields(provider values.Provider, config clusterautoscaler.Config) ([]autoscalerField, error) {
	fields := emptyAutoscalerFields(provider)
	var stored map[string]json.RawMessage
	encoded, err := json.Marshal(config)
	if err := errors.Join(err, json.Unmarshal(encoded, &stored)); err != nil {
		return nil, fmt.Errorf("list the autoscaler's settings: %w", err)
	}
	for i := range fields {
		fields[i].Was = strings.Trim(string(stored[fields[i].Name]), `"`)
		fields[i].Value = fields[i].Was
	}
	return fields, nil
}

func autoscalerPage(v *visit) error {
	fields, err := autoscalerFields(v.Cluster.Provider, v.Cluster.Settings.Autoscaler)
	if err != nil {
		return err
	}
	return v.render("autoscaler", fields)
}

func saveAutoscaler(v *visit) error {
	fields, err := autoscalerFields(v.Cluster.Provider, v.Cluster.Settings.Autoscaler)
	if err != nil {
		return err
	}
	var patch clusterautoscaler.Patch
	for i, field := range fields {
		if typed, was := v.Field(field.Name), v.Field("was."+field.Name); typed != was {
			fields[i].Value, fields[i].Conflict = typed, field.Was != was && field.Was != typed
			err = cmp.Or(err, fields[i].addTo(&patch))
		}
	}
	if err == nil {
		_, err = v.Settings.PatchAutoscaler(v.ctx, v.Actor, v.Cluster.ID, patch, v.postedRevision())
	}
	if errors.Is(err, settings.ErrStaleRevision) {
		err = errSavedMeanwhile
	}
	if v.refused(err) {
		return v.render("autoscaler", fields)
	} else if err != nil {
		return err
	}
	return v.redirect(v.ClusterPath() + "/autoscaler?saved=yes")
}

func (f autoscalerField) addTo(patch *clusterautoscaler.Patch) error {
	var value any = json.RawMessage(f.Value)
	if f.Value == "" {
		value = nil
	} else if f.isText {
		value = f.Value
	}
	if encoded, err := json.Marshal(map[string]any{f.Name: value}); err != nil || json.Unmarshal(encoded, patch) != nil || !f.isText && f.Value == "null" {
		return refusal.Invalid.Errorf("%s is not a number of the right kind. %s", f.Label, f.Hint)
	}
	return nil
}

func downloadAutoscalerValues(v *visit) error {
	file, err := v.Cluster.Settings.Autoscaler.ChartValues(v.Cluster.Fields())
	return v.download("cluster-autoscaler-values.yaml", yamlType, file, err)
}
