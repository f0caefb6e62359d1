package check

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// UnknownKey is a key that no template reads.
const UnknownKey Code = "unknown-key"

// unknownKeys reports the customer's keys that the chart ignores, and returns them.
func (s *subject) unknownKeys(files map[string]string) []values.Path {
	unread := s.unread(s.customer, files)
	for _, path := range unread {
		// A key that only holds an anchor for others is there on purpose.
		if at, ok := s.written.byPath[pathKey(path)]; s.full(UnknownKey) || ok && s.written.entries[at].value.Anchor != "" {
			continue
		}
		if strings.HasSuffix(path[len(path)-1], values.AppendMark) && !s.isStored(path) {
			s.add(s.atPath(path).finding(Warning, UnknownKey, "No template of chart %s reads %.120s: "+
				"a + adds to a list only in stored values. Move it there, or write the whole list.", s.chart, path))
			continue
		}
		value, _ := path.Lookup(s.customer)
		for _, stray := range s.chart.strays(path, value) {
			s.add(s.atPath(stray.path).finding(Warning, UnknownKey, "No template of chart %s reads %.120s, so it has no effect.%s", s.chart, stray.path, stray.advice()).suggesting(stray.meant.String()))
		}
	}
	return unread
}

// suspect is a key that no template names.
// If it has a default, which a chart may have misspelt or outgrown, it differs from that.
type suspect struct {
	path values.Path
	// handed means that a map around it is passed to something that may read it unseen.
	handed bool
}

func (s suspect) parent() values.Path { return s.path[:len(s.path)-1] }

// unread returns the outermost keys of own whose values change nothing. files is the chart's output as things stand, or nil if it has none.
func (s *subject) unread(own values.Tree, files map[string]string) (unread []values.Path) {
	suspects := findSuspects(nil, own, s.chart.Defaults, s.chart.Reads, false)
	if len(suspects) == 0 {
		return nil
	}
	given := s.layers.Around(s.customer)
	// changes reports whether other values at the paths give other output, and whether that could be found out.
	changes := func(paths ...values.Path) (changed, known bool) {
		if files == nil || s.allowance <= 0 {
			return false, false
		}
		altered := alteredAt(given, paths)
		output, err := s.probe(altered)
		return err != nil || !maps.Equal(output, files), !errors.Is(err, errNoAllowance)
	}
	// Many suspects share a parent.
	used := map[string]bool{}
	inUse := func(parent values.Path) bool {
		key := pathKey(parent)
		if _, asked := used[key]; !asked {
			used[key] = s.inUse(parent, given, files)
		}
		return used[key]
	}
	var sift func(group []suspect)
	sift = func(group []suspect) {
		paths := make([]values.Path, len(group))
		for i, suspect := range group {
			paths[i] = suspect.path
		}
		switch changed, known := changes(paths...); {
		case known && changed && len(group) > 1:
			sift(group[:len(group)/2])
			sift(group[len(group)/2:])
		case !known || !changed:
			for _, suspect := range group {
				if len(unread) < maxPerCode && (!suspect.handed || known && inUse(suspect.parent())) {
					unread = append(unread, suspect.path)
				}
			}
		}
	}
	if suspects = outsideOpenMaps(suspects, changes); len(suspects) > 0 {
		sift(suspects)
	}
	if s.stopped {
		return nil // What made the render so long is read, though no template may name it.
	}
	return unread
}

// outsideOpenMaps leaves out the suspects in a map that takes any key, as labels do. One render shows that for all of them.
func outsideOpenMaps(suspects []suspect, changes func(...values.Path) (changed, known bool)) []suspect {
	siblings, open := map[string]int{}, map[string]bool{}
	for _, suspect := range suspects {
		parent := suspect.parent()
		key := pathKey(parent)
		if siblings[key]++; suspect.handed && siblings[key] == 2 {
			changed, known := changes(parent.Child("cloudpilot-console-probe"))
			open[key] = changed && known
		}
	}
	return slices.DeleteFunc(suspects, func(suspect suspect) bool { return open[pathKey(suspect.parent())] })
}

// inUse reports whether a map has any effect now. Under a feature that is off, no key of it has, and that proves nothing.
func (s *subject) inUse(path values.Path, given values.Tree, files map[string]string) bool {
	if len(path) == 0 {
		return true
	}
	if s.allowance <= 0 {
		return false
	}
	effective, err := s.chart.Effective(given)
	if err != nil {
		return false
	}
	whole, _ := path.Lookup(effective)
	// Booleans stay, since one of them may be the switch.
	output, err := s.probe(path.With(given, alter(whole, false)))
	return !errors.Is(err, errNoAllowance) && (err != nil || !maps.Equal(output, files))
}

func findSuspects(at values.Path, own, defaults values.Tree, reads *helmchart.Reads, handed bool) (suspects []suspect) {
	if reads != nil && reads.Whole {
		return nil
	}
	handed = handed || reads != nil && reads.Handed
	for _, key := range slices.Sorted(maps.Keys(own)) {
		usual, isDefault := defaults[key]
		ownMap, _ := own[key].(values.Tree)
		usualMap, usuallyMap := usual.(values.Tree)
		switch {
		case reads.Child(key) == nil && (!isDefault || !usuallyMap && !reflect.DeepEqual(own[key], usual)):
			suspects = append(suspects, suspect{at.Child(key), handed})
		case usuallyMap || usual == nil:
			suspects = append(suspects, findSuspects(at.Child(key), ownMap, usualMap, reads.Child(key), handed)...)
		}
	}
	return suspects
}

func alteredAt(given values.Tree, paths []values.Path) values.Tree {
	altered := values.Clone(given)
	for _, path := range paths {
		value, _ := path.Lookup(given)
		path.Set(altered, alter(value, true))
	}
	return altered
}

// alter returns a value of the same shape that differs in every leaf.
func alter(value any, booleans bool) any {
	const mark = "altered"
	switch value := value.(type) {
	case bool:
		return value != booleans
	case float64:
		return value + 1
	case string:
		return value + mark
	case []any:
		if len(value) == 0 {
			return []any{mark}
		}
		return slices.Concat(value, value[:1])
	case values.Tree:
		altered := values.Tree{}
		for key, child := range value {
			altered[key] = alter(child, booleans)
		}
		if len(value) == 0 {
			altered[mark] = mark
		}
		return altered
	}
	return mark
}
