package changeset

import (
	"context"
	"fmt"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// DiffSets returns how two revisions of a set differ. A zero or deleted one has no field at all.
func DiffSets(before, after valueset.Set) (changes []settings.Change) {
	old, next := oneLineFields(before), oneLineFields(after)
	for _, name := range []string{"selector", "priority"} {
		if old[name] != next[name] {
			changes = append(changes, settings.Change{Setting: name, Diff: oneLineHunk(old[name], next[name])})
		}
	}
	return append(changes, settings.Diff(asSettings(before), asSettings(after))...)
}

// DiffRecord shows an edit of a record as a change of settings is shown.
func DiffRecord(edited []cluster.FieldChange) (changes []settings.Change) {
	for _, field := range edited {
		hunk := oneLineHunk(field.From, field.To)
		changes = append(changes, settings.Change{Setting: string(field.Field), Diff: hunk})
	}
	return changes
}

func oneLineHunk(before, after string) string {
	switch {
	case before == "":
		return fmt.Sprintf("@@ -0,0 +1 @@\n+%s\n", after)
	case after == "":
		return fmt.Sprintf("@@ -1 +0,0 @@\n-%s\n", before)
	}
	return fmt.Sprintf("@@ -1 +1 @@\n-%s\n+%s\n", before, after)
}

func oneLineFields(set valueset.Set) map[string]string {
	if set.Name == "" || set.Deleted {
		return nil
	}
	selector := set.Selector.String()
	if set.Selector.Empty() {
		selector = "(every cluster)"
	}
	return map[string]string{"selector": selector, "priority": strconv.Itoa(set.Priority)}
}

// asSettings lets a set's texts be compared as a cluster's are.
func asSettings(set valueset.Set) (texts settings.Settings) {
	if set.NAValues != "" {
		texts.NAValues = &set.NAValues
	}
	if set.WAValues != "" {
		texts.WAValues = &set.WAValues
	}
	return texts
}

// PreviewRestore returns the newest revision of a set, which may be its deletion, and the one to restore.
func (s *Service) PreviewRestore(ctx context.Context, actor auth.Actor, name string, revision int64,
) (newest, earlier valueset.Set, err error) {
	if newest, err = s.Newest(ctx, actor, name); err == nil {
		earlier, err = s.sets.At(ctx, actor, name, revision)
	}
	return newest, earlier, err
}

// Newest returns the last revision of a set, which may be its deletion.
func (s *Service) Newest(ctx context.Context, actor auth.Actor, name string) (valueset.Set, error) {
	page, err := s.sets.Revisions(ctx, actor, name, paging.Request{Limit: 1})
	if err != nil {
		return valueset.Set{}, err
	}
	return page.Items[0], nil
}
