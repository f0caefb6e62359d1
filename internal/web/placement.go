package web

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const mostGroups = 12

type placementView struct {
	Reported   bool
	ReportedAt time.Time
	// OwnLabels are those that the cluster's owner or cloud added.
	OwnLabels, BuiltInLabels, Taints []option
	// PreRun is set once something has been chosen.
	PreRun string
	// Unsteered names the workloads that the chosen labels do not reach, since their chart takes no node selector.
	Unsteered []string
	// Unsure means that the saved values are not known here, and the grid is without them.
	Unsure       bool
	Groups       []placement.Group
	HiddenGroups int
	Rows         []fitRow
}

type option struct {
	Text    string
	Nodes   int
	Checked bool
}

type fitRow struct {
	placement.Fit
	Cells []fitCell
}

type fitCell struct {
	Eligible, Nodes int
	Obstacle        string
}

func placementPage(v *visit) error {
	nodes, reportedAt, err := v.Clusters.Nodes(v.ctx, v.Cluster.Cluster)
	if err != nil {
		return err
	}
	view := placementView{Reported: len(nodes) > 0, ReportedAt: reportedAt}
	if !view.Reported {
		return v.render("placement", view)
	}
	var result check.Result
	wish := v.readWish(nodes, &view)
	if len(wish.Labels)+len(wish.Taints) > 0 {
		view.PreRun, result, err = v.Clusters.Steer(v.ctx, v.Actor, v.Cluster.ID, wish)
	} else {
		result, err = v.Clusters.Check(v.ctx, v.Actor, v.Cluster.ID, cluster.Draft{})
	}
	if err != nil {
		return err
	}
	groups := placement.Groups(nodes)
	view.Groups, view.HiddenGroups = groups[:min(len(groups), mostGroups)], max(0, len(groups)-mostGroups)
	for _, component := range v.Cluster.Provider.Components() {
		view.Unsure = view.Unsure || result.Previews[component].Unsure
		for _, workload := range result.Previews[component].Workloads {
			row := fitRow{Fit: placement.Check(workload, nodes)}
			for _, group := range view.Groups {
				eligible, obstacle := group.Within(workload)
				row.Cells = append(row.Cells, fitCell{eligible, len(group.Nodes), obstacle})
			}
			view.Rows = append(view.Rows, row)
			if wish.Misses(workload) {
				view.Unsteered = append(view.Unsteered, workload.Name)
			}
		}
	}
	return v.render("placement", view)
}

// readWish lists what can be chosen, and returns what has been. Only what the nodes really have counts.
func (v *visit) readWish(nodes []placement.Node, view *placementView) cluster.Wish {
	wish := cluster.Wish{Labels: map[string]string{}, NarrowAgents: v.Field("narrow") != ""}
	labels := placement.SharedLabels(nodes)
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		key, value, _ := strings.Cut(label, "=")
		offered := option{label, labels[label], slices.Contains(v.r.Form["label"], label)}
		if _, taken := wish.Labels[key]; offered.Checked && taken {
			offered.Checked = false
			v.refused(refusal.Invalid.Errorf("A node has one value for %s, so only the first that you chose is used.", key))
		} else if offered.Checked {
			wish.Labels[key] = value
		}
		if placement.IsBuiltIn(key) && !offered.Checked {
			view.BuiltInLabels = append(view.BuiltInLabels, offered)
		} else {
			view.OwnLabels = append(view.OwnLabels, offered)
		}
	}
	taints := map[corev1.Taint]int{}
	for _, node := range nodes {
		for _, taint := range node.Taints {
			taints[corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}]++
		}
	}
	for _, taint := range slices.SortedFunc(maps.Keys(taints), func(a, b corev1.Taint) int { return cmp.Compare(a.ToString(), b.ToString()) }) {
		offered := option{taint.ToString(), taints[taint], slices.Contains(v.r.Form["taint"], taint.ToString())}
		if view.Taints = append(view.Taints, offered); offered.Checked {
			wish.Taints = append(wish.Taints, taint)
		}
	}
	return wish
}
