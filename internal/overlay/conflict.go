package overlay

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
)

// maxConflicts bounds a list that could otherwise grow with the square of the overlays.
const maxConflicts = 50

// offeringKeys tell the offerings of one instance type apart. Capacity is settled for the type, so they do not keep two overlays from meeting.
var offeringKeys = []string{capacityTypeKey, "topology.kubernetes.io/zone", "topology.k8s.aws/zone-id"}

// Conflicts warns of each pair of equal weight that could meet on an instance. With only set, it looks at that overlay's pairs alone.
func (s Set) Conflicts(only string) (findings []check.Finding) {
	for pair := range s.conflicts(only) {
		findings = append(findings, check.Finding{Code: Conflict, Severity: check.Warning, Path: "spec.weight", Message: fmt.Sprintf(
			"NodeOverlays %s and %s have the same weight, and can both set %s of one instance. Karpenter would then drop %[1]s whole, in every NodePool. Give them different weights.",
			pair.dropped, pair.kept, pair.over)})
		if len(findings) == maxConflicts {
			break
		}
	}
	return findings
}

// conflict is two overlays, and what they can both set.
type conflict struct{ dropped, kept, over string }

func (s Set) conflicts(only string) iter.Seq[conflict] {
	return func(yield func(conflict) bool) {
		names := s.Names()
		for i, dropped := range names {
			for _, kept := range names[i+1:] {
				if only != "" && only != dropped && only != kept {
					continue
				}
				if over := contested(s[dropped], s[kept]); over != "" && !yield(conflict{dropped, kept, over}) {
					return
				}
			}
		}
	}
}

// contested returns what two overlays of equal weight can both set, or "".
func contested(a, b Spec) string {
	if a.weight() != b.weight() {
		return ""
	}
	both := slices.Concat(a.Requirements, b.Requirements)
	if a.prices() && b.prices() && satisfiable(both, nil) {
		return "the price"
	} else if resource := sharedResource(a, b); resource != "" && satisfiable(both, offeringKeys) {
		return "the capacity " + resource
	}
	return ""
}

func sharedResource(a, b Spec) string {
	for _, resource := range slices.Sorted(maps.Keys(a.Capacity)) {
		if _, shared := b.Capacity[resource]; shared {
			return resource
		}
	}
	return ""
}

// satisfiable reports whether some labels would meet all the requirements, but for those on the ignored keys.
func satisfiable(requirements []Requirement, ignored []string) bool {
	byKey := map[string][]Requirement{}
	for _, requirement := range requirements {
		if !slices.Contains(ignored, requirement.Key) {
			byKey[requirement.Key] = append(byKey[requirement.Key], requirement)
		}
	}
	for key, onKey := range byKey {
		meets := func(value string) bool { return matchAll(onKey, map[string]string{key: value}) }
		// Every instance has a capacity type, and there are only three.
		if key == capacityTypeKey && !slices.ContainsFunc(capacityTypes, meets) || !matchAll(onKey, nil) && !slices.ContainsFunc(witnesses(onKey), meets) {
			return false
		}
	}
	return true
}

// witnesses returns values among which one meets the requirements on a key, if any value does.
func witnesses(onKey []Requirement) []string {
	var lowest int64
	excluded := 0
	for _, requirement := range onKey {
		switch requirement.Operator {
		case "In":
			return requirement.Values
		case "Gt", "Gte":
			lowest = max(lowest, requirement.bound())
		case "NotIn":
			excluded += len(requirement.Values)
		}
	}
	var numbers []string
	for step := range min(int64(excluded)+2, math.MaxInt64-lowest) {
		numbers = append(numbers, strconv.FormatInt(lowest+step, 10))
	}
	return numbers
}
