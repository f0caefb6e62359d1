package web

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/textmerge"
)

// conflictView shows a colleague's save beside the user's own edit.
type conflictView struct {
	Author        string
	Theirs, Yours []diffLine
	// Merged is what saving the form would now change.
	Merged []diffLine
	// Marked names the texts in which both changed the same lines, and Replaced the other settings that both changed.
	Marked, Replaced []string
	// Deleted means that the colleague deleted the value set.
	Deleted bool
	// Verb is the form's button.
	Verb string
}

// renderConflict shows the form with the user's edit merged into a colleague's save. It saves nothing.
func (v *visit) renderConflict(view settingsView, base settings.Settings, draft settings.Draft) error {
	if err := v.openCluster(v.Cluster.ID); err != nil {
		return err
	}
	newest, err := v.Settings.Revisions(v.ctx, v.Actor, v.Cluster.ID, v.pageRequest("", 1))
	if err != nil {
		return err
	}
	current, yours := v.Cluster.Settings, draft.ApplyTo(base)
	conflict := &conflictView{Author: newest.Items[0].Author, Theirs: diff(base, current), Yours: diff(base, yours)}
	view.Form, conflict.Verb = formOf(draft.ApplyTo(current)), v.Verb("Save")
	for _, field := range settings.TextFields {
		merged, conflicts := textmerge.Merge(base.Text(field), current.Text(field), yours.Text(field))
		if conflicts > 0 {
			conflict.Marked = append(conflict.Marked, label(field))
		}
		*view.Form.text(field) = merged
	}
	conflict.Merged = diff(current, view.Form.since(formOf(current)).ApplyTo(current))
	conflict.Replaced = replaced(formOf(base), formOf(current), view.Form)
	view.Conflict, view.BaseRevision, v.Problem = conflict, v.Cluster.Revision, ""
	return v.renderSettings(view)
}

// replaced returns the labels of the choices that a colleague has changed, and for which the form has another value.
func replaced(base, theirs, form settingsForm) (labels []string) {
	was, saved := base.choices(), theirs.choices()
	for i, choice := range form.choices() {
		if saved[i] != was[i] && saved[i] != choice {
			labels = append(labels, label(choice.name))
		}
	}
	return labels
}

// unresolved returns an error for each text of the form that still has a conflict's marker.
// The check cannot be left to find them: in a quoted string, a here-document or a block, they are valid.
func (f settingsForm) unresolved(stored settingsForm) (findings []check.Finding) {
	for _, field := range settings.TextFields {
		if line := textmerge.FirstMarker(*f.text(field), *stored.text(field)); line > 0 {
			findings = append(findings, markerFinding(field, line))
		}
	}
	return findings
}

func markerFinding(field check.Field, line int) check.Finding {
	return check.Finding{
		Severity: check.Error, Field: field, Line: line, Column: 1,
		Message: "This line marks two versions of the same lines. " +
			"Keep what you want of each, and remove the three markers.",
	}
}

func errMarker(marker check.Finding) error {
	return refusal.Invalid.Errorf("A conflict's marker is still in %s, on line %d.", label(marker.Field), marker.Line)
}
