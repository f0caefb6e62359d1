package component

import (
	"cmp"
	"strings"
)

// GitOpsOwner names the Argo CD application or the Flux object that an object's marks give it to, or returns "".
func GitOpsOwner(labels, annotations map[string]string) string {
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	if application = cmp.Or(application, labels["argocd.argoproj.io/instance"]); application != "" {
		return "Argo CD application " + application
	}
	if name := labels["helm.toolkit.fluxcd.io/name"]; name != "" {
		return "Flux HelmRelease " + name
	}
	if name := labels["kustomize.toolkit.fluxcd.io/name"]; name != "" {
		return "Flux Kustomization " + name
	}
	return ""
}
