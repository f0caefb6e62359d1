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
	Record          values.Record
	EnableNodeAgent *bool
	StorageClass    string
	// Targets has each component that a release has a chart for.
	Targets map[component.Name]Target
	// Nodes is nil if the cluster has never reported any.
	Nodes []placement.Node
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
	Runtime  []string
	Layers   values.Layers
	Customer values.Tree
	// Unsure means that the customer's values could not be read, or are known only to a run. They are then left out.
	Unsure bool
	// Workloads is empty if the chart did not render.
	Workloads []placement.Workload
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
	c.Draft = draft
	readable := c.readPreRun()
	c.shell(PostRun, draft.PostRun)

	result := Result{Previews: map[component.Name]Preview{}}
	for _, comp := range component.All {
		written, sure := c.customerValues(comp)
		if target, ok := draft.Targets[comp]; ok {
			result.Previews[comp] = c.checkCharts(comp, target.Release, c.layered(comp, target), written, !sure || !readable)
		} else if len(written.tree) > 0 {
			c.add(c.at(written.variable.Offset).finding(Warning, Unchecked, "The values in %s were not checked, since this cluster's channel or "+
				"target release has no chart for them. Publish a release, or choose another channel.", written.variable.Name))
		}
	}
	result.Findings = c.sorted()
	return result
}

// sorted returns the findings in the order of the texts.
func (c *checker) sorted() []Finding {
	slices.SortStableFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Field, a.Field), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return c.findings
}

func (c *checker) provider() values.Provider { return values.Provider(c.Record[values.CloudProvider]) }

func (c *checker) full(code Code) bool { return c.counts[code] >= maxPerCode }

func (c *checker) add(finding Finding) {
	if !c.full(finding.Code) && !slices.Contains(c.findings, finding) {
		c.counts[finding.Code]++
		c.findings = append(c.findings, finding)
	}
}

// place is where a finding points. Its zero value is nowhere.
type place struct {
	field Field
	at    shell.Position
	path  string
}

func (c *checker) at(offset int) place {
	return place{field: PreRun, at: shell.PositionAt(c.text, offset)}
}

func (p place) finding(severity Severity, code Code, format string, args ...any) Finding {
	return Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...), Field: p.field, Line: p.at.Line, Column: p.at.Column, Path: p.path}
}

func (f Finding) suggesting(suggestion string) Finding {
	if f.Suggestion = suggestion; suggestion != "" {
		f.Message += " Did you mean " + suggestion + "?"
	}
	return f
}
