package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// confirmView asks whether to delete a set or to restore one of its revisions, and shows what that would do.
type confirmView struct {
	// Set is the newest revision.
	Set                    valueset.Set
	Question, Verb, Action string
	Deletes                bool
	Diff                   []diffLine
	Check                  setCheck
}

// setChange is a change that a page asks about.
type setChange struct {
	view  confirmView
	apply func(baseRevision *int64, options changeset.Options) (changeset.Outcome, error)
	// made means that the newest revision is this very change, and next is the page that follows it.
	made bool
	next string
}

func deleteValueSet(v *visit) error {
	set, err := v.Changes.Newest(v.ctx, v.Actor, v.param("name"))
	if err != nil {
		return err
	}
	next := "/value-sets?deleted=" + set.Name
	if set.Deleted {
		return v.redirect(next)
	}
	return v.confirmSetChange(setChange{
		view: confirmView{Set: set, Question: "Delete " + set.Name + "?", Verb: "Delete", Deletes: true},
		apply: func(base *int64, options changeset.Options) (changeset.Outcome, error) {
			return v.Changes.DeleteSet(v.ctx, v.Actor, set.Name, base, options)
		},
		next: next,
	})
}

func restoreValueSet(v *visit) error {
	number, err := strconv.ParseInt(v.param("revision"), 10, 64)
	if err != nil {
		return errNoRevision
	}
	set, earlier, err := v.Changes.PreviewRestore(v.ctx, v.Actor, v.param("name"), number)
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Restore revision %d?", number)
	return v.confirmSetChange(setChange{
		view: confirmView{Set: set, Question: question, Verb: "Restore", Diff: setDiff(set, earlier)},
		apply: func(base *int64, options changeset.Options) (changeset.Outcome, error) {
			return v.Changes.RestoreSet(v.ctx, v.Actor, set.Name, number, base, options)
		},
		made: set.RestoredFrom != nil && *set.RestoredFrom == number,
		next: setPath(set.Name) + "?saved=yes",
	})
}

// confirmSetChange shows the question, or takes its form.
func (v *visit) confirmSetChange(change setChange) error {
	change.view.Action = v.r.URL.Path
	if v.r.Method != http.MethodPost {
		return v.askAboutSet(change)
	}
	base, err := strconv.ParseInt(v.Field("baseRevision"), 10, 64)
	if err != nil {
		return errNoRevision
	}
	options := v.setOptions()
	// The page's script sends a form twice, and so does a double click.
	if change.made && change.view.Set.Revision == base+1 && !options.DryRun {
		return v.redirect(change.next)
	}
	outcome, err := change.apply(&base, options)
	change.view.Check = setCheckOf(outcome, err)
	switch {
	case err == nil && !options.DryRun:
		return v.redirect(change.next)
	case options.DryRun && change.view.Check.Done:
	case errors.Is(err, changeset.ErrStaleSet):
		v.explain(refusal.Conflict.Errorf("Someone has changed this set since you opened the page. " +
			"It now shows what this would do to their revision."))
		return v.askAboutSet(change)
	case !v.refused(err):
		return err
	}
	if v.scripted() {
		return v.renderParts("value-set-confirm", "set-", change.view, nil, "problem", "effect", "checked")
	}
	return v.render("value-set-confirm", change.view)
}

// askAboutSet has the preview in the page if a sample covers it. Otherwise the page asks for it, and shows progress.
func (v *visit) askAboutSet(change setChange) error {
	outcome, err := change.apply(nil, changeset.Options{DryRun: true, Sample: sampleSize})
	if checked := setCheckOf(outcome, err); !checked.Done {
		return err
	} else if checked.Sampled == 0 {
		change.view.Check = checked
	}
	return v.render("value-set-confirm", change.view)
}
