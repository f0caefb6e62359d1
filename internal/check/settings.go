package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// maxPerCode bounds the findings of one kind, and the work of wording them.
const maxPerCode = 25

// Draft is a cluster's settings, with all that they are checked against.
type Draft struct {
	// PreRun and PostRun are as the user sent them.
	PreRun, PostRun string
	// Stored holds each component's stored values, lowest first.
	Stored          map[component.Name][]values.Stored
	Record          values.Record
	EnableNodeAgent *bool
	StorageClass    string
	// Targets has each component that a release has a chart for.
	Targets map[component.Name]Target
	// Nodes is nil if the cluster has never reported any.
	Nodes []placement.Node
	// Skipped are the components that are neither checked nor previewed.
	Skipped []component.Name
}

// Target is the chart that a component would get.
type Target struct {
	Step
	Release component.Release
	// OnTheWay are the charts that an upgrade would go through first.
	OnTheWay []Step
}

// Step is a chart, with what its recipe is given.
type Step struct {
	Chart
	Install values.Install
}

// Layered is a chart, with the layers that go around the customer's values.
type Layered struct {
	Chart
	Layers values.Layers
}

// Chart is a published chart.
type Chart struct {
	*helmchart.Chart
	Name, Version string
	Recipe        values.Recipe
}

func (c Chart) String() string { return c.Name + " " + c.Version }

// Result is what a check found.
type Result struct {
	// Findings are in the order of the text.
	Findings []Finding
	Previews map[component.Name]Preview
}

// Preview describes a fresh install of one component.
type Preview struct {
	Chart     Chart
	Release   component.Release
	Effective values.Tree
	Origins   map[string]values.Origin
	// Runtime lists the dotted paths that a run may decide otherwise.
	Runtime []string
	Layers  values.Layers
	// Stored holds the stored values, lowest first, with placeholders filled and the whole list for a key+.
	// Customer holds those of Pre Run, and Written both, merged.
	Stored            []values.Layer
	Customer, Written values.Tree
	// Texts holds the stored values and then Pre Run's, with placeholders filled and each key+ as it is written.
	Texts []values.Layer
	// Unsure means that some values could not be read, or are known only to a run. They are then left out.
	Unsure bool
	// StoredInError means that the stored values cannot be read or filled, so that a run would be refused.
	StoredInError bool
	// Workloads is empty if the chart did not render.
	Workloads []placement.Workload
	// TrustSubject is the Node Autoscaler's ServiceAccount, if the record has a cloud identity that must trust it.
	TrustSubject string
}

// checker holds one check in progress.
type checker struct {
	Draft
	// ctx ends the renders.
	ctx context.Context
	// text is Pre Run as a command carries it, and environment what it exports.
	text        string
	environment shell.Environment
	findings    []Finding
	counts      map[Code]int
	// allowance is what is left for renders beyond the first of each chart.
	allowance int
	// inRun means that the values are a run's own, on the user's machine. They may then be larger, and hold templates.
	inRun bool
	// noCluster means that a value set's text is checked by itself, so that no placeholder is filled.
	noCluster bool
	// valuesOnly means that the values are merged, and nothing is rendered.
	valuesOnly bool
}

func newChecker(ctx context.Context, text string) (c *checker, done func()) {
	ctx, done = context.WithTimeout(ctx, MaxTime)
	return &checker{ctx: ctx, text: text, counts: map[Code]int{}, allowance: renderAllowance}, done
}

// Settings finds the mistakes in a draft, and previews what it would install.
// If the context ends first, what is left is reported as unchecked.
func Settings(ctx context.Context, draft Draft) Result {
	c, done := newChecker(ctx, shell.Normalize(draft.PreRun))
	defer done()
	return c.settings(draft)
}

// Previews returns those of Settings with only their values, and no origins. It renders nothing, so it is quick.
func Previews(ctx context.Context, draft Draft) map[component.Name]Preview {
	c, done := newChecker(ctx, shell.Normalize(draft.PreRun))
	defer done()
	c.valuesOnly = true
	return c.settings(draft).Previews
}

func (c *checker) settings(draft Draft) Result {
	c.Draft = draft
	readable := c.readPreRun()
	c.shell(PostRun, draft.PostRun)

	result := Result{Previews: map[component.Name]Preview{}}
	for _, comp := range component.All {
		if slices.Contains(draft.Skipped, comp) {
			continue
		}
		target, hasTarget := draft.Targets[comp]
		documents, storedRead := c.storedValues(comp, draft.Stored[comp], target.Chart)
		written, sure := c.customerValues(comp)
		if documents = append(documents, written); !hasTarget {
			c.unchecked(documents)
			continue
		}
		charts := c.layered(comp, target)
		all := c.merge(charts[len(charts)-1], documents)
		preview := c.checkCharts(comp, target.Release, charts, all, !sure || !readable || !storedRead)
		preview.Customer, preview.StoredInError = written.tree, !storedRead || all.faulty
		for _, d := range documents {
			preview.Texts = append(preview.Texts, values.Layer{Origin: cmp.Or(d.layer, values.Customer), Tree: d.tree})
		}
		if comp == component.NA {
			preview.TrustSubject = TrustSubject(draft.Record, preview.Workloads)
		}
		result.Previews[comp] = preview
	}
	result.Findings = c.sorted()
	return result
}

// unchecked says of each text that there is no chart to check it against.
func (c *checker) unchecked(documents []*document) {
	for _, d := range documents {
		if len(d.tree) > 0 {
			c.add(d.start().finding(Warning, Unchecked, "The values in %s were not checked, "+
				"since this cluster's channel or target release has no chart for them. "+
				"Publish a release, or choose another channel.", d.name()))
		}
	}
}

// sorted returns the findings in the order of the texts.
func (c *checker) sorted() []Finding {
	slices.SortStableFunc(c.findings, Finding.ComparePlace)
	return c.findings
}

func (c *checker) provider() values.Provider { return values.Provider(c.Record[values.CloudProvider]) }

func (c *checker) full(code Code) bool { return c.counts[code] >= maxPerCode }

func (c *checker) add(finding Finding) {
	if finding.Code != "" && !c.full(finding.Code) && !slices.Contains(c.findings, finding) {
		c.counts[finding.Code]++
		c.findings = append(c.findings, finding)
	}
}

// place is where a finding points. Its zero value is nowhere.
type place struct {
	field Field
	set   string
	at    shell.Position
	path  string
	// unknown means that the value there has a stand-in for a reference.
	unknown bool
}

func (c *checker) at(offset int) place {
	return place{field: PreRun, at: shell.PositionAt(c.text, offset)}
}

// finding returns the zero Finding, which add leaves out, for one that would be about a stand-in.
func (p place) finding(severity Severity, code Code, format string, args ...any) Finding {
	if p.unknown && !slices.Contains(aboutKeys, code) {
		return Finding{}
	}
	return Finding{
		Code: code, Severity: severity, Message: fmt.Sprintf(format, args...),
		Field: p.field, Set: p.set, Line: p.at.Line, Column: p.at.Column, Path: p.path,
	}
}

// has reports whether a finding points at the same character of the same text.
func (p place) has(finding Finding) bool {
	return finding.Field == p.field && finding.Set == p.set && finding.Line == p.at.Line && finding.Column == p.at.Column
}

func (f Finding) suggesting(suggestion string) Finding {
	if f.Suggestion = suggestion; suggestion != "" {
		f.Message += " Did you mean " + suggestion + "?"
	}
	return f
}
