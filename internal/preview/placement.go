package preview

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// PlacementRequest says where the autoscalers' pods should run.
type PlacementRequest struct {
	Labels map[string]string
	Taints []corev1.Taint
	// NarrowAgents applies the labels to DaemonSets too, which then no longer cover every node.
	NarrowAgents bool
}

// IsEmpty reports whether nothing has been chosen.
func (r PlacementRequest) IsEmpty() bool { return len(r.Labels)+len(r.Taints) == 0 }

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

// Placement is Pre Run with a request's values merged in.
type Placement struct {
	PreRun   string
	Unmerged []Unmerged
}

// Unmerged are values that the user has to add by hand.
type Unmerged struct {
	Component component.Name
	// Reason is a sentence that says why.
	Reason string
	YAML   string
}

// Place adds to a cluster's normalized Pre Run what a request needs and it lacks. saved is the check of that text.
func (c *Checker) Place(ctx context.Context, of cluster.Cluster, preRun string, saved check.Result, request PlacementRequest,
) (placed Placement, err error) {
	err = c.limiter.run(ctx, of.ID, Draft, func(renders context.Context) (err error) {
		placed, err = request.merge(renders, preRun, of.Fields(), saved)
		return err
	})
	return placed, err
}

func (r PlacementRequest) merge(ctx context.Context, preRun string, record values.Record, saved check.Result) (Placement, error) {
	placed := Placement{PreRun: preRun}
	for _, name := range component.All {
		lacking := r.lacking(ctx, saved.Previews[name])
		if len(lacking) == 0 {
			continue
		}
		text, err := yaml.Marshal(lacking)
		if err != nil {
			return Placement{}, fmt.Errorf("encode values: %w", err)
		}
		if merged, err := autofix.MergeValues(placed.PreRun, record, name, string(text)); err != nil {
			placed.Unmerged = append(placed.Unmerged, Unmerged{name, err.Error(), string(text)})
		} else {
			placed.PreRun = merged
		}
	}
	return placed, nil
}

// lacking returns the values that a chart's workloads do not have yet.
func (r PlacementRequest) lacking(ctx context.Context, saved check.Preview) values.Tree {
	tree := values.Tree{}
	if len(saved.Workloads) == 0 || r.IsEmpty() {
		return tree
	}
	paths := saved.Chart.SchedulingPaths(ctx, saved.Release, saved.Layers.Around(renderable(saved)))
	for _, workload := range saved.Workloads {
		own := paths[workload.Name]
		for key, value := range r.Labels {
			if selected, has := workload.Pod.NodeSelector[key]; own.NodeSelector != nil && r.narrows(workload) && (!has || selected != value) {
				own.NodeSelector.Child(key).Set(tree, value)
			}
		}
		for _, taint := range r.Taints {
			if own.Tolerations != nil && !tolerates(workload, taint) {
				own.Tolerations.Set(tree, withToleration(listSoFar(own.Tolerations, tree, saved), taint))
			}
		}
	}
	return tree
}

// renderable returns the customer's values, which may name the workloads, without those that only a run may render.
func renderable(saved check.Preview) values.Tree {
	tree := values.Tree{}
	for path, value := range values.Leaves(saved.Written) {
		if !slices.ContainsFunc(saved.Runtime, func(left string) bool { return strings.HasPrefix(path.String()+".", left+".") }) {
			tree = path.With(tree, value)
		}
	}
	return tree
}

// listSoFar returns the entries that a list starts with. The customer's own list is added to. A new one replaces the
// list below it, so it repeats that one's entries.
func listSoFar(path values.Path, tree values.Tree, saved check.Preview) []any {
	found, begun := path.Lookup(tree)
	if _, written := path.Lookup(saved.Customer); !begun && !written {
		found, _ = path.Lookup(saved.Effective)
	}
	list, _ := found.([]any)
	return slices.Clip(list)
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
