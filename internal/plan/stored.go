package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Stored lists the texts of values that the console keeps for the component, lowest first.
func (c Component) Stored() []values.Stored {
	if c.Values == "" {
		return c.Sets
	}
	return append(slices.Clip(c.Sets), values.Stored{Origin: values.Cluster, Text: c.Values})
}

// HasReferences reports whether only a runner can fill its stored values.
func (c Component) HasReferences() bool { return slices.ContainsFunc(c.Stored(), hasReferences) }

func hasReferences(stored values.Stored) bool { return values.HasReferences(stored.Text) }

// editedPlaceholders lists the fields that its stored values use, and that differ between two records.
func (c Component) editedPlaceholders(before, now values.Record) (edited []values.Field) {
	// Few records have been edited, and that is quicker to see than what a text uses.
	if before == nil || maps.Equal(before, now) {
		return nil
	}
	for _, stored := range c.Stored() {
		edited = append(edited, values.FieldsIn(stored.Text)...)
	}
	return slices.DeleteFunc(edited, func(field values.Field) bool { return before[field] == now[field] })
}

// setTexts returns what its value sets say. Their names and priorities matter only for the order.
func (c Component) setTexts() (texts []string) {
	for _, stored := range c.Sets {
		if text := shell.Normalize(stored.Text); strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// SameSets reports whether the value sets give it the same values as they give another.
func (c Component) SameSets(other Component) bool {
	return slices.Equal(c.setTexts(), other.setTexts())
}

// SharedEdit says whether the value sets or the labels give any component other values than they did before.
// It is "" if neither does.
func (d Desired) SharedEdit(before Desired) Edit {
	for _, each := range d.Components {
		was, _ := before.Component(each.Name)
		switch {
		case !each.SameSets(was):
			return SetEdit
		case slices.ContainsFunc(each.editedPlaceholders(before.Record, d.Record), values.Field.IsLabel):
			return LabelEdit
		}
	}
	return ""
}

// WhereToWrite names the places for a value of the step's component, for a line of advice.
func (s Step) WhereToWrite() string {
	return "the stored values or " + s.Component.Spec().ValuesVariable
}
