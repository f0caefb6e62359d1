package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/jackc/pgx/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Counts say how the clusters that a filter keeps stand.
type Counts struct {
	Total int
	// Attention is how many have at least one condition.
	Attention int
	// Conditions has every condition, also one that no cluster has.
	Conditions map[Condition]int
	// Versions has the installed versions of each chart, newest first.
	Versions []VersionCount
}

// VersionCount is how many clusters have one version of a chart installed.
type VersionCount struct {
	Component component.Name
	// Provider says whose Node Autoscaler it is, since each has its own chart and versions. It is empty for WA.
	Provider values.Provider
	Version  string
	Clusters int
}

// Of returns how many clusters would be left if the filter had this condition.
func (c Counts) Of(condition Condition) int {
	switch condition {
	case "":
		return c.Total
	case AnyCondition:
		return c.Attention
	}
	return c.Conditions[condition]
}

// group is a number of clusters that stand alike.
type group struct {
	Conditions []Condition
	Versions   map[values.Slot]string
	Clusters   int
}

// Counts counts the clusters that List would give the actor.
func (f *Fleet) Counts(ctx context.Context, actor auth.Actor, filter Filter) (Counts, error) {
	filter, err := f.prepare(ctx, actor, filter)
	if err != nil {
		return Counts{}, err
	}
	if err := f.Refresh(ctx); err != nil {
		return Counts{}, err
	}
	return f.countStored(ctx, actor, filter)
}

// countStored reads the tally, unless the filter is about something that the tally does not have.
func (f *Fleet) countStored(ctx context.Context, actor auth.Actor, filter Filter) (Counts, error) {
	count, from, where := "sum(clusters)", "cluster_tally", filter.clauses(actor, "cluster_tally")
	switch {
	case filter.Search != "" || actor.ClusterID != nil:
		count, from, where = "count(*)", withStatus, filter.clauses(actor, "cluster")
	case filter.Selector.Empty() && filter.Provider == "":
		where.add("selectable IS NULL")
	}
	query := fmt.Sprintf("SELECT conditions, versions, %s FROM %s WHERE %s GROUP BY 1, 2", count, from, where)
	rows, _ := f.db.Replanning(f.db.Pool).Query(ctx, query, where.args) // CollectRows returns the error.
	groups, err := pgx.CollectRows(rows, pgx.RowToStructByPos[group])
	if err != nil {
		return Counts{}, fmt.Errorf("count clusters: %w", err)
	}
	return countsOf(groups), nil
}

func countsOf(groups []group) Counts {
	counts := Counts{Conditions: map[Condition]int{}}
	for _, condition := range AllConditions {
		counts.Conditions[condition] = 0
	}
	installed := map[VersionCount]int{}
	for _, group := range groups {
		counts.Total += group.Clusters
		if len(group.Conditions) > 0 {
			counts.Attention += group.Clusters
		}
		for _, condition := range group.Conditions {
			counts.Conditions[condition] += group.Clusters
		}
		for slot, version := range group.Versions {
			chart := VersionCount{Component: component.WA, Version: version}
			if slot != values.WASlot {
				chart.Component, chart.Provider = component.NA, values.Provider(slot)
			}
			installed[chart] += group.Clusters
		}
	}
	for version, clusters := range installed {
		version.Clusters = clusters
		counts.Versions = append(counts.Versions, version)
	}
	slices.SortFunc(counts.Versions, func(a, b VersionCount) int {
		return cmp.Or(
			cmp.Compare(a.Component, b.Component), cmp.Compare(a.Provider, b.Provider),
			parseVersion(b.Version).Compare(parseVersion(a.Version)), cmp.Compare(a.Version, b.Version),
		)
	})
	return counts
}

// parseVersion takes what is no version for the oldest.
func parseVersion(text string) *semver.Version {
	if version, err := semver.NewVersion(text); err == nil {
		return version
	}
	return &semver.Version{}
}
