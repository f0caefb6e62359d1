package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// clockSlack allows for the difference between the console's clock and a cluster's.
const clockSlack = 30 * time.Second

// Controller is the Deployment of an autoscaler, whoever installed it.
type Controller struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Release is the Helm release that it belongs to, or zero.
	Release component.Release `json:"release,omitzero"`
	// Chart and Version are what its helm.sh/chart label says, if it has one.
	Chart   string `json:"chart,omitempty"`
	Version string `json:"version,omitempty"`
	// ManagedBy names the Argo CD application or the Flux object that keeps it up to date, if one does.
	ManagedBy string `json:"managedBy,omitempty"`
	// Idle means that it is scaled to zero.
	Idle bool `json:"idle,omitempty"`
}

var (
	// karpenterImage matches the controllers' images, mirrored or not, and not tools such as karpenter-exporter.
	karpenterImage = regexp.MustCompile(`(^|/)karpenter(/controller|-controller|-gcp|-azure|/gcp)?([:@]|$)`)
	chartLabel     = regexp.MustCompile(`^(.+?)-(v?\d+\.\d+.*)$`)
)

// ControllerOf describes a Deployment, and reports whether it runs a component: one of its usual charts, one of
// these, or for the Node Autoscaler any Karpenter.
func ControllerOf(deployment *appsv1.Deployment, name component.Name, charts []string) (Controller, bool) {
	found := Controller{
		Namespace: deployment.Namespace, Name: deployment.Name, Release: component.ReleaseOf(deployment.Annotations),
		ManagedBy: component.GitOpsOwner(deployment.Labels, deployment.Annotations),
		Idle:      ptr.Deref(deployment.Spec.Replicas, 1) == 0,
	}
	if label := chartLabel.FindStringSubmatch(deployment.Labels["helm.sh/chart"]); label != nil {
		// A label cannot hold a +, so charts write _ for it.
		found.Chart, found.Version = label[1], strings.ReplaceAll(label[2], "_", "+")
	}
	// Before version 3, Argo CD marks its objects only with a label that every chart has anyway.
	isArgo := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "argocd-") }
	if found.ManagedBy == "" && found.Release.Name == "" && slices.ContainsFunc(deployment.ManagedFields, isArgo) {
		found.ManagedBy = "Argo CD"
	}

	template := deployment.Spec.Template
	names := []string{found.Chart, deployment.Labels["app.kubernetes.io/name"], template.Labels["app.kubernetes.io/name"]}
	return found, slices.ContainsFunc(names, func(chart string) bool { return name.HasChart(chart, charts) }) ||
		name == component.NA && slices.ContainsFunc(template.Spec.Containers, isKarpenter)
}

func isKarpenter(container corev1.Container) bool {
	return karpenterImage.MatchString(container.Image) ||
		slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == "KARPENTER_SERVICE" })
}

// Adoptable reports whether it is a Helm release that nothing else keeps up to date.
func (c Controller) Adoptable() bool { return c.Release.Name != "" && c.ManagedBy == "" }

func (c Controller) String() string {
	text := fmt.Sprintf("Deployment %s/%s", c.Namespace, c.Name)
	if c.Release.Name != "" {
		text = "Helm release " + c.Release.String()
	}
	if c.Chart != "" {
		text += fmt.Sprintf(" (%s %s)", c.Chart, c.Version)
	}
	if c.ManagedBy != "" {
		text += ", which " + c.ManagedBy + " manages"
	}
	if c.Idle {
		text += ", scaled to zero"
	}
	return text
}

// ManagedBy names who else keeps a component up to date, given its own release and the installs found in its place.
func ManagedBy(seen Observation, found []Controller) string {
	owner := seen.ManagedBy
	for _, controller := range found {
		if !seen.Exists() {
			owner = cmp.Or(owner, controller.ManagedBy)
		}
	}
	return owner
}

// DescribeFound returns a line for each install that a search has found, and then the offer to adopt them.
func DescribeFound(found map[component.Name][]Controller, clusterName string) (lines Messages) {
	adoptable := false
	for _, name := range component.All {
		for _, controller := range found[name] {
			lines.Note("Found a %s: %s.", name.Spec().Title, controller)
			adoptable = adoptable || controller.Adoptable()
		}
	}
	if adoptable {
		lines.Note("%s", offerAdoption(clusterName))
	}
	return lines
}

func offerAdoption(clusterName string) string {
	return fmt.Sprintf("To manage a Helm release from the console without restarting it, adopt it: "+
		"see the Commands page, or `cloudpilot-console run adopt %s`.", shell.Word(clusterName))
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
	for _, controller := range slices.Concat(p.Facts.Controllers, p.Facts.Found[of.Name]) {
		if controller.Release != of.Release && !controller.Idle {
			signs.add("Deployment %s/%s has pods", controller.Namespace, controller.Name)
		}
	}
	if len(signs) == 0 {
		return nil
	}
	fix := "To replace it, uninstall it or scale it to zero, and run the command again."
	if found, searched := p.Facts.Found[of.Name]; !searched || slices.ContainsFunc(found, Controller.Adoptable) {
		fix = offerAdoption(p.Desired.Record[values.ClusterName]) + " " + fix
	}
	return refusal.Conflict.Errorf("Another Karpenter is running: %s. Two would fight over the same nodes. %s",
		strings.Join(signs, ", and "), fix)
}
