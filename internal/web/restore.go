package web

import (
	"errors"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

var errNoRevision = refusal.Malformed.Errorf("The page names no revision. Open History again.")

// restoreView is the way from the current settings to a revision's.
type restoreView struct {
	Revision, BaseRevision int64
	// Rest is the diff of everything but Pre Run.
	PreRun, Rest []diffLine
	// Unadopts means that the revision is from before an adoption.
	Unadopts bool
	// Allowed means that the actor may restore it.
	Allowed bool
}

func confirmRestore(v *visit) error {
	number, err := strconv.ParseInt(v.param("revision"), 10, 64)
	if err != nil {
		return errNoRevision
	}
	preview, err := v.Settings.PreviewRestore(v.ctx, v.Actor, v.Cluster.ID, number)
	if err != nil {
		return err
	}
	earlier, err := v.Settings.At(v.ctx, v.Actor, v.Cluster.ID, number)
	if err != nil {
		return err
	}
	view := restoreView{Revision: number, BaseRevision: preview.BaseRevision, Allowed: v.CanSave(earlier)}
	view.Unadopts = len(earlier.Adopted) < len(v.Cluster.Settings.Adopted)
	for _, change := range preview.Changes {
		if change.Setting == string(check.PreRun) {
			view.PreRun = linesOf(change)
		} else {
			view.Rest = append(view.Rest, linesOf(change)...)
		}
	}
	return v.render("restore", view)
}

func restoreRevision(v *visit) error {
	number, errNumber := strconv.ParseInt(v.param("revision"), 10, 64)
	base, errBase := strconv.ParseInt(v.Field("baseRevision"), 10, 64)
	if errNumber != nil || errBase != nil {
		return errNoRevision
	}
	request := settings.RestoreRequest{
		Revision: number, BaseRevision: &base,
		PreRunOnly: v.r.PostForm.Has("preRunOnly"), Force: v.r.PostForm.Has("force"),
	}
	_, err := v.Settings.Restore(v.ctx, v.Actor, v.Cluster.ID, request)
	if errors.Is(err, settings.ErrStaleRevision) {
		err = v.explainStaleRestore(request)
	}
	if refusal.Conflict.Is(err) && v.refused(err) {
		return confirmRestore(v)
	} else if err != nil {
		return err
	}
	return v.redirect(v.ClusterPath() + "/settings?saved=yes")
}

// explainStaleRestore returns nil if the only newer revision is this same restore, as after a double click.
func (v *visit) explainStaleRestore(request settings.RestoreRequest) error {
	done, err := v.Settings.AlreadyRestored(v.ctx, v.Actor, v.Cluster.ID, request)
	if err != nil {
		return err
	} else if !done {
		return refusal.Conflict.Errorf("Someone has saved since you opened this page, so nothing was restored. " +
			"The diff below starts from their revision.")
	}
	if made := *request.BaseRevision + 1; v.Cluster.Revision > made {
		return refusal.Conflict.Errorf("You have already restored this, as revision %d, "+
			"and there has been a save since. The diff below is what restoring it again would change.", made)
	}
	return nil
}
