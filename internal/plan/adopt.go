package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Candidate is an install that an adoption has found. A Helm release may have no Deployment yet, or no longer.
type Candidate struct {
	Controller
	// History is empty if Helm knows nothing of it.
	History History `json:"history,omitempty"`
}

// Adoptee is a Helm release to bring under the record.
type Adoptee struct {
	Component component.Name    `json:"component"`
	Release   component.Release `json:"release"`
	// Revision is the one whose values are stored.
	Revision Revision `json:"revision"`
	// Rules are those of the profile, to compare the values with.
	Rules []values.Rule `json:"rules,omitempty"`
	// Outlook says what later runs would do with it.
	Outlook Messages `json:"outlook,omitempty"`
}

// planAdoption chooses a release for each component. Any release that cannot be adopted as it is stops them all.
func (p *planner) planAdoption() error {
	var passedOver sentences
	hasOwn := false
	for _, each := range p.Desired.Components {
		chosen, found, err := p.chooseCandidate(each)
		if err != nil {
			return err
		} else if !found {
			continue
		}
		switch why := whyNotAdoptable(each.Name, chosen, p.Desired.ChartNames(each.Name)); {
		case why != "":
			passedOver.add("%s", why)
		case chosen.Release == each.Release && p.isUpToDate(each):
			hasOwn = true
			p.plan.Messages.Note("The %s is under this record already, as Helm release %s.",
				each.Name.Spec().Title, each.Release)
		default:
			if err := p.addAdoptee(each, chosen); err != nil {
				return err
			}
		}
	}
	if len(p.plan.Adoptees) == 0 && !hasOwn {
		if len(passedOver) == 0 {
			passedOver.add("No autoscaler was found in this cluster. Check the kube context, or run an install command.")
		}
		return refusal.Conflict.Errorf("There is nothing to adopt. %s", strings.Join(passedOver, " "))
	}
	for _, why := range passedOver {
		p.plan.Messages.Warn("%s", why)
	}
	p.plan.Done = "Done. Nothing was changed in the cluster."
	return nil
}

// chooseCandidate takes the release that the record names, or else the only install that there is.
func (p *planner) chooseCandidate(of Component) (chosen Candidate, found bool, err error) {
	candidates, title := p.Facts.Candidates[of.Name], of.Name.Spec().Title
	var described []string
	for _, candidate := range candidates {
		if candidate.Release == of.Release || len(candidates) == 1 {
			chosen, found = candidate, true
		} else {
			described = append(described, candidate.String())
		}
	}
	if len(described) > 0 && !found {
		return chosen, false, refusal.Conflict.Errorf("The cluster has more than one %s: %s. Nothing was stored. "+
			"Name the one to adopt in Settings, or with `cloudpilot-console clusters change %s --%s-release NAMESPACE/NAME`, "+
			"and run the command again.",
			title, strings.Join(described, "; "), shell.Word(p.Desired.Record[values.ClusterName]), of.Name)
	}
	for _, other := range described {
		p.plan.Messages.Warn("The cluster has another %s, which is left as it is: %s.", title, other)
	}
	return chosen, found, nil
}

func whyNotAdoptable(name component.Name, candidate Candidate, charts []string) string {
	title, chart := name.Spec().Title, candidate.History.live().Chart
	switch {
	case candidate.ManagedBy != "":
		return managedElsewhere(title, candidate.ManagedBy)
	case !candidate.History.exists():
		return fmt.Sprintf("The %s that runs as Deployment %s/%s has no Helm release. If Helm keeps its releases "+
			"elsewhere than in Secrets, export HELM_DRIVER.", title, candidate.Namespace, candidate.Name)
	case name.HasChart(chart, charts):
	case candidate.Name == "":
		return fmt.Sprintf("Helm release %s has the chart %s, which is not a %s.", candidate.Release, chart, title)
	case candidate.Chart != "" && candidate.Chart != chart:
		return fmt.Sprintf("The %s is a subchart of %s, in Helm release %s, and only a release of its own chart "+
			"can be adopted.", title, chart, candidate.Release)
	}
	return ""
}

// isUpToDate reports whether the console knows what a component's release holds, so that adopting it again could
// only lose the edits that were saved since.
func (p *planner) isUpToDate(of Component) bool {
	applied := p.Applied[of.Name]
	wasUndone := applied.Adopted && of.Adoption == nil
	return applied.Record != nil && !wasUndone && !slices.ContainsFunc(p.Facts.Seen[of.Name].Drift, Drift.IsOfRelease)
}

func (p *planner) addAdoptee(of Component, chosen Candidate) error {
	newest, title := chosen.History.Newest(), of.Name.Spec().Title
	if newest.Status != "deployed" {
		fix := "run `helm rollback`"
		if _, wasDeployed := chosen.History.Deployed(); !wasDeployed {
			fix = "install it again"
		}
		return refusal.Conflict.Errorf("Revision %d of Helm release %s is %s, so its values may not be those that run. "+
			"Nothing was stored. Wait for Helm to finish or %s, and run the command again.",
			newest.Number, chosen.Release, newest.Status, fix)
	}
	if values.HasReferences(of.Values) {
		return refusal.Conflict.Errorf("The stored values of the %s have references, and adopting would send the console "+
			"what those keep from it. Nothing was stored. Edit the stored values to match the release, or clear them first.",
			title)
	}
	if at := slices.IndexFunc(of.Sets, hasReferences); at >= 0 {
		return refusal.Conflict.Errorf("Value set %s has references for the %s, and adopting would send the console what "+
			"those keep from it. Nothing was stored. To adopt all the same, keep the set from this cluster with a label.",
			of.Sets[at].Origin.Set(), title)
	}
	if strings.TrimSpace(of.Values) != "" {
		p.plan.Messages.Warn("The live values replace those that are stored for the %s. Settings revision %d keeps them.",
			title, p.Desired.Revision)
	}
	of.Release = chosen.Release
	p.plan.Adoptees = append(p.plan.Adoptees, Adoptee{
		Component: of.Name, Release: of.Release, Revision: newest,
		Rules: p.Desired.RulesFor(of.Name, newest), Outlook: p.outlook(of, chosen.History),
	})
	return nil
}

// published finds a live revision's chart in the catalog.
func (d Desired) published(name component.Name, live Revision) (catalog.Pin, bool) {
	for _, release := range d.Catalog {
		if pin, ok := release.Pin(d.Provider.Slot(name)); ok && pin.Name == live.Chart && pin.Version == live.ChartVersion {
			return pin, true
		}
	}
	return catalog.Pin{}, false
}

// RulesFor returns the profile's rules for a live revision: those of its own chart, or else those of the target
// if that is another version of it.
func (d Desired) RulesFor(name component.Name, live Revision) []values.Rule {
	if pin, ok := d.published(name, live); ok {
		return pin.Recipe.Rules
	}
	if own, _ := d.Component(name); own.Target != nil && own.Target.Name == live.Chart {
		return own.Target.Recipe.Rules
	}
	return nil
}

// outlook says where the next upgrade would take a release, and how to keep it where it is.
func (p *planner) outlook(of Component, history History) (lines Messages) {
	live := history.Newest()
	if saved := p.Desired.savedFor(of.Name); len(saved) > 0 {
		lines.Warn("What was saved before still applies, so an upgrade may change it: %s.", strings.Join(saved, ", "))
	}
	own, isPublished := p.Desired.published(of.Name, live)
	switch {
	case of.Target == nil:
		lines.Warn("There is no upgrade for it yet: the cluster's channel or target release has no such chart.")
	case of.Target.Name == live.Chart && of.Target.Version == live.ChartVersion:
		lines.Note("The next upgrade would keep it at %s.", live.ChartVersion)
		return lines
	default:
		lines = append(lines, p.describeUpgrade(of, history)...)
	}
	if isPublished {
		lines.Note("To keep it at %s, set targetRelease to %s.", live.ChartVersion, own.Release.Version)
	} else {
		lines.Warn("Chart %s %s is not published, so no plan or upgrade can keep it at that version. "+
			"An admin can publish it with `%s`.",
			live.Chart, live.ChartVersion,
			catalog.PublishHint(p.Desired.Provider.Slot(of.Name), live.Chart, live.ChartVersion))
	}
	return lines
}

// savedFor names the settings that reach a component beside its own stored values.
func (d Desired) savedFor(name component.Name) (saved []string) {
	if d.ImageSource != "" {
		saved = append(saved, "the image source")
	}
	if len(d.Overlays) > 0 && name.Spec().TakesOverlays {
		saved = append(saved, "the NodeOverlays")
	}
	if own, _ := d.Component(name); own.setTexts() != nil {
		saved = append(saved, "the value sets")
	}
	if d.EnableNodeAgent != nil && name.Spec().NodeAgent != "" {
		saved = append(saved, "the NodeAgent setting")
	}
	return saved
}

func (p *planner) describeUpgrade(of Component, history History) (lines Messages) {
	upgrade := planner{Request: Request{
		Kind: Upgrade, Desired: p.Desired, Facts: Facts{Histories: map[component.Name]History{of.Name: history}},
	}}
	path, err := upgrade.pathFrom(history.Newest().Version(), of)
	if err != nil {
		lines.Warn("The next upgrade, to %s %s, would be refused. %s", of.Target.Name, of.Target.Version, err)
		return lines
	}
	var versions []string
	for _, pin := range path {
		versions = append(versions, pin.Version)
	}
	lines.Note("The next upgrade would take it from %s to %s.",
		history.Newest().ChartVersion, strings.Join(versions, ", then "))
	return lines
}

// AdoptedInputs returns the saved things that a release holds once it is adopted. The rest are still to be applied.
// preRunSetsValues says whether Pre Run exports the component's values variable.
func (d Desired) AdoptedInputs(name component.Name, seen Observation, preRunSetsValues bool) Inputs {
	held := d.Inputs(name, catalog.Pin{Release: &catalog.Release{}})
	held.ImageSource, held.OverlaysSHA256, held.SetsSHA256 = "", "", ""
	if preRunSetsValues {
		held.PreRunSHA256 = ""
	}
	if seen.NodeAgent != nil {
		held.override(map[values.Choice]any{values.NodeAgent: *seen.NodeAgent}, seen.StorageClass)
	}
	return held
}
