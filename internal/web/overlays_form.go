package web

import (
	"cmp"
	"maps"
	"reflect"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

const exampleSpec = `requirements:
  - key: karpenter.sh/capacity-type
    operator: In
    values: [spot]
priceAdjustment: "-10%"
weight: 10
`

// unnamedDraft is what a preview calls an overlay that has no name yet.
const unnamedDraft = "your-draft"

// overlayForm is all that can be typed on the Overlays page. It is one form, so that every button brings all of it back.
type overlayForm struct {
	BaseRevision int64
	// Name and Spec fill the editor. Editing is the name of the overlay that it was opened on, if any.
	Name, Spec, Editing string
	Manifest            string
	// Labels and Price are those of the instance to preview.
	Labels, Price string
}

func (v *visit) postedOverlayForm() overlayForm {
	return overlayForm{
		BaseRevision: *v.postedRevision(), Name: v.Field("name"), Editing: v.Field("edit"), Labels: v.Field("labels"), Price: v.Field("price"),
		Spec: shell.Normalize(v.r.PostForm.Get("spec")), Manifest: v.r.PostForm.Get("manifest"),
	}
}

// postedRevision is the revision that the form was shown with. One that cannot be read matches none.
func (v *visit) postedRevision() *int64 {
	revision, err := strconv.ParseInt(v.Field("baseRevision"), 10, 64)
	if err != nil {
		revision = -1
	}
	return &revision
}

// open fills the editor with a saved overlay, or with the example if there is none of that name.
func (f *overlayForm) open(name string, specs map[string]string) {
	f.Name, f.Editing, f.Spec = "", "", exampleSpec
	if spec, exists := specs[name]; exists {
		f.Name, f.Editing, f.Spec = name, name, spec
	}
}

// hasDraft reports whether the editor holds anything but what it was opened with.
func (f *overlayForm) hasDraft(specs map[string]string) bool {
	spec := strings.TrimSpace(f.Spec)
	return f.Name != f.Editing || spec != "" && spec != strings.TrimSpace(cmp.Or(specs[f.Editing], exampleSpec))
}

func (f *overlayForm) isBlank() bool {
	return f.Editing == "" && !f.hasDraft(nil) && strings.TrimSpace(f.Manifest+f.Labels+f.Price) == ""
}

// draft returns the overlay in the editor.
func (f *overlayForm) draft(saved overlay.Set) (overlay.Set, error) {
	if f.Name == "" {
		return nil, refusal.Invalid.Errorf("Give the overlay a Name, such as spot-discount.")
	}
	converted, err := overlay.ToJSON([]byte(f.Spec))
	if err != nil {
		return nil, err
	}
	spec, err := overlay.ParseSpec(converted)
	if err != nil {
		return nil, err
	}
	if stored, exists := saved[f.Name]; exists && f.Name != f.Editing && !reflect.DeepEqual(stored, spec) {
		return nil, refusal.Conflict.Errorf("There is an overlay of that name already. Edit it, or choose another name.")
	}
	return overlay.Set{f.Name: spec}, nil
}

// typed returns the overlays of the manifest and of the editor, where those have been typed in.
func (f *overlayForm) typed(saved overlay.Set, specs map[string]string) (typed overlay.Set, err error) {
	typed = overlay.Set{}
	if strings.TrimSpace(f.Manifest) != "" {
		if typed, err = overlay.Import([]byte(f.Manifest)); err != nil {
			return nil, err
		}
	}
	if !f.hasDraft(specs) {
		return typed, nil
	}
	named := *f
	named.Name = cmp.Or(f.Name, unnamedDraft)
	draft, err := named.draft(saved)
	maps.Copy(typed, draft)
	return typed, err
}
