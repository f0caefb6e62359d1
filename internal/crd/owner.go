package crd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// AutoMode is the definition by which EKS Auto Mode shows itself. It shares Karpenter's group, and does not mark it.
const AutoMode = "nodeclasses.eks.amazonaws.com"

// Owner names whoever else keeps a live definition up to date, or returns "".
func Owner(live *Definition, ours component.Release, hasAutoMode bool) string {
	labels, annotations := live.Labels, live.Annotations
	release := component.ReleaseOf(annotations)
	gitOps := component.GitOpsOwner(labels, annotations)
	manager := cmp.Or(labels["kubernetes.azure.com/managedby"], labels["app.kubernetes.io/managed-by"])
	switch {
	case release.Name != "" && release != ours:
		return fmt.Sprintf("Helm release %s in namespace %s", release.Name, release.Namespace)
	case gitOps != "":
		return gitOps
	case hasAutoMode && live.Spec.Group == "karpenter.sh":
		return "EKS Auto Mode"
	case labels["addonmanager.kubernetes.io/mode"] == "Reconcile":
		return "the platform's add-on manager"
	case manager != "" && !strings.EqualFold(manager, "Helm"):
		return manager
	}
	return ""
}
