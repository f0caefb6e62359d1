package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Selectable returns the labels that selectors see. The column of that name has the same.
func (r Record) Selectable() label.Set {
	all := label.Set{label.Provider: string(r.Provider), label.Region: r.Region}
	maps.Copy(all, r.Labels)
	return all
}

// emptyLabel stands for an empty value in the history, where "" means that there is no such label.
const emptyLabel = `""`

// relabel makes the edits of a patch, and returns those that changed something.
func (r *Record) relabel(patch Patch) (changes []FieldChange) {
	before := r.Labels
	if patch.ClearLabels {
		r.Labels = nil
	}
	r.Labels = r.Labels.With(patch.Labels)
	for _, key := range slices.Sorted(maps.Keys(before.EditsTo(r.Labels))) {
		changes = append(changes, FieldChange{values.LabelField(key), labelText(before, key), labelText(r.Labels, key)})
	}
	return changes
}

func labelText(labels label.Set, key string) string {
	if value, has := labels[key]; !has || value != "" {
		return value
	}
	return emptyLabel
}

// undo takes back one change of an edit.
func (r *Record) undo(change FieldChange) {
	switch key, isLabel := change.Field.Label(); {
	case !isLabel:
		*r.optional()[change.Field] = change.From
	case change.From == "":
		r.Labels = r.Labels.With(label.Edits{key: nil})
	default:
		r.Labels = r.Labels.With(label.Edits{key: new(strings.TrimPrefix(change.From, emptyLabel))})
	}
}
