package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// change is what a run makes of one object. live is nil for one that is made, and planned for one that is deleted.
type change struct {
	id            objectID
	live, planned values.Tree
	// hook means that it is made anew for each run, so live is only its last manifest.
	hook bool
	// undone are the hand edits that it takes back.
	undone []edit
}

func (c change) isNone() bool { return reflect.DeepEqual(c.live, c.planned) }

// undoes returns those of some edits that the change takes back.
func (c change) undoes(edits []edit) (undone []edit) {
	changed := fields.Diff(c.live, c.planned)
	for _, each := range edits {
		if each.object == c.id && slices.ContainsFunc(changed, func(field fields.Change) bool { return field.Path.Overlaps(each.path) }) {
			undone = append(undone, each)
		}
	}
	return undone
}

// previewChanges works out what all of a component's steps together do to the live objects, and keeps it with the last.
func (r *runner) previewChanges(ctx context.Context, steps []*step) error {
	last := steps[len(steps)-1]
	ofCRDs, errCRDs := r.previewCRDs(ctx, steps)
	ofObjects, errObjects := r.previewObjects(ctx, steps)
	ofOverlays, errOverlays := r.previewOverlays(ctx, last)
	if err := cmp.Or(errCRDs, errObjects, errOverlays); err != nil {
		return fmt.Errorf("The changes for %s could not be worked out. Nothing was changed.\n%s", last.Title(), last.redactor.error(err))
	}
	live := last.release.revision(last.LiveRevision)
	next := helm.Revision{Revision: plan.Revision{ChartVersion: last.Chart.Version}, Values: last.change.Values}
	last.ofRelease = change{id: releaseID(last.Release.Name), live: releaseContent(live), planned: releaseContent(next)}
	last.ofRelease.undone = last.undoneOfRelease()
	last.changes = slices.Concat(ofCRDs, ofObjects, last.previewHooks(live), ofOverlays)
	last.changes = slices.DeleteFunc(last.changes, change.isNone)
	for i, each := range last.changes {
		if !each.hook {
			last.changes[i].undone = each.undoes(last.release.edits)
		}
	}
	return nil
}

// undoneOfRelease returns what a helm that was run by hand did, and a component's last step takes back.
func (s *step) undoneOfRelease() []edit {
	unknown := edit{s.ofRelease.id, unknownChange}
	if !s.ofRelease.isNone() && slices.ContainsFunc(s.release.edits, func(each edit) bool { return each.drift() == unknown.drift() }) {
		return []edit{unknown}
	}
	applied, live := s.release.revision(s.release.watched.Baseline).Version(), s.release.revision(s.LiveRevision).Version()
	// Going on from a version that was upgraded to by hand takes nothing back. Going on after a rollback does.
	next := plan.Revision{ChartVersion: s.Chart.Version}.Version()
	goesOn := applied != nil && live != nil && next != nil && live.GreaterThan(applied) && !next.LessThan(live)
	return slices.DeleteFunc(s.ofRelease.undoes(s.release.edits), func(each edit) bool { return goesOn && each.path[0] == "chart" })
}

func (r *runner) previewObjects(ctx context.Context, steps []*step) ([]change, error) {
	last := steps[len(steps)-1]
	old, next := byID(last.release.applied), helm.Owned(last.objects, last.Release)
	// Each of these is applied in turn.
	var turns []map[objectID]*kube.Object
	if steps[0].Recovery == plan.RollBack {
		turns = append(turns, old)
	}
	for _, s := range steps {
		turns = append(turns, byID(helm.Owned(s.objects, s.Release)))
	}
	if last.change.ClientSide && len(turns) == 1 && last.Recovery == plan.NoRecovery && !last.Returns() {
		last.change.Untouched = last.release.unchanged(next)
	}
	changes := make([]change, len(next))
	err := kube.ForEach(next, func(i int, manifest *kube.Object) error {
		id := idOf(manifest)
		live, err := r.liveObject(ctx, last.release, manifest)
		var planned *kube.Object
		switch {
		case live == nil:
			// Its title says the namespace, and its kind may have none.
			planned = manifest.DeepCopy()
			planned.SetNamespace("")
		case slices.ContainsFunc(last.change.Untouched, func(other *kube.Object) bool { return idOf(other) == id }):
			planned = live
		case last.change.ClientSide:
			planned, err = r.cluster.PreviewMerge(ctx, live, old[id], manifest)
		default:
			planned, err = r.cluster.PreviewApplies(ctx, live, manifestsOf(manifest, turns))
		}
		changes[i] = change{id: id, live: kube.Content(live), planned: kube.Content(planned)}
		return err
	})
	for _, manifest := range last.removed() {
		changes = append(changes, change{id: idOf(manifest), live: kube.Content(last.release.live[idOf(manifest)])})
	}
	return changes, err
}

// unchanged returns those of some manifests that the release has already, with no hand edit. Helm's own merge must not
// be given them: it reorders a list in which two entries have one key, and that would replace the pods.
func (s state) unchanged(manifests []*kube.Object) []*kube.Object {
	applied := byID(s.applied)
	return slices.DeleteFunc(slices.Clone(manifests), func(manifest *kube.Object) bool {
		id := idOf(manifest)
		return !reflect.DeepEqual(applied[id], manifest) ||
			slices.ContainsFunc(s.edits, func(each edit) bool { return each.object == id })
	})
}

// manifestsOf returns what each turn applies to an object, without repeats.
func manifestsOf(object *kube.Object, turns []map[objectID]*kube.Object) (manifests []*kube.Object) {
	for _, turn := range turns {
		if manifest := turn[idOf(object)]; manifest != nil && manifest.GetAPIVersion() == object.GetAPIVersion() {
			manifests = append(manifests, manifest)
		}
	}
	return slices.CompactFunc(manifests, func(a, b *kube.Object) bool { return reflect.DeepEqual(a, b) })
}

// liveObject reads an object only if the run has not yet.
func (r *runner) liveObject(ctx context.Context, of *release, manifest *kube.Object) (*kube.Object, error) {
	if live, read := of.live[idOf(manifest)]; read && (live == nil || live.GetAPIVersion() == manifest.GetAPIVersion()) {
		return live, nil
	}
	return r.cluster.Live(ctx, manifest)
}

// removed returns the manifests of the live objects that Helm deletes in a step, since the chart does not have them.
func (s *step) removed() []*kube.Object {
	staying := byID(s.objects)
	return slices.DeleteFunc(slices.Concat(s.release.applied, s.release.leftovers), func(manifest *kube.Object) bool {
		live := s.release.live[idOf(manifest)]
		return staying[idOf(manifest)] != nil || live == nil || helm.IsKept(live) ||
			s.Returns() && manifest.GetKind() == kube.CRDKind
	})
}

func (s *step) previewHooks(live helm.Revision) (changes []change) {
	stored, _ := live.Objects() // They have been read before.
	if s.Returns() {
		stored = touchedByRollback(stored)
	}
	old, next := byID(stored), byID(s.objects)
	for _, object := range slices.Concat(s.objects, stored) {
		id := idOf(object)
		if helm.HookEvents(object) != "" && !slices.ContainsFunc(changes, func(other change) bool { return other.id == id }) {
			changes = append(changes, change{id: id, live: kube.Content(old[id]), planned: kube.Content(next[id]), hook: true})
		}
	}
	return changes
}

// normalized gives values the types that they have once Helm has stored them.
func normalized(tree values.Tree) values.Tree {
	stored := values.Tree{}
	if encoded, err := json.Marshal(tree); err == nil && len(tree) > 0 {
		_ = json.Unmarshal(encoded, &stored) // It was just encoded.
	}
	return stored
}

// undone names the hand edits that a component's last step takes back.
func (s *step) undone() (names []string) {
	for _, each := range append(slices.Clip(s.changes), s.ofRelease) {
		for _, edit := range each.undone {
			names = append(names, edit.drift().String())
		}
	}
	return names
}

// checkDrift refuses to take back a hand edit, if the settings say so.
func (r *runner) checkDrift(steps []*step) error {
	why := "onDrift is stop"
	if r.forAgent {
		why = "the agent does that only if onDrift is overwrite"
	}
	for _, s := range steps {
		undone := s.undone()
		if len(undone) > 0 && s.StopOnDrift {
			fix := "Put them into the values, undo them by hand, or set onDrift to overwrite."
			if s.Returns() {
				fix = "Undo them by hand, or set onDrift to overwrite."
			}
			return plan.Fault(fmt.Errorf("This run would undo hand edits of the %s, and %s. "+
				"Nothing was changed.\n%s\n%s", s.Component.Spec().Title, why, strings.Join(undone, "\n"), fix),
				s.Component)
		}
	}
	return nil
}

func (r *runner) warnOfUndoneEdits(s *step) {
	for _, name := range s.undone() {
		r.out.Warn("This undoes a hand edit: %s", name)
	}
}
