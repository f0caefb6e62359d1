package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The findings that come from what a profile knows of a controller.
const (
	NotAllowed    Code = "not-allowed"
	RequiredInput Code = "required-input"
)

// controllerOf returns the chart's first Deployment.
func controllerOf(workloads []placement.Workload) (placement.Workload, bool) {
	for _, workload := range workloads {
		if workload.Kind == "Deployment" && len(workload.Pod.Containers) > 0 {
			return workload, true
		}
	}
	return placement.Workload{}, false
}

// options holds the environment of the controller's first container to the profile.
func (s *subject) options(workloads []placement.Workload) {
	controller, found := controllerOf(workloads)
	if !found {
		return
	}
	container := controller.Pod.Containers[0]
	var missing []string
	for _, option := range s.chart.Recipe.Options {
		switch text, path, known := s.optionValue(option, container); {
		case !known:
		case text == "" && option.Required && option.Path != "":
			missing = append(missing, option.Variable+" ("+option.Path+")")
		case text == "" && option.Required:
			missing = append(missing, option.Variable)
		case text != "" && !s.reported(path):
			if wants := option.Unmet(text); wants != "" {
				s.add(s.atPath(path).finding(Warning, NotAllowed, "The controller cannot use this %s: it wants %s.", option.Variable, wants))
			}
		}
	}
	// A Secret or a ConfigMap that is taken whole may have any of them.
	if len(missing) > 0 && len(container.EnvFrom) == 0 && !s.partial() {
		s.add(s.atPath(nil).finding(Warning, RequiredInput, "The controller cannot start without %s. "+
			"Set each in %s: at its path if it has one, and otherwise as a variable of the container.",
			strings.Join(missing, ", "), s.whereToWrite()))
	}
}

// optionValue returns what the controller gets for an option, and the path that it comes from.
// It is not known if Kubernetes fills it in.
func (s *subject) optionValue(option values.Option, container corev1.Container) (text string, from values.Path, known bool) {
	at := slices.IndexFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == option.Variable })
	if at < 0 {
		// The chart may pass it on under another name.
		from = strings.Split(option.Path, ".")
		if value := valueAt(from, s.effective); truthy(value) && s.chart.hasDefault(from) {
			text = fmt.Sprint(value)
		}
		return text, from, !isTemplate(text)
	}
	variable := container.Env[at]
	if variable.ValueFrom != nil || strings.Contains(variable.Value, "$(") {
		return "", nil, false
	}
	if entries := s.listEntries("name", option.Variable); len(entries) > 0 {
		return variable.Value, entries[0].Child("value"), true
	}
	return variable.Value, s.sourceOf(option.Variable, variable.Value), true
}
