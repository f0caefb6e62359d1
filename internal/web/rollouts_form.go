package web

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout/detail"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// rolloutForm is a new rollout as a form shows it.
type rolloutForm struct {
	Name, Release string
	// Set is the edit that came from a value set's editor, which was opened at BaseRevision. It is nil for a release.
	Set          *setForm
	BaseRevision int64
	Stages       []stageForm
}

type stageForm struct {
	Number                      int
	Selector, MaxParallel, Soak string
	Manual                      bool
}

// Field returns the name of one of the stage's fields.
func (s stageForm) Field(name string) string { return fmt.Sprintf("stage.%d.%s", s.Number, name) }

// usualStages start a form: the first is to be filled in, and the rest of the fleet waits for a person.
// For an actor with a selector, that stands for the fleet.
func (v *visit) usualStages() []stageForm {
	all := v.Actor.Selector.String()
	return []stageForm{{Number: 1, Selector: all, Soak: "10m"}, {Number: 2, Selector: all, Manual: true}}
}

// postedRollout also takes the buttons that add and remove a stage.
func (v *visit) postedRollout() (form rolloutForm, err error) {
	form = rolloutForm{Name: v.Field("rolloutName"), Release: v.Field("release")}
	if v.r.PostForm.Has("baseRevision") {
		if form.BaseRevision, err = v.openedRevision(); err != nil {
			return form, err
		}
		form.Set = new(v.postedSet())
	}
	for number := 1; number <= rollout.MaxStages; number++ {
		field := stageForm{Number: number}.Field
		if !v.r.PostForm.Has(field("selector")) || v.Field("remove") == strconv.Itoa(number) {
			continue
		}
		form.Stages = append(form.Stages, stageForm{
			len(form.Stages) + 1, v.Field(field("selector")), v.Field(field("maxParallel")), v.Field(field("soak")),
			v.Field(field("manual")) != "",
		})
	}
	if len(form.Stages) == 0 || v.r.PostForm.Has("add") && form.HasRoom() {
		form.addStage()
	}
	return form, nil
}

func (f *rolloutForm) addStage() { f.Stages = append(f.Stages, stageForm{Number: len(f.Stages) + 1}) }

// HasRoom reports whether another stage may be added.
func (f rolloutForm) HasRoom() bool { return len(f.Stages) < rollout.MaxStages }

// request reads the form. base is the set as the editor opened it.
func (f rolloutForm) request(base valueset.Set) (rollout.Request, error) {
	request := rollout.Request{Name: f.Name, Change: rollout.Change{TargetRelease: f.Release}}
	if f.Set != nil {
		content, err := f.Set.content(base)
		if err != nil {
			return request, err
		}
		request.Change.ValueSet = &rollout.SetChange{Name: f.Set.Name, Content: content, BaseRevision: &f.BaseRevision}
	}
	for _, row := range f.Stages {
		stage, err := detail.ParseStage(row.Number, row.Selector, row.Soak)
		if err != nil {
			return request, err
		}
		if stage.MaxParallel, err = strconv.Atoi(cmp.Or(row.MaxParallel, "0")); err != nil {
			return request, refusal.Invalid.Errorf("The limit of stage %d must be a whole number.", row.Number)
		}
		stage.Manual = row.Manual
		request.Stages = append(request.Stages, stage)
	}
	return request, nil
}
