package approval

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// clusterBase is what the approver's diff of a cluster starts from. What is nil may change meanwhile.
type clusterBase struct {
	// Incarnation is zero for a cluster that is to be added.
	Incarnation    uuid.UUID `json:"incarnation,omitzero"`
	Revision       *int64    `json:"revision,omitempty"`
	RecordRevision *int64    `json:"recordRevision,omitempty"`
	Binding        *string   `json:"binding,omitempty"`
	// Sets holds the IDs of the revisions that its new labels bring, but for those that the proposal itself makes.
	// Until then no rule may cover those sets, so anyone could edit them.
	Sets *[]int64 `json:"sets,omitempty"`
	// Pins counts wherever Sets does.
	Pins valueset.Pins `json:"pins,omitempty"`
}

// baseOf returns the base of an edit. New labels may bring the cluster under a rule, so its settings count for them.
func baseOf(result changeset.ClusterResult, editedSets []string) clusterBase {
	before := result.Before
	base := clusterBase{Incarnation: before.Incarnation}
	if result.SettingsChanged || result.Deleted || relabels(result) {
		base.Revision = &before.Revision
	}
	if result.RecordChanged || result.Deleted {
		base.RecordRevision = &before.RecordRevision
	}
	if result.Unbound {
		base.Binding = &before.KubeSystemUID
	}
	if result.Added || relabels(result) {
		base.Sets = new(append([]int64{}, without(result.After.Sets, editedSets).IDs()...))
		base.Pins = before.Pins
	}
	return base
}

func differs[T comparable](base *T, now T) bool { return base != nil && *base != now }

// checkBase refuses a cluster that is no longer what the diff starts from. found is zero if there is none.
func (e clusterEdit) checkBase(found settings.Stored, sets valueset.Sets) error {
	switch base := e.Base; {
	case base.Incarnation == uuid.Nil && found.Incarnation != uuid.Nil:
		return errStale("Cluster %s has been added", e.Name)
	case base.Incarnation != found.Incarnation:
		return errStale("Cluster %s has been deleted", e.Name)
	case differs(base.Revision, found.Revision):
		return errStale("The settings of cluster %s have changed", e.Name)
	case differs(base.RecordRevision, found.RecordRevision):
		return errStale("The record of cluster %s has changed", e.Name)
	case differs(base.Binding, found.KubeSystemUID):
		return errStale("The binding of cluster %s has changed", e.Name)
	case base.Sets != nil && (!slices.Equal(*base.Sets, sets.IDs()) || !maps.Equal(base.Pins, found.Pins)):
		return errStale("The value sets that cluster %s would get have changed", e.Name)
	}
	return nil
}

func errStale(what string, args ...any) error {
	return refusal.Conflict.Errorf("%s since the proposal was opened, so it cannot be approved. "+
		"Reject it, and propose the change again.", fmt.Sprintf(what, args...))
}

// checkBases refuses an effect whose base has changed. Applying it checks the same under its locks.
func (s *Service) checkBases(ctx context.Context, e effect) error {
	sets := e.Sets
	if e.Rollout != nil && e.Rollout.Change.ValueSet != nil {
		sets = []setEdit{{Name: e.Rollout.Change.ValueSet.Name, Base: *e.Rollout.Change.ValueSet.BaseRevision}}
	}
	for _, edit := range sets {
		newest, err := s.DB.ValueSetRevisionNewest(ctx, edit.Name)
		if err != nil {
			return fmt.Errorf("read the revisions of value set %s: %w", edit.Name, err)
		} else if newest != edit.Base {
			return errStale("Value set %s has changed", edit.Name)
		}
	}
	current, errCurrent := s.Sets.Current(ctx, s.DB.Queries)
	authors, errView := s.Sets.ViewOf(ctx, s.DB.Queries, auth.Actor{Selector: e.Within})
	if err := cmp.Or(errCurrent, errView); err != nil {
		return err
	}
	for _, edit := range e.Clusters {
		if err := s.checkClusterBase(ctx, e, edit, current, authors); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) checkClusterBase(ctx context.Context, e effect, edit clusterEdit, current valueset.Sets, authors valueset.View) error {
	var found settings.Stored
	row, err := s.DB.ClusterGet(ctx, edit.ID)
	if err == nil {
		found, err = s.Settings.FromRow(ctx, s.DB.Queries, row)
	}
	if err != nil && !postgres.NoRow(err) {
		return fmt.Errorf("read cluster %s: %w", edit.ID, err)
	}
	isSame := found.Incarnation != uuid.Nil && found.Incarnation == edit.Base.Incarnation
	if isSame && !e.Within.Matches(found.Selectable()) {
		return errStale("Cluster %s has left the author's team", edit.Name)
	}
	if edit.Base.Sets == nil {
		return edit.checkBase(found, nil)
	}
	sets, err := s.Sets.For(ctx, s.DB.Queries, current, edit.Record.Selectable(), found.Pins)
	if err != nil {
		return err
	}
	sets = without(sets, e.setNames())
	err = cmp.Or(edit.checkBase(found, sets), authors.CheckGains(ctx, edit.Record.Selectable(), sets))
	if refusal.Forbidden.Is(err) {
		return errStale("The labels of cluster %s have come to bring a value set that the author's team does not have", edit.Name)
	}
	return err
}
