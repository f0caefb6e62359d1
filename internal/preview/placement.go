package preview

import (
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// PlacementRequest says where the autoscalers' pods should run.
type PlacementRequest struct {
	Labels map[string]string
	Taints []corev1.Taint
	// NarrowAgents applies the labels to DaemonSets too, which then no longer cover every node.
	NarrowAgents bool
}

func (r PlacementRequest) narrows(workload placement.Workload) bool {
	return r.NarrowAgents || !workload.OnEveryNode()
}

// Misses reports whether a workload lacks a label that it was meant to select.
func (r PlacementRequest) Misses(workload placement.Workload) bool {
	for key, value := range r.Labels {
		if selected, ok := workload.Pod.NodeSelector[key]; r.narrows(workload) && (!ok || selected != value) {
			return true
		}
	}
	return false
}

// PreRun returns the lines that export the request's values. plain is the check of an empty Pre Run.
func (r PlacementRequest) PreRun(plain check.Result) (preRun string, err error) {
	for _, name := range component.All {
		preview, ok := plain.Previews[name]
		if !ok {
			continue
		}
		if tree := r.values(preview); len(tree) > 0 {
			text, err := yaml.Marshal(tree)
			if err != nil {
				return "", fmt.Errorf("encode values: %w", err)
			}
			preRun += "export " + name.Spec().ValuesVariable + "=" + shell.Quote("\n"+string(text)) + "\n"
		}
	}
	return preRun, nil
}

func (r PlacementRequest) values(plain check.Preview) values.Tree {
	tree := values.Tree{}
	paths := plain.Chart.SchedulingPaths(plain.Release, plain.Layers.Around(nil))
	for _, workload := range plain.Workloads {
		own := paths[workload.Name]
		for key, value := range r.Labels {
			if own.NodeSelector != nil && r.narrows(workload) {
				own.NodeSelector.Child(key).Set(tree, value)
			}
		}
		if own.Tolerations != nil && len(r.Taints) > 0 {
			// A list replaces the one below it, so that one's entries are repeated.
			below, _ := own.Tolerations.Lookup(plain.Effective)
			kept, _ := below.([]any)
			own.Tolerations.Set(tree, r.tolerations(slices.Clip(kept)))
		}
	}
	return tree
}

func (r PlacementRequest) tolerations(list []any) []any {
	for _, taint := range r.Taints {
		toleration := values.Tree{"key": taint.Key, "operator": "Equal", "value": taint.Value, "effect": string(taint.Effect)}
		if taint.Value == "" {
			toleration = values.Tree{"key": taint.Key, "operator": "Exists", "effect": string(taint.Effect)}
		}
		if !slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, toleration) }) {
			list = append(list, toleration)
		}
	}
	return list
}
