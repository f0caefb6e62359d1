package web

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	labelsyntax "github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

type labelsView struct {
	// Text is the field's, and Was holds the labels that it was made from.
	Text string
	Was  labelsyntax.Set
	// Effect is nil unless a change has been checked.
	Effect         *labelEffect
	Saved, Unsaved bool
	// Theirs and Yours are the two edits of a conflict.
	Theirs, Yours []diffLine
}

// labelEffect is what new labels do to a cluster.
type labelEffect struct {
	// Gained and Lost name value sets.
	Gained, Lost []string
	Report       reportView
	// Rejected means that a finding stops the change. The values may then not be known.
	Rejected, Forceable bool
	// Unchecked holds for a new record with no labels, which is added whatever its sets would make of it.
	Unchecked bool
}

// CanChangeLabels says whether to offer the actor changes of labels.
func (v *visit) CanChangeLabels() bool {
	return changeset.MayChangeLabels(v.Actor, changeset.Options{}) == nil
}

func labelsPage(v *visit) error {
	if err := changeset.MayChangeLabels(v.Actor, changeset.Options{}); err != nil {
		return err
	}
	return v.render("labels", labelsFormOf(v.Cluster.Labels))
}

func labelsFormOf(stored labelsyntax.Set) labelsView {
	return labelsView{Text: strings.ReplaceAll(stored.String(), ", ", "\n"), Was: stored}
}

func saveLabels(v *visit) error {
	if err := changeset.MayChangeLabels(v.Actor, changeset.Options{}); err != nil {
		return err
	}
	was, err := labelsyntax.Parse(v.Field("was"))
	if err != nil || !v.r.PostForm.Has("was") {
		return refusal.Malformed.Errorf("The form does not say what the labels were. Open it again.")
	}
	view := labelsView{Text: v.r.PostForm.Get("labels"), Was: was, Unsaved: true}
	typed, err := v.typedLabels()
	if err != nil {
		v.explain(err)
		return v.render("labels", view)
	}
	// A form that shows what is stored, as after a double click, is in conflict with nothing.
	stored := v.Cluster.Labels
	if !maps.Equal(stored, was) && !maps.Equal(stored, typed) {
		return v.renderLabelConflict(was, typed)
	}

	options := v.labelOptions()
	patch := cluster.Patch{Labels: stored.EditsTo(typed), BaseRevision: &v.Cluster.RecordRevision}
	outcome, err := v.Changes.ChangeCluster(v.ctx, v.Actor, v.Cluster.ID, patch, options)
	if errors.Is(err, cluster.ErrEditedMeanwhile) {
		if err := v.openCluster(v.Cluster.ID); err != nil {
			return err
		}
		return saveLabels(v)
	} else if err != nil && !v.refused(err) {
		return err
	}
	if err == nil && !options.DryRun {
		if err := v.openCluster(v.Cluster.ID); err != nil {
			return err
		}
		view = labelsFormOf(v.Cluster.Labels)
		view.Saved = true
	}
	view.Effect = effectOf(outcome, err)
	return v.render("labels", view)
}

func (v *visit) typedLabels() (labelsyntax.Set, error) { return labelsyntax.Parse(v.lines("labels")) }

// lines is Field for a text of several lines. A browser sends each line end as two characters, and shows it as one.
func (v *visit) lines(name string) string { return strings.ReplaceAll(v.Field(name), "\r\n", "\n") }

// labelOptions reads which of a form's buttons was pressed.
func (v *visit) labelOptions() changeset.Options {
	return changeset.Options{Force: v.r.PostForm.Has("force"), DryRun: v.r.PostForm.Has("preview")}
}

// renderLabelConflict offers the labels as a colleague left them, with this form's edits made on top.
func (v *visit) renderLabelConflict(was, typed labelsyntax.Set) error {
	stored := v.Cluster.Labels
	v.explain(cluster.ErrEditedMeanwhile)
	view := labelsFormOf(stored.With(was.EditsTo(typed)))
	view.Was, view.Unsaved = stored, true
	view.Theirs, view.Yours = labelDiff(was, stored), labelDiff(was, typed)
	return v.render("labels", view)
}

func labelDiff(before, after labelsyntax.Set) (lines []diffLine) {
	for _, key := range slices.Sorted(maps.Keys(before.EditsTo(after))) {
		if value, had := before[key]; had {
			lines = append(lines, diffLine{Kind: "removed", Text: "-" + key + "=" + value})
		}
		if value, has := after[key]; has {
			lines = append(lines, diffLine{Kind: "added", Text: "+" + key + "=" + value})
		}
	}
	return lines
}

// effectOf takes the result of a change of one cluster. It returns nil if that was refused before it was checked.
func effectOf(outcome changeset.Outcome, err error) *labelEffect {
	effect := &labelEffect{}
	if rejected, ok := errors.AsType[*changeset.RejectedError](err); ok {
		outcome, effect.Rejected, effect.Forceable = rejected.Outcome, true, rejected.Forceable
	} else if err != nil {
		return nil
	}
	result := outcome.Clusters[0]
	before, after := result.Before.Sets, result.After.Sets
	effect.Unchecked = result.Added && len(result.After.Labels) == 0
	effect.Gained, effect.Lost = namesOnlyIn(after, before), namesOnlyIn(before, after)
	effect.Report = clusterReportOf(outcome.Report)
	return effect
}

func namesOnlyIn(these, others valueset.Sets) (names []string) {
	for _, set := range these {
		if _, shared := others.Find(set.Name); !shared {
			names = append(names, set.Name)
		}
	}
	return names
}
