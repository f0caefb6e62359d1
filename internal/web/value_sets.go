package web

import (
	"errors"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

func (s *Site) mountValueSets(router chi.Router) {
	changing := func(serve func(*visit) error) http.HandlerFunc {
		return s.page(auth.EditValues, func(v *visit) error {
			if err := changeset.MayChangeSets(v.Actor, changeset.Options{}); err != nil {
				return err
			}
			return serve(v)
		})
	}
	router.Get("/value-sets", s.page(auth.Read, valueSetsPage))
	router.Get("/add-value-set", changing(addValueSetPage))
	router.Post("/add-value-set", changing(saveValueSet))
	router.Post("/check-value-set", changing(checkValueSet))
	router.Get("/value-sets/{name}", s.page(auth.Read, valueSetPage))
	router.Post("/value-sets/{name}", changing(saveValueSet))
	router.Get("/value-sets/{name}/delete", changing(deleteValueSet))
	router.Post("/value-sets/{name}/delete", changing(deleteValueSet))
	router.Get("/value-sets/{name}/history", s.page(auth.Read, valueSetHistoryPage))
	router.Get("/value-sets/{name}/history/{revision}/restore", changing(restoreValueSet))
	router.Post("/value-sets/{name}/history/{revision}/restore", changing(restoreValueSet))
}

// CanChangeSets says whether to offer the actor changes of value sets.
func (v *visit) CanChangeSets() bool {
	return changeset.MayChangeSets(v.Actor, changeset.Options{}) == nil
}

// Owns reports whether a set is only for the actor's clusters, so that they may read its history.
func (v *visit) Owns(set valueset.Set) bool {
	return set.Name == "" || set.Deleted || v.Actor.Covers(set.Selector)
}

// CanChangeSet is CanChangeSets for one set, which is zero on the page that adds one.
func (v *visit) CanChangeSet(set valueset.Set) bool { return v.CanChangeSets() && v.Owns(set) }

func setPath(name string) string { return "/value-sets/" + name }

type valueSetsView struct {
	paging.Page[valueset.Set]
	// Reach counts the clusters of each, by its name.
	Reach       map[string]int
	Deleted     paging.Page[valueset.Set]
	JustDeleted string
}

func valueSetsPage(v *visit) (err error) {
	var view valueSetsView
	if view.Page, err = v.Sets.List(v.ctx, v.Actor, v.pageRequest("cursor", valueset.MaxCount)); err != nil {
		return err
	}
	if view.Reach, err = v.Sets.Reach(v.ctx, v.Actor, view.Items...); err != nil {
		return err
	}
	if v.Actor.ClusterID != nil {
		return v.render("value-sets", view)
	}
	if view.Deleted, err = v.Sets.Deleted(v.ctx, v.Actor, v.pageRequest("deletedCursor", 50)); err != nil {
		return err
	}
	// Anyone can write a link, so its word is not taken for it.
	if set, err := v.Changes.Newest(v.ctx, v.Actor, v.Field("deleted")); err == nil && set.Deleted {
		view.JustDeleted = set.Name
	}
	return v.render("value-sets", view)
}

type valueSetHistoryView struct {
	Set valueset.Set
	paging.Page[setRevisionView]
}

type setRevisionView struct {
	valueset.Set
	Diff []diffLine
}

func valueSetHistoryPage(v *visit) (err error) {
	name, view := v.param("name"), valueSetHistoryView{}
	if view.Set, err = v.Changes.Newest(v.ctx, v.Actor, name); err != nil {
		return err
	}
	revisions, err := v.Sets.Revisions(v.ctx, v.Actor, name, v.pageRequest("cursor", historySize))
	if err != nil {
		return err
	}
	view.NextCursor = revisions.NextCursor
	for i, revision := range revisions.Items {
		var before valueset.Set
		if i+1 < len(revisions.Items) {
			before = revisions.Items[i+1]
		} else if before, err = v.setAt(name, revision.Revision-1); err != nil {
			return err
		}
		view.Items = append(view.Items, setRevisionView{revision, setDiff(before, revision)})
	}
	return v.render("value-set-history", view)
}

// setAt returns a revision of a set. Revision 0 is the time before it was added, and one that was not the
// actor's own counts as that.
func (v *visit) setAt(name string, revision int64) (valueset.Set, error) {
	if revision == 0 {
		return valueset.Set{}, nil
	}
	set, err := v.Sets.At(v.ctx, v.Actor, name, revision)
	if errors.Is(err, valueset.ErrNotOwn) || errors.Is(err, valueset.ErrNotFound) && v.Actor.Limited() {
		return valueset.Set{}, nil
	}
	return set, err
}

func setDiff(before, after valueset.Set) (lines []diffLine) {
	for _, change := range changeset.DiffSets(before, after) {
		lines = append(lines, linesOf(change)...)
	}
	return lines
}
