package run

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// overlayResource names the CRD under which a run looks for overlays: the target's or, if that has none, the
// newest release's that has one, since what an earlier run applied may still have to be pruned.
func overlayResource(catalog release.Catalog, target release.Pin) string {
	if target.OverlayCRD != nil {
		return target.OverlayCRD.Resource
	}
	for _, published := range catalog {
		if crd := published.Charts[target.Slot].OverlayCRD; crd != nil {
			return crd.Resource
		}
	}
	return ""
}

// planOverlays adds the overlays to the step that reaches the Node Autoscaler's target.
func (p *planner) planOverlays(prefix string, step chartStep) error {
	wanted, resource := p.settings.NodeOverlays, overlayResource(p.catalog, step.pin)
	var pruned []string
	for _, name := range p.facts.names(overlay.Kind) {
		_, held := wanted[name]
		ours := p.facts.objects[overlay.Kind+"/"+name] == overlay.Owner
		if held && !ours {
			return refusal.Conflict.Errorf("NodeOverlay %s is in the cluster already, and this console did not apply it. Give ours another name, or hand that one over with: "+
				"kubectl label --overwrite %s %[1]s %[3]s=%[4]s", name, resource, overlay.OwnerLabel, overlay.Owner)
		} else if ours && !held {
			pruned = append(pruned, name)
		}
	}
	if len(pruned) > 0 {
		p.reply.set(prefix+"pruned-overlays", clean(strings.Join(pruned, " ")))
	}
	if len(wanted) == 0 {
		return nil
	}
	if problem := step.pin.OverlayProblem(); problem != "" {
		return refusal.Invalid.Errorf("%s Nothing was changed.", problem)
	}
	for _, name := range wanted.Names() {
		for _, finding := range overlay.Check(name, wanted[name], p.cluster.Provider, step.pin.OverlayCRD) {
			if finding.IsError() {
				return refusal.Invalid.Errorf("%s Nothing was changed.", finding.Message)
			}
		}
	}
	manifest, err := wanted.Manifest(step.pin.OverlayCRD.APIVersion, true)
	p.reply.set(prefix+"overlays", strings.TrimSuffix(string(manifest), "\n"))
	p.reply.set(prefix+"overlay-names", strings.Join(wanted.Names(), ", "))
	good, _ := p.facts.history(values.NA).good()
	live := good.chartVersion()
	p.reply.flag(prefix+"overlay-crd-is-current", live != nil && live.Original() == step.pin.Version)
	return err
}

// names lists the objects of a kind, in order.
func (f facts) names(kind string) (names []string) {
	for object := range f.objects {
		if name, ok := strings.CutPrefix(object, kind+"/"); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
