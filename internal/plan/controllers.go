package plan

import (
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// clockSlack allows for the difference between the console's clock and a cluster's.
const clockSlack = 30 * time.Second

// karpenterImage matches the controllers' images, mirrored or not, and not tools such as karpenter-exporter.
var karpenterImage = regexp.MustCompile(`(^|/)karpenter(/controller|-controller|-gcp|-azure|/gcp)?([:@]|$)`)

// IsController reports whether a Deployment runs a Karpenter, or the chart of this name.
func IsController(deployment *appsv1.Deployment, chart string) bool {
	if ptr.Deref(deployment.Spec.Replicas, 1) == 0 {
		return false
	}
	template := deployment.Spec.Template
	for _, name := range []string{deployment.Labels["app.kubernetes.io/name"], template.Labels["app.kubernetes.io/name"]} {
		if name == "karpenter" || name != "" && name == chart {
			return true
		}
	}
	return slices.ContainsFunc(template.Spec.Containers, func(container corev1.Container) bool {
		return karpenterImage.MatchString(container.Image) ||
			slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == "KARPENTER_SERVICE" })
	})
}

// checkNoOtherController keeps two controllers from fighting over the same nodes. One may run outside the cluster,
// and one may have leader election off, so both a lease and a Deployment count.
func (p *planner) checkNoOtherController(of Component) error {
	var signs sentences
	for _, lease := range p.Facts.Leases {
		// The pods of an uninstalled release of ours may still hold it.
		ours := lease.Namespace == of.Release.Namespace && strings.HasPrefix(lease.Holder, of.Release.Name+"-")
		expired := !lease.Expires.IsZero() && !lease.Expires.Add(clockSlack).After(p.Now)
		if lease.Holder != "" && !ours && !expired {
			signs.add("%s holds the lease %s/%s", lease.Holder, lease.Namespace, of.Name.Spec().LeaderLease)
		}
	}
	for _, controller := range p.Facts.Controllers {
		if controller.Release != of.Release {
			signs.add("Deployment %s/%s has pods", controller.Namespace, controller.Name)
		}
	}
	if len(signs) == 0 {
		return nil
	}
	return refusal.Conflict.Errorf("Another Karpenter is running: %s. "+
		"Two would fight over the same nodes. Uninstall it or scale it to zero, and run the command again.", strings.Join(signs, ", and "))
}
