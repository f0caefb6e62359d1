package runner

import (
	"context"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// leftovers are the resources that outlive a release, each with kubectl's name for one of its objects.
var leftovers = []struct {
	name     string
	resource schema.GroupVersionResource
}{
	{"persistentvolumeclaim", corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")},
	{"job.batch", batchv1.SchemeGroupVersion.WithResource("jobs")},
	{"secret", corev1.SchemeGroupVersion.WithResource("secrets")},
}

// uninstall removes the releases, and says what stays.
func (r *runner) uninstall(ctx context.Context) error {
	if err := r.observe(ctx); err != nil {
		return err
	}
	planned, err := r.getPlan(ctx)
	if err != nil {
		return err
	}
	if err := r.approve(ctx); err != nil {
		return err
	}
	if r.isPlan() {
		for _, each := range planned.Steps {
			r.wouldChange = true
			r.out.Note("Would uninstall %s.", each.Title())
		}
		r.out.Say(planDone)
		return nil
	}
	for i, each := range planned.Steps {
		release := r.releases[each.Component]
		if err := r.beginChange(ctx, i+1, release); err != nil {
			return plan.Fault(err, each.Component)
		}
		r.out.Step("%s", each.Action)
		if err := release.Uninstall(ctx, true); err != nil {
			return plan.Fault(fmt.Errorf("Helm failed.\n%s", release.redactor().error(err)), each.Component)
		}
		if err := r.finishChange(ctx, i+1, release); err != nil {
			return plan.Fault(err, each.Component)
		}
	}
	r.listLeftovers(ctx, planned)
	r.out.Say(planned.Done)
	return nil
}

func (r *runner) listLeftovers(ctx context.Context, planned plan.Plan) {
	r.out.Step("List what is left behind")
	for _, namespace := range planned.KeptNamespaces {
		r.out.Note("namespace/%s", namespace)
		for _, kind := range leftovers {
			names, _ := r.cluster.Names(ctx, kind.resource, namespace) // The uninstall has succeeded either way.
			for _, name := range names {
				r.out.Note("%s/%s", kind.name, name)
			}
		}
	}
	if len(planned.KeptCRDs) > 0 {
		r.out.Note("The CRDs, with their objects: %s", strings.Join(planned.KeptCRDs, ", "))
	}
	r.out.Note("The console's record of this cluster, and any cloud identity.")
}
