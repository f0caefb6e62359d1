package web

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

const mostGroups = 12

type placementView struct {
	Reported   bool
	ReportedAt time.Time
	// OwnLabels are those that the cluster's owner or cloud added.
	OwnLabels, BuiltInLabels, Taints []option
	// Chosen means that a label or a taint is ticked. Address is then the page with those ticks.
	Chosen  bool
	Address string
	Draft   settings.PlacementDraft
	Diff    []diffLine
	// Findings are those of the merged texts.
	Findings []findingView
	// Unrendered names the components whose chart does not render with the saved values.
	Unrendered []string
	// Unreached names the workloads that the chosen labels do not reach, since their chart takes no node selector.
	Unreached []string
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
	nodes, reportedAt, err := v.Clusters.Nodes(v.ctx, v.Cluster.ID)
	if err != nil {
		return err
	}
	view := placementView{Reported: len(nodes) > 0, ReportedAt: reportedAt}
	if !view.Reported {
		return v.render("placement", view)
	}
	request := v.readPlacement(nodes, &view)
	if view.Draft, err = v.Settings.DraftPlacement(v.ctx, v.Actor, v.Cluster.ID, request); err != nil {
		return err
	}
	view.Chosen, view.Address = !request.IsEmpty(), v.placementAddress()
	if len(view.Draft.Changed()) > 0 {
		view.Diff = diff(view.Draft.Base.Settings, view.Draft.Merged())
		view.Findings = viewsOf(view.Draft.Result.Findings)
	}
	result := view.Draft.Result
	groups := placement.Groups(nodes)
	view.Groups, view.HiddenGroups = groups[:min(len(groups), mostGroups)], max(0, len(groups)-mostGroups)
	for _, comp := range v.Cluster.Provider.Components() {
		view.Unsure = view.Unsure || result.Previews[comp].Unsure
		if shown, has := result.Previews[comp]; has && len(shown.Workloads) == 0 {
			view.Unrendered = append(view.Unrendered, comp.Spec().Title)
		}
		merged := !slices.ContainsFunc(view.Draft.Unmerged, func(left preview.Unmerged) bool { return left.Component == comp })
		for _, workload := range result.Previews[comp].Workloads {
			row := fitRow{Fit: placement.Check(workload, nodes)}
			for _, group := range view.Groups {
				eligible, obstacle := group.Within(workload)
				row.Cells = append(row.Cells, fitCell{eligible, len(group.Nodes), obstacle})
			}
			view.Rows = append(view.Rows, row)
			if merged && request.Misses(workload) {
				view.Unreached = append(view.Unreached, workload.Name)
			}
		}
	}
	return v.render("placement", view)
}

// readPlacement lists what can be chosen, and returns what has been. Only what the nodes really have counts.
func (v *visit) readPlacement(nodes []placement.Node, view *placementView) preview.PlacementRequest {
	request := preview.PlacementRequest{
		Labels: map[string]string{}, NarrowAgents: v.Field("narrow") != "", InPreRun: v.Field("in") == "pre-run",
	}
	labels := placement.SharedLabels(nodes)
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		key, value, _ := strings.Cut(label, "=")
		offered := option{label, labels[label], slices.Contains(v.r.Form["label"], label)}
		if _, taken := request.Labels[key]; offered.Checked && taken {
			offered.Checked = false
			v.refused(refusal.Invalid.Errorf("A node has one value for %s, so only the first that you chose is used.", key))
		} else if offered.Checked {
			request.Labels[key] = value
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
			request.Taints = append(request.Taints, taint)
		}
	}
	return request
}

// placementAddress returns the page's address with the form's ticks.
func (v *visit) placementAddress() string {
	ticks := url.Values{}
	for _, name := range []string{"label", "taint", "narrow", "in"} {
		ticks[name] = v.r.Form[name]
	}
	return v.ClusterPath() + "/placement?" + ticks.Encode()
}

// savePlacement saves the texts whose diff was shown. If it is refused, the page merges into what is saved now.
func savePlacement(v *visit) error {
	draft := settings.Draft{BaseRevision: v.postedRevision()}
	var posted, differs bool
	for _, field := range []check.Field{check.NAValues, check.WAValues, check.PreRun} {
		if v.r.PostForm.Has(string(field)) {
			text := v.postedText(field, v.Cluster.Settings)
			draft.SetText(field, text)
			posted, differs = true, differs || text != v.Cluster.Settings.Text(field)
		}
	}
	if !posted {
		return refusal.Malformed.Errorf("The form has no text to save. Open Placement again.")
	}
	var err error
	// After a double click it is saved already.
	if differs {
		_, err = v.Settings.Save(v.ctx, v.Actor, v.Cluster.ID, draft)
	}
	if errors.Is(err, settings.ErrStaleRevision) {
		err = refusal.Conflict.Errorf("Someone has saved since you opened this page, so nothing was changed. Look at the new diff, and save again.")
	}
	switch {
	case err == nil:
		return v.redirect(v.placementAddress() + "&saved=yes")
	case v.refused(err):
		return placementPage(v)
	}
	return err
}
