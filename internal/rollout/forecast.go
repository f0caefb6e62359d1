package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// forecast says, before a rollout starts, what each cluster's turn would lead to.
func (c *checking) forecast(ctx context.Context, subject subject, found coverage) error {
	unattended, changing := map[string]preview.Clusters{}, make([]bool, len(c.Stages))
	var losingTarget preview.Clusters
	err := c.eachBatch(ctx, c.queries.ClusterListInOrder, found.members(), func(clusters []settings.Stored) error {
		signs, err := c.signsOf(ctx, clusters)
		if err != nil {
			return err
		}
		for _, stored := range clusters {
			given, err := turned(ctx, subject, stored)
			if err != nil {
				return err
			}
			name := preview.ClusterName{ID: stored.ID, Name: stored.Name}
			before, after := stored.Resolve(c.published), given.Resolve(c.published)
			if losesTarget(stored.Cluster, before, after) {
				losingTarget.Add(name, maxNamed)
			}
			concerns := subject.concerns(before, after)
			seen := c.see(subject, given, concerns, signs)
			if seen.applied || len(concerns) == 0 {
				continue
			}
			changing[found.stages[stored.ID]] = true
			if group := unattended[seen.obstacle]; seen.obstacle != "" {
				group.Add(name, maxNamed)
				unattended[seen.obstacle] = group
			}
		}
		return nil
	})
	for _, reason := range slices.Sorted(maps.Keys(unattended)) {
		c.Unattended = append(c.Unattended, Unattended{reason, unattended[reason]})
	}
	for i, changes := range changing {
		if !changes {
			c.warn("Stage %d has no cluster that this would change, so it tries nothing out.", i+1)
		}
	}
	if losingTarget.Count > 0 {
		c.warn("The release has no chart for an autoscaler that is installed in %s. "+
			"While it is the target, no run changes that autoscaler.", losingTarget)
	}
	return err
}

func losesTarget(of cluster.Cluster, before, after plan.Desired) bool {
	for i, each := range after.Components {
		if _, installed := of.Installed[each.Name]; installed && each.Target == nil && before.Components[i].Target != nil {
			return true
		}
	}
	return false
}

func (c *checking) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}
