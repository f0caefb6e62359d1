package web

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

const historySize = 15

type historyView struct {
	Revisions paging.Page[revisionView]
	Edits     paging.Page[cluster.Edit]
	Runs      paging.Page[run.Run]
}

type revisionView struct {
	settings.Revision
	Diff []diffLine
}

func historyPage(v *visit) error {
	revisions, err := v.Settings.Revisions(v.ctx, v.Actor, v.Cluster.ID, v.pageRequest("revisions", historySize))
	if err != nil {
		return err
	}
	view := historyView{Revisions: paging.Page[revisionView]{NextCursor: revisions.NextCursor}}
	for i, revision := range revisions.Items {
		var before settings.Settings
		if i+1 < len(revisions.Items) {
			before = revisions.Items[i+1].Settings
		} else if before, err = v.Settings.At(v.ctx, v.Actor, v.Cluster.ID, revision.Number-1); err != nil {
			return err
		}
		view.Revisions.Items = append(view.Revisions.Items, revisionView{revision, diff(before, revision.Settings)})
	}
	if view.Runs, err = v.Runs.List(v.ctx, v.Actor, v.Cluster.ID, v.pageRequest("runs", historySize)); err != nil {
		return err
	}
	if view.Edits, err = v.Clusters.Edits(v.ctx, v.Actor, v.Cluster.ID, v.pageRequest("edits", historySize)); err != nil {
		return err
	}
	return v.render("history", view)
}

func (v *visit) latestRun() (*run.Run, error) {
	latest, err := v.Runs.Latest(v.ctx, v.Actor, v.Cluster.Cluster)
	return latest[v.Cluster.ID], err
}

// latestRun is the part of the Commands page that its script asks for again and again.
func latestRun(v *visit) error {
	latest, err := v.latestRun()
	if err != nil {
		return err
	}
	return v.renderPart("commands", "latest-run", latest)
}
