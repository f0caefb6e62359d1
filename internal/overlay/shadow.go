package overlay

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
)

// maxShadowWork bounds the comparisons of one search, which can grow exponentially. Past it, nothing more is reported.
const maxShadowWork = 5_000_000

// absent stands for a label that an instance does not have, and unnamed for a value that no requirement names.
// Neither is a valid label value.
const absent, unnamed = "<absent>", "<unnamed>"

// Shadowed warns of each overlay that can never have an effect, since others win wherever it matches. With only set,
// it reports those that this overlay has a part in. crd tells which Karpenter that is, and may be nil.
func (s Set) Shadowed(only string, crd *Definition) (findings []check.Finding) {
	search := shadowSearch{set: s, everything: s.everyInstance(), dropped: map[string]bool{}, work: maxShadowWork}
	// An overlay that may be dropped for a conflict cannot be counted on to win.
	for pair := range s.conflicts("") {
		search.dropped[pair.dropped] = true
	}
	for _, name := range s.Names() {
		winners := search.winnersOver(s[name], crd.beforeGte())
		if len(winners) == 0 || only != "" && only != name && !slices.Contains(winners, only) {
			continue
		}
		findings = append(findings, check.Finding{Code: Shadowed, Severity: check.Warning, Path: "spec.weight", Message: fmt.Sprintf(
			"NodeOverlay %s never has an effect: on every instance that it matches, it loses by weight to %.400s. Change the weights or the requirements, or delete it.",
			name, strings.Join(winners, " or "))})
	}
	return findings
}

// instances has, for each key, the values that some instances may have.
type instances map[string][]string

// everyInstance has a value from each class that the requirements can tell apart.
func (s Set) everyInstance() instances {
	all := instances{}
	for _, spec := range s {
		for _, requirement := range spec.Requirements {
			found := []string{absent, unnamed}
			for _, value := range requirement.Values {
				found = append(found, value)
				if number, err := strconv.ParseInt(value, 10, 64); err == nil {
					found = append(found, strconv.FormatInt(number-1, 10), strconv.FormatInt(number+1, 10))
				}
			}
			all[requirement.Key] = append(all[requirement.Key], found...)
		}
	}
	for key, found := range all {
		slices.Sort(found)
		all[key] = slices.Compact(found)
	}
	all[capacityTypeKey] = capacityTypes
	return all
}

type shadowSearch struct {
	set        Set
	everything instances
	dropped    map[string]bool
	work       int
}

// winnersOver names the overlays that between them take every effect of a spec, or none if it keeps some.
func (s *shadowSearch) winnersOver(spec Spec, lighterCapacityWins bool) (winners []string) {
	var contests []func(Spec) bool
	if spec.prices() {
		contests = append(contests, func(other Spec) bool { return other.prices() && other.weight() > spec.weight() })
	}
	for resource := range spec.Capacity {
		contests = append(contests, func(other Spec) bool {
			_, sets := other.Capacity[resource]
			return sets && other.weight() != spec.weight() && other.weight() < spec.weight() == lighterCapacityWins
		})
	}
	own, matchesAny := s.narrow(instances{}, spec.Requirements)
	if !matchesAny {
		return nil
	}
	for _, beats := range contests {
		rivals := slices.DeleteFunc(s.set.Names(), func(name string) bool {
			return s.dropped[name] || !beats(s.set[name]) || !s.meets(own, name)
		})
		if !s.covered(own, rivals) {
			return nil
		}
		winners = append(winners, rivals...)
	}
	slices.Sort(winners)
	return slices.Compact(winners)
}

// covered reports whether each of some instances is matched by one of the rivals.
func (s *shadowSearch) covered(some instances, rivals []string) bool {
	first := slices.IndexFunc(rivals, func(name string) bool { return s.meets(some, name) })
	if first < 0 {
		return false
	}
	// What fails one of this rival's requirements is left to the others.
	for _, requirement := range s.set[rivals[first]].Requirements {
		inside, outside := s.split(some, requirement)
		if s.work < 0 || len(outside[requirement.Key]) > 0 && !s.covered(outside, rivals[first+1:]) {
			return false
		}
		some = inside
	}
	return true
}

func (s *shadowSearch) meets(some instances, name string) bool {
	_, meets := s.narrow(some, s.set[name].Requirements)
	return meets
}

// narrow returns the instances that meet all the requirements, and whether there are any.
func (s *shadowSearch) narrow(some instances, requirements []Requirement) (instances, bool) {
	for _, requirement := range requirements {
		if some, _ = s.split(some, requirement); len(some[requirement.Key]) == 0 {
			return nil, false
		}
	}
	return some, true
}

// split parts instances by a requirement. A key that they lack may have any value.
func (s *shadowSearch) split(some instances, requirement Requirement) (inside, outside instances) {
	key := requirement.Key
	possible, narrowed := some[key]
	if !narrowed {
		possible = s.everything[key]
	}
	if s.work -= 10*(1+len(some)) + len(possible)*(4+len(requirement.Values)); s.work < 0 {
		return nil, nil
	}
	inside, outside = maps.Clone(some), maps.Clone(some)
	inside[key], outside[key] = nil, nil
	for _, value := range possible {
		if value == absent && requirement.matches(nil) || value != absent && requirement.matches(map[string]string{key: value}) {
			inside[key] = append(inside[key], value)
		} else {
			outside[key] = append(outside[key], value)
		}
	}
	return inside, outside
}
