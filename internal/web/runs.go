package web

import (
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

type runsView struct {
	paging.Page[run.Run]
	Statuses []run.Status
}

func runsPage(v *visit) error {
	view := runsView{Statuses: run.Statuses}
	selector, err := v.selector()
	if err == nil {
		filter := run.Filter{Status: run.Status(v.Field("status")), Selector: selector}
		view.Page, err = v.Runs.ListAll(v.ctx, v.Actor, filter, v.pageRequest("cursor", listSize))
	}
	if err != nil && !v.refusedFilter(err) {
		return err
	}
	return v.render("runs", view)
}

// runPage shows one run. Its script asks for the steps alone, again and again.
func runPage(v *visit) error {
	id, err := strconv.ParseInt(v.param("run"), 10, 64)
	if err != nil {
		return refusal.NotFound.Errorf("This cluster has no such run.")
	}
	found, err := v.Runs.Get(v.ctx, v.Actor, v.Cluster.ID, id)
	if err != nil {
		return err
	}
	if v.Field("part") == "steps" {
		return v.renderPart("run", "run", found)
	}
	return v.render("run", found)
}
