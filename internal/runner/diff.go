package runner

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// showChanges prints what a plan's step would do.
func (r *runner) showChanges(ctx context.Context, s *step) error {
	if s.Recovery != plan.NoRecovery || len(s.outdatedCRDs) > 0 {
		r.wouldChange = true
	}
	if !s.ShowDiff {
		return nil
	}
	r.out.Step("Changes for %s", s.Title())
	if len(s.outdatedCRDs) > 0 {
		r.out.Note("CRDs to apply: %s", strings.Join(namesOf(s.outdatedCRDs), ", "))
	}
	live := s.release.revision(s.LiveRevision)
	before, err := live.Objects()
	if err != nil {
		return fmt.Errorf("Release %s could not be read.", s.Release.Name)
	}
	switch diff := diffObjects(s.Release, before, s.objects); {
	case diff != "":
		r.out.Say(diff)
	case len(s.liveEdits) > 0:
		r.out.Note("The chart renders the same objects as before. These differ in the cluster, and would be put back: %s", strings.Join(s.liveEdits, ", "))
	case live.ChartVersion != s.Chart.Version || toYAML(live.Values) != toYAML(s.change.Values):
		r.out.Note("The objects of the release stay as they are. Only its chart version or its values change.")
	default:
		r.out.Note("The objects of the release stay as they are.")
		return r.showOverlays(ctx, s)
	}
	r.wouldChange = true
	return r.showOverlays(ctx, s)
}

func namesOf(objects []*kube.Object) (names []string) {
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	return names
}

// diffObjects returns a unified diff of a release's objects, with each Secret's data masked, or "" if none differs.
func diffObjects(release component.Release, before, after []*kube.Object) string {
	old, planned := byTitle(release, before), byTitle(release, after)
	either := maps.Clone(old)
	maps.Copy(either, planned)
	var diff strings.Builder
	for _, title := range slices.Sorted(maps.Keys(either)) {
		from, to := titled(title, masked(old[title], nil)), titled(title, masked(planned[title], old[title]))
		// The first two lines are the heading. Each hunk is named after its object, as "diff -p" would.
		for i, line := range slices.Collect(strings.Lines(udiff.Unified("", "", from, to))) {
			if strings.HasPrefix(line, "@@") {
				line = strings.TrimSuffix(line, "\n") + " " + title + "\n"
			}
			if i >= 2 {
				diff.WriteString(line)
			}
		}
	}
	if diff.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("--- %s (live)\n+++ %[1]s (planned)\n%s", release.Name, &diff)
}

func byTitle(release component.Release, objects []*kube.Object) map[string]*kube.Object {
	titles := map[string]*kube.Object{}
	for _, object := range objects {
		title := protocol.OneLine(kube.Describe(object))
		if namespace := object.GetNamespace(); namespace != release.Namespace {
			title += " in " + namespace
		} else {
			// Most objects are there only by default, and some have no namespace at all.
			object = object.DeepCopy()
			object.SetNamespace("")
		}
		titles[title] = object
	}
	return titles
}

func titled(title string, content values.Tree) string {
	if content == nil {
		return ""
	}
	return toYAML(values.Tree{title: content})
}

// masked returns an object's content. A Secret's data is masked, and marked where it differs from the earlier version's.
func masked(object, earlier *kube.Object) values.Tree {
	if object == nil {
		return nil
	}
	if object.GetKind() != "Secret" {
		return object.Object
	}
	content := object.DeepCopy().Object
	for _, field := range []string{"data", "stringData"} {
		data, _ := content[field].(values.Tree)
		for key, value := range data {
			data[key] = "(masked)"
			if earlier == nil {
				continue
			}
			if old, had := (values.Path{field, key}).Lookup(earlier.Object); had && !reflect.DeepEqual(old, value) {
				data[key] = "(masked, changed)"
			}
		}
	}
	return content
}

// toYAML returns "" for an empty tree.
func toYAML(tree values.Tree) string {
	if len(tree) == 0 {
		return ""
	}
	text, _ := yaml.Marshal(tree) // It came from YAML or JSON.
	return string(text)
}
