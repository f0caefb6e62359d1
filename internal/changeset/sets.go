package changeset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// editSets returns what the request does to each set that it names, and all the sets that it leaves.
func (c *change) editSets(ctx context.Context, queries *db.Queries, view valueset.View,
) (results []SetResult, next valueset.Sets, err error) {
	current, err := c.sets.Current(ctx, queries)
	if err != nil {
		return nil, nil, err
	}
	current = c.request.before(current)
	next = current
	for i, edit := range c.request.Sets {
		result, err := c.editSet(ctx, queries, edit, current, view)
		if slices.ContainsFunc(c.request.Sets[:i], func(other SetEdit) bool { return other.Name == edit.Name }) {
			err = errRepeated
		}
		if err != nil {
			return nil, nil, c.request.blame(EditError{Set: edit.Name, name: fmt.Sprintf("Value set %.80q", edit.Name)}, err)
		}
		results, next = append(results, result), next.With(result.After)
	}
	if len(next) > valueset.MaxCount {
		return nil, nil, refusal.Invalid.Errorf("A console may have %d value sets. Merge some, or delete one first.",
			valueset.MaxCount)
	}
	return results, next, nil
}

// before returns sets as they count before the change.
func (r Request) before(sets valueset.Sets) valueset.Sets {
	if r.asNew == "" {
		return sets
	}
	return sets.With(valueset.Set{Name: r.asNew, Deleted: true})
}

var errRepeated = refusal.Invalid.Errorf("It is given twice.")

func (c *change) editSet(ctx context.Context, queries *db.Queries, edit SetEdit, current valueset.Sets,
	view valueset.View,
) (SetResult, error) {
	before, exists := current.Find(edit.Name)
	after := valueset.Set{
		Name: edit.Name, Deleted: edit.Content == nil, RestoredFrom: edit.RestoredFrom,
		Author: c.actor.Name, Approver: c.actor.Approver(),
	}
	switch {
	case after.Deleted && !exists:
		return SetResult{}, valueset.ErrNotFound
	case !after.Deleted:
		after.Content = *edit.Content
	}
	if err := cmp.Or(c.permitSet(edit, before, view), valueset.ValidateName(edit.Name), after.Validate()); err != nil {
		return SetResult{}, err
	}
	// A set that is made again goes on counting from its deletion.
	newest := before.Revision
	if !exists {
		var err error
		if newest, err = queries.ValueSetRevisionNewest(ctx, edit.Name); err != nil {
			return SetResult{}, fmt.Errorf("read the revisions of value set %s: %w", edit.Name, err)
		}
	}
	if base := edit.BaseRevision; base != nil && *base != before.Revision && *base != newest {
		return SetResult{}, ErrStaleSet
	}
	after.Revision, after.Changed = newest+1, before.Content.Changed(after.Content)
	if exists && len(after.Changed) == 0 && !after.Deleted && edit.RestoredFrom == nil && !edit.EvenIfEqual {
		return SetResult{before, before}, nil
	}
	return SetResult{before, after}, CheckNotRollingOut(ctx, queries, c.actor, edit.Name)
}

// CheckNotRollingOut refuses a change of a set that a rollout is changing.
func CheckNotRollingOut(ctx context.Context, queries *db.Queries, actor auth.Actor, name string) error {
	rollout, err := queries.RolloutGetOfSet(ctx, name)
	if postgres.NoRow(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("look for a rollout of value set %s: %w", name, err)
	}
	if actor.Limited() { // The rollout may be one that they do not see.
		return refusal.Conflict.Errorf("A rollout is changing value set %s. Wait for it to end, or abort it.", name)
	}
	return refusal.Conflict.Errorf("Rollout %d, %q, is changing value set %s. Wait for it to end, or abort it.",
		rollout.ID, rollout.Name, name)
}

// reachedBy returns the clusters that have one of the changed sets, or would have. A cluster that the actor does not
// see may be pinned to an earlier, wider revision. It is left so.
func reachedBy(ctx context.Context, queries *db.Queries, actor auth.Actor, results []SetResult) ([]uuid.UUID, error) {
	paths := []string{"0 == 1"}
	reach := db.ClusterListReachedParams{Within: actor.Selector.OptionalJSONPath()}
	for _, result := range results {
		if !result.Changed() {
			continue
		}
		reach.RevisionIds, reach.Names = append(reach.RevisionIds, result.Before.ID), append(reach.Names, result.After.Name)
		if !result.After.Deleted {
			paths = append(paths, "("+result.After.Selector.JSONPath()+")")
		}
	}
	if len(reach.Names) == 0 {
		return nil, nil
	}
	reach.Path = strings.Join(paths, " || ")
	ids, err := queries.ClusterListReached(ctx, reach)
	if err != nil {
		return nil, fmt.Errorf("list the clusters that value sets reach: %w", err)
	}
	return ids, nil
}
