package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// RenderFailed means that the chart or its schema refuses the values.
	RenderFailed Code = "render-failed"
	// Unchecked means that the values were not checked, for want of a chart or of time.
	Unchecked Code = "unchecked"
)

// MaxTime is how long the renders of one check may take together.
const MaxTime = 5 * time.Second

// Finding out which key is unread or at fault takes further renders. They are paid for by the size of their output,
// which keeps any one check well under a second: about 60 with usual values, and a few with the largest.
const (
	renderAllowance = 1 << 20
	leastRenderCost = 16 << 10
	// stoppedRenderCost is that of a render that ran into a limit.
	stoppedRenderCost = renderAllowance / 4
	// maxRenderedBytes bounds what is parsed as objects.
	maxRenderedBytes = 256 << 10
)

var errNoAllowance = errors.New("no more renders are allowed")

// render returns the chart's files with the customer's values, or nil.
func (s *subject) render() map[string]string {
	if !s.unsure || len(s.customer) > 0 {
		for _, violation := range s.chart.Validate(s.effective) {
			// Values that are not known may add what a map lacks.
			_, isMap := valueAt(violation.Path, s.effective).(values.Tree)
			if s.unsure && (isMap || !s.isStored(violation.Path)) {
				continue
			}
			at := s.atPath(violation.Path)
			at.unknown = at.unknown && !violation.OfShape
			s.add(at.finding(Error, RenderFailed, "The schema of chart %s refuses %.120s: %s. Correct or remove it.",
				s.chart, violation.Path, s.excerpt(violation.Message, 200)))
		}
	}
	files, err := s.chart.Render(s.ctx, s.release, s.layers.Around(s.customer))
	if err != nil {
		s.renderFailed(err)
		return nil
	}
	s.allowance -= 4 * (sizeOf(files) - leastRenderCost)
	return files
}

// probe renders with other values, while the allowance lasts.
func (s *subject) probe(given values.Tree) (map[string]string, error) {
	if s.allowance <= 0 {
		return nil, errNoAllowance
	}
	files, err := s.chart.Render(s.ctx, s.release, given)
	if s.outOfTime() {
		return nil, errNoAllowance
	}
	if errors.As(err, new(helmchart.LimitError)) {
		s.allowance -= stoppedRenderCost
	}
	s.allowance -= max(sizeOf(files), 32*len(s.written.entries))
	return files, err
}

// outOfTime ends the check's renders, and says so, once its context has ended.
func (s *subject) outOfTime() bool {
	if s.ctx.Err() == nil {
		return false
	}
	s.allowance = 0
	s.stop(nil, fmt.Sprintf("a check has %s", MaxTime))
	return true
}

func (s *subject) stop(at values.Path, limit string) {
	s.stopped = true
	s.add(s.atPath(at).finding(Warning, Unchecked, "Chart %s takes too long to render, so these values were not "+
		"fully checked: %s. Look for a large number or list that the chart loops over.", s.chart, limit))
}

// outputHas reports whether a text is in any of a chart's objects.
func outputHas(files map[string]string, text string) bool {
	for name, content := range files {
		if helmchart.IsManifest(name) && strings.Contains(content, text) {
			return true
		}
	}
	return false
}

func sizeOf(files map[string]string) (size int) {
	for _, content := range files {
		size += len(content)
	}
	return max(size, leastRenderCost)
}

func (s *subject) renderFailed(err error) {
	if s.outOfTime() {
		return
	}
	path := s.blame(func(_ map[string]string, err error) bool { return err != nil })
	if errors.Is(err, helmchart.ErrTooLong) {
		s.stop(path, err.Error())
		return
	}
	fix := "Correct or remove this value; the chart's values.yaml shows what it takes."
	if path == nil {
		fix = "Add or correct the value that it names in " + s.whereToWrite() + "."
	}
	s.failure(path, "Chart %s does not render with these values: %s. %s", s.chart, s.excerpt(err.Error(), 400), fix)
}

// failure reports a render that failed because of a path, if any. Values that only a run has may mend it.
func (s *subject) failure(path values.Path, format string, args ...any) {
	switch {
	case !s.partial():
		s.add(s.atPath(path).finding(Error, RenderFailed, format, args...))
	case path != nil && s.unsure:
		s.add(s.atPath(path).finding(Warning, RenderFailed,
			format+" The values that are not known here were left out.", args...))
	case path != nil:
		s.add(s.atPath(path).finding(Warning, RenderFailed, format+" The values that hold {{ were left out.", args...))
	}
}

// stepOnTheWay checks a chart that an upgrade would pass through. reported holds the paths that the target does not read either.
func (s *subject) stepOnTheWay(reported []values.Path) {
	if len(s.customer) == 0 {
		return
	}
	files, err := s.probe(s.layers.Around(s.customer))
	if err != nil && !errors.Is(err, errNoAllowance) && !s.partial() && s.counts[RenderFailed] == 0 {
		s.add(s.atPath(nil).finding(Warning, RenderFailed, "An upgrade goes through chart %s, which does not render with these values: %s. Upgrade first, and then save them.",
			s.chart, s.excerpt(err.Error(), 400)))
	}
	for _, path := range s.unread(s.customer, files) {
		if !slices.ContainsFunc(reported, func(other values.Path) bool { return other.Contains(path) || path.Contains(other) }) {
			s.add(s.atPath(path).finding(Warning, UnknownKey, "An upgrade goes through chart %s, where no template reads %.120s. It takes effect only at a later step.", s.chart, path))
		}
	}
}

// excerpt shortens text that may quote a value. A run gets it whole, since a value that was cut could no longer be found and hidden.
func (c *checker) excerpt(text string, length int) string {
	if c.inRun {
		return text
	}
	return fmt.Sprintf("%.*s", length, plaintext.Collapse(text))
}
