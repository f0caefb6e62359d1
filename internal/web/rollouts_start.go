package web

import (
	"errors"
	"slices"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout/detail"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

type startView struct {
	Form     rolloutForm
	Releases catalog.Catalog
	// Diff is the edit of the form's set.
	Diff []diffLine
	// Check is nil until the form has been checked.
	Check *rolloutCheck
	// Added means that the last stage is new.
	Added bool
}

// rolloutCheck is what the check of a new rollout found. If an error refused it, there is only the report.
type rolloutCheck struct {
	Report             reportView
	Refused, Forceable bool

	Stages     []checkedStage
	Uncovered  clusterList
	Unattended []unattendedView
	Warnings   []string
	// Digest, Forced and Newest come back with the button that starts it. Newest is the ID of the newest rollout.
	Digest string
	Forced bool
	Newest int64
}

type checkedStage struct {
	stageView
	Clusters clusterList
}

type unattendedView struct {
	Reason   string
	Clusters clusterList
}

func rolloutCheckOf(checked rollout.Checked) *rolloutCheck {
	view := &rolloutCheck{
		Report: reportOf(checked.Report), Uncovered: listOf(checked.Uncovered, false),
		Warnings: checked.Warnings, Forced: checked.Forced,
	}
	for i, stage := range viewRollout(checked.Rollout).StageViews() {
		view.Stages = append(view.Stages, checkedStage{stage, listOf(checked.Covered[i], false)})
	}
	for _, group := range checked.Unattended {
		view.Unattended = append(view.Unattended, unattendedView{group.Reason, listOf(group.Clusters, false)})
	}
	return view
}

func startRolloutPage(v *visit) error {
	form := rolloutForm{Release: v.Field("release"), Stages: v.usualStages()}
	// After Back, the page's script needs as many stages as it had, to put back what was typed.
	if count, _ := strconv.Atoi(v.Field("stages")); count > 0 {
		form.Stages = form.Stages[:min(count, len(form.Stages))]
		for len(form.Stages) < count && form.HasRoom() {
			form.addStage()
		}
	}
	return v.renderStart(startView{Form: form})
}

func (v *visit) renderStart(view startView) error {
	published, err := v.Releases.Catalog(v.ctx)
	if err != nil {
		return err
	}
	view.Releases = slices.DeleteFunc(slices.Clone(published), func(each *catalog.Release) bool {
		return each.Withdrawn && each.Version != view.Form.Release
	})
	return v.render("rollout-start", view)
}

// stageSetEdit takes an edit from a value set's editor to the form of a new rollout. It saves nothing.
func (v *visit) stageSetEdit(view valueSetView, base, newest, yours valueset.Set) error {
	switch err := valueset.ValidateName(yours.Name); {
	case err != nil:
		v.explain(err)
	case view.BaseRevision == 0 && exists(newest):
		v.explain(errNameTaken(yours.Name))
	case view.BaseRevision > 0 && view.BaseRevision != newest.Revision:
		v.explain(changeset.ErrStaleSet)
		return v.renderSetConflict(view, base, yours)
	default:
		form := rolloutForm{Set: &view.Form, BaseRevision: view.BaseRevision, Stages: v.usualStages()}
		return v.renderStart(startView{Form: form, Diff: setDiff(base, yours)})
	}
	return v.renderSet(view)
}

// backToEditor takes an edit the other way, merged with any save since.
func (v *visit) backToEditor(form rolloutForm, base, yours valueset.Set) (err error) {
	view := valueSetView{Form: *form.Set, BaseRevision: form.BaseRevision, Unsaved: true}
	if form.BaseRevision > 0 {
		if view.Set, err = v.newestSet(yours.Name); err != nil {
			return err
		} else if view.Set.Revision != form.BaseRevision {
			return v.renderSetConflict(view, base, yours)
		}
	}
	if view.Check, err = v.checkSample(view.Form, base); err != nil {
		return err
	}
	return v.renderWholeSet(view)
}

// startRollout starts only what the page has just shown the check of. Any other form is checked.
func startRollout(v *visit) error {
	form, err := v.postedRollout()
	if err != nil {
		return err
	}
	view := startView{Form: form, Added: v.r.PostForm.Has("add")}
	var base valueset.Set
	if form.Set != nil {
		if base, err = v.setAt(form.Set.Name, form.BaseRevision); err != nil {
			return err
		}
		yours := valueset.Set{Name: form.Set.Name}
		yours.Content, _ = form.Set.content(base) // The editor has read it, and the check would refuse a mistake.
		if view.Diff = setDiff(base, yours); v.r.PostForm.Has("edit") {
			return v.backToEditor(form, base, yours)
		}
	}
	if view.Added || v.r.PostForm.Has("remove") {
		return v.renderStart(view)
	}
	started, err := v.checkOrStart(&view, base)
	if started != nil {
		return v.redirect(viewRollout(*started).Path())
	} else if err != nil && !v.refused(err) {
		return err
	}
	if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		view.Check = &rolloutCheck{Report: reportOf(rejected.Report), Refused: true, Forceable: rejected.Forceable}
	} else if errors.Is(err, changeset.ErrStaleSet) {
		v.Problem = "Someone has saved this set since you opened it. Back to the editor merges their change with yours."
	}
	if v.scripted() {
		return v.renderParts("rollout-start", "start-", view, nil, "problem", "effect")
	}
	return v.renderStart(view)
}

// checkOrStart returns the rollout if it has started, and otherwise puts its check in the view.
func (v *visit) checkOrStart(view *startView, base valueset.Set) (*rollout.Rollout, error) {
	request, err := view.Form.request(base)
	if err != nil {
		return nil, err
	}
	recent, err := v.Rollouts.List(v.ctx, v.Actor, "", paging.Request{})
	if err != nil {
		return nil, err
	}
	confirmed := v.Field("start") == digestOf(view.Form)
	// The page's script sends a form twice, and so does a double click.
	checkedAfter := detail.ParseID(v.Field("newest"))
	for _, each := range recent.Items {
		if confirmed && each.ID > checkedAfter && each.CreatedBy == v.Actor.Name && isResultOf(each, request) {
			return &each, nil
		}
	}
	request.Options = changeset.Options{
		DryRun: !confirmed, Force: v.r.PostForm.Has("force") || confirmed && v.r.PostForm.Has("forced"),
		Progress: httpapi.ProgressOf(v.ctx),
	}
	checked, err := v.Rollouts.Start(v.ctx, v.Actor, request)
	if err != nil {
		return nil, err
	} else if confirmed {
		return &checked.Rollout, nil
	}
	view.Check = rolloutCheckOf(checked)
	if view.Check.Digest = digestOf(view.Form); len(recent.Items) > 0 {
		view.Check.Newest = recent.Items[0].ID
	}
	return nil, nil
}

// isResultOf reports whether a rollout has a request's subject and stages.
func isResultOf(made rollout.Rollout, request rollout.Request) bool {
	return made.Change.String() == request.Change.String() &&
		slices.EqualFunc(made.Stages, request.Stages, func(x rollout.StageProgress, y rollout.Stage) bool {
			return x.Selector.String() == y.Selector.String() &&
				x.MaxParallel == y.MaxParallel && x.Soak == y.Soak && x.Manual == y.Manual
		})
}
