package web

import (
	"encoding/json"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

type findingView struct {
	check.Finding
	// Fixed is the finding's text with the suggestion applied, or "".
	Fixed string
	// Elsewhere means that its text is in none of the page's editors.
	Elsewhere bool
}

func (f findingView) mark() mark {
	if f.Elsewhere {
		return mark{Severity: f.Severity}
	}
	return mark{f.Field, f.Line, f.Column, f.Severity, reword(f.Message)}
}

// Key tells a finding from the others of its form.
func (f findingView) Key() string {
	return fmt.Sprintf("%s:%d:%d:%s", f.Field, f.Line, f.Column, f.Suggestion)
}

func viewsOf(findings []check.Finding) []findingView {
	views := make([]findingView, len(findings))
	for i, finding := range findings {
		views[i] = findingView{Finding: finding, Elsewhere: finding.Set != ""}
	}
	return views
}

// findingList is the findings under some of the editors.
type findingList struct {
	Findings []findingView
	// Clean means that the other list is empty too. A mistake in one text may keep another from being checked.
	Clean bool
}

// splitFindings puts a finding about no text with the values, which are always in view.
func splitFindings(findings []findingView) (values, shell findingList) {
	values.Clean, shell.Clean = len(findings) == 0, len(findings) == 0
	for _, finding := range findings {
		if finding.Field == check.PreRun || finding.Field == check.PostRun {
			shell.Findings = append(shell.Findings, finding)
		} else {
			values.Findings = append(values.Findings, finding)
		}
	}
	return values, shell
}

func (v *visit) findingsOf(form settingsForm) ([]findingView, error) {
	stored := formOf(v.Cluster.Settings)
	if markers := form.unresolved(stored); markers != nil {
		return viewsOf(markers), nil
	}
	result, err := v.Settings.Check(v.ctx, v.Actor, v.Cluster.ID, form.since(stored))
	views := viewsOf(result.Findings)
	for i, finding := range result.Findings {
		if text := form.text(finding.Field); text != nil && finding.Set == "" && v.canEdit(finding.Field) {
			views[i].Fixed, _ = autofix.Apply(*text, v.Cluster.Fields(), finding)
		}
	}
	return views, err
}

// canEdit reports whether the actor may change one of the texts.
func (v *visit) canEdit(field check.Field) bool {
	if field == check.PreRun || field == check.PostRun {
		return v.CanOperate()
	}
	return v.CanEditValues()
}

// applyFix is for a browser without JavaScript. It saves nothing.
func (v *visit) applyFix(view settingsView) error {
	findings, err := v.findingsOf(view.Form)
	if err != nil && !v.refused(err) {
		return err
	}
	for _, finding := range findings {
		if finding.Fixed != "" && finding.Key() == v.Field("fix") {
			*view.Form.text(finding.Field) = finding.Fixed
		}
	}
	return v.renderSettings(view)
}

// checkedList is a list of findings for the editors' script: its HTML, and a mark for each item.
type checkedList struct {
	Marks []mark `json:"marks"`
	HTML  string `json:"html"`
}

type mark struct {
	Field    check.Field    `json:"field"`
	Line     int            `json:"line"`
	Column   int            `json:"column"`
	Severity check.Severity `json:"severity"`
	Message  string         `json:"message"`
}

func (l findingList) checked() (checkedList, error) {
	marks := make([]mark, len(l.Findings))
	for i, finding := range l.Findings {
		marks[i] = finding.mark()
	}
	html, err := execute("settings", "editor-findings", l)
	return checkedList{marks, string(html)}, err
}

// checkSettings answers the editors as the user types.
func checkSettings(v *visit) error {
	findings, err := v.findingsOf(v.postedSettings(v.Cluster.Settings))
	if refusal.Invalid.Is(err) {
		findings = viewsOf([]check.Finding{{Severity: check.Error, Message: rewordRefusal(err.Error())}})
	} else if err != nil {
		return err
	}
	values, shell := splitFindings(findings)
	// A page that an older console served reads only the list for the shell, at the top.
	var reply struct {
		checkedList
		Values checkedList `json:"values"`
	}
	if reply.checkedList, err = shell.checked(); err != nil {
		return err
	}
	if reply.Values, err = values.checked(); err != nil {
		return err
	}
	encoded, err := json.Marshal(reply)
	if err != nil {
		return fmt.Errorf("encode findings: %w", err)
	}
	v.write("application/json", encoded)
	return nil
}
