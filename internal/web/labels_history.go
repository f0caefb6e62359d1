package web

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
)

// editDiff shows an edit of a record. Its labels stand under one heading, as they are typed.
func editDiff(edit cluster.Edit) (lines []diffLine) {
	for _, change := range edit.Changes {
		if heading := (diffLine{"setting", headingOf(change)}); !slices.Contains(lines, heading) {
			lines = append(lines, heading)
		}
		written := func(value string) string {
			if key, isLabel := change.Field.Label(); isLabel {
				return key + "=" + strings.Trim(value, `"`) // The history quotes an empty value.
			}
			return value
		}
		if change.From != "" {
			lines = append(lines, diffLine{"removed", "-" + written(change.From)})
		}
		if change.To != "" {
			lines = append(lines, diffLine{"added", "+" + written(change.To)})
		}
	}
	return lines
}

// editedFields names what an edit changed.
func editedFields(edit cluster.Edit) string {
	var names []string
	for _, change := range edit.Changes {
		names = append(names, headingOf(change))
	}
	return strings.Join(slices.Compact(names), ", ")
}

func headingOf(change cluster.FieldChange) string {
	if _, isLabel := change.Field.Label(); isLabel {
		return "Labels"
	}
	return label(change.Field)
}
