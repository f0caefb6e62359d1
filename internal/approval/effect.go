package approval

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// effect is what approving stores. It is either a rollout, or edits of sets and clusters.
type effect struct {
	Sets     []setEdit      `json:"sets,omitempty"`
	Clusters []clusterEdit  `json:"clusters,omitempty"`
	Rollout  *rolloutEffect `json:"rollout,omitempty"`
	// Within is the author's selector. The change reaches nothing outside it, whoever approves.
	Within label.Selector `json:"within"`
}

type setEdit struct {
	Name string `json:"name"`
	// Base is the revision before this one.
	Base int64 `json:"base"`
	// Content is nil for a deletion.
	Content      *valueset.Content `json:"content,omitempty"`
	RestoredFrom *int64            `json:"restoredFrom,omitempty"`
}

type clusterEdit struct {
	ID   uuid.UUID   `json:"id"`
	Name string      `json:"name"`
	Base clusterBase `json:"base"`
	// Record and Settings are whole, and nil where they stay as they are.
	Record       *cluster.Record    `json:"record,omitempty"`
	Settings     *settings.Settings `json:"settings,omitempty"`
	RestoredFrom *int64             `json:"restoredFrom,omitempty"`
	Delete       bool               `json:"delete,omitempty"`
	Unbind       bool               `json:"unbind,omitempty"`
}

type rolloutEffect struct {
	Name   string          `json:"name"`
	Change rollout.Change  `json:"change"`
	Stages []rollout.Stage `json:"stages"`
	// InStages are the clusters that it is approved for. A value set also reaches those that no stage covers.
	InStages []uuid.UUID `json:"inStages"`
}

// setNames lists the value sets that it changes, at once or by a rollout.
func (e effect) setNames() []string {
	names := []string{}
	for _, edit := range e.Sets {
		names = append(names, edit.Name)
	}
	if e.Rollout != nil && e.Rollout.Change.ValueSet != nil {
		names = append(names, e.Rollout.Change.ValueSet.Name)
	}
	return names
}

// setSelectors lists those that its value sets have among current, and those that they are to have.
func (e effect) setSelectors(current valueset.Sets) (selectors []label.Selector) {
	for _, name := range e.setNames() {
		if set, exists := current.Find(name); exists {
			selectors = append(selectors, set.Selector)
		}
	}
	for _, edit := range e.Sets {
		if edit.Content != nil {
			selectors = append(selectors, edit.Content.Selector)
		}
	}
	if e.Rollout != nil && e.Rollout.Change.ValueSet != nil {
		selectors = append(selectors, e.Rollout.Change.ValueSet.Selector)
	}
	return selectors
}

// apply checks the effect again, and stores it.
func (s *Service) apply(ctx context.Context, actor auth.Actor, e effect, options changeset.Options) error {
	if r := e.Rollout; r != nil {
		_, err := s.Rollouts.Start(ctx, actor, rollout.Request{Name: r.Name, Change: r.Change, Stages: r.Stages, Options: options})
		return err
	}
	request := changeset.Request{Options: options}
	for _, edit := range e.Sets {
		request.Sets = append(request.Sets, changeset.SetEdit{
			Name: edit.Name, Content: edit.Content, BaseRevision: &edit.Base, RestoredFrom: edit.RestoredFrom,
		})
	}
	for _, edit := range e.Clusters {
		request.Clusters = append(request.Clusters, edit.request(e.setNames()))
	}
	_, err := s.Changes.Apply(ctx, actor, request)
	return err
}

func (e clusterEdit) request(editedSets []string) changeset.ClusterEdit {
	edit := changeset.ClusterEdit{
		ID: e.ID, Record: e.Record, Replace: true, RestoredFrom: e.RestoredFrom, Delete: e.Delete, Unbind: e.Unbind,
		Expect: func(found settings.Stored, sets valueset.Sets) error {
			return e.checkBase(found, without(sets, editedSets))
		},
	}
	if e.Settings != nil {
		edit.Settings = func(of settings.Stored, published catalog.Catalog) (settings.Settings, []check.Finding, error) {
			findings, err := of.Settings.CheckOverlays(of.Record, *e.Settings, published)
			return *e.Settings, findings, err
		}
	}
	return edit
}

func without(sets valueset.Sets, names []string) valueset.Sets {
	return slices.DeleteFunc(slices.Clone(sets), func(set valueset.Set) bool { return slices.Contains(names, set.Name) })
}
