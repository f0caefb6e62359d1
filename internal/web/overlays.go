package web

import (
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

type overlaysView struct {
	settings.Overlays
	// Specs holds each overlay's spec as YAML.
	Specs map[string]string
	// Warnings are about what is saved, and Refusals about what was just posted.
	Warnings, Refusals []findingView
	Form               overlayForm
	Saved              bool
	// Proposed is the proposal that was opened in the place of a save, or 0.
	Proposed int64
	// Deleting names the overlay whose deletion has to be confirmed.
	Deleting string
	Priced   *pricedInstance
	// Theirs is how a colleague has changed the overlays since the page was opened.
	Theirs []diffLine
}

// Unsaved reports whether the editor or the manifest holds something that is not stored.
func (view *overlaysView) Unsaved() bool {
	return view.Form.hasDraft(view.Specs) || strings.TrimSpace(view.Form.Manifest) != ""
}

// pricedInstance is a preview. Drafts names the overlays in it that are typed and not saved.
type pricedInstance struct {
	overlay.Outcome
	Drafts   []string
	Warnings []findingView
}

// overlaysView returns the page as it was posted, or as an address asks for it.
func (v *visit) overlaysView() (*overlaysView, error) {
	view := &overlaysView{Saved: v.r.URL.Query().Has("saved")}
	if err := v.loadOverlays(view); err != nil {
		return nil, err
	}
	view.Form = overlayForm{BaseRevision: view.Revision, Labels: v.Field("labels"), Price: v.Field("price")}
	if v.r.Method == http.MethodPost {
		view.Form = v.postedOverlayForm()
	} else {
		view.Form.open(v.Field("edit"), view.Specs)
	}
	return view, nil
}

func (v *visit) loadOverlays(view *overlaysView) (err error) {
	if view.Overlays, err = v.Settings.Overlays(v.ctx, v.Actor, v.Cluster.ID); err != nil {
		return err
	}
	view.Specs, view.Warnings = map[string]string{}, viewsOf(view.Findings(view.Names()...))
	for name, spec := range view.Set {
		view.Specs[name] = asYAML(spec) + "\n"
	}
	return nil
}

// onOverlays does what a button asks, and shows the page with all that was typed, whether or not that is refused.
func (v *visit) onOverlays(act func(*overlaysView) error) error {
	view, err := v.overlaysView()
	if err != nil {
		return err
	}
	err = act(view)
	if errors.Is(err, settings.ErrStaleRevision) {
		err = v.overlayConflict(view)
	}
	if err != nil && !v.refused(err) {
		return err
	}
	if rejected, ok := errors.AsType[*settings.RejectedError](err); ok {
		v.Problem, view.Refusals = "", viewsOf(rejected.Findings)
	}
	// Only a page that has nothing to keep can be left for one that is safe to reload.
	if view.Proposed != 0 && !view.Unsaved() {
		return v.redirect(proposalPath(view.Proposed))
	} else if view.Saved && v.r.Method == http.MethodPost && view.Form.isBlank() {
		return v.redirect(v.ClusterPath() + "/overlays?saved=yes")
	}
	return v.render("overlays", view)
}

// overlayConflict brings the page up to a colleague's save, and returns the refusal that tells of it.
func (v *visit) overlayConflict(view *overlaysView) error {
	if err := v.loadOverlays(view); err != nil {
		return err
	}
	opened := view.Form.BaseRevision
	view.Form.BaseRevision = view.Revision
	base, err := v.Settings.At(v.ctx, v.Actor, v.Cluster.ID, opened)
	if refusal.NotFound.Is(err) {
		return errSavedMeanwhile
	} else if err != nil {
		return err
	}
	view.Theirs = diff(settings.Settings{NodeOverlays: base.NodeOverlays}, settings.Settings{NodeOverlays: view.Set})
	if name := view.Form.Editing; !reflect.DeepEqual(base.NodeOverlays[name], view.Set[name]) {
		return refusal.Conflict.Errorf("Someone has changed the overlay %q since you opened it, so nothing was saved. "+
			"The editor has your version, and saving it replaces their change, which is shown below.", name)
	}
	return errSavedMeanwhile
}

var errSavedMeanwhile = refusal.Conflict.Errorf(
	"Someone has saved since you opened this page, so nothing was changed. What you typed is kept: look at what is stored now, and try again.")

func overlaysPage(v *visit) error {
	return v.onOverlays(func(view *overlaysView) error {
		if !v.r.Form.Has("price") {
			return nil
		}
		return view.price()
	})
}

// saveOverlay also answers the page's buttons that change nothing.
func saveOverlay(v *visit) error {
	return v.onOverlays(func(view *overlaysView) error {
		switch posted := v.r.PostForm; {
		case posted.Has("preview"):
			return view.price()
		case posted.Has("keep"):
			return nil
		case posted.Has("open") && view.Form.hasDraft(view.Specs):
			return refusal.Conflict.Errorf(
				"The editor holds an overlay that is not saved. Press %s the overlay or Discard first.", v.Verb("Save"))
		case posted.Has("open"), posted.Has("discard"):
			view.Form.open(v.Field("open"), view.Specs)
			view.Form.BaseRevision = view.Revision
			return nil
		}
		draft, err := view.Form.draft(view.Set)
		if err == nil {
			err = v.putOverlays(view, draft)
		}
		if err == nil {
			view.Form.open("", nil)
		}
		return err
	})
}

func importOverlays(v *visit) error {
	return v.onOverlays(func(view *overlaysView) error {
		imported, err := overlay.Import([]byte(view.Form.Manifest))
		if err == nil {
			err = v.putOverlays(view, imported)
		}
		if err == nil {
			view.Form.Manifest = ""
		}
		return err
	})
}

func (v *visit) putOverlays(view *overlaysView, put overlay.Set) error {
	for name, spec := range put {
		if stored, exists := view.Set[name]; !exists || !reflect.DeepEqual(stored, spec) {
			saved, err := v.Settings.PutOverlays(v.ctx, v.Actor, v.Cluster.ID, put, &view.Form.BaseRevision)
			return v.afterOverlayChange(view, saved, err)
		}
	}
	// They are stored already, as after a double click.
	view.Saved = true
	return nil
}

func (v *visit) afterOverlayChange(view *overlaysView, saved settings.Saved, err error) error {
	// The page may hold other drafts, which would be lost on the way to the proposal.
	if view.Proposed, err = v.proposeIfAsked(err); err != nil || view.Proposed != 0 {
		return err
	}
	view.Saved, view.Form.BaseRevision = true, saved.Revision
	return v.loadOverlays(view)
}

func confirmDeleteOverlay(v *visit) error {
	return v.onOverlays(func(view *overlaysView) error {
		if _, exists := view.Set[v.Field("overlay")]; !exists {
			return errOverlayGone
		}
		view.Deleting = v.Field("overlay")
		return nil
	})
}

var errOverlayGone = refusal.Conflict.Errorf("That overlay has been deleted already.")

func deleteOverlay(v *visit) error {
	name := v.Field("confirmed")
	if name == "" {
		return confirmDeleteOverlay(v)
	}
	return v.onOverlays(func(view *overlaysView) error {
		if _, exists := view.Set[name]; !exists {
			view.Saved = true
			return nil
		}
		saved, err := v.Settings.DeleteOverlay(v.ctx, v.Actor, v.Cluster.ID, name, &view.Form.BaseRevision)
		return v.afterOverlayChange(view, saved, err)
	})
}

// price previews the form's instance, with the typed overlays laid over the saved ones.
func (view *overlaysView) price() error {
	price, err := strconv.ParseFloat(view.Form.Price, 64)
	if err != nil {
		return refusal.Invalid.Errorf("The provider's price must be a number such as 0.096, with a point and no currency.")
	}
	labels := map[string]string{}
	for label := range strings.FieldsSeq(strings.ReplaceAll(view.Form.Labels, ",", " ")) {
		key, value, ok := strings.Cut(label, "=")
		if !ok {
			return refusal.Invalid.Errorf("Write each label as key=value, with no space around the sign.")
		}
		labels[key] = value
	}
	typed, err := view.Form.typed(view.Set, view.Specs)
	if err != nil {
		return err
	}
	overlays, findings, err := view.With(typed)
	if err != nil {
		return err
	}
	outcome, err := overlays.Preview(labels, price)
	if err == nil {
		view.Priced = &pricedInstance{Outcome: outcome, Drafts: typed.Names(), Warnings: viewsOf(findings)}
	}
	return err
}

func exportOverlays(v *visit) error {
	overlays, err := v.Settings.Overlays(v.ctx, v.Actor, v.Cluster.ID)
	if err != nil {
		return err
	}
	manifest, err := overlays.Export()
	return v.download("node-overlays.yaml", yamlType, manifest, err)
}
