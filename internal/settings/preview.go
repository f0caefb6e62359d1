package settings

import (
	"context"
	"maps"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
)

// Check returns the findings of a draft, and previews what it would install. It saves nothing.
func (s *Store) Check(ctx context.Context, actor auth.Actor, id uuid.UUID, draft Draft) (check.Result, error) {
	stored, err := s.Open(ctx, actor, id, auth.ReadShell)
	if err != nil {
		return check.Result{}, err
	}
	return s.check(ctx, stored.with(draft.ApplyTo(stored.Settings)), preview.Draft)
}

func (s *Store) check(ctx context.Context, stored Stored, priority preview.Priority) (check.Result, error) {
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return check.Result{}, err
	}
	if err := stored.Settings.Validate(published); err != nil {
		return check.Result{}, err
	}
	return s.checker.Check(ctx, stored.Cluster, stored.Resolve(published), priority)
}

// PlacementDraft is a revision's texts with a request's values merged in.
type PlacementDraft struct {
	preview.Placement
	// Base is what it was merged into, and Result the check of the merged texts.
	Base   Stored
	Result check.Result
}

// Changed returns the texts that the merge has changed. It is empty if there is nothing to save.
func (d PlacementDraft) Changed() map[check.Field]string {
	texts := map[check.Field]string{check.PreRun: d.PreRun}
	for name, text := range d.Stored {
		texts[check.StoredField(name)] = text
	}
	maps.DeleteFunc(texts, func(field check.Field, text string) bool { return text == d.Base.Settings.Text(field) })
	return texts
}

// Merged returns the settings as saving the draft would leave them.
func (d PlacementDraft) Merged() Settings {
	var draft Draft
	for field, text := range d.Changed() {
		draft.SetText(field, text)
	}
	return draft.ApplyTo(d.Base.Settings)
}

// DraftPlacement merges what puts a cluster's pods where a request asks into its saved values. It saves nothing.
func (s *Store) DraftPlacement(ctx context.Context, actor auth.Actor, id uuid.UUID, request preview.PlacementRequest,
) (draft PlacementDraft, err error) {
	if draft.Base, err = s.Open(ctx, actor, id, auth.ReadShell); err != nil {
		return PlacementDraft{}, err
	}
	if draft.Result, err = s.check(ctx, draft.Base, preview.Draft); err != nil {
		return PlacementDraft{}, err
	}
	texts := preview.Texts{Stored: map[component.Name]string{}, PreRun: draft.Base.Settings.PreRun()}
	for _, name := range component.All {
		texts.Stored[name] = draft.Base.Settings.Text(check.StoredField(name))
	}
	draft.Placement, err = s.checker.Place(ctx, draft.Base.Cluster, texts, draft.Result, request)
	if err != nil || len(draft.Changed()) == 0 {
		return draft, err
	}
	draft.Result, err = s.check(ctx, draft.Base.with(draft.Merged()), preview.Draft)
	return draft, err
}

// DefaultValues returns the values.yaml of a component's target chart, as it was written.
func (s *Store) DefaultValues(ctx context.Context, actor auth.Actor, id uuid.UUID, name component.Name) ([]byte, error) {
	_, desired, err := s.Desired(ctx, actor, id, auth.Read)
	if err != nil {
		return nil, err
	}
	return s.checker.DefaultValues(ctx, desired, name)
}

// InstallValues returns, as one file, the layers that a fresh install of a component would pass.
func (s *Store) InstallValues(ctx context.Context, actor auth.Actor, id uuid.UUID, name component.Name) ([]byte, error) {
	stored, desired, err := s.Desired(ctx, actor, id, auth.ReadShell)
	if err != nil {
		return nil, err
	}
	return s.checker.InstallValues(ctx, stored.Cluster, desired, name)
}
