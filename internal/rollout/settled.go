package rollout

import (
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// CheckSettled refuses a proposal of new labels for some clusters. One person can abort a rollout, and that must not
// give a cluster what the approver never saw: the value sets that the new labels match, or a target that was saved
// while no rule protected it.
func (s *Service) CheckSettled(ctx context.Context, clusters []cluster.Cluster) error {
	rules, err := protect.Read(ctx, s.DB.Queries)
	if err != nil {
		return err
	}
	for _, each := range clusters {
		rows, err := s.DB.RolloutClusterListOfCluster(ctx, each.ID)
		if err != nil {
			return fmt.Errorf("list the rollouts of cluster %s: %w", each.ID, err)
		}
		for _, row := range rows {
			member, err := s.memberOf(row.RolloutCluster)
			if err != nil {
				return err
			}
			if member.hasChange() && (row.Rollout.ValueSet != nil || !rules.Protect(each.Selectable())) {
				return refusal.Conflict.Errorf("Cluster %s has had its turn in a rollout. "+
					"Propose its labels once that rollout has ended.", each.Name)
			}
		}
	}
	return nil
}
