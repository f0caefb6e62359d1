package web

import (
	"errors"
	"slices"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

type settingsView struct {
	Form         settingsForm
	BaseRevision int64
	Record       []recordField
	Releases     catalog.Catalog
	Editors      []valuesEditor
	// Sets are the cluster's, highest first.
	Sets valueset.Sets
	// Each list of findings stands under the editors that it is about.
	ValuesFindings, ShellFindings findingList
	// Unsaved means that the form shows what was typed, and not what is stored.
	Unsaved   bool
	Forceable bool
	Conflict  *conflictView
	// PreRunProblem says why the agent cannot apply the form's Pre Run, if it cannot.
	PreRunProblem string
}

// valuesEditor is the editor of one component's stored values.
type valuesEditor struct {
	Field   check.Field
	Title   string
	Text    string
	Adopted bool
}

// valuesEditors has one for each component that the cluster can run, and for any other whose values are not empty.
func (v *visit) valuesEditors(form settingsForm) (editors []valuesEditor) {
	for _, name := range component.All {
		field, stored := check.StoredField(name), v.Cluster.Settings
		text := *form.text(field)
		if slices.Contains(v.Cluster.Provider.Components(), name) || text != "" || stored.Text(field) != "" {
			editors = append(editors, valuesEditor{field, name.Spec().Title, text, stored.Adopted[name] != nil})
		}
	}
	return editors
}

// CanSave says whether to offer the actor a save of these settings in the place of the cluster's.
func (v *visit) CanSave(next settings.Settings) bool {
	stored := v.Cluster.Settings
	return stored.Permit(v.Actor, stored.SentBy(v.Actor, next)) == nil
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
	view.Editors, view.Sets = v.valuesEditors(view.Form), v.Cluster.Sets.ShownTo(v.Actor)
	slices.Reverse(view.Sets)
	if v.CanReadShell() {
		// A form that cannot be checked just now is still worth showing, but not as free of problems.
		findings, err := v.findingsOf(view.Form)
		if refusal.Invalid.Is(err) || refusal.Busy.Is(err) {
			message := "The values, Pre Run and Post Run were not checked. " + rewordRefusal(err.Error())
			findings = viewsOf([]check.Finding{{Severity: check.Info, Message: message}})
		} else if err != nil {
			return err
		}
		view.ValuesFindings, view.ShellFindings = splitFindings(findings)
		view.PreRunProblem = plan.ReadPreRun(view.Form.PreRun, v.Cluster.Fields()).Problem
	}
	return v.render("settings", view)
}

func saveSettings(v *visit) error {
	opened, err := strconv.ParseInt(v.Field("baseRevision"), 10, 64)
	if err != nil {
		return refusal.Malformed.Errorf("The form has no revision. Open Settings again.")
	}
	base, err := v.Settings.At(v.ctx, v.Actor, v.Cluster.ID, opened)
	if err != nil {
		return err
	}
	record, patch := v.postedRecord()
	view := settingsView{Form: v.postedSettings(base), BaseRevision: opened, Record: record, Unsaved: true}
	if v.r.PostForm.Has("fix") {
		return v.applyFix(view)
	}
	if markers := view.Form.unresolved(formOf(v.Cluster.Settings)); markers != nil {
		v.explain(errMarker(markers[0]))
		return v.renderSettings(view)
	}
	draft := view.Form.since(formOf(base))
	draft.BaseRevision, draft.Force = &view.BaseRevision, v.r.PostForm.Has("force")

	// A form that shows what is stored, as after a double click, has nothing to save or to be in conflict with.
	if view.Form == formOf(v.Cluster.Settings) {
		view.BaseRevision, draft = v.Cluster.Revision, settings.Draft{Force: draft.Force}
	}
	revision, err := v.saveWithRecord(draft, patch)
	if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		view.Forceable = rejected.Forceable
	}
	switch rejected, isRejected := errors.AsType[*settings.RejectedError](err); {
	case err == nil && revision == opened && len(patch.Fields) == 0:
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

// saveWithRecord makes one change of the settings and the record, so that both are saved, proposed or refused together.
// A draft with no base leaves the settings alone. It returns their revision.
func (v *visit) saveWithRecord(draft settings.Draft, patch cluster.Patch) (int64, error) {
	if draft.BaseRevision != nil && len(patch.Fields) == 0 {
		saved, err := v.Settings.Save(v.ctx, v.Actor, v.Cluster.ID, draft)
		return saved.Revision, err
	}
	edit := changeset.ClusterEdit{ID: v.Cluster.ID, Patch: patch, BaseRevision: draft.BaseRevision}
	if draft.BaseRevision != nil {
		edit.Settings = func(stored settings.Stored, _ catalog.Catalog) (settings.Settings, []check.Finding, error) {
			return draft.ApplyTo(stored.Settings), nil, nil
		}
	}
	request := changeset.Request{Clusters: []changeset.ClusterEdit{edit}, Options: changeset.Options{Force: draft.Force}}
	outcome, err := v.Changes.Apply(v.ctx, v.Actor, request)
	if err != nil {
		return 0, err
	}
	return outcome.Clusters[0].After.Revision, nil
}
