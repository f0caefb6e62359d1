package cluster

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/uuid"
	"github.com/oapi-codegen/nullable"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Wish says where the autoscalers' pods should run.
type Wish struct {
	Labels map[string]string
	Taints []corev1.Taint
	// NarrowAgents applies the labels to DaemonSets too, which then no longer cover every node.
	NarrowAgents bool
}

func (w Wish) narrows(workload placement.Workload) bool {
	return w.NarrowAgents || !workload.OnEveryNode()
}

// Misses reports whether a workload lacks a label that it was meant to select.
func (w Wish) Misses(workload placement.Workload) bool {
	for key, value := range w.Labels {
		if selected, ok := workload.Pod.NodeSelector[key]; w.narrows(workload) && (!ok || selected != value) {
			return true
		}
	}
	return false
}

// Steer returns the lines of Pre Run that bring a wish about on this cluster's charts, and the check of those lines alone.
func (s *Store) Steer(ctx context.Context, actor auth.Actor, id uuid.UUID, wish Wish) (preRun string, result check.Result, err error) {
	plain, err := s.Check(ctx, actor, id, Draft{PreRunCommand: nullable.NewNullableWithValue("")})
	if err != nil {
		return "", check.Result{}, err
	}
	for _, component := range []values.Component{values.NA, values.WA} {
		preview, ok := plain.Previews[component]
		if !ok {
			continue
		}
		if tree := wish.values(component, preview); len(tree) > 0 {
			text, err := yaml.Marshal(tree)
			if err != nil {
				return "", check.Result{}, fmt.Errorf("encode values: %w", err)
			}
			preRun += "export " + component.Names().ValuesVariable + "=" + script.Quote("\n"+string(text)) + "\n"
		}
	}
	result, err = s.Check(ctx, actor, id, Draft{PreRunCommand: nullable.NewNullableWithValue(preRun)})
	return preRun, result, err
}

func (w Wish) values(component values.Component, plain check.Preview) values.Tree {
	tree := values.Tree{}
	knobs := plain.Chart.Knobs(component, plain.Layers.Around(nil))
	for _, workload := range plain.Workloads {
		own := knobs[workload.Name]
		for key, value := range w.Labels {
			if own.NodeSelector != nil && w.narrows(workload) {
				own.NodeSelector.Child(key).Set(tree, value)
			}
		}
		if own.Tolerations != nil && len(w.Taints) > 0 {
			// A list replaces the one below it, so that one's entries are repeated.
			below, _ := own.Tolerations.Lookup(plain.Effective)
			kept, _ := below.([]any)
			own.Tolerations.Set(tree, w.tolerations(slices.Clip(kept)))
		}
	}
	return tree
}

func (w Wish) tolerations(list []any) []any {
	for _, taint := range w.Taints {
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
