package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// impactTime is how long one page may go on looking at clusters, and what it leaves of its request's time.
const impactTime = 20 * time.Second

// Impact is a cluster, with the errors and warnings that its Pre Run would gain under a release.
type Impact struct {
	cluster.Cluster
	Gained []check.Finding
}

// Impact looks at one page of the clusters that have a Pre Run, and returns those that a release would affect.
func (f *Fleet) Impact(ctx context.Context, actor auth.Actor, version string, request paging.Request) (paging.Page[Impact], error) {
	if err := actor.Require(auth.ReadShell); err != nil {
		return paging.Page[Impact]{}, err
	}
	next, err := f.releases.Get(ctx, actor, version)
	if err != nil {
		return paging.Page[Impact]{}, err
	}
	published, err := f.releases.Catalog(ctx)
	if err != nil {
		return paging.Page[Impact]{}, err
	}
	after, err := paging.Start(request, listKey{})
	if err != nil {
		return paging.Page[Impact]{}, err
	}
	rows, err := f.db.ClusterListWithPreRun(ctx, db.ClusterListWithPreRunParams{AfterName: after.Name, AfterID: after.ID, OnlyID: actor.ClusterID, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Impact]{}, fmt.Errorf("list clusters: %w", err)
	}
	// A page ends early rather than let its request time out: a release that was stored must not be answered with an error.
	ends := time.Now().Add(impactTime)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 2*impactTime {
		ends = deadline.Add(-impactTime)
	}
	var affected []Impact
	looked := 0
	for _, row := range rows[:min(len(rows), int(request.Rows())-1)] {
		found, err := settings.FromRow(row, nil)
		if err != nil {
			return paging.Page[Impact]{}, err
		}
		gained, err := f.gained(ctx, found, next, published)
		if err != nil {
			return paging.Page[Impact]{}, err
		}
		if len(gained) > 0 {
			affected = append(affected, Impact{found.Cluster, gained})
		}
		if looked++; time.Now().After(ends) {
			break
		}
	}
	seen, err := paging.Of(paging.Request{Limit: looked}, rows, keyOf, func(row db.Cluster) (db.Cluster, error) { return row, nil })
	return paging.Page[Impact]{Items: affected, NextCursor: seen.NextCursor}, err
}

// gained compares a release with the cluster's own targetRelease or, failing that, with what came before it in the cluster's
// channel. The release has often become the target just by being published, and must not be compared with itself.
func (f *Fleet) gained(ctx context.Context, of settings.Stored, next *catalog.Release, published catalog.Catalog) ([]check.Finding, error) {
	desired := of.Resolve(published)
	hasOwnTarget := of.Settings.TargetRelease != nil && *of.Settings.TargetRelease != ""
	before := func(name component.Name, slot values.Slot) (catalog.Pin, bool) {
		if own, _ := desired.Component(name); hasOwnTarget && own.Target != nil && own.Target.Release.Version != next.Version {
			return *own.Target, true
		}
		return published.Before(next).Target(slot, desired.Channel, "")
	}
	after := func(name component.Name, slot values.Slot) (catalog.Pin, bool) {
		if pin, ok := next.Pin(slot); ok {
			return pin, true
		}
		return before(name, slot)
	}
	with, err := f.checker.Check(ctx, of.Cluster, desired.WithTargets(after), preview.Save)
	gained := slices.DeleteFunc(with.Findings, func(finding check.Finding) bool { return finding.Severity == check.Info })
	if err != nil || len(gained) == 0 {
		return nil, err
	}
	without, err := f.checker.Check(ctx, of.Cluster, desired.WithTargets(before), preview.Save)
	return slices.DeleteFunc(gained, func(finding check.Finding) bool {
		// Messages name the chart's version, so they differ anyway.
		return slices.ContainsFunc(without.Findings, func(old check.Finding) bool {
			old.Message, old.Suggestion = finding.Message, finding.Suggestion
			return old == finding
		})
	}), err
}
