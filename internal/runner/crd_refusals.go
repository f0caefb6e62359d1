package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/crd"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// mostNamed keeps a list in a message short.
const mostNamed = 5

func some(names []string) string { return plaintext.Some(names, mostNamed, len(names)) }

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

// checkFields refuses a CRD that would prune a field in use.
func (c *crdCheck) checkFields(ctx context.Context, live, wanted *crd.Definition) error {
	if live == nil {
		return nil
	}
	pruner, err := crd.NewPruner(live, wanted)
	if err != nil || !pruner.MayPrune() {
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
		lost = append(lost, fmt.Sprintf("%s (%s)", path, some(users[path])))
	}
	if len(lost) == 0 {
		return nil
	}
	return fmt.Errorf("CRD %s would prune fields that are in use: %s. Take them out of those objects first. "+
		"To give them up, apply that CRD yourself.", wanted.Name, some(lost))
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
