package web

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	clusterlabel "github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// unnamedSet stands for a new set's name in a check, until one that is valid has been typed.
const unnamedSet = "new-set"

type valueSetView struct {
	// Set is the newest revision. It is zero on the page that adds one.
	Set          valueset.Set
	Form         setForm
	BaseRevision int64
	Reach        reachView
	Check        setCheck
	Unsaved      bool
	Conflict     *conflictView
	// Rollout is nil unless the set is rolling out. LeftBehind are the clusters that lack its current revision.
	Rollout    *rollout.Rollout
	LeftBehind clusterList
}

// Verb is what its button does.
func (valueSetView) Verb() string { return "Save" }

// reachView is what the form's selector matches, or what is wrong with it.
type reachView struct {
	Selector string
	Count    int
	Problem  string
}

func addValueSetPage(v *visit) error {
	selector := cmp.Or(v.Field("selector"), v.Actor.Selector.String())
	return v.renderSet(valueSetView{Form: setForm{Selector: selector, Priority: "0"}})
}

func valueSetPage(v *visit) error {
	set, err := v.Sets.Get(v.ctx, v.Actor, v.param("name"))
	if errors.Is(err, valueset.ErrNotFound) {
		// A new set is saved only when its rollout succeeds, and clusters link to it before that.
		if progress, err := v.Rollouts.OfSet(v.ctx, v.Actor, v.param("name")); err == nil && progress.Active != nil {
			return v.redirect(viewRollout(*progress.Active).Path())
		}
		if deleted, err := v.Changes.Newest(v.ctx, v.Actor, v.param("name")); err == nil {
			return v.redirect(setPath(deleted.Name) + "/history")
		}
	}
	if err != nil {
		return err
	}
	view := valueSetView{Set: set, Form: setFormOf(set), BaseRevision: set.Revision}
	if v.CanChangeSet(set) {
		if view.Check, err = v.checkSample(view.Form, set); err != nil {
			return err
		}
	}
	return v.renderSet(view)
}

func (v *visit) renderSet(view valueSetView) (err error) {
	if !v.scripted() || view.Conflict != nil {
		return v.renderWholeSet(view)
	}
	if view.Reach, err = v.reachOf(view.Form.Selector); err != nil {
		return err
	}
	return v.renderSetCheck(view, "problem", "reach", "effect")
}

func (v *visit) renderWholeSet(view valueSetView) (err error) {
	if view.Reach, err = v.reachOf(view.Form.Selector); err != nil {
		return err
	}
	progress, err := v.Rollouts.OfSet(v.ctx, v.Actor, view.Form.Name)
	if err != nil {
		return err
	}
	view.Rollout, view.LeftBehind = progress.Active, listOf(progress.LeftBehind, false)
	return v.render("value-set", view)
}

func (v *visit) renderSetCheck(view valueSetView, parts ...string) error {
	findings, err := view.Check.checked()
	if err != nil {
		return err
	}
	return v.renderParts("value-set", "set-", view, &findings, parts...)
}

func (v *visit) reachOf(text string) (reachView, error) {
	selector, problem := clusterlabel.ParseSelector(text)
	if problem != nil {
		return reachView{Problem: rewordRefusal(problem.Error())}, nil
	}
	counts, err := v.Fleet.Counts(v.ctx, v.Actor, fleet.Filter{Selector: selector})
	return reachView{Selector: text, Count: counts.Total}, err
}

// checkSample checks a form against a few of its clusters. One that cannot be read gives a check that is not done.
func (v *visit) checkSample(form setForm, stored valueset.Set) (setCheck, error) {
	if markers := form.unresolved(setFormOf(stored)); markers != nil {
		return uncheckedWith(markers...), nil
	}
	content, err := form.content(stored)
	if err != nil {
		return setCheck{}, nil //nolint:nilerr // The page shows it at the selector, or when the form is sent.
	}
	if valueset.ValidateName(form.Name) != nil {
		form.Name = unnamedSet
	}
	options := changeset.Options{DryRun: true, Sample: sampleSize}
	outcome, err := v.Changes.SaveSet(v.ctx, v.Actor, form.Name, content, nil, options)
	checked := setCheckOf(outcome, err)
	switch {
	case checked.Done:
	case refusal.Invalid.Is(err) || refusal.Busy.Is(err) || refusal.Conflict.Is(err) || refusal.Forbidden.Is(err):
		message := "The values were not checked. " + rewordRefusal(err.Error())
		return uncheckedWith(check.Finding{Severity: check.Info, Message: message}), nil
	default:
		return checked, err
	}
	checked.placeIn(form, form.Name)
	return checked, nil
}

func uncheckedWith(findings ...check.Finding) (checked setCheck) {
	for _, view := range viewsOf(findings) {
		checked.Report.Findings = append(checked.Report.Findings, groupedFindingView{findingView: view})
	}
	return checked
}

// newestSet is zero for a name that no set has had, or none of the actor's own.
func (v *visit) newestSet(name string) (valueset.Set, error) {
	newest, err := v.Changes.Newest(v.ctx, v.Actor, name)
	if errors.Is(err, valueset.ErrNotFound) || errors.Is(err, valueset.ErrNotOwn) {
		return valueset.Set{}, nil
	}
	return newest, err
}

func exists(set valueset.Set) bool { return set.Revision > 0 && !set.Deleted }

func errNameTaken(name string) error {
	return refusal.Conflict.Errorf("There is a value set named %s already. Choose another name.", name)
}

// checkValueSet answers the editors as the user types.
func checkValueSet(v *visit) error {
	view := valueSetView{Form: v.postedSet()}
	stored, err := v.newestSet(view.Form.Name)
	if err != nil {
		return err
	}
	if v.Field("baseRevision") == "0" && exists(stored) {
		view.Check = uncheckedWith(check.Finding{Severity: check.Error, Message: errNameTaken(stored.Name).Error()})
	} else if view.Check, err = v.checkSample(view.Form, stored); err != nil {
		return err
	}
	if view.Reach, err = v.reachOf(view.Form.Selector); err != nil {
		return err
	}
	return v.renderSetCheck(view, "reach", "effect")
}

// openedRevision returns the revision at which a set's editor was opened.
func (v *visit) openedRevision() (int64, error) {
	opened, err := strconv.ParseInt(v.Field("baseRevision"), 10, 64)
	if err != nil {
		return 0, refusal.Malformed.Errorf("The form has no revision. Open the value set again.")
	}
	return opened, nil
}

// saveValueSet takes the form of a new set or of one that exists, for a save, a preview, a fix or a rollout.
func saveValueSet(v *visit) error {
	opened, err := v.openedRevision()
	if err != nil {
		return err
	}
	view := valueSetView{Form: v.postedSet(), BaseRevision: opened, Unsaved: true}
	name, options := view.Form.Name, v.setOptions()
	base, err := v.setAt(name, opened)
	if err != nil {
		return err
	}
	newest, err := v.newestSet(name)
	if err != nil {
		return err
	}
	if opened > 0 {
		view.Set = newest
	}
	if markers := view.Form.unresolved(setFormOf(newest)); markers != nil {
		view.Check = uncheckedWith(markers...)
		v.explain(errMarker(markers[0]))
		return v.renderSet(view)
	}
	if v.r.PostForm.Has("fix") {
		return v.fixValueSet(view, base)
	}
	content, err := view.Form.content(base)
	yours := valueset.Set{Name: name, Content: content}
	if err == nil && v.r.PostForm.Has("stages") {
		return v.stageSetEdit(view, base, newest, yours)
	}
	// A form that shows what is stored has been sent twice, as the page's script does, or has nothing to save.
	if err == nil && setFormOf(yours) == setFormOf(newest) && exists(newest) && !options.DryRun {
		return v.redirectToSaved(name, newest.Revision != opened)
	}
	if err == nil {
		var outcome changeset.Outcome
		outcome, err = v.Changes.SaveSet(v.ctx, v.Actor, name, content, &opened, options)
		if err == nil && !options.DryRun {
			return v.redirectToSaved(name, outcome.Sets[0].Changed())
		}
		view.Check = setCheckOf(outcome, err)
		view.Check.placeIn(view.Form, name)
	}
	switch {
	case err == nil, options.DryRun && view.Check.Done:
	case errors.Is(err, changeset.ErrStaleSet) && opened == 0:
		v.explain(errNameTaken(name))
	case !v.refused(err):
		return err
	case errors.Is(err, changeset.ErrStaleSet):
		return v.renderSetConflict(view, base, yours)
	}
	return v.renderSet(view)
}

func (v *visit) redirectToSaved(name string, changed bool) error {
	if changed {
		return v.redirect(setPath(name) + "?saved=yes")
	}
	return v.redirect(setPath(name) + "?saved=nothing")
}

// fixValueSet is for a browser without JavaScript. It saves nothing.
func (v *visit) fixValueSet(view valueSetView, base valueset.Set) error {
	content, err := view.Form.content(base)
	if err == nil {
		// The finding may be that of a cluster which a sample leaves out.
		options := changeset.Options{DryRun: true}
		view.Check = setCheckOf(v.Changes.SaveSet(v.ctx, v.Actor, view.Form.Name, content, nil, options))
		view.Check.placeIn(view.Form, view.Form.Name)
	}
	for _, finding := range view.Check.Report.Findings {
		if finding.Fixed != "" && finding.Key() == v.Field("fix") {
			*view.Form.text(finding.Field) = finding.Fixed
		}
	}
	if view.Check, err = v.checkSample(view.Form, base); err != nil {
		return err
	}
	return v.renderSet(view)
}

// renderSetConflict shows the form with the user's edit merged into a colleague's save. It saves nothing.
func (v *visit) renderSetConflict(view valueSetView, base, yours valueset.Set) (err error) {
	if view.Set, err = v.newestSet(yours.Name); err != nil {
		return err
	}
	view.Form, view.Conflict = mergeSets(base, view.Set, yours)
	view.BaseRevision, v.Problem = view.Set.Revision, ""
	if view.Check, err = v.checkSample(view.Form, view.Set); err != nil {
		return err
	}
	return v.renderSet(view)
}
