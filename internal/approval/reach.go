package approval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
)

// checkReach refuses a proposal that has come to reach a protected cluster which it does not list.
func (s *Service) checkReach(ctx context.Context, p Proposal) error {
	if r := p.effect.Rollout; r != nil && r.Change.ValueSet == nil {
		return s.checkReachOfRelease(ctx, p, *r)
	}
	current, err := s.Sets.Current(ctx, s.DB.Queries)
	if err != nil {
		return err
	}
	protected, err := s.protectedAmong(ctx, p.effect.setSelectors(current))
	if err != nil {
		return err
	}
	return p.checkLists(protected)
}

func (s *Service) checkReachOfRelease(ctx context.Context, p Proposal, r rolloutEffect) error {
	var selectors []label.Selector
	for _, stage := range r.Stages {
		selectors = append(selectors, stage.Selector)
	}
	protected, err := s.protectedAmong(ctx, selectors)
	if err != nil {
		return err
	}
	if protected, err = s.Rollouts.ReachedByRelease(ctx, r.Change.TargetRelease, protected); err != nil {
		return err
	}
	return p.checkLists(protected)
}

// protectedAmong lists the protected clusters that match any of some selectors.
func (s *Service) protectedAmong(ctx context.Context, selectors []label.Selector) ([]uuid.UUID, error) {
	rules, err := protect.Read(ctx, s.DB.Queries)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, selector := range selectors {
		for _, rule := range rules {
			paths = append(paths, "("+selector.And(rule.Selector).JSONPath()+")")
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	protected, err := s.DB.ClusterListReached(ctx, db.ClusterListReachedParams{Path: strings.Join(paths, " || ")})
	if err != nil {
		return nil, fmt.Errorf("list protected clusters: %w", err)
	}
	return protected, nil
}

// checkLists refuses a proposal that does not list all of some protected clusters.
func (p Proposal) checkLists(protected []uuid.UUID) error {
	listed := map[uuid.UUID]bool{}
	for _, each := range p.Clusters {
		listed[each.ID] = true
	}
	if slices.ContainsFunc(protected, func(id uuid.UUID) bool { return !listed[id] }) {
		return errStale("The change has come to reach another protected cluster")
	}
	return nil
}
