package runner

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// valuesText returns the YAML that goes between the console's layers.
func (r *runner) valuesText(s *step) (string, error) {
	if !s.KeepLiveValues {
		return r.getenv(s.Component.Spec().ValuesVariable), nil
	}
	text, err := yaml.Marshal(s.release.revision(s.LiveRevision).Values)
	if err != nil {
		return "", fmt.Errorf("The values of release %s could not be read.", s.Release.Name)
	}
	return string(text), nil
}

// checkValues gives a component's values the checks of a save, and each of its steps what Helm is to be given.
// A step's customer stays nil if Helm must not be given them.
func (r *runner) checkValues(ctx context.Context, text string, steps []*step) []check.Finding {
	first := steps[0]
	given := check.Values{
		Component: first.Component, Release: first.Release, Text: text, Live: first.KeepLiveValues,
		Stored: first.Stored, Record: first.Record, References: r.references[first.Component],
	}
	if first.KeepLiveValues {
		given.Filled = stillFilled(first.release.history, first.release.revision(first.LiveRevision).Values)
	}
	for _, s := range steps {
		chart := check.Chart{Chart: s.change.Chart, Name: s.Chart.Name, Version: s.Chart.Version, Recipe: s.Chart.Recipe}
		given.Charts = append(given.Charts, check.Layered{Chart: chart, Layers: s.Layers})
	}
	resolved, findings := check.Run(ctx, given)
	for i, each := range resolved {
		s := steps[i]
		for _, filled := range each.Filled {
			r.out.Mask(filled.Texts(each.Written)...)
		}
		s.customer, s.Layers = each.Written, each.Layers
		s.change.Values = s.valuesAround(s.customer)
		s.change.NoteFilled(each.Filled)
	}

	last := steps[len(steps)-1]
	hidden := []values.Tree{orAsFarAsReadable(last.customer, text)}
	if last.customer == nil {
		for _, stored := range first.Stored {
			hidden = append(hidden, orAsFarAsReadable(nil, stored.Text))
		}
	}
	hide := last.redactorFor(hidden...)
	for _, text := range given.References {
		hide.add(text, maskedText)
	}
	r.out.Hide(hide.inKeys)
	for _, s := range steps {
		s.redactor = hide
	}
	return findings
}

// valuesAround returns what Helm is given for a step, with the customer's values in their place.
func (s *step) valuesAround(customer values.Tree) values.Tree {
	return s.change.Chart.ForHelm(s.Layers.Around(customer))
}

// valuesName says where the values between the console's layers come from.
func (r *runner) valuesName(s *step) string {
	variable := s.Component.Spec().ValuesVariable
	switch {
	case s.KeepLiveValues:
		return "the live values"
	case len(s.Stored) == 0:
		return "the values in " + variable
	case r.getenv(variable) == "":
		return "the stored values"
	}
	return "the stored values and those in " + variable
}

// longestReread keeps a text that was refused for its size from being parsed after all.
const longestReread = 64 << 10

// orAsFarAsReadable returns the values to hide. A text that was refused may still have keys that its findings name.
func orAsFarAsReadable(checked values.Tree, text string) values.Tree {
	if checked == nil && len(text) <= longestReread {
		_ = yaml.Unmarshal([]byte(text), &checked) // A finding about text that does not parse names no key.
	}
	return checked
}

// printFindings prints an error as a warning unless the step was refused.
func (r *runner) printFindings(s *step, findings []check.Finding, refused bool) {
	for _, finding := range findings {
		kind := protocol.Warning
		if finding.Severity == check.Info {
			kind = protocol.Note
		} else if finding.IsError() && refused {
			kind = protocol.Failure
		}
		where := textOf(s, finding)
		if s.KeepLiveValues {
			where = "The live values"
		} else if finding.Line > 0 {
			where += fmt.Sprintf(", line %d, column %d", finding.Line, finding.Column)
		}
		message := finding.Message
		if finding.MayQuoteValues() {
			message = s.redactor.text(message)
		}
		summary := strings.TrimSpace(fmt.Sprintf("%s: [%s] %s", where, finding.Code, finding.Path))
		r.out.Finding(kind, fmt.Sprintf("%s: %s [%s]", where, message, finding.Code), summary)
	}
}

// textOf names the text that a finding points into.
func textOf(s *step, finding check.Finding) string {
	switch {
	case finding.Set != "":
		return "Value set " + finding.Set
	case finding.Field == check.StoredField(s.Component), finding.Field == "" && len(s.Stored) > 0:
		return "Stored values"
	}
	return s.Component.Spec().ValuesVariable
}

// droppedValues lists the paths of the live values that the new layers do not bring back.
func droppedValues(live, customer values.Tree, layers values.Layers) (dropped []string) {
	for path, value := range values.Leaves(live) {
		if _, isEmptyMap := value.(values.Tree); isEmptyMap {
			continue
		}
		ours, set := path.Lookup(layers.Explicit)
		if !set {
			if _, edited := path.Lookup(customer); edited {
				continue
			}
			ours, set = path.Lookup(layers.Generated)
		}
		if !set || fmt.Sprint(ours) != fmt.Sprint(value) {
			dropped = append(dropped, path.String())
		}
	}
	return dropped
}
