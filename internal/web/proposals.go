package web

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const proposalsShown = 50

func (s *Site) mountProposals(router chi.Router) {
	router.Get("/proposals", s.page(auth.Read, proposalsPage))
	router.Get("/proposals/{proposal}", s.page(auth.Read, proposalPage))
	router.Post("/proposals/{proposal}", s.page(auth.EditValues, decideProposal))
}

func proposalPath(id int64) string { return "/proposals/" + strconv.FormatInt(id, 10) }

// proposalID is zero, and so names no proposal, if the path has no number.
func (v *visit) proposalID() int64 {
	id, _ := strconv.ParseInt(v.param("proposal"), 10, 64)
	return id
}

type proposalsView struct {
	paging.Page[approval.Proposal]
	Statuses []approval.Status
	// ClusterName is that of the cluster which the list is filtered by.
	ClusterName string
	query       url.Values
}

// PathOf returns the address of the first page with a status, and with the other filters as they are.
func (p proposalsView) PathOf(status approval.Status) string {
	query := maps.Clone(p.query)
	query.Del("cursor")
	query.Set("status", string(status))
	return "/proposals?" + query.Encode()
}

func proposalsPage(v *visit) (err error) {
	view := proposalsView{Statuses: approval.Statuses, query: v.r.URL.Query()}
	filter := approval.Filter{Status: approval.Status(v.Field("status")), Set: v.Field("set")}
	if v.Field("cluster") != "" {
		id, err := uuid.Parse(v.Field("cluster"))
		if err != nil {
			return cluster.ErrNotFound
		}
		filter.ClusterID, view.ClusterName = &id, id.String()
		// One that has been deleted, or is yet to be added, has proposals too.
		if found, err := v.Fleet.Get(v.ctx, v.Actor, id); err == nil {
			view.ClusterName = found.Name
		}
	}
	request := v.pageRequest("cursor", proposalsShown)
	if view.Page, err = v.Approvals.List(v.ctx, v.Actor, filter, request); err != nil {
		return err
	}
	if filter.Status == "" {
		if view.Items, err = v.openFirst(view.Items, filter, request.Cursor == ""); err != nil {
			return err
		}
	}
	return v.render("proposals", view)
}

// openFirst moves the newest open proposals to the top of the first page, from whichever page they are on.
func (v *visit) openFirst(page []approval.Proposal, filter approval.Filter, isFirst bool) ([]approval.Proposal, error) {
	filter.Status = approval.Open
	open, err := v.Approvals.List(v.ctx, v.Actor, filter, paging.Request{Limit: proposalsShown})
	page = slices.DeleteFunc(page, func(each approval.Proposal) bool {
		return slices.ContainsFunc(open.Items, func(moved approval.Proposal) bool { return moved.ID == each.ID })
	})
	if isFirst {
		page = append(open.Items, page...)
	}
	return page, err
}

// decisionView is a proposal with what the actor may do about it.
type decisionView struct {
	proposalView
	Own, MayReject bool
	// WhyNot says why the actor may not approve it, or is "".
	WhyNot string
	// Refused is the check that has just stopped its approval.
	Refused *reportView
}

func proposalPage(v *visit) error {
	view, err := v.decisionView()
	if err != nil {
		return err
	}
	return v.render("proposal", view)
}

func (v *visit) decisionView() (decisionView, error) {
	found, err := v.Approvals.Get(v.ctx, v.Actor, v.proposalID())
	if err != nil {
		return decisionView{}, err
	}
	view := decisionView{
		proposalView: v.viewProposal(found), Own: found.IsBy(v.Actor), MayReject: found.MayReject(v.Actor) == nil,
	}
	if why := found.MayApprove(v.Actor); why != nil {
		view.WhyNot = why.Error()
	}
	return view, nil
}

func decideProposal(v *visit) error {
	id, comment := v.proposalID(), v.lines("comment")
	var wanted approval.Status
	var failure error
	switch v.Field("do") {
	case "approve":
		wanted = approval.Approved
		_, failure = v.Approvals.Approve(v.ctx, v.Actor, id, comment, httpapi.ProgressOf(v.ctx))
	case "reject":
		wanted = approval.Rejected
		_, failure = v.Approvals.Reject(v.ctx, v.Actor, id, comment)
	default:
		return refusal.Malformed.Errorf("The form says neither Approve nor Reject. Open the proposal again.")
	}
	if failure == nil {
		return v.redirect(proposalPath(id))
	}
	view, err := v.decisionView()
	switch {
	case err != nil:
		return err
	// The page's script sends a form twice, and so does a double click.
	case view.Status == wanted && view.Decision.By == v.Actor.Signature():
		return v.redirect(proposalPath(id))
	case !v.refused(failure):
		return failure
	}
	if rejected, ok := errors.AsType[*changeset.RejectedError](failure); ok {
		view.Refused = new(reportOf(rejected.Report))
		if v.scripted() {
			return v.renderParts("proposal", "decision-", view, nil, "problem")
		}
	} else if v.scripted() {
		return v.renderNoParts() // The proposal may stand otherwise than the page shows.
	}
	return v.render("proposal", view)
}
