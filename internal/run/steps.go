package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// chartStep is one "helm upgrade --install".
type chartStep struct {
	component values.Component
	pin       release.Pin
	// from is the version before the step, and nil for a first install.
	from   *semver.Version
	chosen map[values.Choice]any
	// first and last are its place among the steps of its component.
	first, last bool
}

// toolboxValues are the installer's toolbox chart's.
type toolboxValues struct {
	MissingNamespaces []string `json:"missingNamespaces"`
	OwnKinds          []string `json:"ownKinds"`
	Diff              bool     `json:"diff"`
}

// addStep adds a step to the plan, and returns what the installer's words for it start with.
func (p *planner) addStep(step plannedStep) (prefix string) {
	p.plan.Steps = append(p.plan.Steps, step)
	prefix = strconv.Itoa(len(p.plan.Steps)) + "."
	p.reply.set(prefix+"release", step.Component.Names().Release)
	p.reply.set(prefix+"title", step.title())
	return prefix
}

func (p *planner) addChartStep(step chartStep) error {
	planned := plannedStep{Component: step.component, Version: step.pin.Version, Files: []string{step.pin.SHA256}, Last: step.last}
	toolbox := toolboxValues{MissingNamespaces: []string{}, OwnKinds: []string{}, Diff: p.options.PlanOnly && step.last}
	if p.facts.namespacePhase == "" {
		toolbox.MissingNamespaces = []string{values.Namespace}
	}
	var crdNames []string
	for _, crd := range step.pin.CRDs {
		crdNames, toolbox.OwnKinds = append(crdNames, crd.Name), append(toolbox.OwnKinds, crd.Group+"/"+crd.Kind)
	}
	if len(crdNames) > 0 {
		planned.Files = append(planned.Files, step.pin.CRDsSHA256)
	}
	layers := p.layers(step, &planned)

	prefix := p.addStep(planned)
	p.reply.set(prefix+"action", step.action())
	p.reply.set(prefix+"chart", step.pin.SHA256)
	if len(crdNames) > 0 {
		p.reply.set(prefix+"crds", step.pin.CRDsSHA256)
		p.reply.set(prefix+"crd-names", clean(strings.Join(crdNames, ", ")))
	}
	if p.kind != AutoUpgrade {
		p.reply.set(prefix+"variable", step.component.Names().ValuesVariable)
	}
	p.reply.flag(prefix+"show-diff", toolbox.Diff)
	p.describeLiveRelease(prefix, step)
	if step.component == values.NA && step.last && p.kind != AutoUpgrade {
		if err := p.planOverlays(prefix, step); err != nil {
			return err
		}
	}
	// JSON is YAML, fits on one line, and leaves no doubt about what is a string.
	return cmp.Or(
		p.reply.setJSON(prefix+"generated", layers.Generated), p.reply.setJSON(prefix+"cleared", layers.Cleared),
		p.reply.setJSON(prefix+"explicit", layers.Explicit), p.reply.setJSON(prefix+"toolbox", toolbox),
	)
}

// layers returns the step's values, and notes in planned which inputs they are made from.
func (p *planner) layers(step chartStep, planned *plannedStep) values.Layers {
	if p.kind == AutoUpgrade {
		applied := p.cluster.Installed[step.component].Applied
		if applied.Record == nil {
			applied.Record = p.cluster.Fields()
		}
		return step.pin.Recipe.Underlay(values.Install{Record: applied.Record, ImageSource: step.pin.ImageSource(applied.ImageSource)})
	}
	saved := p.cluster.Inputs(p.settings, step.pin)
	planned.Inputs = &saved
	if !step.last {
		saved.OverlaysSHA256 = p.cluster.Installed[step.component].Applied.OverlaysSHA256
	}
	if len(p.settings.NodeOverlays) > 0 && step.pin.OverlayProblem() == "" {
		step.chosen = map[values.Choice]any{values.OverlayGate: true}
	}
	return step.pin.Recipe.Layers(values.Install{Record: saved.Record, ImageSource: saved.ImageSource, Chosen: step.chosen})
}

func (p *planner) describeLiveRelease(prefix string, step chartStep) {
	live := p.facts.history(step.component)
	_, deployed := live.good()
	p.reply.flag(prefix+"first-install", !deployed)
	if live.exists() {
		p.reply.set(prefix+"live-revision", strconv.Itoa(live.live().Number))
	}
	if !step.first {
		return
	}
	p.reply.set(prefix+"last-revision", strconv.Itoa(live.newest().Number))
	if recovery := live.recovery(); recovery.reason != "" {
		p.reply.set(prefix+"recover", clean(recovery.reason))
		p.reply.flag(prefix+"recover-by-rollback", recovery.rollBack)
		p.reply.flag(prefix+"recover-by-uninstall", recovery.uninstall)
		if p.options.PlanOnly {
			p.reply.note("Release %s needs recovery. %s", step.component.Names().Release, recovery.reason)
		}
	}
}

func (s chartStep) action() string {
	title := s.component.Names().Title
	switch {
	case s.from == nil:
		return fmt.Sprintf("Install %s %s", title, s.pin.Version)
	case s.pin.Ahead(s.from.Original()):
		return fmt.Sprintf("Upgrade %s from %s to %s", title, s.from.Original(), s.pin.Version)
	case s.pin.Downgrades(s.from):
		return fmt.Sprintf("Downgrade %s from %s to %s", title, s.from.Original(), s.pin.Version)
	}
	return fmt.Sprintf("Reapply %s %s", title, s.pin.Version)
}

func (r *Reply) setJSON(word string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("encode %s: %w", word, err)
	}
	r.set(word, string(encoded))
	return nil
}
