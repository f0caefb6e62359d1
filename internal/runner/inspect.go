package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// lastLookTimeout keeps the look at the end of an interrupted run within its grace period.
const lastLookTimeout = 10 * time.Second

// release is a Helm release, with what the run knows of it.
type release struct {
	*helm.Release
	component component.Name
	watched   protocol.Watched
	state
	// newest is the number of its last revision, and good the revision to roll back to. They are zero if there is none.
	newest int
	good   helm.Revision
	// oldEvents are those of its namespace from before the run.
	oldEvents kube.Events
	// changed means that the run has begun to change it, and unfinished that the change is neither done nor undone.
	changed, unfinished bool
	// result is its state after the run, if the last step has seen that.
	result *plan.Observation
}

// state is what one look at a release found.
type state struct {
	history []helm.Revision
	// applied holds the objects of the revision that counts as live, and attempts those of each later one, which failed.
	applied  []*kube.Object
	attempts [][]*kube.Object
	// leftovers are those of the last attempt that applied does not have.
	leftovers []*kube.Object
	// live holds the cluster's version of each of applied and leftovers, or nil.
	live  map[objectID]*kube.Object
	edits []edit
	seen  plan.Observation
}

func (s state) revision(number int) helm.Revision {
	for _, revision := range s.history {
		if revision.Number == number {
			return revision
		}
	}
	return helm.Revision{}
}

func (s state) outline() (history plan.History) {
	for _, revision := range s.history {
		history = append(history, revision.Revision)
	}
	return history
}

func (s *state) readManifests(release component.Release, live int) (err error) {
	if s.applied, err = s.revision(live).Owned(release); err != nil {
		return err
	}
	applied := byID(s.applied)
	for _, revision := range s.history {
		if revision.Number > live {
			objects, _ := revision.Owned(release) // One that does not parse applied nothing.
			s.attempts = append(s.attempts, objects)
			s.leftovers = slices.DeleteFunc(slices.Clone(objects), func(object *kube.Object) bool { return applied[idOf(object)] != nil })
		}
	}
	return nil
}

// inspect looks at a release: its history, its live objects, their readiness, and what was edited by hand.
func (r *runner) inspect(ctx context.Context, of *release) (found state, err error) {
	if found.history, err = r.readHistory(ctx, of); err != nil {
		return state{}, err
	}
	history := found.outline()
	if found.seen = history.Observation(); !found.seen.Exists() {
		return found, nil
	}
	if err := found.readManifests(of.Release.Release, cmp.Or(found.seen.Revision, history.Newest().Number)); err != nil {
		return state{}, fmt.Errorf("the manifest of release %s does not parse", of.Name)
	}
	var ofObjects, ofOthers []edit
	var reads errgroup.Group
	reads.Go(func() (err error) {
		ofOthers, err = r.editsBesideRelease(ctx, of.watched)
		return err
	})
	reads.Go(func() (err error) {
		if found.live, err = r.readLive(ctx, slices.Concat(found.applied, found.leftovers)); err == nil {
			ofObjects = r.editsOfObjects(ctx, found)
		}
		return err
	})
	if err := reads.Wait(); err != nil {
		return state{}, err
	}
	if !of.unfinished {
		found.edits = editsOfRelease(of.Name, found, of.watched.Baseline)
	}
	found.edits = slices.Concat(found.edits, ofObjects, ofOthers)
	found.seen.Drift = found.drift()
	var present []*kube.Object
	for _, workload := range ofKinds(found.applied, "Deployment", "StatefulSet", "DaemonSet") {
		live := found.live[idOf(workload)]
		if why := whyUnready(live); why != "" {
			found.seen.Unready = append(found.seen.Unready, found.mask().text(describeUnready(workload, why)))
		}
		if live != nil {
			present = append(present, live)
			found.seen.ManagedBy = cmp.Or(found.seen.ManagedBy,
				component.GitOpsOwner(live.GetLabels(), live.GetAnnotations()))
		}
	}
	found.seen.NodeAgent, found.seen.StorageClass = choicesIn(present, of.component.Spec())
	return found, nil
}

func (r *runner) readLive(ctx context.Context, objects []*kube.Object) (map[objectID]*kube.Object, error) {
	read := make([]*kube.Object, len(objects))
	err := kube.ForEach(objects, func(i int, object *kube.Object) (err error) {
		read[i], err = r.cluster.Live(ctx, object)
		return err
	})
	live := map[objectID]*kube.Object{}
	for i, object := range objects {
		live[idOf(object)] = read[i]
	}
	return live, err
}

// choicesIn reads from a component's objects what a command may choose for it.
func choicesIn(objects []*kube.Object, spec component.Spec) (nodeAgent *bool, storageClass string) {
	if spec.NodeAgent == "" {
		return nil, ""
	}
	for _, set := range ofKinds(objects, "StatefulSet") {
		claims, _, _ := unstructured.NestedSlice(set.Object, "spec", "volumeClaimTemplates")
		if len(claims) > 0 && set.GetName() == spec.MetricsStorage {
			claim, _ := claims[0].(map[string]any)
			storageClass, _, _ = unstructured.NestedString(claim, "spec", "storageClassName")
		}
	}
	return new(slices.Contains(namesOf(ofKinds(objects, "DaemonSet")), spec.NodeAgent)), storageClass
}

// recordResult journals the state of each release that the run has changed, however the run has ended.
func (r *runner) recordResult(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLookTimeout)
	defer cancel()
	for _, name := range component.All {
		of := r.releases[name]
		if of == nil || !of.changed {
			continue
		}
		if of.result == nil {
			found, err := r.inspect(ctx, of)
			if err != nil {
				r.out.Warn("The state of release %s could not be read, so the console's may be out of date.", of.Name)
				continue
			}
			of.result = &found.seen
		}
		r.out.Record(protocol.Event{Type: protocol.Observed, Component: name, Seen: of.result})
	}
}

// status reports the cluster's state, and prints it as the console words it.
func (r *runner) status(ctx context.Context) error {
	if err := r.observe(ctx); err != nil {
		return err
	}
	planned, err := r.getPlan(ctx)
	if err == nil {
		r.out.Say(planned.Done)
	}
	return err
}
