package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const listSize = 50

type fleetView struct {
	paging.Page[fleet.Overview]
	Filter fleet.Filter
	// Counts are those of the filter without its condition, so that each says what a click on it shows.
	Counts   fleet.Counts
	Versions []versionBar
	LastRuns map[uuid.UUID]*run.Run
}

// Conditions lists those that are counted, worst first.
func (fleetView) Conditions() []fleet.Condition {
	ordered := slices.Clone(fleet.AllConditions)
	slices.SortStableFunc(ordered, func(x, y fleet.Condition) int { return topic(x).rank() - topic(y).rank() })
	return ordered
}

// Listed is how many clusters the list has on all its pages.
func (f fleetView) Listed() int { return f.Counts.Of(f.Filter.Condition) }

// Empty reports whether the actor sees no cluster at all.
func (f fleetView) Empty() bool { return f.Counts.Total == 0 && !f.Filter.Narrows() }

// Samples reports whether a row's target is a sample chart.
func (f fleetView) Samples() bool { return slices.ContainsFunc(f.Items, usesSamples) }

func fleetPage(v *visit) error {
	view, err := v.readFleet()
	if err != nil && !v.refusedFilter(err) {
		return err
	}
	return v.render("fleet", view)
}

func (v *visit) readFleet() (view fleetView, err error) {
	view.Filter = fleet.Filter{
		Search: v.Field("search"), Provider: values.Provider(v.Field("provider")),
		Condition: fleet.Condition(v.Field("condition")), Sort: fleet.Sort(v.Field("sort")),
	}
	if view.Filter.Selector, err = v.selector(); err != nil {
		return view, err
	}
	if view.Page, err = v.Fleet.List(v.ctx, v.Actor, view.Filter, v.pageRequest("cursor", listSize)); err != nil {
		return view, err
	}
	counted := view.Filter
	counted.Condition = ""
	if view.Counts, err = v.Fleet.Counts(v.ctx, v.Actor, counted); err != nil {
		return view, err
	}
	view.Versions = versionBars(view.Counts.Versions)
	clusters := make([]cluster.Cluster, len(view.Items))
	for i, found := range view.Items {
		clusters[i] = found.Cluster
	}
	view.LastRuns, err = v.Runs.Latest(v.ctx, v.Actor, clusters...)
	return view, err
}

// refusedFilter reports whether err is a fault in a list's address. The list's form is then shown with its message.
func (v *visit) refusedFilter(err error) bool {
	if !refusal.Invalid.Is(err) && !refusal.Malformed.Is(err) {
		return false
	}
	v.explain(err)
	v.status = http.StatusBadRequest
	return true
}

// sortHeader is the heading of a column that the list can be sorted by.
type sortHeader struct {
	Text, Path string
	// Order is the value of aria-sort, or "" if the list is sorted by another column.
	Order string
}

// SortHeader returns a heading whose link sorts by its column, or reverses the list if it is sorted so already.
func (v *visit) SortHeader(text string, by fleet.Sort) sortHeader {
	forward, backward := "ascending", "descending"
	if by == fleet.ByAttention { // It starts with the most.
		forward, backward = backward, forward
	}
	header := sortHeader{Text: text, Path: v.Refined("sort", string(by))}
	switch cmp.Or(fleet.Sort(v.Field("sort")), fleet.ByName) {
	case by:
		header.Order, header.Path = forward, v.Refined("sort", string(by.Reversed()))
	case by.Reversed():
		header.Order = backward
	default:
	}
	return header
}
