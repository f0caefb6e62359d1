package check

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about pods that Kubernetes accepts, and that cannot do their job.
const (
	NothingRuns Code = "nothing-runs"
	EmptyOutput Code = "empty-output"
)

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

var (
	// emptySetting is a name with nothing after its equals sign, as in "A=true,B=" or "--level=".
	emptySetting = regexp.MustCompile(`(?:^|[,=])(-*[A-Za-z][\w./-]*)=(?:,|$)`)
	// printedNil is what printf and toString make of a value that is not there.
	printedNil = regexp.MustCompile(`<nil>|%!\w\(`)
)

// gap is a text of a container into which a template has put a value that is empty.
type gap struct{ container, where, name string }

func (g gap) String() string {
	if g.name == "" {
		return g.where + " holds an empty value"
	}
	return g.where + " has an empty value for " + g.name
}

// gapsIn leaves out the texts that the values hold whole: those are as someone wrote them, and may be base64.
func gapsIn(object manifest.Object, given values.Tree) (gaps []gap) {
	if !hasPods(object) {
		return nil
	}
	var written map[string]bool
	look := func(container corev1.Container, where, text string) {
		match := emptySetting.FindStringSubmatch(text)
		if match == nil && !printedNil.MatchString(text) {
			return
		}
		if written == nil {
			written = map[string]bool{}
			values.MapStrings(given, func(text string) string { written[text] = true; return text })
		}
		if found := (gap{container: container.Name, where: where}); !written[text] && len(gaps) < maxPerCode {
			if match != nil {
				found.name = match[1]
			}
			gaps = append(gaps, found)
		}
	}
	for _, container := range slices.Concat(object.Workload.Pod.InitContainers, object.Workload.Pod.Containers) {
		if strings.HasSuffix(container.Image, ":") || strings.HasSuffix(container.Image, "@") || strings.HasPrefix(container.Image, ":") {
			gaps = append(gaps, gap{container: container.Name, where: "The image"})
		}
		look(container, "The image", container.Image)
		for _, variable := range container.Env {
			look(container, variable.Name, variable.Value)
		}
		for _, argument := range slices.Concat(container.Command, container.Args) {
			look(container, "An argument", argument)
		}
	}
	return gaps
}

func (s *subject) emptyOutputs(object manifest.Object) {
	for _, found := range gapsIn(object, s.effective) {
		path := s.blameObject(object, func(again manifest.Object) bool { return slices.Contains(gapsIn(again, s.effective), found) })
		switch {
		case path != nil:
			s.add(s.atPath(path).finding(Warning, EmptyOutput, "%.200s because of %.120s, which the container is unlikely to start with. "+
				"Give it a value, or leave it out.", found, path))
		case !s.partial:
			s.add(s.atPath(nil).finding(Warning, EmptyOutput, "%.200s, which the container is unlikely to start with. "+
				"Chart %s has no default for it%s.", found, s.chart, s.settingFor(found)))
		}
	}
}

// settingFor names the value that a template reads for a gap, if one is spelt like it.
func (s *subject) settingFor(found gap) string {
	for known := range s.chart.knownKeys() {
		value := valueAt(known.path, s.effective)
		if known.reads != nil && letters(known.path[len(known.path)-1]) == letters(found.name) && (value == nil || value == "") {
			return ": set " + known.path.String()
		}
	}
	return ""
}
