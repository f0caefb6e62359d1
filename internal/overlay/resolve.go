package overlay

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Outcome is what becomes of one offering of one instance type.
type Outcome struct {
	Price float64
	// PricedBy is the overlay that wins, or "" if none sets a price.
	PricedBy string
	Capacity map[string]Amount
	// Matching lists the overlays that match, in the order that Karpenter takes them. Dropped are those of them that it would discard for a conflict.
	Matching, Dropped []string
}

// Amount is an extended resource, with the overlay that sets it.
type Amount struct{ Quantity, SetBy string }

// Resolve applies the overlays to an instance with these labels and this price. crd tells which Karpenter that is, and may be nil.
func (s Set) Resolve(labels map[string]string, price float64, crd *Definition) Outcome {
	outcome := Outcome{Price: price, Capacity: map[string]Amount{}, Matching: []string{}, Dropped: []string{}}
	// The heaviest comes first, and of equals the last by name.
	names := s.Names()
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(s[b].weight(), s[a].weight()), cmp.Compare(b, a)) })
	var accepted []Spec
	for _, name := range names {
		spec := s[name]
		if !matchAll(spec.Requirements, labels) {
			continue
		}
		outcome.Matching = append(outcome.Matching, name)
		if slices.ContainsFunc(accepted, func(other Spec) bool {
			return other.weight() == spec.weight() && (other.prices() && spec.prices() || sharedResource(other, spec) != "")
		}) {
			outcome.Dropped = append(outcome.Dropped, name)
			continue
		}
		accepted = append(accepted, spec)
		// Adjustments never stack.
		if spec.prices() && outcome.PricedBy == "" {
			outcome.Price, outcome.PricedBy = spec.adjust(price), name
		}
		for resource, written := range spec.Capacity {
			if _, set := outcome.Capacity[resource]; !set || crd.beforeGte() {
				outcome.Capacity[resource] = Amount{strings.Trim(string(written), `"`), name}
			}
		}
	}
	return outcome
}

func (s Spec) adjust(price float64) float64 {
	text, percent := strings.CutSuffix(*cmp.Or(s.Price, s.PriceAdjustment), "%")
	number, _ := strconv.ParseFloat(text, 64) // It was checked when it was saved.
	switch {
	case s.Price != nil:
		return number
	case percent:
		return max(price*(1+number/100), 0)
	}
	return max(price+number, 0)
}

func matchAll(requirements []Requirement, labels map[string]string) bool {
	return !slices.ContainsFunc(requirements, func(requirement Requirement) bool { return !requirement.matches(labels) })
}

func (r Requirement) matches(labels map[string]string) bool {
	value, has := labels[r.Key]
	switch r.Operator {
	case "In":
		return has && slices.Contains(r.Values, value)
	case "NotIn":
		return !has || !slices.Contains(r.Values, value)
	case "Exists":
		return has
	case "DoesNotExist":
		return !has
	}
	number, err := strconv.ParseInt(value, 10, 64)
	order := cmp.Compare(number, r.bound())
	return err == nil && (order > 0 && strings.HasPrefix(r.Operator, "Gt") || order < 0 && strings.HasPrefix(r.Operator, "Lt") || order == 0 && strings.HasSuffix(r.Operator, "e"))
}

func (r Requirement) bound() int64 {
	bound, _ := strconv.ParseInt(strings.Join(r.Values, ""), 10, 64) // It was checked when it was saved.
	return bound
}
