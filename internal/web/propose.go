package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// A form's handler makes its change as usual, and returns the error if that is held back for a second person.
// This file takes it from there, so any form can propose.

// The fields that any form may have.
const (
	// proposeField is sent by a form that has said that it proposes.
	proposeField = "propose"
	commentField = "proposalComment"
	// backField leads from the question whether to propose back to the form.
	backField = "backToForm"
)

// proposeView asks whether to propose what a form has sent.
type proposeView struct {
	proposalView
	Action string
	Posted url.Values
}

func isHeld(err error) bool {
	_, held := errors.AsType[*protect.Required](err)
	return held
}

// serveOrPropose serves a request. If its change is held back, it opens the proposal or asks whether to.
func (v *visit) serveOrPropose(serve func(*visit) error) error {
	// Neither button says that it saves, so neither may, even if the rule has gone meanwhile.
	v.Actor.Proposes = v.r.PostForm.Has(proposeField) || v.r.PostForm.Has(backField)
	held := serve(v)
	switch {
	case !isHeld(held):
		return held
	case v.r.PostForm.Has(backField):
		return v.redirect(v.r.URL.RequestURI()) // The form has nothing to keep, or its handler would have shown it.
	case v.scripted():
		return v.renderNoParts()
	}
	id, err := v.proposeIfAsked(held)
	if err == nil {
		return v.redirect(proposalPath(id))
	} else if !isHeld(err) && !v.refused(err) {
		return err
	}
	return v.askToPropose(held)
}

// renderNoParts has a page's script send its form again the usual way, so that the reply can be a whole page.
func (v *visit) renderNoParts() error { return v.renderParts("", "", nil, nil) }

// proposeIfAsked opens the proposal for a change that was held back, if the form has said that it would.
// It returns any other error as it is.
func (v *visit) proposeIfAsked(err error) (int64, error) {
	if !isHeld(err) || !v.r.PostForm.Has(proposeField) {
		return 0, err
	}
	opened, err := v.Approvals.Open(v.ctx, v.Actor, err, v.Field(commentField))
	return opened.ID, err
}

// askToPropose shows what would be proposed, in a page that holds the whole form.
func (v *visit) askToPropose(held error) error {
	draft, ok := approval.Draft(v.Actor, held)
	if !ok {
		return held
	}
	view := proposeView{proposalView: v.viewProposal(draft), Action: v.r.URL.RequestURI(), Posted: v.keptFields()}
	view.Posted.Del(proposeField)
	view.Posted.Del(commentField)
	if v.Problem == "" {
		v.status = http.StatusConflict
	}
	return v.render("propose", view)
}

// backToForm reports whether the form of a change that was held back is to be shown again.
func (v *visit) backToForm() bool {
	back := v.r.PostForm.Has(backField)
	if back {
		v.explain(refusal.Conflict.Errorf(
			"This change needs a second person's approval, and has not been proposed yet."))
	}
	return back
}

// Rules names the approval rules that protect the page's cluster.
func (v *visit) Rules() []string {
	if v.rules == nil && v.Cluster != nil {
		// The page is of use without them, and a change is held back whatever the page says.
		names, _ := v.Approvals.Protecting(v.ctx, v.Cluster.Selectable())
		v.rules = append([]string{}, names...)
	}
	return v.rules
}

// Protected reports whether a change to the page's cluster has to be proposed.
func (v *visit) Protected() bool { return len(v.Rules()) > 0 }

// Verb returns the word for a button that changes the page's cluster.
func (v *visit) Verb(unprotected string) string {
	if v.Protected() {
		return "Propose"
	}
	return unprotected
}

// waitingView lists the newest open proposals of a cluster or a value set. AllPath leads to the rest.
type waitingView struct {
	paging.Page[approval.Proposal]
	AllPath string
}

// ClusterProposals returns the open proposals that reach a cluster.
func (v *visit) ClusterProposals(id uuid.UUID) waitingView {
	return v.waiting(approval.Filter{ClusterID: &id}, "cluster="+id.String())
}

// SetProposals returns the open proposals that change a value set.
func (v *visit) SetProposals(name string) waitingView {
	return v.waiting(approval.Filter{Set: name}, "set="+url.QueryEscape(name))
}

func (v *visit) waiting(filter approval.Filter, query string) waitingView {
	filter.Status = approval.Open
	page, _ := v.Approvals.List(v.ctx, v.Actor, filter, paging.Request{Limit: 3}) // The page is of use without them.
	return waitingView{page, "/proposals?status=open&" + query}
}
