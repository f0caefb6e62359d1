package check

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// This file traces something in a chart's output back to the value that caused it.

// blame returns the deepest of the customer's paths without which a fault goes away, or nil.
func (s *subject) blame(faulty func(map[string]string, error) bool) (path values.Path) {
	for tree := s.customer; len(tree) > 0; {
		keys := values.SortedKeys(tree)
		// The culprit is the first key that brings the fault back when the keys are put in one by one.
		unanswered := false
		fixes := func(kept int) bool {
			part := values.Tree{}
			for _, key := range keys[:kept] {
				part[key] = tree[key]
			}
			if path != nil {
				part = path.With(s.customer, part)
			}
			files, err := s.probe(s.layers.Around(part))
			unanswered = errors.Is(err, errNoAllowance)
			return !unanswered && !faulty(files, err)
		}
		if !fixes(0) {
			return path
		}
		culprit := sort.Search(len(keys)-1, func(i int) bool { return !fixes(i + 1) })
		if unanswered {
			return path
		}
		path = path.Child(keys[culprit])
		if list, isList := tree[keys[culprit]].([]any); isList && len(s.written.writersOf(path)) > 1 {
			return s.blameItem(path, list, faulty)
		}
		tree, _ = tree[keys[culprit]].(values.Tree)
	}
	return path
}

// blameItem goes on into a list that several texts have written, so that the fault is put in the right one.
func (s *subject) blameItem(path values.Path, list []any, faulty func(map[string]string, error) bool) values.Path {
	unanswered := len(list) == 0
	culprit := sort.Search(len(list)-1, func(i int) bool {
		files, err := s.probe(s.layers.Around(path.With(s.customer, list[:i+1])))
		unanswered = errors.Is(err, errNoAllowance)
		return unanswered || faulty(files, err)
	})
	if unanswered {
		return path
	}
	return path.Child(strconv.Itoa(culprit))
}

// blameObject is blame for a fault of one object.
func (s *subject) blameObject(object manifest.Object, faulty func(manifest.Object) bool) values.Path {
	return s.blame(func(files map[string]string, _ error) bool {
		objects, _ := readObjects(files, s.release.Namespace)
		return slices.ContainsFunc(objects, func(other manifest.Object) bool { return other.Kind == object.Kind && faulty(other) })
	})
}

// sourceOf finds the effective value that a chart fills a variable from, by its text and its name:
// controller.healthProbe.port for HEALTH_PROBE_PORT. It is nil if none fits.
func (s *subject) sourceOf(variable string, text any) values.Path {
	name := letters(variable)
	for _, leaf := range s.effectiveLeaves() {
		if strings.HasSuffix(leaf.letters, name) && fmt.Sprint(leaf.value) == fmt.Sprint(text) {
			return leaf.path
		}
	}
	return nil
}

// leaf is an effective value, with the letters of its path.
type leaf struct {
	path    values.Path
	letters string
	value   any
}

// effectiveLeaves lists them once, since each of a controller's options searches them.
func (s *subject) effectiveLeaves() []leaf {
	if s.leaves == nil {
		for path, value := range values.Leaves(s.effective) {
			s.leaves = append(s.leaves, leaf{path, letters(path.String()), value})
		}
	}
	return s.leaves
}

var punctuation = strings.NewReplacer("_", "", "-", "", ".", "")

// letters makes the spellings of one name alike, such as clusterName and CLUSTER_NAME.
func letters(name string) string { return punctuation.Replace(strings.ToLower(name)) }

// origins finds what the customer wrote that may have become a field of an object: the entries with the same value
// whose paths end most alike. A field that is missing has a nil value, and is found by its path alone.
func (d *document) origins(field values.Path, value any) (best []values.Path) {
	most := 1
	for _, found := range d.entries {
		alike := commonEnd(found.path, field)
		if alike < most || alike == most && len(best) == maxPerCode {
			continue
		}
		if own, _ := found.path.Lookup(d.tree); reflect.DeepEqual(own, value) || value == nil && alike > 1 {
			if alike > most {
				best, most = nil, alike
			}
			best = append(best, found.path)
		}
	}
	return best
}

// origin returns the first of origins, or nil.
func (d *document) origin(field values.Path, value any) values.Path {
	if best := d.origins(field, value); best != nil {
		return best[0]
	}
	return nil
}

// holding returns the customer's one path that has a value, or nil.
func (d *document) holding(value any) (only values.Path) {
	for path, own := range values.Leaves(d.tree) {
		if !isScalar(own) || fmt.Sprint(own) != fmt.Sprint(value) {
			continue
		}
		if only != nil {
			return nil
		}
		only = path
	}
	return only
}

// commonEnd counts the keys that two paths end in alike.
// Any index is like any other, since charts add entries of their own, but counts for nothing.
func commonEnd(a, b values.Path) (alike int) {
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; i, j = i-1, j-1 {
		if isIndex(a[i]) && isIndex(b[j]) {
			continue
		}
		if a[i] != b[j] {
			break
		}
		alike++
	}
	return alike
}

func isIndex(key string) bool {
	if key == "" || key[0] > '9' {
		return false
	}
	_, err := strconv.Atoi(key)
	return err == nil
}
