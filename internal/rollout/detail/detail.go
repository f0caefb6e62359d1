// Package detail has what the API and the pages share about rollouts: reading what a user typed, and choosing
// which of many clusters to show.
package detail

import (
	"context"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
)

// Rollout is a rollout with some of its clusters.
type Rollout struct {
	rollout.Rollout
	// First holds the first clusters of each stage.
	First [][]rollout.Member
	// Moved holds all the clusters that got a release before it was aborted. It is nil for any other rollout.
	Moved []rollout.Member
}

// byUrgency is the order in which a stage shows its clusters, if it has too many to show all.
var byUrgency = [][]rollout.State{
	{rollout.Failed}, {rollout.Applying, rollout.Soaking}, {rollout.Waiting}, {rollout.Skipped}, {rollout.Done},
}

// Of reads up to perStage clusters of each stage.
func Of(ctx context.Context, service *rollout.Service, actor auth.Actor, of rollout.Rollout, perStage int,
) (Rollout, error) {
	read := func(filter rollout.MemberFilter, request paging.Request) (paging.Page[rollout.Member], error) {
		return service.Members(ctx, actor, of.ID, filter, request)
	}
	detailed := Rollout{Rollout: of, First: make([][]rollout.Member, len(of.Stages))}
	for i, stage := range of.Stages {
		groups := byUrgency
		if stage.Total() <= perStage {
			groups = [][]rollout.State{rollout.States} // By name, so that no row moves while someone watches.
		}
		for _, states := range groups {
			room := perStage - len(detailed.First[i])
			if room == 0 || stage.Count(states...) == 0 {
				continue
			}
			page, err := read(rollout.MemberFilter{Stage: &i, States: states}, paging.Request{Limit: room})
			if err != nil {
				return Rollout{}, err
			}
			detailed.First[i] = append(detailed.First[i], page.Items...)
		}
	}
	if of.Status != rollout.Aborted || of.Change.ValueSet != nil {
		return detailed, nil
	}
	detailed.Moved = []rollout.Member{}
	for request := (paging.Request{Limit: paging.MaxSize}); ; {
		page, err := read(rollout.MemberFilter{OnlyMoved: true}, request)
		detailed.Moved = append(detailed.Moved, page.Items...)
		if request.Cursor = page.NextCursor; err != nil || request.Cursor == "" {
			return detailed, err
		}
	}
}

// Planned is Of for a dry run, which has stored nothing.
func Planned(checked rollout.Checked, perStage int) Rollout {
	planned := Rollout{Rollout: checked.Rollout, First: make([][]rollout.Member, len(checked.Covered))}
	for i, covered := range checked.Covered {
		for _, named := range covered.Named[:min(len(covered.Named), perStage)] {
			member := rollout.Member{ClusterID: named.ID, Name: named.Name, Stage: i, State: rollout.Waiting}
			planned.First[i] = append(planned.First[i], member)
		}
	}
	return planned
}
