package runner

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/adoption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// keepLiveNulls gives Helm the nulls that an adopted release runs with. ForHelm drops a null that removes no default,
// and here that could change the pods.
func (s *step) keepLiveNulls() {
	if !s.AsAdopted || s.customer == nil {
		return
	}
	given := s.Layers.Around(s.customer)
	for path, live := range values.Leaves(s.release.revision(s.LiveRevision).Values) {
		if wanted, found := path.Lookup(given); live == nil && found && wanted == nil {
			s.change.Values = path.With(s.change.Values, nil)
		}
	}
}

// keepsAdoptedValues reports whether an adopted release's chart would see the values that it has, although a run
// also spells out choices that are the chart's defaults.
func (s *step) keepsAdoptedValues() bool {
	if !s.AsAdopted {
		return false
	}
	live, errLive := s.change.Chart.Effective(s.release.revision(s.LiveRevision).Values)
	next, errNext := s.change.Chart.Effective(s.change.Values)
	return errLive == nil && errNext == nil && adoption.Same(normalized(live), normalized(next))
}
