package preview

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
)

// maxNamed is how many clusters one group names.
const maxNamed = 1000

// ClusterName identifies a cluster in a report.
type ClusterName struct {
	ID   uuid.UUID
	Name string
}

// Clusters are those that share a finding or a change.
type Clusters struct {
	// Named holds them by name, or as many as a group names. Count counts them all.
	Named []ClusterName
	Count int
}

// String names the first few.
func (c Clusters) String() string {
	const few = 5
	var names []string
	for _, named := range c.Named[:min(len(c.Named), few)] {
		names = append(names, named.Name)
	}
	if more := c.Count - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}

func (c *Clusters) add(of ClusterName) {
	if of.ID == uuid.Nil {
		return
	}
	if c.Count++; len(c.Named) < maxNamed {
		c.Named = append(c.Named, of)
	}
}

// GroupedFinding is one cause, with the clusters that have it. There are none for a set that matches no cluster.
type GroupedFinding struct {
	check.Finding
	Clusters Clusters
}

// GroupedChange is one change of a value, with the clusters that get it.
type GroupedChange struct {
	ValueChange
	Clusters Clusters
}

// Report gathers the differences of many clusters.
type Report struct {
	Findings []GroupedFinding
	Values   []GroupedChange
}

// Add takes the difference of one cluster, or with the zero name findings that are about none.
func (r *Report) Add(of ClusterName, difference Difference) {
	for _, finding := range difference.Findings {
		at := slices.IndexFunc(r.Findings, func(group GroupedFinding) bool { return group.SameAs(finding) })
		if at < 0 {
			at, r.Findings = len(r.Findings), append(r.Findings, GroupedFinding{Finding: finding})
		}
		r.Findings[at].Clusters.add(of)
	}
	for _, change := range difference.Values {
		at := slices.IndexFunc(r.Values, func(group GroupedChange) bool { return reflect.DeepEqual(group.ValueChange, change) })
		if at < 0 {
			at, r.Values = len(r.Values), append(r.Values, GroupedChange{ValueChange: change})
		}
		r.Values[at].Clusters.add(of)
	}
}

// Sorted returns the report in the order of showing. More may be added to the original.
func (r *Report) Sorted() Report {
	byName := func(a, b ClusterName) int { return cmp.Compare(a.Name, b.Name) }
	for _, group := range r.Findings {
		slices.SortFunc(group.Clusters.Named, byName)
	}
	for _, group := range r.Values {
		slices.SortFunc(group.Clusters.Named, byName)
	}
	return *r
}
