package check

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about where pods can run.
const (
	TolerationsPartial  Code = "tolerations-partial"
	RedundantToleration Code = "redundant-toleration"
	NoEligibleNodes     Code = "no-eligible-nodes"
)

// SchedulingPaths are the value paths that decide where one workload runs. One that the chart lacks is nil.
type SchedulingPaths struct{ NodeSelector, Tolerations values.Path }

// SchedulingPaths finds the paths of each workload, by its name. It renders the chart once, with a marker in
// every value that is named nodeSelector or tolerations, and looks where the markers arrive.
func (c Chart) SchedulingPaths(ctx context.Context, release component.Release, given values.Tree) map[string]SchedulingPaths {
	ctx, cancel := context.WithTimeout(ctx, MaxTime)
	defer cancel()
	const mark = "cloudpilot-console.invalid/path-"
	var marked []values.Path
	for known := range c.knownKeys() {
		key := mark + strconv.Itoa(len(marked))
		switch known.path[len(known.path)-1] {
		case "nodeSelector":
			given, marked = known.path.With(given, values.Tree{key: "true"}), append(marked, known.path)
		case "tolerations":
			given, marked = known.path.With(given, []any{values.Tree{"key": key, "operator": "Exists"}}), append(marked, known.path)
		}
	}
	files, _ := c.Render(ctx, release, given) // A chart that fails has no workloads.
	objects, _ := readObjects(files, release.Namespace)
	paths := map[string]SchedulingPaths{}
	for _, object := range objects {
		if object.Workload == nil {
			continue
		}
		var found SchedulingPaths
		for i, path := range marked {
			key := mark + strconv.Itoa(i)
			if _, ok := object.Workload.Pod.NodeSelector[key]; ok {
				found.NodeSelector = path
			}
			if slices.ContainsFunc(object.Workload.Pod.Tolerations, func(toleration corev1.Toleration) bool { return toleration.Key == key }) {
				found.Tolerations = path
			}
		}
		paths[object.Name] = found
	}
	return paths
}

func (s *subject) scheduling(workloads []placement.Workload) {
	var misfits []placement.Workload
	var reasons []string
	for _, workload := range workloads {
		if why := s.whyMisfit(workload); why != "" {
			misfits, reasons = append(misfits, workload), append(reasons, why)
		}
	}
	tolerates := s.comp == component.WA && slices.ContainsFunc(s.written.entries, func(found entry) bool { return found.path[len(found.path)-1] == "tolerations" })
	if len(misfits) == 0 && (!tolerates || tolerateAlike(workloads)) {
		return
	}
	// The other values have no say in this, and may be large.
	paths := s.chart.SchedulingPaths(s.ctx, s.release, s.layers.Around(s.namingValues()))
	for i, workload := range misfits {
		own := paths[workload.Name]
		s.add(s.atFirstWritten(own.NodeSelector, own.Tolerations).finding(Warning, NoEligibleNodes, "%s", reasons[i]))
	}
	if tolerates {
		s.partialTolerations(workloads, paths)
		s.redundantTolerations(workloads, paths)
	}
}

// aboutScheduling matches the paths that may decide where pods run.
var aboutScheduling = regexp.MustCompile(`(?i)selector|affinity|toleration|topology|replica`)

// whyMisfit says why a workload's pods would stay Pending, or "" if they may not.
func (s *subject) whyMisfit(workload placement.Workload) string {
	unknown := slices.Concat(s.templated, s.written.unfilledPaths())
	if s.unsure || slices.ContainsFunc(unknown, aboutScheduling.MatchString) {
		return ""
	}
	if label := placement.ImpossibleLabel(workload.Pod); label != "" {
		return fmt.Sprintf("No node can ever match the %s: its node affinity rules out what is asked of the label %.120s. "+
			"Select nodes by another label, or change the affinity.", workload.Kind, label)
	}
	if fit := placement.Check(workload, s.Nodes); s.Nodes != nil && !fit.OK() {
		return "By the nodes that the cluster last reported, " + fit.Explain() + " Correct its selector or tolerations, or add nodes."
	}
	return ""
}

// tolerateAlike reports that no finding about tolerations can be due, which spares the render that finds their paths.
func tolerateAlike(workloads []placement.Workload) bool {
	agents := slices.ContainsFunc(workloads, func(workload placement.Workload) bool {
		return workload.OnEveryNode() && len(workload.Pod.Tolerations) > 1
	})
	others := slices.DeleteFunc(slices.Clone(workloads), placement.Workload.OnEveryNode)
	return !agents && !slices.ContainsFunc(others, func(workload placement.Workload) bool {
		return !reflect.DeepEqual(workload.Pod.Tolerations, others[0].Pod.Tolerations)
	})
}

// namingValues returns the customer's values, unless rendering them once more would cost too much.
func (s *subject) namingValues() values.Tree {
	if s.allowance <= 0 {
		return nil
	}
	return s.customer
}

func (s *subject) wrote(path values.Path) bool {
	_, found := s.written.byPath[pathKey(path)]
	return found && path != nil
}

func (s *subject) atFirstWritten(paths ...values.Path) place {
	if at := slices.IndexFunc(paths, s.wrote); at >= 0 {
		return s.atPath(paths[at])
	}
	return s.atPath(nil)
}

// partialTolerations compares the controller, which is a Deployment, with the pods that it cannot do without.
func (s *subject) partialTolerations(workloads []placement.Workload, paths map[string]SchedulingPaths) {
	controller, found := controllerOf(workloads)
	if !found {
		return
	}
	lists := []values.Path{paths[controller.Name].Tolerations}
	var taints, lacking []string
	for _, workload := range workloads {
		list := paths[workload.Name].Tolerations
		for _, toleration := range controller.Pod.Tolerations[:min(len(controller.Pod.Tolerations), maxPerCode)] {
			if workload.OnEveryNode() || list == nil || covers(workload.Pod.Tolerations, toleration) {
				continue
			}
			lists, taints, lacking = append(lists, list), append(taints, cmp.Or(toleration.Key, "every taint")), append(lacking, list.String())
		}
	}
	if slices.Sort(taints); len(lacking) > 0 && slices.ContainsFunc(lists, s.wrote) {
		s.add(s.atFirstWritten(lists...).finding(Warning, TolerationsPartial,
			"The controller tolerates %s, and other pods of the chart do not: on such nodes alone they would stay Pending. Each has a list of its own, so add the same to %s.",
			strings.Join(slices.Compact(taints), ", "), strings.Join(slices.Compact(lacking), " and ")))
	}
}

// covers reports whether some tolerations admit the taint that another is for. One with a time limit is about eviction, and not about placement.
func covers(tolerations []corev1.Toleration, other corev1.Toleration) bool {
	return other.TolerationSeconds != nil || other.Effect == corev1.TaintEffectPreferNoSchedule || slices.ContainsFunc(tolerations, func(own corev1.Toleration) bool {
		taint := corev1.Taint{Key: other.Key, Value: other.Value, Effect: cmp.Or(other.Effect, own.Effect)}
		if other.Operator == corev1.TolerationOpExists {
			taint.Value = own.Value
		}
		return own.ToleratesTaint(logr.Discard(), &taint, true)
	})
}

func (s *subject) redundantTolerations(workloads []placement.Workload, paths map[string]SchedulingPaths) {
	for _, workload := range workloads {
		own := paths[workload.Name]
		written, _ := own.Tolerations.Lookup(s.customer)
		list, _ := written.([]any)
		everything := 0
		for _, toleration := range workload.Pod.Tolerations {
			if toleration == (corev1.Toleration{Operator: corev1.TolerationOpExists}) {
				everything++
			}
		}
		for _, item := range list {
			if fields, _ := item.(values.Tree); len(fields) == 1 && fields["operator"] == "Exists" {
				everything--
			}
		}
		if len(list) > 0 && everything > 0 {
			s.add(s.atPath(own.Tolerations).finding(Info, RedundantToleration, "%s already tolerates every taint, so %s changes nothing. Only %s narrows where it runs.",
				workload, own.Tolerations, cmp.Or(own.NodeSelector.String(), "a node selector")))
		}
	}
}
