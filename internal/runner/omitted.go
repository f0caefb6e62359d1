package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// warnOfOmitted names the objects that the values ask for, and that the chart leaves out in silence because the
// cluster lacks their API. One that the chart would add by itself where it can is nothing to warn of.
func (r *runner) warnOfOmitted(ctx context.Context, s *step) {
	if len(s.customer) == 0 {
		return
	}
	missing := slices.DeleteFunc(s.change.Chart.AskedAPIs(), s.release.HasAPI)
	omitted := s.objectsOfAPIs(ctx, missing, s.change.Values)
	if len(omitted) > 0 && !s.KeepLiveValues {
		unasked := byID(s.objectsOfAPIs(ctx, missing, s.Layers.Around(values.Tree{})))
		omitted = slices.DeleteFunc(omitted, func(object *kube.Object) bool { return unasked[idOf(object)] != nil })
	}
	for _, object := range omitted {
		r.out.Warn("%s is left out, since the cluster has no API %s. Install its CRD, and run the command again.",
			s.redactor.text(kube.Describe(object)), object.GetAPIVersion())
	}
}

// objectsOfAPIs returns the objects of some APIs that the chart would have if the cluster had those.
func (s *step) objectsOfAPIs(ctx context.Context, apis []string, given values.Tree) (objects []*kube.Object) {
	if len(apis) == 0 {
		return nil
	}
	present := byID(s.objects)
	files, _ := s.change.Chart.Render(ctx, s.Release, given, apis...) // It is only for a warning.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !helmchart.IsManifest(name) {
			continue
		}
		parsed, _ := kube.Parse(files[name])
		for _, object := range parsed {
			object.SetNamespace(cmp.Or(object.GetNamespace(), s.Release.Namespace))
			isOfAPI := func(api string) bool { return strings.HasPrefix(api+"/", object.GroupVersionKind().Group+"/") }
			// A chart may also ask in order to choose between two versions of an object.
			if slices.ContainsFunc(apis, isOfAPI) && present[idOf(object)] == nil {
				objects = append(objects, object)
			}
		}
	}
	return objects
}
