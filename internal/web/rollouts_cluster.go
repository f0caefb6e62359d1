package web

import (
	"maps"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
)

// clusterRollouts is what rollouts are doing to a cluster, and what those that have ended have kept from it.
type clusterRollouts struct {
	Places []rollout.Membership
	// Withheld are the releases that its channel does not offer it.
	Withheld []string
	Pinned   []pinnedSet
}

// pinnedSet is a set whose current revision a cluster lacks. Revision is 0 if the cluster has none of it.
type pinnedSet struct {
	Name     string
	Revision int64
}

// clusterRollouts leaves out the change that the cluster waits for. One who sees no rollouts is told nothing.
func (v *visit) clusterRollouts() (view clusterRollouts, err error) {
	if !v.SeesRollouts() {
		return view, nil
	}
	if view.Places, err = v.Rollouts.OfCluster(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return view, err
	}
	if v.Cluster.Settings.TargetRelease == nil {
		view.Withheld = slices.Clone(v.Cluster.Withheld)
	}
	for _, place := range view.Places {
		active, err := v.Rollouts.Get(v.ctx, v.Actor, place.RolloutID)
		if err != nil {
			return view, err
		}
		isAwaited := func(version string) bool { return version == active.Change.TargetRelease }
		view.Withheld = slices.DeleteFunc(view.Withheld, isAwaited)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Cluster.Pins)) {
		if set, _ := v.Cluster.Sets.Find(name); !set.Staged {
			view.Pinned = append(view.Pinned, pinnedSet{name, set.Revision})
		}
	}
	return view, nil
}
