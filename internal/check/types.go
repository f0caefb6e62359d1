package check

import (
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about a value that Kubernetes accepts, and that does not mean what it seems to.
const (
	WrongType Code = "wrong-type"
	WrongUnit Code = "wrong-unit"
)

var (
	// Days and longer are Prometheus's units.
	durationText = regexp.MustCompile(`^(\d+(\.\d+)?(ns|us|µs|ms|s|m|h|d|w|y))+$`)
	numberText   = regexp.MustCompile(`^-?\d*\.?\d+$`)
)

// types holds each of the customer's values to the type of its default. A difference that the chart's output
// does not show, such as "3" for 3, is no mistake.
func (s *subject) types(files map[string]string) {
	var walk func(at values.Path, own, defaults values.Tree)
	walk = func(at values.Path, own, defaults values.Tree) {
		for _, key := range values.SortedKeys(defaults) {
			path, value := at.Child(key), own[key]
			ownMap, isMap := value.(values.Tree)
			usualMap, usuallyMap := defaults[key].(values.Tree)
			switch {
			case isMap && usuallyMap:
				walk(path, ownMap, usualMap)
			case value == nil || value == "" || s.full(WrongType) || s.reported(path):
			default:
				if cause := s.typeMismatch(path, value, defaults[key], files); cause != "" {
					s.add(s.atPath(path).finding(Warning, WrongType, "The default of %.120s is %s", path, cause))
				}
			}
		}
	}
	walk(nil, s.customer, s.chart.Defaults)
}

// typeMismatch completes the sentence "The default is", or returns "" if the value will do.
func (s *subject) typeMismatch(path values.Path, value, usual any, files map[string]string) string {
	if !isScalar(value) {
		// Some charts take either, and then they do not print it in Go's own notation.
		if isScalar(usual) && outputHas(files, fmt.Sprint(value)) && truthy(value) {
			return "a single value, and the chart cannot write a list or a map in its place. Give one value."
		}
		return ""
	}
	text, usualText := fmt.Sprint(value), fmt.Sprint(usual)
	_, isNumber := value.(float64)
	_, usuallyNumber := usual.(float64)
	switch _, usuallyBoolean := usual.(bool); {
	case usuallyBoolean:
		return s.booleanMismatch(path, value, files)
	case !isScalar(usual) || isQuantity(path):
	case durationText.MatchString(usualText):
		if !durationText.MatchString(text) && text != "0" && value != false {
			return "a duration, " + usualText + ", and this is not one. Write a number with a unit: s, m or h."
		}
	case usuallyNumber || numberText.MatchString(usualText) && !isVersion(path):
		// Kubernetes takes a share or a port's name for some numbers.
		if !isNumber && !numberText.MatchString(strings.TrimSuffix(text, "%")) && path[len(path)-1] != "targetPort" {
			return "a number, " + usualText + ", and this is not one. Write a number, with no unit."
		}
	case value == true && usual != "true" && usual != "false":
		return "text, and this is a boolean. The chart's values.yaml says what it takes."
	}
	return ""
}

func (s *subject) booleanMismatch(path values.Path, value any, files map[string]string) string {
	meant, err := strconv.ParseBool(fmt.Sprint(value))
	_, isString := value.(string)
	switch {
	case err == nil && (meant || !isString):
	case isString && s.rendersAlike(path, true, files):
		return "a boolean, and this string counts as true, as any text does in a template. Write true or false, without quotes."
	case err != nil:
		return "a boolean, and this is not one. Write true or false."
	}
	return ""
}

// rendersAlike reports whether another value at a path gives the same output.
func (s *subject) rendersAlike(path values.Path, value any, files map[string]string) bool {
	output, err := s.probe(s.layers.Around(path.With(s.customer, value)))
	return err == nil && maps.Equal(output, files)
}

// isQuantity reports whether a path may hold an amount of CPU, whose m is not minutes.
func isQuantity(path values.Path) bool {
	return isAmount(path) || strings.Contains(letters(path.String()), "cpu")
}

func isVersion(path values.Path) bool {
	key := letters(path[len(path)-1])
	return strings.HasSuffix(key, "tag") || strings.HasSuffix(key, "version")
}

func isScalar(value any) bool {
	switch value.(type) {
	case bool, float64, string:
		return true
	}
	return false
}

func (s *subject) wrongUnit(found manifest.WrongUnit) {
	paths := s.written.origins(found.Path, found.Value)
	if only := s.written.holding(found.Value); paths == nil && only != nil {
		paths = []values.Path{only}
	}
	meant := "Did you mean " + found.Number + found.Unit + "?"
	if found.Unit == "" {
		meant = "Leave the unit out."
	} else if s.inRun {
		meant = "Did you mean the unit " + found.Unit + "?" // A run's output shows no value.
	}
	for _, path := range paths {
		s.add(s.atPath(path).finding(Warning, WrongUnit, "Kubernetes reads %.120s as %s. %s", path, found.Reading, meant))
	}
}
