package preview

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// PlacementRequest says where the autoscalers' pods should run.
type PlacementRequest struct {
	Labels map[string]string
	Taints []corev1.Taint
	// NarrowAgents applies the labels to DaemonSets too, which then no longer cover every node.
	NarrowAgents bool
	// InPreRun writes the values in Pre Run, in place of the stored values.
	InPreRun bool
}

// IsEmpty reports whether nothing has been chosen.
func (r PlacementRequest) IsEmpty() bool { return len(r.Labels)+len(r.Taints) == 0 }

// missesLabel reports whether a workload is meant to select one of the labels, and does not.
func (r PlacementRequest) missesLabel(workload placement.Workload, key string) bool {
	selected, has := workload.Pod.NodeSelector[key]
	return (r.NarrowAgents || !workload.OnEveryNode()) && (!has || selected != r.Labels[key])
}

// Misses reports whether a workload lacks a label that it was meant to select.
func (r PlacementRequest) Misses(workload placement.Workload) bool {
	for key := range r.Labels {
		if r.missesLabel(workload, key) {
			return true
		}
	}
	return false
}

// lacking returns the values that a chart's workloads do not have yet. A list has only its new entries.
func (r PlacementRequest) lacking(ctx context.Context, saved check.Preview) values.Tree {
	tree := values.Tree{}
	if len(saved.Workloads) == 0 || r.IsEmpty() {
		return tree
	}
	paths := saved.Chart.SchedulingPaths(ctx, saved.Release, saved.Layers.Around(renderable(saved)))
	for _, workload := range saved.Workloads {
		own := paths[workload.Name]
		for key, value := range r.Labels {
			if own.NodeSelector != nil && r.missesLabel(workload, key) {
				own.NodeSelector.Child(key).Set(tree, value)
			}
		}
		for _, taint := range r.Taints {
			if own.Tolerations != nil && !tolerates(workload, taint) {
				found, _ := own.Tolerations.Lookup(tree)
				list, _ := found.([]any)
				own.Tolerations.Set(tree, withToleration(list, taint))
			}
		}
	}
	return tree
}

// renderable returns the written values, which may name the workloads, without those that only a run may render.
func renderable(saved check.Preview) values.Tree {
	tree := values.Tree{}
	for path, value := range values.Leaves(saved.Written) {
		if !slices.ContainsFunc(saved.Runtime, func(left string) bool { return strings.HasPrefix(path.String()+".", left+".") }) {
			tree = path.With(tree, value)
		}
	}
	return tree
}

// tolerates does not count a toleration with a time limit, after which the pod is evicted.
func tolerates(workload placement.Workload, taint corev1.Taint) bool {
	return slices.ContainsFunc(workload.Pod.Tolerations, func(own corev1.Toleration) bool {
		return own.TolerationSeconds == nil && own.ToleratesTaint(logr.Discard(), &taint, true)
	})
}

func withToleration(list []any, taint corev1.Taint) []any {
	toleration := values.Tree{"key": taint.Key, "operator": "Equal", "value": taint.Value, "effect": string(taint.Effect)}
	if taint.Value == "" {
		toleration = values.Tree{"key": taint.Key, "operator": "Exists", "effect": string(taint.Effect)}
	}
	if slices.ContainsFunc(list, func(item any) bool { return reflect.DeepEqual(item, toleration) }) {
		return list
	}
	return append(list, toleration)
}
