package run

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// Watched says what a run has to look at for the state of each component.
func Watched(desired plan.Desired, of cluster.Cluster) map[component.Name]protocol.Watched {
	all := map[component.Name]protocol.Watched{}
	for _, each := range desired.Components {
		watch := protocol.Watched{
			Release: each.Release, Baseline: of.States[each.Name].Baseline(), Charts: desired.ChartNames(each.Name),
		}
		if each.Target != nil {
			watchBesideRelease(&watch, desired, each, of.Installed[each.Name])
		}
		all[each.Name] = watch
	}
	return all
}

func watchBesideRelease(watch *protocol.Watched, desired plan.Desired, wanted plan.Component, installed cluster.Installed) {
	target := *wanted.Target
	if !desired.LeavesCRDs(wanted.Name) {
		for _, crd := range target.CRDs {
			watch.CRDs = append(watch.CRDs, crd.Name)
			if watch.Baseline != 0 && installed.Version == target.Version && !wanted.Adoption.Keeps(target.Version) {
				watch.Applied = append(watch.Applied, protocol.Object{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition", Name: crd.Name})
			}
		}
	}
	if !wanted.Name.Spec().TakesOverlays || len(desired.Overlays) == 0 {
		return
	}
	watch.OverlayResource = desired.OverlayResource(target)
	if installed.Applied.OverlaysSHA256 == desired.Inputs(wanted.Name, target).OverlaysSHA256 {
		_, group, _ := strings.Cut(watch.OverlayResource, ".")
		for _, name := range desired.Overlays.Names() {
			watch.Applied = append(watch.Applied, protocol.Object{Group: group, Kind: overlay.Kind, Name: name})
		}
	}
}
