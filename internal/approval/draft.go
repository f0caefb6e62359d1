package approval

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Draft returns the proposal that would be opened for a change that was held back. It is false for any other error.
func Draft(actor auth.Actor, held error) (Proposal, bool) {
	required, isHeld := errors.AsType[*protect.Required](held)
	if !isHeld {
		return Proposal{}, false
	}
	p := Proposal{
		Status: Open, Author: actor.Signature(), Rules: required.Rules, Clusters: slices.Clone(required.Clusters),
		author: author{actor.Name, actor.Owner, actor.ID, actor.AsClaimed().Identities()},
	}
	slices.SortFunc(p.Clusters, func(a, b protect.Cluster) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name, b.Name), strings.Compare(a.ID.String(), b.ID.String()))
	})
	if save, ok := errors.AsType[*protect.Held[settings.Checked]](held); ok {
		p.addEdits(asChangeset(save.Change))
	} else if edits, ok := errors.AsType[*protect.Held[changeset.Checked]](held); ok {
		p.addEdits(edits.Change)
	} else if start, ok := errors.AsType[*protect.Held[rollout.Checked]](held); ok {
		p.addRollout(start.Change)
	}
	p.effect.Within = actor.Selector
	p.Sets, p.Title = p.effect.setNames(), titleOf(p.Changes)
	return p, len(p.Changes) > 0
}

// rank puts protected clusters first.
func rank(of protect.Cluster) int {
	if of.Protected {
		return 0
	}
	return 1
}

// asChangeset words a save as the change that approving it will be.
func asChangeset(save settings.Checked) changeset.Checked {
	result := changeset.ClusterResult{
		Before: save.Before, After: save.Before, SettingsChanged: true, RestoredFrom: save.RestoredFrom,
	}
	result.After.Settings = save.Settings
	var report preview.Report
	report.Add(preview.ClusterName{ID: save.Before.ID, Name: save.Before.Name}, preview.Difference{Findings: save.Findings})
	outcome := changeset.Outcome{Clusters: []changeset.ClusterResult{result}, Report: report.Sorted()}
	return changeset.Checked{Outcome: outcome, Force: save.Force}
}

func (p *Proposal) addEdits(checked changeset.Checked) {
	p.Report, p.Forced, p.valuesOnly = checked.Report, checked.Force, true
	for _, result := range checked.Sets {
		if !result.Changed() {
			continue
		}
		after := result.After
		edit := setEdit{Name: after.Name, Base: after.Revision - 1, RestoredFrom: after.RestoredFrom}
		if !after.Deleted {
			edit.Content = &after.Content
		}
		p.effect.Sets = append(p.effect.Sets, edit)
		p.showSet(result)
	}
	for _, result := range checked.Clusters {
		if result.Changed() {
			p.addCluster(result)
		}
	}
}

func (p *Proposal) showSet(result changeset.SetResult) {
	p.Changes = append(p.Changes, setChange(result))
	for _, set := range []valueset.Set{result.Before, result.After} {
		if set.Name != "" && !set.Deleted {
			p.selectors = append(p.selectors, set.Selector)
		}
	}
}

func (p *Proposal) addCluster(result changeset.ClusterResult) {
	before, after := result.Before, result.After
	edit := clusterEdit{
		ID: before.ID, Name: before.Name, Base: baseOf(result, p.effect.setNames()),
		RestoredFrom: result.RestoredFrom, Delete: result.Deleted, Unbind: result.Unbound,
	}
	if result.Added || result.RecordChanged {
		edit.Record = &after.Record
	}
	if result.SettingsChanged {
		edit.Settings = &after.Settings
	}
	if relabels(result) {
		p.relabelled = append(p.relabelled, before.Cluster)
	}
	p.valuesOnly = p.valuesOnly && edit.Record == nil && !edit.Delete && !edit.Unbind &&
		before.Settings.Needs(after.Settings) == auth.EditValues
	p.effect.Clusters, p.Changes = append(p.effect.Clusters, edit), append(p.Changes, clusterChange(result))
}

func relabels(result changeset.ClusterResult) bool {
	return result.RecordChanged && !maps.Equal(result.Before.Labels, result.After.Labels)
}

func (p *Proposal) addRollout(checked rollout.Checked) {
	p.Report, p.Forced = checked.Report, checked.Forced
	p.effect.Rollout = &rolloutEffect{Name: checked.Name, Change: checked.Change, InStages: checked.InStages}
	for _, stage := range checked.Stages {
		p.effect.Rollout.Stages = append(p.effect.Rollout.Stages, stage.Stage)
		p.selectors = append(p.selectors, stage.Selector)
	}
	p.Changes = []Change{rolloutChange(checked)}
	if checked.Change.ValueSet != nil {
		p.showSet(checked.Set)
	}
}
