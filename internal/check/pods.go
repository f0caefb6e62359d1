package check

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
)

// NothingRuns means that the values leave a workload with no pods, or a chart with no workload.
const NothingRuns Code = "nothing-runs"

func hasPods(object manifest.Object) bool { return object.Workload != nil }

func isScaledToZero(object manifest.Object) bool {
	return hasPods(object) && object.Workload.Replicas != nil && *object.Workload.Replicas == 0
}

// nothingRuns reports a workload that the customer's values scale to zero, or that they leave no workload at all.
func (s *subject) nothingRuns(objects []manifest.Object) {
	if !slices.ContainsFunc(objects, hasPods) {
		path := s.blame(func(files map[string]string, _ error) bool {
			objects, _ := readObjects(files, s.release.Namespace)
			return !slices.ContainsFunc(objects, hasPods)
		})
		if path != nil {
			s.add(s.atPath(path).finding(Warning, NothingRuns, "With this %.120s, chart %s has no workload, so nothing will run. Remove it.", path, s.chart))
		}
	}
	for _, object := range objects {
		if !isScaledToZero(object) {
			continue
		}
		if path := s.blameObject(object, isScaledToZero); path != nil && !s.reported(path) {
			s.add(s.atPath(path).finding(Warning, NothingRuns, "%.120s leaves the %s with no pods, so nothing will run in it, "+
				"although an install succeeds. Set 1 or more, unless you mean to pause it.", path, object.Kind))
		}
	}
}
