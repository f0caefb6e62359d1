package label

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// MaxSelectorBytes is the longest that a selector may be.
const MaxSelectorBytes = 2048

// Selector is a Kubernetes label selector. Its zero value is the empty one, which matches every cluster.
type Selector struct {
	text         string
	requirements labels.Requirements
}

// ParseSelector reads a selector such as "env=prod,team in (a,b)". A refusal gives the position of the mistake.
func ParseSelector(text string) (Selector, error) {
	if len(text) > MaxSelectorBytes {
		return Selector{}, refusal.Invalid.Errorf("A selector may have up to %d characters.", MaxSelectorBytes)
	}
	subject := fmt.Sprintf("The selector %.120q", text)
	if found := selectorFault(text); found != nil {
		return Selector{}, found.refuse(subject, text)
	}
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return Selector{}, refusal.Invalid.Errorf("%s cannot be read: %v.", subject, err)
	}
	return Selector{strings.TrimSpace(text), requirements}, nil
}

// String returns the selector as it was written.
func (s Selector) String() string { return s.text }

// Empty reports whether it matches every cluster, whatever the labels.
func (s Selector) Empty() bool { return len(s.requirements) == 0 }

// Requirements returns its terms, all of which have to hold.
func (s Selector) Requirements() labels.Requirements { return s.requirements }

// Matches reports whether some labels meet every term.
func (s Selector) Matches(set Set) bool {
	for _, requirement := range s.requirements {
		if !requirement.Matches(labels.Set(set)) {
			return false
		}
	}
	return true
}

// CutLabel returns, as key=value, a label that every match has, and the selector of the other terms.
// The label is "" if there is none.
func (s Selector) CutLabel() (label string, rest Selector) {
	for i, requirement := range s.requirements {
		if allowed := requirement.ValuesUnsorted(); len(allowed) == 1 && !negates(requirement) {
			others := slices.Delete(slices.Clone(s.requirements), i, i+1)
			return requirement.Key() + "=" + allowed[0], Selector{others.String(), others}
		}
	}
	return "", s
}

func negates(requirement labels.Requirement) bool {
	operator := requirement.Operator()
	return operator == selection.NotEquals || operator == selection.NotIn || operator == selection.DoesNotExist
}

// OptionalJSONPath is JSONPath for a query that takes NULL for the empty selector, and then reads no labels.
func (s Selector) OptionalJSONPath() *string {
	if s.Empty() {
		return nil
	}
	return new(s.JSONPath())
}

// JSONPath returns the selector as a predicate for PostgreSQL's @@ on a JSON object of labels.
func (s Selector) JSONPath() string {
	if s.Empty() {
		return "1 == 1"
	}
	terms := make([]string, len(s.requirements))
	for i, requirement := range s.requirements {
		// Keys and values hold no character that Go and JSON would quote differently.
		key := "$." + strconv.Quote(requirement.Key())
		tests := requirement.ValuesUnsorted()
		for j, value := range tests {
			tests[j] = key + " == " + strconv.Quote(value)
		}
		if len(tests) == 0 {
			tests = []string{"exists(" + key + ")"}
		}
		terms[i] = "(" + strings.Join(tests, " || ") + ")"
		if negates(requirement) {
			terms[i] = "!" + terms[i]
		}
	}
	return strings.Join(terms, " && ")
}
