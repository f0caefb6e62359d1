package check

import (
	"context"
	"maps"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Profile finds where a chart and the profile that it was published with do not fit each other.
func Profile(ctx context.Context, slot values.Slot, chart Chart) []Finding {
	c, done := newChecker(ctx, "")
	defer done()
	comp, providers := component.NA, []values.Provider{values.Provider(slot)}
	if slot == values.WASlot {
		comp, providers = component.WA, []values.Provider{values.Universal, values.Azure, values.AWS, values.GCP, values.Scaleway}
	}
	for _, provider := range providers {
		s := &subject{
			checker: c, comp: comp, release: comp.Spec().DefaultRelease,
			chart: chart, written: merged{document: &document{}}, layers: chart.Recipe.Layers(fullInstall(provider)),
		}
		s.profile(slot)
	}
	return c.findings
}

// fullInstall sets every field and makes every choice, so that every path of the profile is used.
func fullInstall(provider values.Provider) values.Install {
	record := values.Record{}
	for _, field := range values.Fields {
		record[field] = "example"
	}
	record[values.CloudProvider] = string(provider)
	return values.Install{Record: record, ImageSource: "registry.example.com", Chosen: map[values.Choice]any{
		values.NodeAgent: true, values.Tracefs: true, values.StorageClass: "example", values.NodeAgentSelector: values.Tree{"example": "example"},
	}}
}

func (s *subject) profile(slot values.Slot) {
	given := s.layers.Around(nil)
	report := func(code Code, path values.Path, format string, args ...any) Finding {
		return place{path: path.String()}.finding(Warning, code, "charts.%s: "+format, append([]any{slot}, args...)...)
	}
	files, err := s.probe(given)
	if err != nil && s.allowance > 0 {
		s.add(report(RenderFailed, nil, "Chart %s does not render with the profile's values alone: %.400s. "+
			"Each cluster's values will have to supply what is missing.", s.chart, plaintext.Collapse(err.Error())))
	}
	for _, unread := range s.unread(given, files) {
		for path, value := range values.Leaves(unread.With(nil, valueAt(unread, given))) {
			if value != nil {
				s.add(report(UnknownKey, path, "The profile sets %s, and no template of chart %s reads it. Publish the chart with a profile that fits it.", path, s.chart))
			}
		}
	}
	for _, pattern := range s.chart.Recipe.UnmatchedImages {
		s.add(report(UnknownKey, values.Path{pattern}, "The profile looks for an image at %s, and chart %s has none there, so imageSource will not move it.", pattern, s.chart))
	}
	effective, err := s.chart.Effective(given)
	if err != nil {
		return
	}
	s.effective = effective
	objects, _ := readObjects(files, s.release.Namespace) // A save reports a file that cannot be read.
	for _, object := range objects {
		for _, found := range flawsIn(object, effective) {
			s.add(report(found.code, nil, "%s with the defaults of chart %s, which the container is unlikely to start with. "+
				"Publish another version, or have each cluster's values supply it%s.", found, s.chart, s.settingFor(found)))
		}
	}
	for _, violation := range s.chart.Validate(effective) {
		s.add(report(RenderFailed, violation.Path, "The schema of chart %s refuses %s with the profile's values: %.200s.", s.chart, violation.Path, violation.Message))
	}
	for path, value := range values.Leaves(effective) {
		for _, name := range values.Placeholders(value) {
			s.add(report(PlaceholderLiteral, path, "The default of %s in chart %s holds ${%s}, which the profile does not fill, so it stays as it is. Map it under placeholders in a profile, or override it in Pre Run.", path, s.chart, name))
		}
	}
}

func valueAt(path values.Path, tree values.Tree) any {
	value, _ := path.Lookup(tree)
	return value
}

// HasOverlayGate reports whether the profile's path for the NodeOverlay gate does anything in the chart.
func (c Chart) HasOverlayGate(ctx context.Context, provider values.Provider) bool {
	path, ok := c.Recipe.Paths[values.OverlayGate]
	if !ok {
		return false
	}
	given, release := c.Recipe.Layers(fullInstall(provider)).Around(nil), component.NA.Spec().DefaultRelease
	ctx, cancel := context.WithTimeout(ctx, MaxTime)
	defer cancel()
	on, errOn := c.Render(ctx, release, path.With(given, true))
	off, errOff := c.Render(ctx, release, path.With(given, false))
	if errOn != nil || errOff != nil {
		// The chart needs values that only a cluster has.
		return c.hasDefault(path)
	}
	return !maps.Equal(on, off)
}
