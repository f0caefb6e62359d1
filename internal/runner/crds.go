package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/crd"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// mostNamed keeps a list in a message short.
const mostNamed = 5

func some(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// definition is a CRD of the cluster while a component's steps are checked.
type definition struct {
	// live is the cluster's, and current is what the steps so far leave. Each is nil if there is none.
	live, current *crd.Definition
}

// crdCheck follows the CRDs through the steps of one component.
type crdCheck struct {
	cluster     *kube.Cluster
	out         *output
	definitions map[string]*definition
}

// choose sets the CRDs that a step applies, and refuses one that would lose stored data or could not work.
func (c *crdCheck) choose(ctx context.Context, s *step) error {
	// Helm applies a CRD among the templates whatever the settings say, and deletes one that is gone from them.
	templated, removed := kube.OnlyCRDs(helm.Owned(s.objects, s.Release)), kube.OnlyCRDs(s.removed())
	if err := c.read(ctx, slices.Concat(kube.OnlyCRDs(s.crds), templated, removed)); err != nil {
		return c.cluster.Unreadable(err)
	}
	var faults []error
	var kept []string
	for _, object := range slices.Concat(s.crds, templated) {
		wanted, err := kube.TypedCRD(object)
		isTemplated := slices.Contains(templated, object)
		if err != nil {
			// A chart's crds folder may hold other objects, and the dry run finds a CRD that is not valid.
			if !isTemplated && s.CRDs != plan.LeaveCRDs {
				s.outdatedCRDs = append(s.outdatedCRDs, object)
			}
			continue
		}
		known := c.definitions[wanted.Name]
		if !isTemplated && s.CRDs == plan.LeaveCRDs {
			faults = append(faults, checkNewEnough(s, known.live, wanted))
			continue
		}
		c.warnOfOwner(s, known.live)
		switch {
		case known.current != nil && kube.HoldsCRD(known.current, wanted):
			continue
		case !isTemplated && keeps(s.CRDs, known.current, wanted):
			kept = append(kept, wanted.Name)
			continue
		case !isTemplated:
			s.outdatedCRDs = append(s.outdatedCRDs, object)
		}
		faults = append(faults, checkVersions(s, known.current, wanted), c.checkWebhook(ctx, s, wanted), c.checkFields(ctx, known.live, wanted))
		known.current = crd.Applied(known.current, wanted)
	}
	for _, object := range removed {
		faults = append(faults, c.checkUnused(ctx, c.definitions[object.GetName()].live))
	}
	if len(kept) > 0 {
		c.out.Note("These CRDs are newer than the chart's, and stay as they are: %s", strings.Join(kept, ", "))
	}
	if err := errors.Join(faults...); err != nil {
		return fmt.Errorf("The CRDs do not allow %s. Nothing was changed.\n%w", s.Title(), err)
	}
	return nil
}

// read fetches the CRDs that it has not yet. That is much cheaper for the API server than an apply, which compiles
// all their validation rules.
func (c *crdCheck) read(ctx context.Context, wanted []*kube.Object) error {
	wanted = slices.DeleteFunc(wanted, func(object *kube.Object) bool { return c.definitions[object.GetName()] != nil })
	for _, object := range wanted {
		c.definitions[object.GetName()] = &definition{}
	}
	return kube.ForEach(slices.Collect(maps.Values(byID(wanted))), func(_ int, object *kube.Object) error {
		live, err := c.cluster.Live(ctx, object)
		if known := c.definitions[object.GetName()]; live != nil {
			known.live, err = kube.TypedCRD(live)
			known.current = known.live
		}
		return err
	})
}

// keeps reports whether the cluster's CRD is to stay because it is newer than the chart's.
func keeps(policy plan.CRDPolicy, current, wanted *crd.Definition) bool {
	switch {
	case current == nil:
		return false
	case policy == plan.KeepNewerCRDs:
		return !crd.IsOlder(current, wanted)
	}
	return policy == plan.MatchCRDs && crd.OnlyDropsFields(current, wanted)
}

func (c *crdCheck) warnOfOwner(s *step, live *crd.Definition) {
	if live == nil {
		return
	}
	if owner := crd.Owner(live, s.Release, c.cluster.Serves(crd.AutoMode)); owner != "" {
		c.out.WarnOnce(fmt.Sprintf("CRD %s belongs to %s, which a change to it may break. "+
			"To leave the CRDs to their owner, set manageCRDs to false.", live.Name, owner))
	}
}

// checkNewEnough refuses a target that the CRDs which someone else manages cannot serve.
func checkNewEnough(s *step, live, wanted *crd.Definition) error {
	if !s.Last {
		return nil
	}
	const fix = "manageCRDs is false, so have its owner install the CRDs of this version first."
	if live == nil {
		return fmt.Errorf("CRD %s is not in the cluster. %s", wanted.Name, fix)
	}
	if missing := crd.Lacks(live, wanted); len(missing) > 0 {
		return fmt.Errorf("CRD %s is too old: it lacks %s. %s", wanted.Name, some(missing), fix)
	}
	return nil
}

func checkVersions(s *step, current, wanted *crd.Definition) error {
	if current == nil {
		return nil
	}
	dropped := crd.DroppedVersions(current, wanted)
	if len(dropped) == 0 {
		return nil
	}
	reachable := ""
	if s.From != "" {
		reachable = fmt.Sprintf(" The last chart version that can be reached is %s.", s.From)
	}
	return fmt.Errorf("CRD %s would drop version %s, which is still stored.%s Migrate its objects, and take that version out of "+
		"the CRD's status.storedVersions.", wanted.Name, strings.Join(dropped, " and "), reachable)
}

func (c *crdCheck) checkWebhook(ctx context.Context, s *step, wanted *crd.Definition) error {
	reference := crd.Webhook(wanted)
	if reference == nil {
		return nil
	}
	service := kube.New(schema.GroupVersionKind{Version: "v1", Kind: "Service"}, reference.Namespace, reference.Name)
	if byID(s.objects)[idOf(service)] != nil {
		return nil
	}
	live, err := c.cluster.Live(ctx, service)
	if err != nil || live != nil && byID(s.removed())[idOf(service)] == nil {
		return err
	}
	return fmt.Errorf("CRD %s names the conversion webhook Service %s/%s, which neither the chart nor the cluster has, so its objects "+
		"could not be used. Create that Service, or install CRDs that name the right one and set manageCRDs to false.",
		wanted.Name, reference.Namespace, reference.Name)
}

// checkFields refuses a CRD that would prune a field in use. A controller fills a status anew, so that only warns.
func (c *crdCheck) checkFields(ctx context.Context, live, wanted *crd.Definition) error {
	if live == nil {
		return nil
	}
	pruner, err := crd.NewPruner(live, wanted)
	if err != nil {
		return err
	}
	users := map[string][]string{}
	err = c.cluster.EachStored(ctx, live, func(object *kube.Object) {
		for _, path := range pruner.Lost(object.Object) {
			users[path.String()] = append(users[path.String()], kube.Describe(object))
		}
	})
	if err != nil {
		return fmt.Errorf("The objects of CRD %s could not be read, so it is not known what they would lose: %w", live.Name, err)
	}
	var lost []string
	for _, path := range slices.Sorted(maps.Keys(users)) {
		if strings.HasPrefix(path, "status") {
			c.out.Warn("CRD %s drops %s, which %s report.", wanted.Name, path, placement.Count(len(users[path]), "object"))
		} else {
			lost = append(lost, fmt.Sprintf("%s (%s)", path, some(users[path])))
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("CRD %s would prune fields that are in use: %s. Take them out of those objects first.", wanted.Name, some(lost))
}

func (c *crdCheck) checkUnused(ctx context.Context, live *crd.Definition) error {
	if live == nil {
		return nil
	}
	var users []string
	err := c.cluster.EachStored(ctx, live, func(object *kube.Object) { users = append(users, kube.Describe(object)) })
	if err != nil || len(users) == 0 {
		return err
	}
	return fmt.Errorf("The chart no longer has CRD %s, and Helm would delete it with %s. To keep it, annotate it with "+
		"helm.sh/resource-policy=keep.", live.Name, some(users))
}

// previewCRDs returns the change that the last step to apply each CRD leaves.
func (r *runner) previewCRDs(ctx context.Context, steps []*step) (changes []change) {
	for _, s := range steps {
		for _, object := range s.outdatedCRDs {
			live, _ := r.cluster.Live(ctx, object) // It has just been read.
			// The dry run has passed, unless it needs an earlier step's to be applied first.
			trial, _ := r.cluster.TryApply(ctx, object, kube.ConsoleManager)
			changes = slices.DeleteFunc(changes, func(other change) bool { return other.id == idOf(object) })
			changes = append(changes, change{id: idOf(object), live: kube.Content(live), planned: kube.Content(cmp.Or(trial.Result, object))})
		}
	}
	return changes
}

// applyCRDs does what Helm leaves out of an upgrade. Nothing undoes it.
func (r *runner) applyCRDs(ctx context.Context, s *step) error {
	if len(s.crds) == 0 || s.CRDs == plan.LeaveCRDs {
		return nil
	}
	r.out.Step("Apply the CRDs of %s", s.Title())
	if len(s.outdatedCRDs) == 0 {
		return nil
	}
	err := kube.ForEach(s.outdatedCRDs, func(_ int, object *kube.Object) error { return r.cluster.Apply(ctx, object, kube.ConsoleManager) })
	if err != nil {
		return fmt.Errorf("The CRDs could not be applied. Release %s is as it was.\n%w", s.Release.Name, err)
	}
	defer r.out.Waiting(func() string { return "the CRDs to be established" })()
	if err := r.cluster.AwaitCRDs(ctx, s.outdatedCRDs, r.timeout()); err != nil {
		return fmt.Errorf("The CRDs did not become ready. Release %s is as it was.\n%w", s.Release.Name, err)
	}
	s.release.ForgetCapabilities()
	return nil
}
