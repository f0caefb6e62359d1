package preview

import (
	"cmp"
	"regexp"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
)

// maxNamedForFinding is how many clusters one finding names.
const maxNamedForFinding = 1000

// Report gathers the differences of many clusters, in bounded memory. Only one from Sorted has its fields filled in.
type Report struct {
	// Findings has the errors first, so that none is left out for a warning.
	Findings []GroupedFinding
	Values   []GroupedChange
	// OmittedFindings and OmittedValues count what there was no room for, once for each cluster.
	OmittedFindings, OmittedValues int

	causes firstGroups[cause, GroupedFinding]
	paths  firstGroups[changedPath, pathChanges]
}

// GroupedFinding is one cause, with the clusters that have it. There are none for a set that matches no cluster.
type GroupedFinding struct {
	// Finding is that of the first cluster.
	check.Finding
	Clusters Clusters
	// Varies means that others word it differently, with their own values or chart.
	Varies bool
}

// Add takes the difference of one cluster, or with the zero name findings that are about none.
func (r *Report) Add(of ClusterName, difference Difference) {
	seen := map[cause]int{}
	for _, finding := range difference.Findings {
		key := causeOf(finding)
		seen[key]++
		key.repeat = seen[key]
		if group := r.causes.add(key); group != nil {
			group.add(of, finding)
		}
	}
	for _, change := range difference.Values {
		if changes := r.paths.add(changedPath{change.Component, change.Path, change.HiddenBy}); changes != nil {
			changes.add(of, change)
		}
	}
}

func (g *GroupedFinding) add(of ClusterName, finding check.Finding) {
	g.Varies = g.Varies || g.Message != "" && g.Finding != finding
	if g.Clusters.Add(of, maxNamedForFinding) {
		g.Finding = finding
	}
}

// Sorted returns the report in the order of showing. More may be added to the original, and none to the result.
func (r *Report) Sorted() Report {
	sorted := Report{OmittedFindings: r.causes.omitted, OmittedValues: r.paths.omitted}
	for _, kept := range r.causes.kept {
		group := kept.group
		group.Clusters = group.Clusters.clone()
		sorted.Findings = append(sorted.Findings, group)
	}
	for _, kept := range r.paths.kept {
		sorted.Values = append(sorted.Values, kept.group.groups()...)
	}
	return sorted
}

// cause is a finding without what may differ between clusters that have the same mistake.
type cause struct {
	check.Finding
	// repeat tells apart several findings of one cluster in one place, such as one for each workload.
	repeat int
}

var number = regexp.MustCompile(`\d+`)

func causeOf(finding check.Finding) cause {
	// A place in a set, or a key of the cluster's own, says what the mistake is. Elsewhere only the words do, but for
	// their versions and counts.
	if finding.Set != "" || finding.Field != "" && finding.Path != "" {
		finding.Message = ""
	}
	finding.Message, finding.Suggestion = number.ReplaceAllString(finding.Message, "0"), ""
	return cause{Finding: finding}
}

func (c cause) Compare(other cause) int {
	return cmp.Or(
		c.rank()-other.rank(), c.ComparePlace(other.Finding), cmp.Compare(c.Code, other.Code),
		cmp.Compare(c.Path, other.Path), cmp.Compare(c.OtherSet, other.OtherSet),
		cmp.Compare(c.Message, other.Message), c.repeat-other.repeat,
	)
}

// rank puts first what stops even a forced change.
func (c cause) rank() int {
	switch {
	case c.IsError() && !c.Forceable():
		return 0
	case c.IsError():
		return 1
	case c.Severity == check.Warning:
		return 2
	}
	return 3
}
