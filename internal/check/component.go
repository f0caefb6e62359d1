package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// subject is one chart being checked with one set of values.
type subject struct {
	*checker
	comp    component.Name
	release component.Release
	chart   Chart
	layers  values.Layers
	// written holds the stored values and Pre Run's. All that follows calls them the customer's.
	written merged
	// customer is the written values without those that cannot be rendered here.
	customer values.Tree
	// unsure means that the customer's values are not known, and templated lists the paths that are left out of them.
	unsure    bool
	templated []string
	// stopped means that a render was not finished, for want of time or turns.
	stopped bool
	// standInsUntried means that the search for stand-ins which the chart takes was cut short.
	standInsUntried bool
	// effective holds the values that the chart sees, origins their layers, and below what they would be
	// without the customer's.
	effective, below values.Tree
	origins          map[string]values.Origin
	leaves           []leaf
}

// partial reports whether a run would have values that these renders lack, so that a missing one proves nothing.
func (s *subject) partial() bool { return s.unsure || len(s.templated) > 0 }

// reported says whether there is a finding at a path already, which a second one would only repeat.
func (s *subject) reported(path values.Path) bool {
	if len(s.findings) == 0 || !s.wrote(path) {
		return false
	}
	at, value := s.atPath(path), s.atNode(s.written.document, s.written.entry(path), s.written.entry(path).value)
	return slices.ContainsFunc(s.findings, func(finding Finding) bool {
		return finding.Severity != Info && finding.Path == at.path && (at.has(finding) || value.has(finding))
	})
}

func (s *subject) atPath(path values.Path) place {
	at := s.written.atPath(path)
	// Whatever a reference holds, it is not the map or the list that the chart has there.
	switch valueAt(path, s.chart.Defaults).(type) {
	case values.Tree, []any:
		at.unknown = false
	}
	return at
}

// isStored reports whether the value at a path was written in stored values.
func (s *subject) isStored(path values.Path) bool {
	return s.wrote(path) && s.written.entry(path).in.isStored()
}

// whereToWrite names the place for a new value: Pre Run's variable, if that is where this cluster's values are.
func (s *subject) whereToWrite() string {
	if len(s.written.each) == 1 && s.written.each[0].Origin == values.Customer {
		return s.comp.Spec().ValuesVariable
	}
	return "the stored values"
}

// layered returns the target's charts with the layers that a fresh install would pass, the target's own last.
func (c *checker) layered(comp component.Name, target Target) (charts []Layered) {
	for _, step := range append(slices.Clip(target.OnTheWay), target.Step) {
		install := step.Install
		if comp == component.WA {
			install.Chosen = c.choices()
		}
		charts = append(charts, Layered{Chart: step.Chart, Layers: step.Recipe.Layers(install)})
	}
	return charts
}

// checkCharts checks the written values against the last of the charts, and in less depth against those before it.
func (c *checker) checkCharts(comp component.Name, release component.Release, charts []Layered, written merged,
	unsure bool,
) Preview {
	target := charts[len(charts)-1]
	s := &subject{
		checker: c, comp: comp, release: release, chart: target.Chart, layers: written.around, written: written,
	}
	preview := Preview{Chart: target.Chart, Release: release, Layers: s.layers, Written: written.tree, Unsure: unsure}
	preview.Stored = slices.DeleteFunc(slices.Clone(written.each), func(layer values.Layer) bool {
		return layer.Origin == values.Customer
	})
	s.customer = written.tree
	if !c.inRun {
		s.customer, s.templated = s.withoutTemplates()
	}
	s.unsure, preview.Runtime = unsure, slices.Concat(s.templated, written.unfilledPaths())

	var err error
	if preview.Effective, err = target.Effective(s.layers.Around(written.tree)); err != nil {
		if !c.valuesOnly {
			s.renderFailed(err)
		}
		preview.Effective = values.Tree{}
		return preview
	}
	if c.valuesOnly {
		return preview
	}
	preview.Origins = s.layers.Origins(written.each, preview.Effective)
	for choice, path := range target.Recipe.Paths {
		if choice != values.OverlayGate {
			preview.Runtime = append(preview.Runtime, path.String())
		}
	}
	for path, origin := range preview.Origins {
		if unsure && origin != values.Explicit {
			preview.Runtime = append(preview.Runtime, path)
		}
	}
	slices.Sort(preview.Runtime)
	preview.Runtime = slices.Compact(preview.Runtime)

	s.effective, s.origins = preview.Effective, preview.Origins
	if len(written.unfilled) > 0 {
		s.useStandIns()
		s.effective, _ = target.Effective(s.layers.Around(s.written.tree)) // It has the same shape as before.
	}
	s.merging()
	files := s.render()
	unknown := s.unknownKeys(files)
	s.idleNulls(unknown)
	if files != nil {
		preview.Workloads = s.objects(files)
		s.types(files)
		s.options(preview.Workloads)
		s.arrival(files)
		s.scheduling(preview.Workloads)
		for i, workload := range preview.Workloads {
			preview.Workloads[i].Name = s.asWritten(workload.Name)
			preview.Workloads[i].Pod.ServiceAccountName = s.asWritten(workload.Pod.ServiceAccountName)
		}
	}
	for _, step := range charts[:len(charts)-1] {
		on := *s
		on.chart, on.layers = step.Chart, step.Layers
		on.stepOnTheWay(unknown)
	}
	return preview
}

// choices are what a fresh install of the Workload Autoscaler would pass, by the settings and by what Pre Run is known to export.
func (c *checker) choices() map[values.Choice]any {
	known := map[string]string{}
	for _, name := range inputs.Names {
		if variable, ok := c.exported(name); ok {
			known[name] = variable.Value.String()
		}
	}
	options, _ := inputs.Parse(known) // Each problem has been reported, and leaves its option unset.
	chosen := options.NodeAgentChoices()
	chosen[values.NodeAgent] = c.EnableNodeAgent == nil || *c.EnableNodeAgent
	if class := cmp.Or(c.StorageClass, options.StorageClass); class != "" {
		chosen[values.StorageClass] = class
	}
	return chosen
}

// withoutTemplates takes out each leaf that holds {{ in a key or a string. Charts run values as templates, and that must not happen on the server.
func (s *subject) withoutTemplates() (kept values.Tree, removed []string) {
	var prune func(at values.Path, tree values.Tree) values.Tree
	prune = func(at values.Path, tree values.Tree) values.Tree {
		kept := make(values.Tree, len(tree))
		for _, key := range values.SortedKeys(tree) {
			child, isMap := tree[key].(values.Tree)
			switch {
			case isTemplate(key) || !isMap && holdsTemplate(tree[key]):
				removed = append(removed, at.Child(key).String())
				if !s.full(RuntimeValue) {
					s.add(s.atPath(at.Child(key)).finding(Info, RuntimeValue,
						"%.120s holds {{, which a chart may run as a template, so it is not rendered or checked here. The run checks it before it changes anything.", at.Child(key)))
				}
			case isMap:
				kept[key] = prune(at.Child(key), child)
			default:
				kept[key] = tree[key]
			}
		}
		return kept
	}
	return prune(nil, s.written.tree), removed
}

// isTemplate also counts a brace at the end, since a chart may join two values before it runs them.
func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.HasSuffix(text, "{")
}

func holdsTemplate(value any) bool {
	switch value := value.(type) {
	case string:
		return isTemplate(value)
	case []any:
		return slices.ContainsFunc(value, holdsTemplate)
	case values.Tree:
		for key, child := range value {
			if isTemplate(key) || holdsTemplate(child) {
				return true
			}
		}
	}
	return false
}
