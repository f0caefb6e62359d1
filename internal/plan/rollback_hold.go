package plan

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
)

// Hold is what a rollback took back, and nothing unattended may apply again. It is zero if there is no such thing.
type Hold struct {
	// Run is the last run that was rolled back.
	Run int64 `json:"run"`
	// Versions are chart versions. Each is held until the component has it, or a newer one.
	Versions []string `json:"versions,omitempty"`
	// Inputs are held until a run applies the settings.
	Inputs []Inputs `json:"inputs,omitempty"`
}

// Covers reports whether bringing a component up to date would apply again what was rolled back.
func (h Hold) Covers(desired Desired, of Component, version string, applied Inputs) bool {
	if of.Target == nil {
		return false
	}
	if of.Target.Ahead(version) {
		return h.CoversTarget(*of.Target, version)
	}
	return h.CoversEdits(desired, of, applied)
}

// After returns what is still held once a step has put a chart version in place.
func (h Hold) After(version string, appliedSettings bool) Hold {
	h.Versions = newerThan(version, h.Versions)
	if appliedSettings {
		h.Inputs = nil
	}
	if len(h.Versions)+len(h.Inputs) == 0 {
		return Hold{}
	}
	return h
}

func newerThan(version string, versions []string) []string {
	own, _ := semver.NewVersion(version)
	return slices.DeleteFunc(slices.Clone(versions), func(each string) bool {
		other, _ := semver.NewVersion(each)
		return each == version || own != nil && other != nil && !other.GreaterThan(own)
	})
}

// holdAfter returns the hold that a rollback of a change leaves. A run that stopped on the way never reached its
// target, so the live chart is held as well.
func (p *planner) holdAfter(undone Change, of Component, live Revision) Hold {
	versions := newerThan(undone.Before.Version, []string{undone.Version, live.ChartVersion})
	versions = append(versions, p.Past[of.Name].Hold.Versions...)
	slices.Sort(versions)
	hold := Hold{Run: undone.Run, Versions: slices.Compact(versions)}
	if undone.Inputs != nil {
		hold.Inputs = []Inputs{*undone.Inputs, p.Applied[of.Name]}
	}
	return hold
}

// skipsHeld reports whether the run leaves a component alone, because its target was rolled back.
func (p *planner) skipsHeld(of Component, live string) bool {
	if !p.Kind.Unattended() || !p.Past[of.Name].Hold.CoversTarget(*of.Target, live) {
		return false
	}
	title := of.Name.Spec().Title
	p.plan.Messages.Note("The %s stays at %s, since the upgrade to %s was rolled back. "+
		"Unattended upgrades wait for a newer target. To apply this one again, run the manual upgrade.",
		title, live, of.Target.Version)
	if seen := p.Facts.Seen[of.Name]; !seen.Healthy() {
		p.plan.Messages.Warn("The %s is not ready: %s.", title, seen.Problems())
	}
	return true
}

// warnOfHeld says so if a path has what was rolled back. The way to a newer target can lead through it.
func (p *planner) warnOfHeld(of Component, live string, path []catalog.Pin) {
	hold, title := p.Past[of.Name].Hold, of.Name.Spec().Title
	if !p.Kind.Unattended() && hold.Covers(p.Desired, of, live, p.Applied[of.Name]) {
		p.plan.Messages.Warn("This applies again what was rolled back on the %s.", title)
		return
	}
	for _, pin := range path {
		if pin.Ahead(live) && slices.Contains(hold.Versions, pin.Version) {
			p.plan.Messages.Warn("The way to %s %s leads through %s, which was rolled back. No minor may be skipped.",
				title, of.Target.Version, pin.Version)
		}
	}
}
