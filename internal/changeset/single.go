package changeset

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// SaveSet adds or replaces a value set.
func (s *Service) SaveSet(ctx context.Context, actor auth.Actor, name string, content valueset.Content,
	baseRevision *int64, options Options,
) (Outcome, error) {
	outcome, err := s.applySet(ctx, actor, SetEdit{Name: name, Content: &content, BaseRevision: baseRevision}, options)
	if err != nil || outcome.Sets[0].Changed() {
		return outcome, err
	}
	// A save that is repeated answers with the same count and findings. An error that is stored already stops nothing.
	options.DryRun = true
	request := Request{Sets: []SetEdit{{Name: name, Content: &content}}, Options: options, asNew: name}
	again, err := s.Apply(ctx, actor, request)
	if rejected, ok := errors.AsType[*RejectedError](err); ok {
		again, err = rejected.Outcome, nil
	}
	outcome.Affected, outcome.Sampled, outcome.Findings = again.Affected, again.Sampled, again.Findings
	outcome.OmittedFindings = again.OmittedFindings
	return outcome, err
}

// DeleteSet takes a value set from its clusters. Its revisions stay.
func (s *Service) DeleteSet(ctx context.Context, actor auth.Actor, name string, baseRevision *int64, options Options,
) (Outcome, error) {
	return s.applySet(ctx, actor, SetEdit{Name: name, BaseRevision: baseRevision}, options)
}

// RestoreSet saves an earlier revision's content as a new revision. It also brings back a set that was deleted.
func (s *Service) RestoreSet(ctx context.Context, actor auth.Actor, name string, revision int64, baseRevision *int64,
	options Options,
) (Outcome, error) {
	if err := MayChangeSets(actor, options); err != nil {
		return Outcome{}, err
	}
	earlier, err := s.sets.At(ctx, actor, name, revision)
	if err != nil {
		return Outcome{}, err
	} else if earlier.Deleted {
		return Outcome{}, refusal.Invalid.Errorf("Revision %d is the set's deletion. Restore the one before it.", revision)
	}
	edit := SetEdit{Name: name, Content: &earlier.Content, BaseRevision: baseRevision, RestoredFrom: &revision}
	return s.applySet(ctx, actor, edit, options)
}

func (s *Service) applySet(ctx context.Context, actor auth.Actor, edit SetEdit, options Options) (Outcome, error) {
	return s.Apply(ctx, actor, Request{Sets: []SetEdit{edit}, Options: options})
}

// AddCluster stores a record. Adding it again changes nothing, and is a conflict only if an optional field or a label
// that it carries differs.
func (s *Service) AddCluster(ctx context.Context, actor auth.Actor, record cluster.Record, options Options,
) (Outcome, error) {
	edit := ClusterEdit{ID: record.DeriveID(), Record: &record}
	return s.Apply(ctx, actor, Request{Clusters: []ClusterEdit{edit}, Options: options})
}

// ChangeCluster edits a record.
func (s *Service) ChangeCluster(ctx context.Context, actor auth.Actor, id uuid.UUID, patch cluster.Patch,
	options Options,
) (Outcome, error) {
	return s.Apply(ctx, actor, Request{Clusters: []ClusterEdit{{ID: id, Patch: patch}}, Options: options})
}

// DeleteCluster removes a record with all that is kept for it. What is installed stays.
func (s *Service) DeleteCluster(ctx context.Context, actor auth.Actor, id uuid.UUID) error {
	_, err := s.Apply(ctx, actor, Request{Clusters: []ClusterEdit{{ID: id, Delete: true}}})
	return err
}

// UnbindCluster frees a record for a rebuilt cluster.
func (s *Service) UnbindCluster(ctx context.Context, actor auth.Actor, id uuid.UUID) error {
	_, err := s.Apply(ctx, actor, Request{Clusters: []ClusterEdit{{ID: id, Unbind: true}}})
	return err
}
