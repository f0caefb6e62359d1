package plan

import (
	"fmt"
	"maps"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Step is one change to one Helm release: a chart to install or upgrade to, a rollback, or an uninstall.
type Step struct {
	Component component.Name    `json:"component"`
	Release   component.Release `json:"release"`
	// Chart is zero if the step removes the release.
	Chart Chart `json:"chart,omitzero"`
	// Action says what the step does, as its line of output.
	Action string `json:"action"`
	// First and Last are its place among the steps of its component.
	First bool `json:"first,omitempty"`
	Last  bool `json:"last,omitempty"`
	// ShowDiff marks the step whose result a plan shows.
	ShowDiff bool `json:"showDiff,omitempty"`

	Layers values.Layers `json:"layers"`
	// Stored are the values that go between the generated layer and the customer's, and Record fills their placeholders.
	// A step that keeps the live values has neither.
	Stored []values.Stored `json:"stored,omitempty"`
	Record values.Record   `json:"record,omitempty"`
	// KeepLiveValues puts the release's own values in the place of the customer's.
	KeepLiveValues bool `json:"keepLiveValues,omitempty"`
	// Inputs are what to record once the step is applied. They are nil if it keeps the live values.
	Inputs *Inputs `json:"-"`

	// LiveRevision is the revision whose values and objects are the release's own before the run, or 0.
	LiveRevision int `json:"liveRevision,omitempty"`
	// FirstInstall means that no revision had been deployed before the run.
	FirstInstall bool `json:"firstInstall,omitempty"`
	// Recovery is set only on a component's first step.
	Recovery       Recovery `json:"recovery,omitempty"`
	RecoveryReason string   `json:"recoveryReason,omitempty"`
	// ResumesFrom, if set, says that a run was cut short after it had made the live revision, and names the one before.
	// If the step would make the same again, it only waits for the pods, and rolls back to this one.
	ResumesFrom int `json:"resumesFrom,omitempty"`

	Overlays Overlays  `json:"overlays,omitzero"`
	CRDs     CRDPolicy `json:"crdPolicy,omitempty"`
	// StopOnDrift refuses the step if it would undo a hand edit.
	StopOnDrift bool `json:"stopOnDrift,omitempty"`
	// AsAdopted means that the release has the chart that it was adopted with, and that the step keeps it.
	AsAdopted bool `json:"asAdopted,omitempty"`
	// From is the chart version that the step starts from, or "".
	From string `json:"from,omitempty"`

	// ReturnTo is the revision that a rollback's step goes back to. Its Chart then has only a name and a version.
	ReturnTo int `json:"returnTo,omitempty"`
	// KeptRevisions are those that a later rollback may need, and that are spared when Helm's history is pruned.
	KeptRevisions []int `json:"keptRevisions,omitempty"`
	// Change is what the run does to the release, and Hold what a rollback's step takes back. The console keeps both.
	Change *Change `json:"-"`
	Hold   *Hold   `json:"-"`
}

// CRDPolicy says what a step does with the CRDs that the cluster has already.
type CRDPolicy string

// The policies. Under none is a CRD applied that would lose stored data.
const (
	// UpgradeCRDs replaces them.
	UpgradeCRDs CRDPolicy = "upgrade"
	// MatchCRDs replaces them, but for one that only has more fields: a newer chart must have left it.
	MatchCRDs CRDPolicy = "match"
	// KeepNewerCRDs is for a release that has had a newer chart. It replaces only one that is plainly older.
	KeepNewerCRDs CRDPolicy = "keep-newer"
	// LeaveCRDs applies none, since someone else manages them.
	LeaveCRDs CRDPolicy = "leave"
	// UntouchedCRDs applies none, and refuses none for being old: the chart has run with them before.
	UntouchedCRDs CRDPolicy = "untouched"
)

// Chart is a published chart, as a run needs it.
type Chart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// SHA256 names the archive, and CRDsSHA256, if there are CRDs, one file with all of them.
	SHA256     string        `json:"sha256"`
	CRDsSHA256 string        `json:"crdsSHA256,omitempty"`
	CRDs       []catalog.CRD `json:"crds,omitempty"`
	Recipe     values.Recipe `json:"recipe"`
}

// CRDNames lists the chart's CRDs for a line of output.
func (c Chart) CRDNames() string {
	names := make([]string, len(c.CRDs))
	for i, crd := range c.CRDs {
		names[i] = crd.Name
	}
	return strings.Join(names, ", ")
}

// Removes reports whether the step uninstalls its release.
func (s Step) Removes() bool { return s.Chart.Version == "" }

// Returns reports whether the step is a rollback's.
func (s Step) Returns() bool { return s.ReturnTo != 0 }

// Title names the step's component and chart version.
func (s Step) Title() string {
	return strings.TrimSpace(s.Component.Spec().Title + " " + s.Chart.Version)
}

// addChartSteps adds a step for each chart on a component's path. from is the live version, and nil for a first install.
func (p *planner) addChartSteps(of Component, from *semver.Version, path []catalog.Pin, chosen map[values.Choice]any) error {
	history := p.Facts.Histories[of.Name]
	_, deployed := history.Deployed()
	for i, pin := range path {
		step := Step{
			Component: of.Name, Release: of.Release, Action: action(of.Name, from, pin),
			First: i == 0, Last: i == len(path)-1, FirstInstall: !deployed,
			CRDs: p.crdPolicy(of, from, pin), StopOnDrift: p.Desired.StopOnDrift, AsAdopted: of.staysAsAdopted(from, pin),
			Chart: Chart{
				Name: pin.Name, Version: pin.Version, Recipe: pin.Recipe,
				SHA256: pin.SHA256, CRDsSHA256: pin.CRDsSHA256, CRDs: pin.CRDs,
			},
		}
		step.ShowDiff = p.Options.PlanOnly && step.Last
		if from != nil {
			step.From = from.Original()
		}
		if history.exists() {
			step.LiveRevision = history.live().Number
		}
		if step.First {
			p.addRecovery(&step, history)
		}
		if p.Kind == AutoUpgrade {
			p.keepLiveValues(&step, pin)
		} else if err := p.applySettings(&step, pin, chosen); err != nil {
			return err
		}
		p.plan.Steps = append(p.plan.Steps, step)
		from = semver.MustParse(pin.Version)
	}
	return nil
}

// addRecovery gives a component's first step what its release needs. A plan does not carry that out, so it says it.
func (p *planner) addRecovery(step *Step, history History) {
	step.Recovery, step.RecoveryReason = history.recovery()
	if step.Recovery != NoRecovery && p.Options.PlanOnly {
		p.plan.Messages.Note("Release %s needs recovery. %s", step.Release.Name, step.RecoveryReason)
	}
}

func (c Component) staysAsAdopted(from *semver.Version, to catalog.Pin) bool {
	return from != nil && c.Adoption.Keeps(from.Original()) && c.Adoption.Keeps(to.Version)
}

func (p *planner) crdPolicy(of Component, from *semver.Version, to catalog.Pin) CRDPolicy {
	switch {
	// Helm never upgrades CRDs, so those of a release that was kept up by hand are often older than its chart.
	case of.staysAsAdopted(from, to) && (len(p.Desired.Overlays) == 0 || !of.Name.Spec().TakesOverlays):
		return UntouchedCRDs
	case p.Desired.LeavesCRDs(of.Name):
		return LeaveCRDs
	case p.Facts.Histories[of.Name].hadNewer(to.Chart):
		return KeepNewerCRDs
	case from != nil && to.Ahead(from.Original()):
		return UpgradeCRDs
	}
	return MatchCRDs
}

// keepLiveValues uses the inputs that were last applied, so that no edit reaches the cluster unattended.
func (p *planner) keepLiveValues(step *Step, pin catalog.Pin) {
	applied := p.Applied[step.Component]
	if applied.Record == nil {
		applied.Record = p.Desired.Record
	}
	step.KeepLiveValues = true
	step.Layers = pin.Recipe.Underlay(values.Install{Record: applied.Record, ImageSource: pin.ImageSource(applied.ImageSource)})
}

func (p *planner) applySettings(step *Step, pin catalog.Pin, chosen map[values.Choice]any) (err error) {
	install := p.Desired.Install(pin)
	maps.Copy(install.Chosen, chosen)
	own, _ := p.Desired.Component(step.Component)
	step.Layers, step.Inputs = pin.Recipe.Layers(install), new(p.Desired.inputsOfRun(own, pin))
	if len(own.Stored()) > 0 {
		step.Stored, step.Record = own.Stored(), p.Desired.Record
	}
	step.Inputs.override(chosen, p.Options.StorageClass)
	if !step.Last {
		// The overlays are applied with the target, so until then they stay pending.
		step.Inputs.OverlaysSHA256 = p.Applied[step.Component].OverlaysSHA256
	} else if step.Component.Spec().TakesOverlays {
		step.Overlays, err = p.planOverlays(step.Component, pin)
	}
	return err
}

func action(name component.Name, from *semver.Version, to catalog.Pin) string {
	title := name.Spec().Title
	switch {
	case from == nil:
		return fmt.Sprintf("Install %s %s", title, to.Version)
	case to.Ahead(from.Original()):
		return fmt.Sprintf("Upgrade %s from %s to %s", title, from.Original(), to.Version)
	case to.Downgrades(from):
		return fmt.Sprintf("Downgrade %s from %s to %s", title, from.Original(), to.Version)
	}
	return fmt.Sprintf("Reapply %s %s", title, to.Version)
}
