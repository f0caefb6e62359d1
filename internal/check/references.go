package check

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// A save does not know what a reference holds. It renders the chart with a stand-in, and reports nothing about that.

// standInTrials bounds the renders that look for stand-ins which the chart takes.
const standInTrials = 16

// aboutKeys are the findings that hold whatever a reference is filled with.
var aboutKeys = []Code{
	UnknownKey, Overridden, RuntimeValue, StorageClassInValues, DigestPinned, ListReplaced, UnsafeText, AppendInvalid,
}

// standIns lists what may take the place of a string that is not known, the likeliest first. Each is text,
// as a run's is: only a chart that writes it without quotes makes a number or a boolean of it.
func (s *subject) standIns(found unfilled) (candidates []string) {
	with := func(standIn func(form string) string) string {
		pieces := slices.Clone(found.pieces)
		for i, piece := range pieces {
			if piece.Form != "" {
				pieces[i].Text = standIn(piece.Form)
			}
		}
		return values.Join(pieces)
	}
	always := func(text string) string { return with(func(string) string { return text }) }
	candidates = []string{with(standInFor), always("1"), always("true")}
	if isAmount(found.path) {
		candidates = candidates[1:]
	}
	if usual := valueAt(found.path, s.chart.Defaults); isScalar(usual) && usual != "" && !holdsTemplate(usual) {
		candidates = slices.Insert(candidates, 0, fmt.Sprint(usual))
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
	for _, found := range s.written.unfilled {
		use(found.path, s.standIns(found)[0])
	}
	fewest, faulty := s.faults()
	trials := 0
	for _, found := range s.written.unfilled {
		best := s.standIns(found)[0]
		for _, candidate := range s.standIns(found)[1:] {
			quotesIt := func(value string) bool { return strings.Contains(value, best) }
			if fewest == 0 || faulty != nil && !slices.ContainsFunc(faulty, quotesIt) {
				break
			}
			if trials == standInTrials || s.allowance <= 0 {
				s.standInsUntried = true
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

// faults weighs what is wrong with the rendered objects, and lists the values at fault.
// That list is nil if nothing was rendered.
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

// standInText starts the stand-in for a text, so that it is known wherever a chart puts it.
const standInText = "stand-in-"

// standInFor gives the same reference the same stand-in.
func standInFor(form string) string {
	return fmt.Sprintf("%s%08x", standInText, crc32.ChecksumIEEE([]byte(form)))
}

// asWritten puts each reference back in the place of its stand-in.
func (s *subject) asWritten(text string) string {
	for _, found := range s.written.unfilled {
		for _, piece := range found.pieces {
			if piece.Form != "" && strings.Contains(text, standInText) {
				text = strings.ReplaceAll(text, standInFor(piece.Form), fmt.Sprintf("%.80s", piece.Form))
			}
		}
	}
	return text
}

// add names each reference in a finding as it was written.
func (s *subject) add(finding Finding) {
	finding.Message = s.asWritten(finding.Message)
	s.checker.add(finding)
}

// comesFromStandIn reports whether a problem quotes a stand-in, or is with how a field compares to one.
func (s *subject) comesFromStandIn(problem manifest.Problem) bool {
	return slices.ContainsFunc(s.written.unfilled, func(found unfilled) bool {
		return commonEnd(found.path, problem.Other) > 1
	}) || strings.Contains(problem.Cause, standInText) ||
		isScalar(problem.Value) && strings.Contains(fmt.Sprint(problem.Value), standInText)
}

// namesReferenceBeside reports whether a problem at a path depends on a field beside it that holds a reference, as
// "tolerationSeconds needs effect: NoExecute" does.
func (s *subject) namesReferenceBeside(path values.Path, problem manifest.Problem) bool {
	return slices.ContainsFunc(s.written.unfilled, func(found unfilled) bool {
		parent, key := found.path[:len(found.path)-1], found.path[len(found.path)-1]
		return parent.Contains(path) && len(path) <= len(found.path) && strings.Contains(problem.Cause, " "+key+": ")
	})
}

// isStandIn reports whether a stand-in has this text.
func (s *subject) isStandIn(text string) bool {
	return slices.ContainsFunc(s.written.unfilled, func(found unfilled) bool {
		return valueAt(found.path, s.written.tree) == text
	})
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
