package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/crd"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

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
	faults := c.chooseFromFolder(ctx, s)
	for _, object := range templated {
		// The dry run finds one that is not valid.
		if wanted, err := kube.TypedCRD(object); err == nil && !c.holds(wanted) {
			faults = append(faults, c.replace(ctx, s, wanted))
		}
	}
	for _, object := range removed {
		faults = append(faults, c.checkUnused(ctx, c.definitions[object.GetName()].live))
	}
	if err := errors.Join(faults...); err != nil {
		return fmt.Errorf("The CRDs do not allow %s. Nothing was changed.\n%w", s.Title(), err)
	}
	return nil
}

// chooseFromFolder goes through the chart's crds folder, which may also hold other objects.
func (c *crdCheck) chooseFromFolder(ctx context.Context, s *step) (faults []error) {
	if s.CRDs == plan.UntouchedCRDs {
		return nil
	}
	var kept []string
	for _, object := range s.crds {
		wanted, err := kube.TypedCRD(object)
		if err != nil {
			if s.CRDs != plan.LeaveCRDs {
				s.outdatedCRDs = append(s.outdatedCRDs, object)
			}
			continue
		}
		known := c.definitions[wanted.Name]
		if s.CRDs == plan.LeaveCRDs {
			faults = append(faults, checkNewEnough(s, known.live, wanted))
			continue
		}
		switch c.warnOfOwner(s, known.live); {
		case c.holds(wanted):
		case keeps(s.CRDs, known.current, wanted):
			kept = append(kept, wanted.Name)
		default:
			s.outdatedCRDs, faults = append(s.outdatedCRDs, object), append(faults, c.replace(ctx, s, wanted))
		}
	}
	if len(kept) > 0 {
		c.out.Note("These CRDs are newer than the chart's, and stay as they are: %s", strings.Join(kept, ", "))
	}
	return faults
}

// holds reports whether the steps so far leave a CRD as it is wanted.
func (c *crdCheck) holds(wanted *crd.Definition) bool {
	current := c.definitions[wanted.Name].current
	return current != nil && kube.HoldsCRD(current, wanted)
}

// replace notes that a step applies a CRD, and returns what stands against that.
func (c *crdCheck) replace(ctx context.Context, s *step, wanted *crd.Definition) error {
	known := c.definitions[wanted.Name]
	before := known.current
	known.current = crd.Applied(before, wanted)
	return errors.Join(checkVersions(s, before, wanted), c.checkWebhook(ctx, s, wanted), c.checkFields(ctx, known.live, wanted))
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

// previewCRDs returns the change that the last step to apply each CRD leaves.
func (r *runner) previewCRDs(ctx context.Context, steps []*step) (changes []change, err error) {
	for _, s := range steps {
		for _, object := range s.outdatedCRDs {
			live, err := r.cluster.Live(ctx, object)
			if err != nil {
				return nil, err
			}
			// The dry run has passed, unless it needs an earlier step's to be applied first.
			trial, _ := r.cluster.TryApply(ctx, object, kube.ConsoleManager)
			changes = slices.DeleteFunc(changes, func(other change) bool { return other.id == idOf(object) })
			changes = append(changes, change{id: idOf(object), live: kube.Content(live), planned: kube.Content(cmp.Or(trial.Result, object))})
		}
	}
	return changes, nil
}

// applyCRDs does what Helm leaves out of an upgrade. Nothing undoes it.
func (r *runner) applyCRDs(ctx context.Context, s *step) error {
	if len(s.crds) == 0 || s.CRDs == plan.LeaveCRDs || s.CRDs == plan.UntouchedCRDs {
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
