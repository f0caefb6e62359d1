package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Inputs are the saved things that reach a component. What a run takes from the terminal or the cluster is not
// among them. They are stored with what is installed, so that a later edit shows as pending.
type Inputs struct {
	PreRunSHA256    string        `json:"preRunSHA256,omitempty"`
	ValuesSHA256    string        `json:"valuesSHA256,omitempty"`
	SetsSHA256      string        `json:"setsSHA256,omitempty"`
	References      bool          `json:"references,omitempty"`
	Adopted         bool          `json:"adopted,omitempty"`
	OverlaysSHA256  string        `json:"overlaysSHA256,omitempty"`
	ImageSource     string        `json:"imageSource,omitempty"`
	EnableNodeAgent *bool         `json:"enableNodeAgent,omitempty"`
	StorageClass    string        `json:"storageClass,omitempty"`
	Record          values.Record `json:"record,omitempty"`
	// PreRunEffect is a digest of what Pre Run gives the component. Only the inputs of a run have it.
	PreRunEffect string `json:"preRunEffect,omitempty"`
	// Outdated means that the release has other values than these gave it, since a rollback went back to a hand edit or
	// to an unfinished run.
	Outdated bool `json:"outdated,omitempty"`
}

// Inputs returns what would reach a component, if this chart were installed.
func (d Desired) Inputs(name component.Name, pin catalog.Pin) Inputs {
	saved := Inputs{ImageSource: pin.ImageSource(d.ImageSource), Record: d.Record}
	if text := shell.Normalize(d.PreRun); text != "" {
		saved.PreRunSHA256 = digest([]byte(text))
	}
	own, _ := d.Component(name)
	if text := shell.Normalize(own.Values); text != "" {
		saved.ValuesSHA256 = digest([]byte(text))
	}
	if texts := own.setTexts(); texts != nil {
		saved.SetsSHA256 = digest([]byte(strings.Join(texts, "\x00")))
	}
	saved.Adopted, saved.References = own.Adoption != nil, own.HasReferences()
	if name.Spec().TakesOverlays && len(d.Overlays) > 0 {
		encoded, _ := json.Marshal(d.Overlays) // They are stored as JSON.
		saved.OverlaysSHA256 = digest(encoded)
	}
	if name.Spec().NodeAgent != "" {
		saved.EnableNodeAgent, saved.StorageClass = d.EnableNodeAgent, d.StorageClass
	}
	return saved
}

// inputsOfRun is Inputs with what tells later whether a change is the same again. That takes reading Pre Run.
func (d Desired) inputsOfRun(of Component, pin catalog.Pin) Inputs {
	saved := d.Inputs(of.Name, pin)
	saved.PreRunEffect = ReadPreRun(d.PreRun, d.Record).effectOn(of)
	return saved
}

// repeats reports whether a component that has a target would get the same as from a run's inputs. An edit of Pre Run
// that gives it nothing new, such as a comment or the other component's values, makes no difference.
func (d Desired) repeats(earlier Inputs, of Component) bool {
	edits := d.Edits(earlier, of)
	if !slices.Equal(edits, []Edit{PreRunEdit}) {
		return len(edits) == 0
	}
	return earlier.PreRunEffect != unknownEffect && earlier.PreRunEffect == d.inputsOfRun(of, *of.Target).PreRunEffect
}

// override records the choices that a command made against a setting, so that the setting shows as not applied.
func (i *Inputs) override(chosen map[values.Choice]any, storageClass string) {
	if enabled, ok := chosen[values.NodeAgent].(bool); ok && i.EnableNodeAgent != nil {
		i.EnableNodeAgent = &enabled
	}
	if i.StorageClass != "" {
		i.StorageClass = storageClass
	}
}

// Edit names a kind of saved change, as the subject of a sentence.
type Edit string

// The edits.
const (
	PreRunEdit   Edit = "Pre Run"
	ValuesEdit   Edit = "the cluster's values"
	SetEdit      Edit = "a value set"
	LabelEdit    Edit = "a label"
	RecordEdit   Edit = "the record"
	OverlayEdit  Edit = "the NodeOverlays"
	SettingsEdit Edit = "a setting"
)

// EditedSince reports whether a component that has a target would now get other inputs than those last applied.
func (d Desired) EditedSince(applied Inputs, of Component) bool {
	return applied.Outdated || len(d.Edits(applied, of)) > 0
}

// Edits lists what has changed for a component that has a target, since some inputs were applied.
// Of the record, only the fields that reach its chart count.
func (d Desired) Edits(applied Inputs, of Component) (edits []Edit) {
	wanted := d.Inputs(of.Name, *of.Target)
	note := func(edit Edit, differs bool) {
		if differs && !slices.Contains(edits, edit) {
			edits = append(edits, edit)
		}
	}
	note(PreRunEdit, applied.PreRunSHA256 != wanted.PreRunSHA256)
	note(ValuesEdit, applied.ValuesSHA256 != wanted.ValuesSHA256 || applied.Adopted != wanted.Adopted)
	note(SetEdit, applied.SetsSHA256 != wanted.SetsSHA256)
	for _, field := range of.editedPlaceholders(applied.Record, wanted.Record) {
		note(LabelEdit, field.IsLabel())
		note(RecordEdit, !field.IsLabel())
	}
	for _, field := range of.Target.Recipe.Fields(d.Provider) {
		note(RecordEdit, applied.Record != nil && applied.Record[field] != wanted.Record[field])
	}
	note(OverlayEdit, applied.OverlaysSHA256 != wanted.OverlaysSHA256)
	note(SettingsEdit, applied.ImageSource != wanted.ImageSource || applied.StorageClass != wanted.StorageClass ||
		!reflect.DeepEqual(applied.EnableNodeAgent, wanted.EnableNodeAgent))
	return edits
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
