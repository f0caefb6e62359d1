package check

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings about a container's image, variables and arguments, which Kubernetes accepts whatever they hold.
const (
	EmptyOutput   Code = "empty-output"
	MangledOutput Code = "mangled-output"
)

var (
	// emptySetting is a name with nothing after its equals sign, as in "A=true,B=" or "--level=".
	emptySetting = regexp.MustCompile(`(?:^|[,=])(-*[A-Za-z][\w./-]*)=(?:,|$)`)
	// printedNil is what printf and toString make of a value that is not there.
	printedNil = regexp.MustCompile(`<nil>|%!\w\(`)
	// exponent is what a template makes of a whole number of a million or more, since Helm reads it as a float.
	exponent = regexp.MustCompile(`\b\d(\.\d+)?e\+\d\d\b`)

	emptyImagePart = regexp.MustCompile(`^:|[:@]$`)
	twoTags        = regexp.MustCompile(`^[^@]*:[^/@]*:[^/@]*(@|$)`)
)

// flaw is a text of a container that a template has spoilt.
type flaw struct {
	code             Code
	container, where string
	what, fix        string
	// name is that of the setting within the text that is empty, if it has one.
	name string
}

func (f flaw) String() string { return f.where + " " + f.what }

func emptyValue(name string) flaw {
	found := flaw{code: EmptyOutput, what: "holds an empty value", fix: "Give it a value, or leave it out.", name: name}
	if name != "" {
		found.what = "has an empty value for " + name
	}
	return found
}

// flawOf returns the zero flaw for a text that has none.
func flawOf(text string, isImage bool) flaw {
	switch empty := emptySetting.FindStringSubmatch(text); {
	case empty != nil:
		return emptyValue(empty[1])
	case printedNil.MatchString(text), isImage && emptyImagePart.MatchString(text):
		return emptyValue("")
	case exponent.MatchString(text):
		return flaw{code: MangledOutput, what: "gets a number with an exponent", fix: "Put the number in quotes."}
	case isImage && twoTags.MatchString(text):
		return flaw{code: MangledOutput, what: "has two tags", fix: "Give the tag only in the value that is for it."}
	}
	return flaw{}
}

func containersOf(object manifest.Object) []corev1.Container {
	if !hasPods(object) {
		return nil
	}
	return slices.Concat(object.Workload.Pod.InitContainers, object.Workload.Pod.Containers)
}

// flawsIn leaves out the texts that the values hold whole: those are as someone wrote them, and may be base64.
func flawsIn(object manifest.Object, given values.Tree) (flaws []flaw) {
	const image = "The image"
	var written map[string]bool
	look := func(container corev1.Container, where, text string) {
		found := flawOf(text, where == image)
		if found.code == "" {
			return
		}
		if written == nil {
			written = map[string]bool{}
			values.MapStrings(given, func(text string) string { written[text] = true; return text })
		}
		if (where == image || !written[text]) && len(flaws) < maxPerCode {
			found.container, found.where = container.Name, where
			flaws = append(flaws, found)
		}
	}
	for _, container := range containersOf(object) {
		look(container, image, container.Image)
		for _, variable := range container.Env {
			look(container, variable.Name, variable.Value)
		}
		for _, argument := range slices.Concat(container.Command, container.Args) {
			look(container, "An argument", argument)
		}
	}
	return flaws
}

func (s *subject) flaws(object manifest.Object) {
	for _, found := range flawsIn(object, s.effective) {
		path := s.blameObject(object, func(again manifest.Object) bool {
			return slices.Contains(flawsIn(again, s.effective), found)
		})
		switch {
		case path == nil && !s.partial():
			s.add(s.atPath(nil).finding(Warning, found.code, "%.200s, which the container is unlikely to start with. "+
				"Chart %s does that by default%s.", found, s.chart, s.settingFor(found)))
		case path != nil && !s.isEmptyEntry(path, found) && !s.reported(path):
			s.add(s.atPath(path).finding(Warning, found.code,
				"%.200s because of %.120s, which the container is unlikely to start with. %s", found, path, found.fix))
		}
	}
}

// isEmptyEntry reports whether the customer has added an entry with no value to a map, as a cloud's tags allow.
func (s *subject) isEmptyEntry(path values.Path, found flaw) bool {
	return path[len(path)-1] == found.name && valueAt(path, s.customer) == "" && !s.chart.hasDefault(path)
}

// settingFor names the value that a template reads for an empty setting, if one is spelt like it.
func (s *subject) settingFor(found flaw) string {
	for known := range s.chart.knownKeys() {
		value := valueAt(known.path, s.effective)
		if known.reads != nil && letters(known.path[len(known.path)-1]) == letters(found.name) && (value == nil || value == "") {
			return ": set " + known.path.String()
		}
	}
	return ""
}

// emptyVariables names each variable that a container is given with no value.
func emptyVariables(objects []manifest.Object) (names []string) {
	for _, object := range objects {
		for _, container := range containersOf(object) {
			for _, variable := range container.Env {
				if variable.Value == "" && variable.ValueFrom == nil {
					names = append(names, variable.Name)
				}
			}
		}
	}
	return names
}

// clearedVariables reports each default that the customer clears, and that the chart then passes on as an
// empty variable.
func (s *subject) clearedVariables(objects []manifest.Object) {
	empty := emptyVariables(objects)
	for path, value := range values.Leaves(s.customer) {
		lower := valueAt(path, s.below)
		if len(empty) == 0 || value != nil && value != "" || lower == nil || lower == "" || s.reported(path) {
			continue
		}
		files, err := s.probe(s.layers.Around(path.With(s.customer, lower)))
		if err != nil {
			continue
		}
		before, _ := readObjects(files, s.release.Namespace)
		emptyBefore := emptyVariables(before)
		emptied := slices.DeleteFunc(slices.Clone(empty), func(name string) bool { return slices.Contains(emptyBefore, name) })
		if len(emptied) > 0 {
			s.add(s.atPath(path).finding(Warning, EmptyOutput, "With no %.120s, the container gets an empty %.200s, "+
				"and may not start with that. Give it a value, or remove the line to keep the default.",
				path, strings.Join(slices.Compact(emptied), " and ")))
		}
	}
}
