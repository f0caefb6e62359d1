package check

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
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

// objects reports what is invalid in the rendered files, and returns their workloads if nothing is.
func (s *subject) objects(files map[string]string) (workloads []placement.Workload) {
	if _, skipped := manifests(files); len(skipped) > 0 {
		s.add(s.atPath(nil).finding(Info, RuntimeValue, "Chart %s renders more than %d KiB, so %s is not checked here. The run checks it before it changes anything.",
			s.chart, maxRenderedBytes>>10, skipped[0]))
	}
	objects, err := readObjects(files, s.release.Namespace)
	if err != nil {
		if !s.partial {
			path := s.blame(func(files map[string]string, err error) bool {
				_, unreadable := readObjects(files, s.release.Namespace)
				return err != nil || unreadable != nil
			})
			s.add(s.atPath(path).finding(Error, RenderFailed, "In chart %s, %s. Check this value's type, and any quotes or colons in it.", s.chart, s.excerpt(err.Error(), 300)))
		}
		return nil
	}
	valid := true
	for _, object := range objects {
		for _, problem := range object.Problems {
			valid = s.invalid(object, problem) && valid
		}
		if object.Workload != nil {
			workloads = append(workloads, *object.Workload)
		}
	}
	if !valid {
		return nil
	}
	return workloads
}

// invalid reports a problem, and returns whether the object's fields can still be trusted.
func (s *subject) invalid(object manifest.Object, problem manifest.Problem) (harmless bool) {
	if s.full(InvalidKubernetes) {
		return false
	}
	path := s.written.origin(problem.Path, problem.Value)
	if path == nil && problem.Other != nil {
		path = s.written.origin(problem.Other, nil)
	}
	if path == nil {
		path = s.blame(func(files map[string]string, _ error) bool { return s.hasProblem(files, object, problem) })
	}
	if path == nil && s.allowance <= 0 && len(s.customer) > 0 {
		// It could not be found out whether the chart or the values are at fault.
		s.add(s.atPath(nil).finding(Warning, InvalidKubernetes, "Kubernetes may refuse %s %s: %.160s %s.",
			object.Kind, s.excerpt(object.Name, 80), problem.Path, problem.Cause))
		return false
	}
	if path == nil {
		// The chart may be for a Kubernetes that is newer or older than the console's idea of it.
		if !s.partial {
			s.add(place{}.finding(Warning, InvalidKubernetes, "Whatever your values, chart %s renders %s %s with a field that Kubernetes may refuse: %.160s %s.",
				s.chart, object.Kind, s.excerpt(object.Name, 80), problem.Path, problem.Cause))
		}
		return true
	}
	at := s.atPath(path)
	// One value often reaches several objects.
	if slices.ContainsFunc(s.findings, func(other Finding) bool {
		return other.Code == InvalidKubernetes && other.Line == at.at.Line && other.Column == at.at.Column
	}) {
		return false
	}
	finding := at.finding(Error, InvalidKubernetes, "Kubernetes would refuse %s %s: %.160s %s.",
		object.Kind, s.excerpt(object.Name, 80), problem.Path, problem.Cause)
	if problem.Suggestion != "" && path[len(path)-1] == problem.Path[len(problem.Path)-1] {
		finding = finding.suggesting(path[:len(path)-1].Child(problem.Suggestion).String())
	}
	s.add(finding)
	return false
}

func (s *subject) hasProblem(files map[string]string, object manifest.Object, problem manifest.Problem) bool {
	objects, _ := readObjects(files, s.release.Namespace)
	return slices.ContainsFunc(objects, func(other manifest.Object) bool {
		return other.Kind == object.Kind && slices.ContainsFunc(other.Problems, func(again manifest.Problem) bool {
			return again.Cause == problem.Cause && slices.Equal(again.Path, problem.Path)
		})
	})
}

// origin finds what the customer wrote that became a field of an object: the entry with the same value whose path ends most alike.
// A field that is missing has a nil value, and is found by its path alone.
func (d *document) origin(field values.Path, value any) (best values.Path) {
	most := 0
	for _, found := range d.entries {
		alike := commonEnd(found.path, field)
		if alike <= most {
			continue
		}
		if own, _ := found.path.Lookup(d.tree); reflect.DeepEqual(own, value) || value == nil && alike > 1 {
			best, most = found.path, alike
		}
	}
	return best
}

// commonEnd counts the keys that two paths end in alike. Any index is like any other, since charts add entries of their own, but counts for nothing.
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
