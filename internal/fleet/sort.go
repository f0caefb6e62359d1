package fleet

import (
	"slices"
	"strings"
)

// Sort is the order of a list. A minus before it reverses it. Clusters that tie are ordered by name.
type Sort string

// The sorts.
const (
	ByName Sort = "name"
	// ByAttention starts with the cluster that has the gravest condition.
	ByAttention Sort = "attention"
	// BySeen starts with the clusters that were never seen, and then the one that was seen longest ago.
	BySeen Sort = "seen"
	// ByProvider orders by provider, and then by region.
	ByProvider Sort = "provider"
)

var sorts = []Sort{
	ByName, ByName.Reversed(), ByAttention, ByAttention.Reversed(),
	BySeen, BySeen.Reversed(), ByProvider, ByProvider.Reversed(),
}

// Reversed returns the opposite order.
func (s Sort) Reversed() Sort {
	if s == "" {
		s = ByName
	}
	if ascending, descends := s.split(); descends {
		return ascending
	}
	return "-" + s
}

func (s Sort) split() (ascending Sort, descends bool) {
	name, descends := strings.CutPrefix(string(s), "-")
	return Sort(name), descends
}

// byGravity lists the conditions from the mildest to the gravest.
var byGravity = []Condition{Ahead, Behind, Pending, Drifted, Silent, Unhealthy, Failed}

// healthOf is 0 when all is well. A condition lowers it by more than all milder ones together.
func healthOf(conditions []Condition) (health int) {
	for _, condition := range conditions {
		health -= 1 << slices.Index(byGravity, condition)
	}
	return health
}
