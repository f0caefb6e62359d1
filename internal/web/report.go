package web

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

const (
	maxUnfoldedClusters = 6
	// maxListedClusters bounds a page, whatever the size of the fleet.
	maxListedClusters = 200
)

// reportView is a preview.Report for templates/pages/shared/report.html.
type reportView struct {
	Findings                       []groupedFindingView
	Values                         []valueChangeView
	OmittedFindings, OmittedValues int
	NamesClusters                  bool
}

type groupedFindingView struct {
	findingView
	Clusters clusterList
}

type valueChangeView struct {
	preview.ValueChange
	// Old and New are YAML, or "" where there is none. With Items they are what a list loses and gains.
	Old, New string
	Items    bool
	Clusters clusterList
	// Continues means that the row above has the same path.
	Continues bool
}

// clusterList names the clusters of a group. A long one is folded.
type clusterList struct {
	Named []preview.ClusterName
	Total int
	// Example is the name of the cluster that the group's text is about, if that differs for the others.
	Example string
}

func (l clusterList) Folded() bool { return l.Total > maxUnfoldedClusters }
func (l clusterList) Unnamed() int { return l.Total - len(l.Named) }

func listOf(clusters preview.Clusters, varies bool) clusterList {
	list := clusterList{Named: clusters.Named[:min(len(clusters.Named), maxListedClusters)], Total: clusters.Count}
	if varies && len(list.Named) > 0 {
		list.Example = list.Named[0].Name
	}
	return list
}

// reportOf prepares the report of a change to any number of clusters.
func reportOf(report preview.Report) reportView {
	view := reportView{NamesClusters: true}
	view.OmittedFindings, view.OmittedValues = report.OmittedFindings, report.OmittedValues
	for _, group := range report.Findings {
		view.Findings = append(view.Findings,
			groupedFindingView{findingView{Finding: group.Finding}, listOf(group.Clusters, group.Varies)})
	}
	for i, group := range report.Values {
		row := valueChangeOf(group)
		row.Continues = i > 0 && view.Values[i-1].Component == row.Component && view.Values[i-1].Path == row.Path
		view.Values = append(view.Values, row)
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

func valueChangeOf(group preview.GroupedChange) valueChangeView {
	row := valueChangeView{ValueChange: group.ValueChange, Items: len(group.Added)+len(group.Removed) > 0}
	if !row.Items {
		row.Old, row.New = shownValue(group.Before), shownValue(group.After)
		row.Clusters = listOf(group.Clusters, group.Varies)
		return row
	}
	if row.Clusters = listOf(group.Clusters, group.ItemsVary); len(group.Removed) > 0 {
		row.Old = asYAML(group.Removed)
	}
	if len(group.Added) > 0 {
		row.New = asYAML(group.Added)
	}
	return row
}

func shownValue(value any) string {
	if value == nil {
		return ""
	}
	return asYAML(value)
}
