package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

// InvalidKubernetes is a rendered object that the API server would refuse.
const InvalidKubernetes Code = "invalid-kubernetes"

// manifests names the files to read, those with pods first. What is too large to read here is left to the preflight's dry run.
func manifests(files map[string]string) (taken, skipped []string) {
	names, left := slices.Sorted(maps.Keys(files)), maxRenderedBytes
	for _, withPods := range []bool{true, false} {
		for _, name := range names {
			switch content := files[name]; {
			case !helmchart.IsManifest(name) || strings.Contains(content, "containers:") != withPods:
			case len(content) <= left:
				taken, left = append(taken, name), left-len(content)
			case !strings.Contains(content, "kind: CustomResourceDefinition"):
				skipped = append(skipped, name)
			}
		}
	}
	slices.Sort(taken)
	return taken, skipped
}

func readObjects(files map[string]string, namespace string) (objects []manifest.Object, err error) {
	names, _ := manifests(files)
	for _, name := range names {
		read, err := manifest.Read(files[name], namespace)
		if err != nil {
			return nil, fmt.Errorf("%s is not valid YAML once it is filled in: %w", name, err)
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

// objects reports what is wrong in the rendered files, and returns their workloads if nothing is invalid.
func (s *subject) objects(files map[string]string) (workloads []placement.Workload) {
	_, skipped := manifests(files)
	if len(skipped) > 0 {
		s.add(s.atPath(nil).finding(Info, RuntimeValue, "Chart %s renders more than %d KiB, so %s is not checked here. The run checks it before it changes anything.",
			s.chart, maxRenderedBytes>>10, skipped[0]))
	}
	objects, err := readObjects(files, s.release.Namespace)
	if err != nil {
		path := s.blame(func(files map[string]string, err error) bool {
			_, unreadable := readObjects(files, s.release.Namespace)
			return err != nil || unreadable != nil
		})
		s.failure(path, "In chart %s, %s. Check this value's type, and any quotes or colons in it.",
			s.chart, s.excerpt(err.Error(), 300))
		return nil
	}
	valid := true
	for _, object := range objects {
		for _, problem := range object.Problems {
			valid = s.invalid(object, problem) && valid
		}
		for _, duplicate := range object.Duplicates {
			s.duplicate(object, duplicate)
		}
		for _, found := range object.WrongUnits {
			s.wrongUnit(found)
		}
		if object.Workload != nil {
			s.flaws(object)
			workloads = append(workloads, *object.Workload)
		}
	}
	if !valid {
		return nil
	}
	s.clearedVariables(objects)
	if len(skipped) == 0 {
		s.nothingRuns(objects)
	}
	return workloads
}

// invalid reports a problem, and returns whether the object's fields can still be trusted.
func (s *subject) invalid(object manifest.Object, problem manifest.Problem) (harmless bool) {
	if s.full(InvalidKubernetes) {
		return false
	}
	// No text would mend these, once each kind of stand-in has been tried.
	anyText := problem.OfShape && !s.standInsUntried
	if !anyText && s.comesFromStandIn(problem) {
		return true
	}
	path := s.written.origin(problem.Path, problem.Value)
	if path == nil && problem.Other != nil {
		path = s.written.origin(problem.Other, nil)
	}
	if path == nil {
		path = s.blameObject(object, func(other manifest.Object) bool {
			return slices.ContainsFunc(other.Problems, func(again manifest.Problem) bool {
				return again.Cause == problem.Cause && slices.Equal(again.Path, problem.Path)
			})
		})
	}
	if path == nil && s.allowance <= 0 && len(s.customer) > 0 {
		// It could not be found out whether the chart or the values are at fault.
		s.add(s.atPath(nil).finding(Warning, InvalidKubernetes, "Kubernetes may refuse %s %s: %.160s %s.",
			object.Kind, s.excerpt(object.Name, 80), problem.Path, problem.Cause))
		return false
	}
	if path == nil {
		// The chart may be for a Kubernetes that is newer or older than the console's idea of it.
		if !s.partial() {
			s.add(place{}.finding(Warning, InvalidKubernetes, "Whatever your values, chart %s renders %s %s with a field that Kubernetes may refuse: %.160s %s.",
				s.chart, object.Kind, s.excerpt(object.Name, 80), problem.Path, problem.Cause))
		}
		return true
	}
	at := s.atPath(path)
	if !anyText && (at.unknown || s.namesReferenceBeside(path, problem)) {
		return true
	}
	at.unknown = false
	// One value often reaches several objects.
	if slices.ContainsFunc(s.findings, func(other Finding) bool {
		return other.Code == InvalidKubernetes && at.has(other)
	}) {
		return false
	}
	finding := at.finding(Error, InvalidKubernetes, "Kubernetes would refuse %s %s: %.160s %s.",
		object.Kind, s.excerpt(object.Name, 80), problem.Path, problem.Cause)
	if s.written.isUnfilled(path) && strings.HasSuffix(problem.Cause, "without quotes") {
		finding.Message += " A reference is always filled in as text."
	}
	if problem.Suggestion != "" && path[len(path)-1] == problem.Path[len(problem.Path)-1] {
		finding = finding.suggesting(path[:len(path)-1].Child(problem.Suggestion).String())
	}
	s.add(finding)
	return false
}
