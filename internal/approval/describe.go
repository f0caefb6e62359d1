package approval

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

func setChange(result changeset.SetResult) Change {
	change := Change{
		Subject: OfValueSet, Action: Edit, Name: result.After.Name, Diffs: changeset.DiffSets(result.Before, result.After),
	}
	switch from := result.After.RestoredFrom; {
	case result.After.Deleted:
		change.Action = Delete
	case from != nil:
		change.Action, change.Note = Restore, fmt.Sprintf("It restores revision %d.", *from)
	case result.Before.Name == "":
		change.Action = Add
	}
	return change
}

func clusterChange(result changeset.ClusterResult) Change {
	before, after := result.Before, result.After
	change := Change{Subject: OfCluster, Action: Edit, Name: before.Name, ClusterID: before.ID}
	oldRecord := recordText(before.Record)
	switch {
	case result.Deleted:
		change.Action, change.Note = Delete, "Its settings, history and keys go with it. What is installed stays."
		change.Diffs = append(diffOf("record", oldRecord, ""), settings.Diff(before.Settings, settings.Settings{})...)
		return change
	case result.Unbound:
		change.Action = Unbind
		change.Note = "The next run binds the record to whichever Kubernetes cluster it runs in."
		change.Diffs = diffOf("binding", "kube-system UID "+cmp.Or(before.KubeSystemUID, "none")+"\n", "")
	case result.Added:
		change.Action, oldRecord = Add, ""
	case result.RestoredFrom != nil:
		change.Action, change.Note = Restore, fmt.Sprintf("It restores revision %d.", *result.RestoredFrom)
	}
	if relabels(result) {
		change.Note = keptShell(before, after.Settings)
	}
	change.Diffs = slices.Concat(change.Diffs, diffOf("record", oldRecord, recordText(after.Record)),
		diffOf("valueSets", setsText(before.Sets), setsText(after.Sets)), settings.Diff(before.Settings, after.Settings))
	return change
}

// keptShell says whose Pre Run and Post Run a cluster keeps, since new labels may bring them under a rule as they are.
func keptShell(before settings.Stored, after settings.Settings) string {
	kept := func(old, next string) string {
		if old != next {
			return ""
		}
		return old
	}
	sentences := before.Authors.Of(kept(before.Settings.PreRun(), after.PreRun()), kept(before.Settings.PostRun(), after.PostRun()))
	if len(sentences) == 0 {
		return ""
	}
	return "The cluster keeps its shell, which the diff does not show. " + strings.Join(sentences, " ")
}

func rolloutChange(checked rollout.Checked) Change {
	text := fmt.Sprintf("change: %s\n", checked.Change)
	for i, stage := range checked.Stages {
		text += fmt.Sprintf("stage %d: %s\n  clusters: %s\n", i+1, selectorText(stage.Selector),
			cmp.Or(checked.Covered[i].String(), "none"))
		if stage.MaxParallel > 0 {
			text += fmt.Sprintf("  maxParallel: %d\n", stage.MaxParallel)
		}
		if stage.Soak > 0 {
			text += fmt.Sprintf("  soak: %s\n", stage.Soak)
		}
		if stage.Manual {
			text += "  manual: true\n"
		}
	}
	return Change{
		Subject: OfRollout, Action: Start, Name: checked.Name, Note: strings.Join(checked.Warnings, " "),
		Diffs: diffOf("rollout", "", text),
	}
}

func diffOf(name, before, after string) []settings.Change {
	if before == after {
		return nil
	}
	return []settings.Change{settings.DiffText(name, before, after)}
}

func recordText(record cluster.Record) string {
	var lines []string
	for field, value := range record.Shown() {
		if _, isLabel := field.Label(); isLabel || value != "" {
			lines = append(lines, fmt.Sprintf("%s: %s\n", field, value))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// setsText has no revisions, or every change of a set would show in each of its clusters.
func setsText(sets valueset.Sets) string {
	var text strings.Builder
	for _, set := range sets {
		text.WriteString(set.Name + "\n")
	}
	return text.String()
}

// titleOf sums up some changes in one line.
func titleOf(changes []Change) string {
	if len(changes) == 0 {
		return ""
	}
	first := changes[0]
	verb := strings.ToUpper(string(first.Action[:1])) + string(first.Action[1:])
	title := fmt.Sprintf("%s %s %s", verb, strings.ReplaceAll(string(first.Subject), "-", " "), first.Name)
	switch {
	case first.Subject == OfRollout:
		return title
	case len(changes) > 1:
		return fmt.Sprintf("%s, and %d more", title, len(changes)-1)
	case first.Action != Edit && first.Action != Restore || len(first.Diffs) == 0:
		return title
	}
	names := make([]string, len(first.Diffs))
	for i, diff := range first.Diffs {
		names[i] = diff.Setting
	}
	return title + ": " + strings.Join(names, ", ")
}
