package rollout

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/checkin"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// setSubject gives a cluster a value set's new content by pinning it to the staged revision.
type setSubject struct {
	scope
	staged valueset.Set
	// current holds every set as it is saved, and saved this one, which is zero if it is new.
	current valueset.Sets
	saved   valueset.Set
}

func (s scope) setSubject(ctx context.Context, staged valueset.Set) (setSubject, error) {
	current, err := s.Sets.Current(ctx, s.queries)
	saved, _ := current.Find(staged.Name)
	return setSubject{s, staged, current, saved}, err
}

// reaches also holds for the clusters that lose the set.
func (s setSubject) reaches(of traits) bool {
	_, isPinned := of.pins[s.staged.Name]
	return isPinned || s.staged.Selector.Matches(of.labels) || slices.Contains(of.sets, s.saved.ID)
}

func (s setSubject) concerns(before, given plan.Desired) (names []component.Name) {
	for i, each := range given.Components {
		if !each.SameSets(before.Components[i]) {
			names = append(names, each.Name)
		}
	}
	return names
}

func (s setSubject) hold(of settings.Stored) settings.Stored { return of }

func (s setSubject) give(ctx context.Context, of settings.Stored) (_ settings.Stored, err error) {
	// A dry run's revision is not stored, so it cannot be found by its pin.
	others := of.Pins.Without(s.staged.Name)
	of.Sets, err = s.Sets.For(ctx, s.queries, s.current.With(s.staged), of.Selectable(), others)
	of.Pins = others.With(s.staged.Name, s.staged.ID)
	return of, err
}

func (s setSubject) takeBack(ctx context.Context, of settings.Stored, previous Previous) (settings.Stored, error) {
	if previous.Pin != nil {
		return s.pinned(ctx, of, of.Pins.With(s.staged.Name, *previous.Pin))
	}
	return s.pinned(ctx, of, of.Pins.Without(s.staged.Name))
}

func (s setSubject) pinned(ctx context.Context, of settings.Stored, pins valueset.Pins) (_ settings.Stored, err error) {
	of.Pins = pins
	of.Sets, err = s.Sets.For(ctx, s.queries, s.current, of.Selectable(), pins)
	return of, err
}

func (s setSubject) isGiven(of settings.Stored) bool {
	id, isPinned := of.Pins[s.staged.Name]
	return isPinned && id == s.staged.ID
}

// lackedBy also holds where the live values are not known to be those that were applied, or no run can apply any.
func (s setSubject) lackedBy(status fleet.Status) bool {
	isInDoubt := status.Edited && len(status.Edits) == 0 || changedWithHelm(status)
	return slices.Contains(status.Edits, plan.SetEdit) || isInDoubt || status.Target == nil
}

func (s setSubject) whyNoAgent(agent cluster.Agent, of cluster.Cluster, desired plan.Desired) string {
	return checkin.WhyNoApply(agent, of, desired)
}

func (s setSubject) lift(hold plan.Hold) plan.Hold {
	hold.Inputs = nil
	return hold
}

// finish saves the set. The clusters that were not given the change keep what they have, so it changes no values.
func (s setSubject) finish(ctx context.Context, author auth.Actor) error {
	reached, err := s.reachedInFleet(ctx, s)
	if err != nil {
		return err
	}
	isNew := s.saved.ID == 0 || len(s.staged.Changed) > 0
	revision := s.staged
	revision.Staged = false
	if isNew {
		written, err := valueset.Write(ctx, s.queries, revision)
		if err != nil {
			return err
		}
		s.current = s.current.With(written)
	}
	var given []uuid.UUID
	err = s.rewrite(ctx, author, idsOf(reached), func(of settings.Stored) (settings.Stored, error) {
		switch _, isPinned := of.Pins[s.staged.Name]; {
		case s.isGiven(of):
			given = append(given, of.ID)
			return s.pinned(ctx, of, of.Pins.Without(s.staged.Name))
		case isNew && !isPinned:
			return s.pinned(ctx, of, of.Pins.With(s.staged.Name, s.saved.ID))
		}
		return of, nil
	})
	if err != nil || !isNew {
		return err
	}
	return revision.Record(ctx, s.queries, author, given)
}
