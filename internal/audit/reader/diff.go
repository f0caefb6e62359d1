package reader

import (
	"context"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Entry is an event with its diff.
type Entry struct {
	audit.Event
	// Changes is empty unless the event refers to a revision that still exists.
	Changes []settings.Change
}

// Get returns the event with an ID.
func (s *Service) Get(ctx context.Context, actor auth.Actor, rawID string) (Entry, error) {
	if err := actor.Require(auth.Administer); err != nil {
		return Entry{}, err
	}
	id, _ := strconv.ParseInt(rawID, 10, 64) // What is not a number names no event.
	event, err := audit.Get(ctx, s.DB.Queries, id)
	if err != nil || event.RefGone {
		return Entry{Event: event}, err
	}
	changes, errDiff := s.diff(ctx, actor, event)
	// If the cluster was deleted meanwhile, the diff may be that of its successor.
	if event, err = audit.Get(ctx, s.DB.Queries, id); err != nil || event.RefGone {
		return Entry{Event: event}, err
	}
	return Entry{Event: event, Changes: changes}, errDiff
}

func (s *Service) diff(ctx context.Context, actor auth.Actor, event audit.Event) ([]settings.Change, error) {
	switch event.Ref.Kind {
	case audit.SettingsRevision:
		return s.settingsDiff(ctx, actor, event)
	case audit.SetRevision:
		return s.setDiff(ctx, actor, event.Ref)
	case audit.RecordEdit:
		edit, err := s.Clusters.EditAt(ctx, actor, *event.ClusterID, event.Ref.Number)
		return changeset.DiffRecord(edit.Changes), err
	}
	return nil, nil
}

func (s *Service) settingsDiff(ctx context.Context, actor auth.Actor, event audit.Event) ([]settings.Change, error) {
	before, err := s.Settings.At(ctx, actor, *event.ClusterID, event.Ref.Number-1)
	if err != nil {
		return nil, err
	}
	after, err := s.Settings.At(ctx, actor, *event.ClusterID, event.Ref.Number)
	return settings.Diff(before, after), err
}

func (s *Service) setDiff(ctx context.Context, actor auth.Actor, ref audit.Ref) (_ []settings.Change, err error) {
	var before valueset.Set
	if ref.Number > 1 {
		if before, err = s.Sets.At(ctx, actor, ref.Name, ref.Number-1); err != nil {
			return nil, err
		}
	}
	after, err := s.Sets.At(ctx, actor, ref.Name, ref.Number)
	return changeset.DiffSets(before, after), err
}
