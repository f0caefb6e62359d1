package runner

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// showChanges prints what a plan's steps would do to one component.
func (r *runner) showChanges(s *step) {
	r.wouldChange = r.wouldChange || s.Recovery != plan.NoRecovery
	if !s.ShowDiff {
		return
	}
	r.out.Step("Changes for %s", s.Title())
	r.wouldChange = r.wouldChange || len(s.changes) > 0 || !s.ofRelease.isNone()
	if len(s.outdatedCRDs) > 0 {
		r.out.Note("CRDs to apply: %s", strings.Join(namesOf(s.outdatedCRDs), ", "))
	}
	if pruned := s.Overlays.Pruned; len(pruned) > 0 {
		r.out.Note("NodeOverlays to delete: %s", strings.Join(pruned, " "))
	}
	if len(s.overlays) > 0 {
		r.out.Note("NodeOverlays to apply: %s", strings.Join(s.Overlays.Names, ", "))
	}
	switch {
	case len(s.changes) > 0:
		r.out.Say(diffOf(s.Release, s.changes, r.out.Masked()))
	case !s.ofRelease.isNone():
		r.out.Note("The objects of the release stay as they are. Only its chart version or its values change.")
	default:
		r.out.Note("The objects of the release stay as they are.")
	}
	r.warnOfUndoneEdits(s)
}

func namesOf(objects []*kube.Object) (names []string) {
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	return names
}

// diffOf returns a unified diff, with each Secret's data masked. A line that starts with ! marks a hand edit that is undone.
func diffOf(release component.Release, changes []change, hide mask) string {
	var diff strings.Builder
	fmt.Fprintf(&diff, "--- %s (live)\n+++ %[1]s (planned)\n", release.Name)
	for _, each := range changes {
		title := each.title(release)
		live, planned := hide.sides(each.shown())
		// The first two lines are the heading. Each hunk is named after its object, as "diff -p" would.
		for i, line := range slices.Collect(strings.Lines(udiff.Unified("", "", titled(title, live), titled(title, planned)))) {
			if strings.HasPrefix(line, "@@") {
				line = strings.TrimSuffix(line, "\n") + " " + title + "\n"
			}
			if i >= 2 {
				diff.WriteString(line)
			}
		}
		for _, edit := range each.undone {
			from, to := brief(edit.path.Lookup(live)), brief(edit.path.Lookup(planned))
			diff.WriteString(protocol.OneLine(fmt.Sprintf("! undoes a hand edit: %s: %s to %s", edit.drift(), from, to)) + "\n")
		}
	}
	return diff.String()
}

func (c change) title(release component.Release) string {
	title := protocol.OneLine(c.id.String())
	if c.id.namespace != release.Namespace && c.id.namespace != "" {
		title += " in " + c.id.namespace
	}
	if c.hook {
		title += " (hook)"
	}
	return title
}

func brief(value any) string {
	switch value := value.(type) {
	case nil:
		return "absent"
	case values.Tree:
		if value == nil {
			return "absent"
		}
		return "{...}"
	case []any:
		return "[...]"
	}
	return fmt.Sprintf("%.60v", fmt.Sprint(value))
}

func titled(title string, content values.Tree) string {
	if content == nil {
		return ""
	}
	text, _ := yaml.Marshal(values.Tree{title: content}) // It came from YAML or JSON.
	return string(text)
}

// shown returns both sides of a change as a diff may show them.
func (c change) shown() (live, planned values.Tree) {
	switch {
	case c.id.Kind == "Secret":
		return masked(c.live, nil), masked(c.planned, c.live)
	case c.id.Kind == kube.CRDKind && c.live == nil:
		return nil, withoutSchemas(c.planned)
	}
	return c.live, c.planned
}

// masked hides a Secret's data, and marks where it differs from the earlier version's.
func masked(secret, earlier values.Tree) values.Tree {
	secret = runtime.DeepCopyJSON(secret)
	for _, field := range []string{"data", "stringData"} {
		data, _ := secret[field].(values.Tree)
		for key, value := range data {
			data[key] = maskedText
			if old, had := (values.Path{field, key}).Lookup(earlier); had && !reflect.DeepEqual(old, value) {
				data[key] = maskedChanged
			}
		}
	}
	return secret
}

// withoutSchemas shortens a new CRD, whose schemas would bury the rest of a first install's plan.
func withoutSchemas(definition values.Tree) values.Tree {
	definition = runtime.DeepCopyJSON(definition)
	found, _ := values.Path{"spec", "versions"}.Lookup(definition)
	versions, _ := found.([]any)
	for _, version := range versions {
		if version, isMap := version.(values.Tree); isMap {
			version["schema"] = "(not shown)"
		}
	}
	return definition
}
