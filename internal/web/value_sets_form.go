package web

import (
	"cmp"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	clusterlabel "github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/textmerge"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// setForm is a value set as a form shows it.
type setForm struct {
	Name, Selector, Priority string
	NAValues, WAValues       string
}

var setTexts = []check.Field{check.NAValues, check.WAValues}

func setFormOf(set valueset.Set) setForm {
	return setForm{
		Name: set.Name, Selector: set.Selector.String(), Priority: strconv.Itoa(set.Priority),
		NAValues: shell.Normalize(set.NAValues), WAValues: shell.Normalize(set.WAValues),
	}
}

func (v *visit) postedSet() setForm {
	return setForm{
		Name: cmp.Or(v.param("name"), v.Field("name")), Selector: v.Field("selector"),
		Priority: cmp.Or(v.Field("priority"), "0"),
		NAValues: shell.Normalize(v.r.PostForm.Get(string(check.NAValues))),
		WAValues: shell.Normalize(v.r.PostForm.Get(string(check.WAValues))),
	}
}

// text returns the place of one of setTexts.
func (f *setForm) text(field check.Field) *string {
	if field == check.NAValues {
		return &f.NAValues
	}
	return &f.WAValues
}

// Editors has one for each component.
func (f setForm) Editors() (editors []valuesEditor) {
	for _, name := range component.All {
		field := check.StoredField(name)
		editors = append(editors, valuesEditor{Field: field, Title: name.Spec().Title, Text: *f.text(field)})
	}
	return editors
}

// content reads the form. A text that it shows as base has it keeps its bytes, which a form cannot carry.
func (f setForm) content(base valueset.Set) (content valueset.Content, err error) {
	content = base.Content
	shown := setFormOf(base)
	if f.NAValues != shown.NAValues {
		content.NAValues = f.NAValues
	}
	if f.WAValues != shown.WAValues {
		content.WAValues = f.WAValues
	}
	if content.Selector, err = clusterlabel.ParseSelector(f.Selector); err != nil {
		return content, err
	}
	if content.Priority, err = strconv.Atoi(f.Priority); err != nil {
		return content, refusal.Invalid.Errorf("priority must be a whole number.")
	}
	return content, nil
}

// unresolved returns an error for each text that still has a conflict's marker.
func (f setForm) unresolved(stored setForm) (findings []check.Finding) {
	for _, field := range setTexts {
		if line := textmerge.FirstMarker(*f.text(field), *stored.text(field)); line > 0 {
			findings = append(findings, markerFinding(field, line))
		}
	}
	return findings
}

// mergeSets puts the edit that led from base to yours into a colleague's revision.
func mergeSets(base, theirs, yours valueset.Set) (setForm, *conflictView) {
	conflict := &conflictView{Author: theirs.Author, Theirs: setDiff(base, theirs), Yours: setDiff(base, yours)}
	conflict.Verb = valueSetView{}.Verb()
	was, saved, merged := setFormOf(base), setFormOf(theirs), setFormOf(yours)
	if conflict.Deleted = theirs.Deleted; conflict.Deleted {
		return merged, conflict
	}
	choose := func(name, was, saved, typed string) string {
		if typed == was && base.Revision > 0 {
			return saved
		} else if saved != was && saved != typed {
			conflict.Replaced = append(conflict.Replaced, label(name))
		}
		return typed
	}
	merged.Selector = choose("selector", was.Selector, saved.Selector, merged.Selector)
	merged.Priority = choose("priority", was.Priority, saved.Priority, merged.Priority)
	for _, field := range setTexts {
		text, conflicts := textmerge.Merge(*was.text(field), *saved.text(field), *merged.text(field))
		if conflicts > 0 {
			conflict.Marked = append(conflict.Marked, label(field))
		}
		*merged.text(field) = text
	}
	yours.Content, _ = merged.content(theirs) // Each part has been read before.
	conflict.Merged = setDiff(theirs, yours)
	return merged, conflict
}
