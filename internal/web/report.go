package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// These bound a page, whatever the size of the fleet.
const (
	maxUnfoldedClusters = 6
	maxListedClusters   = 200
	maxChangesOfPath    = 5
	maxChangedPaths     = 100
)

// reportView is a preview.Report for templates/pages/shared/report.html.
type reportView struct {
	Findings []groupedFindingView
	Values   []valueChangeView
	// MorePaths counts those that Values has no room for.
	MorePaths     int
	NamesClusters bool
}

type groupedFindingView struct {
	findingView
	Clusters clusterList
}

type valueChangeView struct {
	Component     component.Name
	Path          string
	Before, After []valueLine
	HiddenBy      values.Origin
	Clusters      clusterList
	// Continues means that the row above has the same path.
	Continues bool
	// Others is set in a row that stands for that many further changes of the path.
	Others int
}

// valueLine is a line of a value's YAML. It Differs if the other side of the change lacks it.
type valueLine struct {
	Text    string
	Differs bool
}

// clusterList names the clusters of a group. A long one is folded.
type clusterList struct {
	Named []preview.ClusterName
	Total int
}

func (l clusterList) Folded() bool { return l.Total > maxUnfoldedClusters }
func (l clusterList) Unnamed() int { return l.Total - len(l.Named) }

func listOf(clusters preview.Clusters) clusterList {
	return clusterList{clusters.Named[:min(len(clusters.Named), maxListedClusters)], clusters.Count}
}

// reportOf prepares the report of a change to any number of clusters.
func reportOf(report preview.Report) reportView {
	view := reportView{NamesClusters: true}
	for _, group := range report.Findings {
		view.Findings = append(view.Findings, groupedFindingView{findingView{Finding: group.Finding}, listOf(group.Clusters)})
	}
	paths := byPath(report.Values)
	view.MorePaths = max(0, len(paths)-maxChangedPaths)
	for _, changes := range paths[:len(paths)-view.MorePaths] {
		view.Values = append(view.Values, rowsOfPath(changes)...)
	}
	return view
}

// clusterReportOf is reportOf for a change to one cluster, whose name the page has already.
func clusterReportOf(report preview.Report) reportView {
	view := reportOf(report)
	view.NamesClusters = false
	for i := range view.Findings {
		view.Findings[i].Clusters = clusterList{}
	}
	return view
}

// byPath gathers the changes of each path, with the most common first.
func byPath(changes []preview.GroupedChange) (paths [][]preview.GroupedChange) {
	comparePaths := func(a, b preview.GroupedChange) int {
		return cmp.Or(cmp.Compare(a.Component, b.Component), cmp.Compare(a.Path, b.Path))
	}
	changes = slices.SortedStableFunc(slices.Values(changes), func(a, b preview.GroupedChange) int {
		// That a change is hidden somewhere is worth more than one more cluster's own value.
		return cmp.Or(comparePaths(a, b), cmp.Compare(b.Clusters.Count, a.Clusters.Count), cmp.Compare(b.HiddenBy, a.HiddenBy))
	})
	for i, change := range changes {
		if i == 0 || comparePaths(changes[i-1], change) != 0 {
			paths = append(paths, nil)
		}
		paths[len(paths)-1] = append(paths[len(paths)-1], change)
	}
	return paths
}

// rowsOfPath sums up all but the first few, since a placeholder gives each cluster a change of its own.
func rowsOfPath(changes []preview.GroupedChange) (rows []valueChangeView) {
	rest := valueChangeView{Component: changes[0].Component, Path: changes[0].Path, Continues: true}
	var others preview.Clusters
	for i, change := range changes {
		if i >= maxChangesOfPath {
			rest.Others++
			others.Named, others.Count = append(others.Named, change.Clusters.Named...), others.Count+change.Clusters.Count
			continue
		}
		row := valueChangeView{
			Component: change.Component, Path: change.Path, HiddenBy: change.HiddenBy,
			Clusters: listOf(change.Clusters), Continues: i > 0,
		}
		row.Before, row.After = compareValues(change.Before, change.After)
		rows = append(rows, row)
	}
	if rest.Clusters = listOf(others); rest.Others > 0 {
		rows = append(rows, rest)
	}
	return rows
}

// compareValues returns the YAML of both, with the lines marked that differ.
func compareValues(before, after any) (old, next []valueLine) {
	textOf := func(value any) string {
		if value == nil {
			return ""
		}
		return asYAML(value) + "\n"
	}
	add := func(lines []valueLine, text string, differs bool) []valueLine {
		for line := range strings.Lines(text) {
			lines = append(lines, valueLine{strings.TrimSuffix(line, "\n"), differs})
		}
		return lines
	}
	text, done := textOf(before), 0
	for _, edit := range udiff.Lines(text, textOf(after)) {
		same := text[done:edit.Start]
		old = add(add(old, same, false), text[edit.Start:edit.End], true)
		next = add(add(next, same, false), edit.New, true)
		done = edit.End
	}
	return add(old, text[done:], false), add(next, text[done:], false)
}
