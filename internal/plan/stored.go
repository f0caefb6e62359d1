package plan

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Stored lists the texts of values that the console keeps for the component, lowest first.
func (c Component) Stored() []values.Stored {
	if c.Values == "" {
		return nil
	}
	return []values.Stored{{Origin: values.Cluster, Text: c.Values}}
}

// HasReferences reports whether only a runner can fill its stored values.
func (c Component) HasReferences() bool {
	return slices.ContainsFunc(c.Stored(), func(stored values.Stored) bool { return values.HasReferences(stored.Text) })
}

// placeholdersEdited reports whether its stored values are filled otherwise from one record than from another.
func (c Component) placeholdersEdited(before, now values.Record) bool {
	edited := func(field values.Field) bool { return before[field] != now[field] }
	// Few records have been edited, and that is quicker to see than what a text uses.
	return before != nil && slices.ContainsFunc(values.Fields, edited) &&
		slices.ContainsFunc(c.Stored(), func(stored values.Stored) bool {
			return slices.ContainsFunc(values.FieldsIn(stored.Text), edited)
		})
}

// WhereToWrite names the places for a value of the step's component, for a line of advice.
func (s Step) WhereToWrite() string {
	return "the stored values or " + s.Component.Spec().ValuesVariable
}
