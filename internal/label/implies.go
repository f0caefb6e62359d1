package label

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// And returns the selector that matches what both do.
func (s Selector) And(other Selector) Selector {
	switch {
	case other.Empty():
		return s
	case s.Empty():
		return other
	}
	return Selector{s.text + "," + other.text, slices.Concat(s.requirements, other.requirements)}
}

// Implies reports whether other matches all the labels that s matches, whatever clusters there are.
// A selector that contradicts itself implies only the empty one. Otherwise it would lie within every team's.
func (s Selector) Implies(other Selector) bool {
	if other.Empty() {
		return true
	}
	// Each term is about one key, so the keys can be judged one by one.
	terms := slices.Concat(s.requirements, other.requirements)
	judged := map[string]bool{}
	for _, term := range terms {
		key := term.Key()
		if judged[key] {
			continue
		}
		judged[key] = true
		allowed := slices.DeleteFunc(casesOf(key, terms), func(set labels.Set) bool { return s.refuses(key, set) })
		escapes := slices.ContainsFunc(allowed, func(set labels.Set) bool { return other.refuses(key, set) })
		if escapes || len(allowed) == 0 {
			return false
		}
	}
	return true
}

// casesOf returns every case of one label that some terms can tell apart: it is missing, it has a value that none
// of them names, or it has one that they name.
func casesOf(key string, terms labels.Requirements) []labels.Set {
	const unnamed = "?" // No selector can hold this.
	cases := []labels.Set{{}, {key: unnamed}}
	for _, term := range terms {
		if term.Key() != key {
			continue
		}
		for _, value := range term.ValuesUnsorted() {
			cases = append(cases, labels.Set{key: value})
		}
	}
	return cases
}

// refuses reports whether one of the terms about a key rules the labels out.
func (s Selector) refuses(key string, set labels.Set) bool {
	return slices.ContainsFunc(s.requirements, func(term labels.Requirement) bool {
		return term.Key() == key && !term.Matches(set)
	})
}
