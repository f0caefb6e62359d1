package check

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/spelling"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// stray is an unknown key, with the path that was probably meant.
type stray struct{ path, meant values.Path }

// knownKey is a path that the chart has a default for, or that a template names.
type knownKey struct {
	path  values.Path
	usual any
	reads *helmchart.Reads
}

func (k knownKey) keys() []string {
	usual, _ := k.usual.(values.Tree)
	keys := slices.Collect(maps.Keys(usual))
	if k.reads != nil {
		keys = slices.AppendSeq(keys, maps.Keys(k.reads.Children))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (k knownKey) descendants() iter.Seq[knownKey] {
	return func(yield func(knownKey) bool) {
		usual, _ := k.usual.(values.Tree)
		for _, key := range k.keys() {
			child := knownKey{k.path.Child(key), usual[key], k.reads.Child(key)}
			if !yield(child) {
				return
			}
			for descendant := range child.descendants() {
				if !yield(descendant) {
					return
				}
			}
		}
	}
}

// takes reports whether a value would make sense at the key.
func (k knownKey) takes(value any) bool {
	own, isMap := value.(values.Tree)
	usual, usuallyMap := k.usual.(values.Tree)
	if value != nil && k.usual != nil && isMap != usuallyMap {
		return false
	}
	if len(own) == 0 || len(usual) == 0 || k.reads != nil && k.reads.Whole {
		return true
	}
	known := k.keys()
	return slices.ContainsFunc(known, func(key string) bool { _, ok := own[key]; return ok }) ||
		len(own) <= maxPerCode && slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(key string) bool { return spelling.Nearest(key, known) != "" })
}

// strays explains an unknown key: as a whole if it can, and otherwise by those keys under it that belong elsewhere.
func (c Chart) strays(path values.Path, value any) []stray {
	known := slices.Collect(knownKey{usual: c.Defaults, reads: c.Reads}.descendants())
	if meant := meantPath(known, path, value, false); meant != nil {
		return []stray{{path, meant}}
	}
	var inner []stray
	children, _ := value.(values.Tree)
	for _, key := range slices.Sorted(maps.Keys(children))[:min(len(children), maxPerCode)] {
		inner = append(inner, stray{path.Child(key), meantPath(known, path.Child(key), children[key], true)})
	}
	if slices.ContainsFunc(inner, func(found stray) bool { return found.meant != nil }) {
		return inner
	}
	return []stray{{path, nil}}
}

// meantPath returns the known path that takes the fewest changes to reach: a respelling, and levels added or left out.
// A move from one known parent to another would change the meaning, so it is offered only for an orphan, whose parent is unknown too.
func meantPath(known []knownKey, written values.Path, value any, orphan bool) (meant values.Path) {
	least := 0
	for _, candidate := range known {
		if candidate.path.String() == written.String() {
			return candidate.path
		}
		cost, near := keyDistance(written[len(written)-1], candidate.path[len(candidate.path)-1])
		if !near || !candidate.takes(value) {
			continue
		}
		from, to := written[:len(written)-1], candidate.path[:len(candidate.path)-1]
		moves := max(len(from), len(to)) - min(len(from), len(to))
		if !isSubsequence(from, to) && !isSubsequence(to, from) {
			if !orphan || cost > 0 {
				continue
			}
			moves = len(from) + len(to)
		}
		if moves > 0 && cost > 0 && min(len(written[len(written)-1]), len(candidate.path[len(candidate.path)-1])) < 6 {
			continue
		}
		if cost += 3 * moves; meant == nil || cost < least {
			meant, least = candidate.path, cost
		}
	}
	return meant
}

// keyDistance also takes two keys with one long stem, such as replicas and replicaCount, for each other.
func keyDistance(written, known string) (int, bool) {
	if distance, near := spelling.Distance(written, known); near {
		return distance, true
	}
	const shortestStem, cost = 7, 4
	stem := func(key string) string { return strings.TrimSuffix(strings.TrimSuffix(key, "Count"), "s") }
	a, b := stem(written), stem(known)
	return cost, min(len(a), len(b)) >= shortestStem && (a == b || a+"Name" == b || b+"Name" == a)
}

func isSubsequence(short, long values.Path) bool {
	for _, key := range long {
		if len(short) > 0 && short[0] == key {
			short = short[1:]
		}
	}
	return len(short) == 0
}
