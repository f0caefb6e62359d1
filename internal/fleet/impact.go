package fleet

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// impactTime is how long one page may go on looking at clusters, and what it leaves of its request's time.
	impactTime = 20 * time.Second
	// impactBatch is how many clusters are read at a time.
	impactBatch = 200
	// highestRisk is the first that ClusterListByRisk is asked for.
	highestRisk = 2
)

// Impact is a cluster, with the errors and warnings that it would gain under a release.
type Impact struct {
	cluster.Cluster
	Gained []check.Finding
}

// impactKey is a cluster's place in the order of looking: by falling risk, then by name.
type impactKey struct {
	Risk int32
	listKey
}

type candidate struct {
	key impactKey
	settings.Stored
}

// Impact returns the clusters that a release would affect, published or not. It looks at every cluster, the likeliest
// first, until the page is full or its time is up. Only a page with no NextCursor has seen the last.
func (f *Fleet) Impact(
	ctx context.Context, actor auth.Actor, next *catalog.Release, request paging.Request,
) (paging.Page[Impact], error) {
	if err := actor.Require(auth.ReadShell); err != nil {
		return paging.Page[Impact]{}, err
	}
	published, err := f.releases.Catalog(ctx)
	if err != nil {
		return paging.Page[Impact]{}, err
	}
	published = published.With(next)
	start, err := paging.Start(request, impactKey{Risk: highestRisk})
	if err != nil || start.Risk < 0 || start.Risk > highestRisk {
		return paging.Page[Impact]{}, paging.ErrBadCursor
	}
	// A page ends early rather than let its request time out: a release that was stored must not be answered with an error.
	ends := time.Now().Add(impactTime)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 2*impactTime {
		ends = deadline.Add(-impactTime)
	}
	var page paging.Page[Impact]
	last := start
	for found, err := range f.candidates(ctx, actor, start) {
		if err != nil {
			return paging.Page[Impact]{}, err
		}
		if len(page.Items) == request.Size() || last != start && time.Now().After(ends) {
			page.NextCursor, err = paging.CursorAfter(last)
			return page, err
		}
		gained, err := f.gained(ctx, found.Stored, next, published)
		if err != nil {
			return paging.Page[Impact]{}, err
		}
		if len(gained) > 0 {
			page.Items = append(page.Items, Impact{found.Cluster, gained})
		}
		last = found.key
	}
	return page, nil
}

// candidates yields the clusters that the actor sees, from after a key.
func (f *Fleet) candidates(ctx context.Context, actor auth.Actor, after impactKey) iter.Seq2[candidate, error] {
	return func(yield func(candidate, error) bool) {
		for after.Risk >= 0 {
			rows, err := f.db.ClusterListByRisk(ctx, db.ClusterListByRiskParams{
				Risk: after.Risk, AfterName: after.Name, AfterID: after.ID,
				OnlyID: actor.ClusterID, Within: actor.Selector.OptionalJSONPath(), RowLimit: impactBatch,
			})
			if err != nil {
				yield(candidate{}, fmt.Errorf("list clusters: %w", err))
				return
			}
			for _, row := range rows {
				after.listKey = keyOf(row)
				stored, err := f.settings.FromRow(ctx, f.db.Queries, row)
				if !yield(candidate{after, stored}, err) {
					return
				}
			}
			if len(rows) < impactBatch {
				after = impactKey{Risk: after.Risk - 1}
			}
		}
	}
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
	upgraded, unchanged := desired.WithTargets(after), desired.WithTargets(before)
	if slices.EqualFunc(upgraded.Components, unchanged.Components, sameTarget) {
		return nil, nil
	}
	with, err := f.checker.Check(ctx, of.Cluster, upgraded, preview.Save)
	gained := slices.DeleteFunc(with.Findings, func(finding check.Finding) bool {
		return finding.Severity == check.Info || finding.Code == preview.WithdrawnRelease
	})
	if err != nil || len(gained) == 0 {
		return nil, err
	}
	without, err := f.checker.Check(ctx, of.Cluster, unchanged, preview.Save)
	return preview.Gained(gained, without.Findings), err
}

// sameTarget reports whether a check could not tell two targets apart. Most releases repeat some charts of the last.
func sameTarget(a, b plan.Component) bool {
	if a.Target == nil || b.Target == nil {
		return a.Target == b.Target
	}
	one, other := *a.Target, *b.Target
	one.Unstored, other.Unstored = nil, nil
	return one.Release.Channel == other.Release.Channel && one.Release.Sample == other.Release.Sample &&
		reflect.DeepEqual(one.Chart, other.Chart)
}
