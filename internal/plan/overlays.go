package plan

import (
	"maps"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Overlays says what a step does with NodeOverlays. It never names one that the console did not apply.
type Overlays struct {
	// Resource is the name of their CRD.
	Resource string `json:"resource"`
	// Manifest holds those to apply, and Names their names.
	Manifest string   `json:"manifest,omitempty"`
	Names    []string `json:"names,omitempty"`
	// Pruned names those to delete.
	Pruned []string `json:"pruned,omitempty"`
	// CRDIsCurrent means that the live CRD is the target's, so that a dry run against it is conclusive.
	CRDIsCurrent bool `json:"crdIsCurrent,omitempty"`
}

// OverlayResource names the CRD under which a run looks for overlays: the target's or, if that has none, the
// newest release's that has one, since what an earlier run applied may still have to be pruned.
func (d Desired) OverlayResource(target catalog.Pin) string {
	if target.OverlayCRD != nil {
		return target.OverlayCRD.Resource
	}
	for _, release := range d.Catalog {
		if crd := release.Charts[target.Slot].OverlayCRD; crd != nil {
			return crd.Resource
		}
	}
	return ""
}

// planOverlays returns the overlays of the step that reaches a component's target.
func (p *planner) planOverlays(name component.Name, target catalog.Pin) (Overlays, error) {
	wanted, planned := p.Desired.Overlays, Overlays{Resource: p.Desired.OverlayResource(target)}
	for _, live := range slices.Sorted(maps.Keys(p.Facts.Overlays)) {
		_, isWanted := wanted[live]
		ours := p.Facts.Overlays[live] == overlay.Owner
		if isWanted && !ours {
			return Overlays{}, refusal.Conflict.Errorf("NodeOverlay %s is in the cluster already, and this console did not apply it. "+
				"Give ours another name, or hand that one over with: kubectl label --overwrite %s %[1]s %[3]s=%[4]s",
				live, planned.Resource, overlay.OwnerLabel, overlay.Owner)
		}
		if ours && !isWanted {
			planned.Pruned = append(planned.Pruned, live)
		}
	}
	if len(wanted) == 0 {
		return planned, nil
	}
	if problem := target.OverlayProblem(); problem != "" {
		return Overlays{}, refusal.Invalid.Errorf("%s Nothing was changed.", problem)
	}
	planned.Names = wanted.Names()
	for _, each := range planned.Names {
		for _, finding := range overlay.Check(each, wanted[each], p.Desired.Provider, target.OverlayCRD) {
			if finding.IsError() {
				return Overlays{}, refusal.Invalid.Errorf("%s Nothing was changed.", finding.Message)
			}
		}
	}
	manifest, err := wanted.Manifest(target.OverlayCRD.APIVersion, true)
	deployed, _ := p.Facts.Histories[name].Deployed()
	planned.Manifest, planned.CRDIsCurrent = string(manifest), deployed.ChartVersion == target.Version
	return planned, err
}
