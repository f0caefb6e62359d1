package check

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// NeverRendered is a value that is among the effective ones, and that the chart leaves out of its objects.
const NeverRendered Code = "never-rendered"

// marker stands in for a value, to see whether the chart writes that out.
const marker = 48611.0

// arrival looks at each value with which the customer turns something off.
// Templates skip such a value, and all that depends on it.
func (s *subject) arrival(files map[string]string) {
	var missing []values.Path
	searched := false
	for path, value := range values.Leaves(s.customer) {
		lower := valueAt(path, s.below)
		turnsOff := !truthy(value) && truthy(lower) || value == 0.0 && lower == nil && s.chart.hasDefault(path)
		if !turnsOff || s.allowance <= 0 || s.reported(path) {
			continue
		}
		if (value == false || value == 0.0) && s.isDropped(path, files) {
			s.add(s.atPath(path).finding(Warning, NeverRendered, "Chart %s drops a false or zero value at %.120s, so it never reaches the pod, "+
				"and the default of the controller or of Kubernetes applies. %s", s.chart, path, s.wayToPass(path)))
			continue
		}
		if !searched {
			missing, searched = s.missingFrom(files), true
		}
		s.switchedOff(path, lower, missing)
	}
}

// isDropped reports whether the chart writes a value out, but takes this one for none at all.
func (s *subject) isDropped(path values.Path, files map[string]string) bool {
	marked, err := s.probe(s.layers.Around(path.With(s.customer, marker)))
	written := fmt.Sprint(marker)
	// A boolean that is a field of an object, and not text for the controller, is false when it is left out.
	isField := valueAt(path, s.customer) == false && outputHas(marked, ": "+written+"\n")
	return err == nil && outputHas(marked, written) && !isField && s.rendersAlike(path, nil, files)
}

func (s *subject) wayToPass(path values.Path) string {
	inQuotes := path.With(s.effective, fmt.Sprint(valueAt(path, s.customer)))
	if len(s.chart.Validate(inQuotes)) > len(s.chart.Validate(s.effective)) {
		return "Its schema takes no text here either, so choose another value or remove this."
	}
	return "Put it in quotes, which the chart passes on."
}

// missingFrom lists the strings that someone counts on, and that the output lacks: those from the cluster's record, and
// the customer's entries in a map such as annotations. A feature's own settings are often left in while it is off.
func (s *subject) missingFrom(files map[string]string) (missing []values.Path) {
	fromRecord := s.chart.Recipe.RecordPaths()
	looked := 0
	for path, value := range values.Leaves(s.layers.Around(s.customer)) {
		_, isFromRecord := fromRecord[path.String()]
		text, _ := value.(string)
		if text == "" || !isFromRecord && (!s.wrote(path) || s.chart.hasDefault(path)) {
			continue
		}
		if looked++; (isFromRecord || looked <= maxSearches) && !outputHas(files, text) {
			missing = append(missing, path)
		}
	}
	return missing
}

// maxSearches bounds how many of the customer's strings are looked for in the output.
const maxSearches = 200

// switchedOff reports each missing value that would arrive if the value at a path were as it is below.
func (s *subject) switchedOff(path values.Path, lower any, missing []values.Path) {
	if len(missing) == 0 {
		return
	}
	given := s.layers.Around(path.With(s.customer, lower))
	files, _ := s.probe(given) // One that fails has no output.
	for _, lost := range missing {
		if text, _ := valueAt(lost, given).(string); text == "" || !outputHas(files, text) {
			continue
		}
		field, fromRecord := s.chart.Recipe.RecordPaths()[lost.String()]
		isOrigin := func(layer values.Layer) bool { return layer.Origin == s.origins[lost.String()] }
		if fromRecord && !slices.ContainsFunc(s.written.each, isOrigin) {
			s.add(s.atPath(path).finding(Warning, NeverRendered, "The cluster's %s is not applied: with this %.120s, chart %s leaves %.120s out. "+
				"Remove this, or set that yourself on the object that takes its place.", field, path, s.chart, lost))
		} else {
			s.add(s.atPath(lost).finding(Warning, NeverRendered, "With your %.120s, chart %s leaves %.120s out of its objects. Remove one of the two.",
				path, s.chart, lost))
		}
	}
}

func (c Chart) hasDefault(path values.Path) bool {
	_, found := path.Lookup(c.Defaults)
	return found
}

// truthy is the test of a template's if and with.
func truthy(value any) bool {
	switch reflected := reflect.ValueOf(value); reflected.Kind() {
	case reflect.Invalid:
		return false
	case reflect.Map, reflect.Slice:
		return reflected.Len() > 0
	default:
		return !reflected.IsZero()
	}
}
