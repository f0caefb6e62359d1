package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/page"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// impactTime is how long one page may go on looking at clusters, and what it leaves of its request's time.
const impactTime = 20 * time.Second

// Impact is a cluster, with the errors and warnings that its Pre Run would gain under a release.
type Impact struct {
	Cluster
	Gained []check.Finding
}

// Impact looks at one page of the clusters that have a Pre Run, and returns those that a release would affect.
func (s *Store) Impact(ctx context.Context, actor auth.Actor, version string, request page.Request) (page.Page[Impact], error) {
	if err := actor.Require(auth.ReadShell); err != nil {
		return page.Page[Impact]{}, err
	}
	next, err := s.releases.Get(ctx, actor, version)
	if err != nil {
		return page.Page[Impact]{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return page.Page[Impact]{}, err
	}
	after, err := page.Start(request, listKey{})
	if err != nil {
		return page.Page[Impact]{}, err
	}
	rows, err := s.db.ClusterListWithPreRun(ctx, db.ClusterListWithPreRunParams{AfterName: after.Name, AfterID: after.ID, OnlyID: actor.ClusterID, RowLimit: request.Rows()})
	if err != nil {
		return page.Page[Impact]{}, fmt.Errorf("list clusters: %w", err)
	}
	// A page ends early rather than let its request time out: a release that was stored must not be answered with an error.
	ends := time.Now().Add(impactTime)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 2*impactTime {
		ends = deadline.Add(-impactTime)
	}
	var affected []Impact
	looked := 0
	for _, row := range rows[:min(len(rows), int(request.Rows())-1)] {
		found, err := clusterOf(row, nil)
		if err != nil {
			return page.Page[Impact]{}, err
		}
		gained, err := s.gained(ctx, found, next, catalog)
		if err != nil {
			return page.Page[Impact]{}, err
		}
		if len(gained) > 0 {
			affected = append(affected, Impact{found, gained})
		}
		if looked++; time.Now().After(ends) {
			break
		}
	}
	seen, err := page.Of(page.Request{Limit: looked}, rows, keyOf, func(row db.Cluster) (db.Cluster, error) { return row, nil })
	return page.Page[Impact]{Items: affected, NextCursor: seen.NextCursor}, err
}

// gained compares a release with the cluster's own targetRelease or, failing that, with what came before it in the cluster's
// channel. The release has often become the target just by being published, and must not be compared with itself.
func (s *Store) gained(ctx context.Context, of Cluster, next *release.Release, catalog release.Catalog) ([]check.Finding, error) {
	settings := of.Settings
	before := func(slot values.Slot) (release.Pin, bool) {
		if pin, ok := settings.Target(catalog, slot); ok && valueOf(settings.TargetRelease) != "" && pin.Release.Version != next.Version {
			return pin, true
		}
		return catalog.Before(next).Target(slot, settings.FollowedChannel(), "")
	}
	with, err := s.checkAgainst(ctx, of, settings, catalog, patient, func(slot values.Slot) (release.Pin, bool) {
		if pin, ok := next.Pin(slot); ok {
			return pin, true
		}
		return before(slot)
	})
	gained := slices.DeleteFunc(with.Findings, func(finding check.Finding) bool { return finding.Severity == check.Info })
	if err != nil || len(gained) == 0 {
		return nil, err
	}
	without, err := s.checkAgainst(ctx, of, settings, catalog, patient, before)
	return slices.DeleteFunc(gained, func(finding check.Finding) bool {
		// Messages name the chart's version, so they differ anyway.
		return slices.ContainsFunc(without.Findings, func(old check.Finding) bool {
			old.Message, old.Suggestion = finding.Message, finding.Suggestion
			return old == finding
		})
	}), err
}
