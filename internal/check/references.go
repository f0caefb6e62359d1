package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// A save does not know what a reference holds. It renders the chart with a stand-in, and reports nothing about that.

// standInTrials bounds the renders that look for stand-ins which the chart takes.
const standInTrials = 16

// aboutKeys are the findings that hold whatever a reference is filled with.
var aboutKeys = []Code{UnknownKey, Overridden, RuntimeValue, StorageClassInValues, DigestPinned, ListReplaced}

// standIns lists what may take the place of the nth string that is not known, the likeliest first.
func (s *subject) standIns(n int) (candidates []any) {
	found := s.written.unfilled[n]
	with := func(text string) string {
		pieces := slices.Clone(found.pieces)
		for i, piece := range pieces {
			if piece.Form != "" {
				pieces[i].Text = text
			}
		}
		return values.Join(pieces)
	}
	candidates = []any{with(fmt.Sprintf("reference-%d", n)), with("1"), 1.0, true, nil}
	if isAmount(found.path) {
		candidates = candidates[1:]
	}
	if usual := valueAt(found.path, s.chart.Defaults); isScalar(usual) && usual != "" && !holdsTemplate(usual) {
		candidates = slices.Insert(candidates, 0, usual)
	}
	return candidates
}

// useStandIns puts a stand-in in the place of each string that is not known. One of the wrong type would keep an
// object from being read, and so hide its other faults. While there are faults, it therefore tries others.
func (s *subject) useStandIns() {
	s.customer, s.written.tree = values.Clone(s.customer), values.Clone(s.written.tree)
	use := func(path values.Path, value any) {
		path.Replace(s.customer, value)
		path.Replace(s.written.tree, value)
	}
	for n, found := range s.written.unfilled {
		use(found.path, s.standIns(n)[0])
	}
	fewest, faulty := s.faults()
	trials := 0
	for n, found := range s.written.unfilled {
		best := valueAt(found.path, s.written.tree)
		for _, candidate := range s.standIns(n)[1:] {
			if fewest == 0 || trials == standInTrials || faulty != nil && !slices.Contains(faulty, fmt.Sprint(best)) {
				break
			}
			use(found.path, candidate)
			trials++
			if count, quoted := s.faults(); count < fewest {
				best, fewest, faulty = candidate, count, quoted
			}
		}
		use(found.path, best)
	}
}

// faults weighs what is wrong with the rendered objects, and lists the values at fault. That is nil if there are no objects.
func (s *subject) faults() (weight int, faulty []string) {
	const unreadWorkload = 1000
	files, errRender := s.probe(s.layers.Around(s.customer))
	objects, errRead := readObjects(files, s.release.Namespace)
	if errRender != nil || errRead != nil {
		return math.MaxInt, nil
	}
	for _, object := range objects {
		for _, problem := range object.Problems {
			if weight, faulty = weight+1, append(faulty, fmt.Sprint(problem.Value)); object.Workload == nil {
				weight += unreadWorkload
			}
		}
	}
	return weight, faulty
}

// isUnfilled reports whether the string at a path has a part that is not known.
func (d *document) isUnfilled(path values.Path) bool {
	return slices.ContainsFunc(d.unfilled, func(found unfilled) bool { return slices.Equal(found.path, path) })
}

// unfilledPaths lists the leaves that hold a reference.
func (d *document) unfilledPaths() (paths []string) {
	for _, found := range d.unfilled {
		paths = append(paths, d.leafPath(found.path).String())
	}
	return paths
}
