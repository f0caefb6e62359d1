package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

type settingsView struct {
	Form         settingsForm
	BaseRevision int64
	Record       []recordField
	Releases     catalog.Catalog
	Findings     []findingView
	// Unsaved means that the form shows what was typed, and not what is stored.
	Unsaved   bool
	Forceable bool
	Conflict  *conflictView
}

type findingView struct {
	check.Finding
	// Fixed is Pre Run with the suggestion applied, or "".
	Fixed string
}

func viewsOf(findings []check.Finding) []findingView {
	views := make([]findingView, len(findings))
	for i, finding := range findings {
		views[i].Finding = finding
	}
	return views
}

func settingsPage(v *visit) error {
	return v.renderSettings(settingsView{Form: formOf(v.Cluster.Settings), BaseRevision: v.Cluster.Revision, Record: recordFieldsOf(v.Cluster.Record)})
}

func (v *visit) renderSettings(view settingsView) (err error) {
	if view.Releases, err = v.Releases.Catalog(v.ctx); err != nil {
		return err
	}
	// The setting may lack the v that the release has, and the list must still show it as chosen.
	if at := slices.IndexFunc(view.Releases, func(found *catalog.Release) bool { return found.Is(view.Form.TargetRelease) }); at >= 0 {
		alias := *view.Releases[at]
		alias.Version = view.Form.TargetRelease
		view.Releases = slices.Replace(slices.Clone(view.Releases), at, at+1, &alias)
	}
	if v.CanReadShell() {
		// A form that cannot be checked just now is still worth showing, but not as free of problems.
		if view.Findings, err = v.findingsOf(view.Form); refusal.Invalid.Is(err) || refusal.Busy.Is(err) {
			message := "Pre Run and Post Run were not checked. " + rewordRefusal(err.Error())
			view.Findings = []findingView{{Finding: check.Finding{Severity: check.Info, Message: message}}}
		} else if err != nil {
			return err
		}
	}
	return v.render("settings", view)
}

func (v *visit) findingsOf(form settingsForm) ([]findingView, error) {
	stored := formOf(v.Cluster.Settings)
	if markers := form.unresolved(stored); markers != nil {
		return viewsOf(markers), nil
	}
	result, err := v.Settings.Check(v.ctx, v.Actor, v.Cluster.ID, form.since(stored))
	views := viewsOf(result.Findings)
	for i, finding := range result.Findings {
		views[i].Fixed, _ = autofix.Apply(form.PreRun, v.Cluster.Fields(), finding)
	}
	return views, err
}

func saveSettings(v *visit) error {
	view := settingsView{Form: v.postedSettings(), Unsaved: true}
	record, patch := v.postedRecord()
	view.Record = record
	var err error
	if view.BaseRevision, err = strconv.ParseInt(v.Field("baseRevision"), 10, 64); err != nil {
		return refusal.Malformed.Errorf("The form has no revision. Open Settings again.")
	}
	if v.r.PostForm.Has("fix") {
		return v.applyFix(view)
	}
	if markers := view.Form.unresolved(formOf(v.Cluster.Settings)); markers != nil {
		first := markers[0]
		v.explain(refusal.Invalid.Errorf("%s still has a conflict's marker, on line %d.", label(first.Field), first.Line))
		return v.renderSettings(view)
	}
	base, err := v.Settings.At(v.ctx, v.Actor, v.Cluster.ID, view.BaseRevision)
	if err != nil {
		return err
	}
	draft := view.Form.since(formOf(base))
	draft.BaseRevision, draft.Force = &view.BaseRevision, v.r.PostForm.Has("force")

	// A form that shows what is stored, as after a double click, has nothing to save or to be in conflict with.
	opened, saved := view.BaseRevision, settings.Saved{Revision: v.Cluster.Revision}
	if err = v.Cluster.Admits(patch); err == nil && view.Form != formOf(v.Cluster.Settings) {
		saved, err = v.Settings.Save(v.ctx, v.Actor, v.Cluster.ID, draft)
	}
	if err == nil {
		view.BaseRevision = saved.Revision
		err = v.Clusters.Change(v.ctx, v.Actor, v.Cluster.ID, patch)
	}
	switch rejected, isRejected := errors.AsType[*settings.RejectedError](err); {
	case err == nil && saved.Revision == opened && len(patch.Fields) == 0:
		return v.redirect(v.ClusterPath() + "/settings?saved=nothing")
	case err == nil:
		return v.redirect(v.ClusterPath() + "/settings?saved=yes")
	case !v.refused(err):
		return err
	case errors.Is(err, settings.ErrStaleRevision):
		return v.renderConflict(view, base, draft)
	case errors.Is(err, cluster.ErrEditedMeanwhile):
		if err := v.openCluster(v.Cluster.ID); err != nil {
			return err
		}
		view.Record, _ = v.postedRecord()
		v.Problem = "Someone else has changed the record since you opened this page. Their value is shown under yours. Save again to replace it."
	case isRejected:
		view.Forceable = rejected.Forceable
	}
	return v.renderSettings(view)
}

// applyFix is for a browser without JavaScript. It saves nothing.
func (v *visit) applyFix(view settingsView) error {
	findings, err := v.findingsOf(view.Form)
	if err != nil && !v.refused(err) {
		return err
	}
	for _, finding := range findings {
		if finding.Fixed != "" && finding.Key() == v.Field("fix") {
			view.Form.PreRun = finding.Fixed
		}
	}
	return v.renderSettings(view)
}

// Key tells a finding from the others of its text.
func (f findingView) Key() string { return fmt.Sprint(f.Line, ":", f.Column, ":", f.Suggestion) }

// checkSettings answers the editors as the user types.
func checkSettings(v *visit) error {
	type mark struct {
		Field    check.Field    `json:"field"`
		Line     int            `json:"line"`
		Column   int            `json:"column"`
		Severity check.Severity `json:"severity"`
		Message  string         `json:"message"`
	}
	var reply struct {
		Marks []mark `json:"marks"`
		HTML  string `json:"html"`
	}
	form := v.postedSettings()
	findings, err := v.findingsOf(form)
	if refusal.Invalid.Is(err) {
		findings = []findingView{{Finding: check.Finding{Severity: check.Error, Message: rewordRefusal(err.Error())}}}
	} else if err != nil {
		return err
	}
	reply.Marks = make([]mark, len(findings))
	for i, finding := range findings {
		reply.Marks[i] = mark{finding.Field, finding.Line, finding.Column, finding.Severity, reword(finding.Message)}
	}
	html, err := execute("settings", "findings", findings)
	if err != nil {
		return err
	}
	reply.HTML = string(html)
	encoded, err := json.Marshal(reply)
	if err != nil {
		return fmt.Errorf("encode findings: %w", err)
	}
	v.write("application/json", encoded)
	return nil
}
