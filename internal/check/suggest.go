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

// stray is an unknown key, with the known paths that fit it best.
type stray struct {
	path values.Path
	fits []values.Path
	// meant is set if there is just one, and it is for the same workload.
	meant values.Path
}

// knownKey is a path that the chart has a default for, or that a template names.
type knownKey struct {
	path  values.Path
	usual any
	reads *helmchart.Reads
}

func (c Chart) knownKeys() iter.Seq[knownKey] {
	return knownKey{usual: c.Defaults, reads: c.Reads}.descendants()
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
	known := slices.Collect(c.knownKeys())
	if whole := explain(known, path, value, false); whole.fits != nil {
		return []stray{whole}
	}
	// What is under the chart's own name or "controller" is the controller's.
	// Any other unknown parent may be a feature or a workload that is gone.
	key := letters(path[len(path)-1])
	orphans := key != controllerKey && key != letters(c.Name)
	var inner []stray
	children, _ := value.(values.Tree)
	for _, key := range values.SortedKeys(children)[:min(len(children), maxPerCode)] {
		inner = append(inner, explain(known, path.Child(key), children[key], orphans))
	}
	if slices.ContainsFunc(inner, func(found stray) bool { return found.fits != nil }) {
		return inner
	}
	return []stray{{path: path}}
}

// explain finds the known paths that take the fewest changes to reach: a respelling, and levels added or left out.
func explain(known []knownKey, written values.Path, value any, orphan bool) stray {
	found, least, sections := stray{path: written}, 0, workloadSections(known)
	for _, candidate := range known {
		if slices.Equal(candidate.path, written) {
			continue
		}
		if candidate.path.String() == written.String() {
			return stray{written, []values.Path{candidate.path}, candidate.path}
		}
		cost, fits := costOfMove(written, candidate.path, orphan, sections)
		switch {
		case !fits || !candidate.takes(value):
		case found.fits == nil || cost < least:
			found.fits, least = []values.Path{candidate.path}, cost
		case cost == least:
			found.fits = append(found.fits, candidate.path)
		}
	}
	if len(found.fits) == 1 && sections.ownerOf(written) == sections.ownerOf(found.fits[0]) {
		found.meant = found.fits[0]
	}
	return found
}

func costOfMove(written, known values.Path, orphan bool, sections sections) (cost int, fits bool) {
	key, knownKey := written[len(written)-1], known[len(known)-1]
	from, to := written[:len(written)-1], known[:len(known)-1]
	cost, near := keyDistance(key, knownKey)
	moves := max(len(from), len(to)) - min(len(from), len(to))
	switch {
	case !near:
		return 0, false
	case slices.Equal(from, to):
		return cost, true
	case strings.HasPrefix(knownKey, "enable") && !isCompound(knownKey):
		return 0, false // It would switch something else on or off.
	case orphan:
		// Only a name of several words means the same under another parent, and a workload's own settings never do.
		return 3 * (len(from) + len(to)), cost == 0 && isCompound(key) && len(to) > 0 && !sections[to[len(to)-1]]
	case !isSubsequence(from, to) && !isSubsequence(to, from):
		return 0, false // A move from one known parent to another would change the meaning.
	}
	return cost + 3*moves, cost == 0 || min(len(key), len(knownKey)) >= 6
}

func isCompound(key string) bool { return key != strings.ToLower(key) }

// controllerKey is what charts call the section of their main workload, whose settings may be at the root as well.
const controllerKey = "controller"

// sections holds the keys under which a chart keeps the settings of one workload.
type sections map[string]bool

func workloadSections(known []knownKey) sections {
	found := sections{}
	for _, each := range known {
		if len(each.path) > 1 && slices.Contains([]string{"resources", "tolerations", "nodeSelector", "affinity"}, each.path[len(each.path)-1]) {
			found[each.path[len(each.path)-2]] = true
		}
	}
	return found
}

// ownerOf names the workload that the key at a path is for, or "" for the controller.
func (s sections) ownerOf(path values.Path) string {
	for _, key := range path[:len(path)-1] {
		if s[key] && key != controllerKey {
			return key
		}
	}
	return ""
}

// advice follows the sentence that says that the key is unknown.
func (s stray) advice() string {
	switch {
	case s.meant != nil && s.meant.String() == s.path.String():
		return " Dots do not nest in a values file: give each key a level of its own."
	case s.meant != nil:
		return ""
	case len(s.fits) == 1:
		return " The chart has " + s.fits[0].String() + ", but that is for another workload."
	case len(s.fits) > 1:
		var paths []string
		for _, path := range s.fits[:min(len(s.fits), maxFitsNamed)] {
			paths = append(paths, path.String())
		}
		return " Several paths fit, so move it to the one that you mean: " + strings.Join(paths, ", ") + "."
	}
	return " Remove it, or look it up in the chart's values.yaml."
}

const maxFitsNamed = 8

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
