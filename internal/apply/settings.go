package apply

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleetfile"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// Target is a cluster whose settings are to change.
type Target struct {
	ID uuid.UUID
	// BaseRevision, if set, must be the current revision.
	BaseRevision *int64
}

// Draft merges one draft into the settings of some clusters, of all or of none. They are named one by one,
// since a selector could match others than those that its user was shown.
func (s *Service) Draft(ctx context.Context, actor auth.Actor, targets []Target, draft settings.Draft,
	options changeset.Options,
) (Result, error) {
	if len(targets) == 0 || len(targets) > fleetfile.MaxClusters {
		return Result{}, refusal.Invalid.Errorf("One request changes from 1 to %d clusters.", fleetfile.MaxClusters)
	}
	published, err := s.Releases.Catalog(ctx)
	if err != nil {
		return Result{}, err
	}
	// A bad setting is no one cluster's fault.
	if err := draft.ApplyTo(settings.Settings{}).Validate(published); err != nil {
		return Result{}, err
	}
	merge := func(stored settings.Stored, _ catalog.Catalog) (settings.Settings, []check.Finding, error) {
		return draft.ApplyTo(stored.Settings), nil, nil
	}
	request := changeset.Request{Options: options}
	for _, target := range targets {
		edit := changeset.ClusterEdit{ID: target.ID, BaseRevision: target.BaseRevision, Settings: merge}
		request.Clusters = append(request.Clusters, edit)
	}
	outcome, err := s.Changes.Apply(ctx, actor, request)
	if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		outcome = rejected.Outcome
	}
	inNoFile := func(group preview.GroupedFinding) []Finding { return []Finding{{GroupedFinding: group}} }
	return Result{Changes: changesOf(outcome)}.finish(outcome, err, options, inNoFile)
}

func changesOf(outcome changeset.Outcome) (changes []Change) {
	for _, each := range outcome.Clusters {
		if !each.SettingsChanged {
			continue
		}
		change := Change{Action: Edit, Name: each.After.Name, Cluster: &each.After.Record}
		for _, setting := range settings.Diff(each.Before.Settings, each.After.Settings) {
			change.Diffs = append(change.Diffs, Diff{Name: setting.Setting, Action: Edit, Hunks: setting.Diff})
		}
		changes = append(changes, change)
	}
	return changes
}
