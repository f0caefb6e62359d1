package web

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

const exampleSpec = `requirements:
  - key: karpenter.sh/capacity-type
    operator: In
    values: [spot]
priceAdjustment: "-10%"
weight: 10
`

type overlaysView struct {
	settings.Overlays
	// Specs holds each overlay's spec as YAML.
	Specs map[string]string
	// Warnings are about what is saved, and Refusals about what was just posted.
	Warnings, Refusals []findingView
	// Name and Spec fill the editor. Editing is the name of the overlay that it was opened on, if any.
	Name, Spec, Editing string
	Manifest            string
	Outcome             *overlay.Outcome
}

func overlaysPage(v *visit) error { return v.renderOverlays(nil) }

// renderOverlays shows the page, with the form that was refused as it was typed.
func (v *visit) renderOverlays(refusals []findingView) error {
	overlays, err := v.Settings.Overlays(v.ctx, v.Actor, v.Cluster.ID)
	if err != nil {
		return err
	}
	view := overlaysView{Overlays: overlays, Specs: map[string]string{}, Warnings: viewsOf("", overlays.Findings(overlays.Names()...)), Refusals: refusals}
	for name, spec := range overlays.Set {
		view.Specs[name] = asYAML(spec) + "\n"
	}
	if _, exists := overlays.Set[v.Field("edit")]; exists {
		view.Editing = v.Field("edit")
	}
	view.Name, view.Spec = cmp.Or(v.Field("name"), view.Editing), cmp.Or(v.r.PostForm.Get("spec"), view.Specs[view.Editing], exampleSpec)
	view.Manifest = v.r.PostForm.Get("manifest")
	if v.r.Form.Has("price") {
		if view.Outcome, err = v.previewOverlays(overlays); err != nil && !v.refused(err) {
			return err
		}
	}
	return v.render("overlays", view)
}

func (v *visit) previewOverlays(overlays settings.Overlays) (*overlay.Outcome, error) {
	price, err := strconv.ParseFloat(v.Field("price"), 64)
	if err != nil {
		return nil, refusal.Invalid.Errorf("The price must be a number such as 0.096, with a point and no currency.")
	}
	labels := map[string]string{}
	for label := range strings.FieldsSeq(strings.ReplaceAll(v.Field("labels"), ",", " ")) {
		key, value, ok := strings.Cut(label, "=")
		if !ok {
			return nil, refusal.Invalid.Errorf("Write each label as key=value, with no space around the sign.")
		}
		labels[key] = value
	}
	outcome, err := overlays.Preview(labels, price)
	if err != nil {
		return nil, err
	}
	return &outcome, nil
}

// postedRevision is the revision that the form was shown with. One that cannot be read matches none.
func (v *visit) postedRevision() *int64 {
	revision, err := strconv.ParseInt(v.Field("baseRevision"), 10, 64)
	if err != nil {
		revision = -1
	}
	return &revision
}

func saveOverlay(v *visit) error { return v.afterOverlayChange(v.putOverlay()) }

func (v *visit) putOverlay() error {
	name := v.Field("name")
	if _, exists := v.Cluster.Settings.NodeOverlays[name]; exists && name != v.Field("edit") {
		return refusal.Conflict.Errorf("There is an overlay of that name already. Edit it, or choose another name.")
	}
	converted, err := overlay.ToJSON([]byte(v.r.PostForm.Get("spec")))
	if err != nil {
		return err
	}
	spec, err := overlay.ParseSpec(converted)
	if err == nil {
		_, err = v.Settings.PutOverlays(v.ctx, v.Actor, v.Cluster.ID, overlay.Set{name: spec}, v.postedRevision())
	}
	return err
}

func importOverlays(v *visit) error {
	imported, err := overlay.Import([]byte(v.r.PostForm.Get("manifest")))
	if err == nil {
		_, err = v.Settings.PutOverlays(v.ctx, v.Actor, v.Cluster.ID, imported, v.postedRevision())
	}
	return v.afterOverlayChange(err)
}

func deleteOverlay(v *visit) error {
	_, err := v.Settings.DeleteOverlay(v.ctx, v.Actor, v.Cluster.ID, v.Field("overlay"), v.postedRevision())
	return v.afterOverlayChange(err)
}

var errSavedMeanwhile = refusal.Conflict.Errorf("Someone has saved since you opened this page, so this was not saved. What you typed is kept: look at what is stored now, and save again.")

func (v *visit) afterOverlayChange(err error) error {
	if errors.Is(err, settings.ErrStaleRevision) {
		err = errSavedMeanwhile
	}
	switch rejected, isRejected := errors.AsType[*settings.RejectedError](err); {
	case err == nil:
		return v.redirect(v.ClusterPath() + "/overlays?saved=yes")
	case !v.refused(err):
		return err
	case isRejected:
		v.Problem = ""
		return v.renderOverlays(viewsOf("", rejected.Findings))
	}
	return overlaysPage(v)
}

func exportOverlays(v *visit) error {
	overlays, err := v.Settings.Overlays(v.ctx, v.Actor, v.Cluster.ID)
	if err != nil {
		return err
	}
	manifest, err := overlays.Export()
	return v.download("node-overlays.yaml", yamlType, manifest, err)
}

func confirmDeleteOverlay(v *visit) error { return overlaysPage(v) }
