package run

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// report is what the installer's toolbox says of one step, once it has rendered.
type report struct {
	Workloads []reportedWorkload `json:"workloads"`
	// Provided lists, as Kind/name, the objects of the chart that its pods may depend on.
	Provided []string `json:"provided"`
	UsesCRDs bool     `json:"usesCRDs"`
	// Dropped lists the paths of live values that the step does not bring back.
	Dropped     []string    `json:"dropped"`
	Ambiguities ambiguities `json:"ambiguities"`
}

type reportedWorkload struct {
	placement.Workload
	Secrets        []string `json:"secrets"`
	StorageClasses []string `json:"storageClasses"`
}

// ambiguities are the ways in which Helm would silently lose part of the customer's values.
type ambiguities struct {
	Documents      int            `json:"documents"`
	RepeatedKeys   map[string]int `json:"repeatedKeys"`
	OverIndented   bool           `json:"overIndented"`
	InvisibleInKey bool           `json:"invisibleInKey"`
}

// verdict gathers sentences without repeats, since the steps of an upgrade mostly have the same faults.
type verdict struct{ refusals, misfits, warnings []string }

func addOnce(sentences *[]string, format string, args ...any) {
	if sentence := clean(fmt.Sprintf(format, args...)); !slices.Contains(*sentences, sentence) {
		*sentences = append(*sentences, sentence)
	}
}

// preflight judges the report on each step. It does no I/O.
func preflight(planned plan, chosen inputs.Options, seen facts, form Form) (Reply, error) {
	var reply Reply
	var found verdict
	for i, step := range planned.Steps {
		if step.Version == "" {
			continue
		}
		number := strconv.Itoa(i + 1)
		var reported report
		if text := form["report-"+number]; text == "" || yaml.Unmarshal([]byte(text), &reported) != nil {
			return Reply{}, refusal.Malformed.Errorf("The installer's report on %s could not be read.", step.title())
		}
		found.judgeValues(step, reported)
		for _, workload := range reported.Workloads {
			found.judgeDependencies(workload, reported.Provided, seen)
			found.judgePlacement(workload.Workload, seen.nodes)
			reply.set(number+".workload", clean(workload.Name))
			reply.flag(number+".other-namespaces", workload.Namespace != values.Namespace)
		}
		reply.flag(number+".uses-crds", reported.UsesCRDs)
	}
	if chosen.SkipPlacement {
		found.warnings = append(found.warnings, found.misfits...)
	} else if len(found.misfits) > 0 {
		found.refusals = append(slices.Concat(found.refusals, found.misfits),
			"Correct the selectors and tolerations in the values, or add nodes. To go on anyway, export CLOUDPILOT_SKIP_PLACEMENT_CHECK=true.")
	}
	if len(found.refusals) > 0 {
		return Reply{}, refusal.Invalid.Errorf("%s\nNothing was changed.", strings.Join(found.refusals, "\n"))
	}
	for _, warning := range found.warnings {
		reply.warn("%s", warning)
	}
	return reply, nil
}

func (v *verdict) judgeValues(step plannedStep, reported report) {
	names := step.Component.Names()
	if step.Last && len(reported.Dropped) > 0 {
		addOnce(&v.warnings, "These live overrides of release %s will be dropped: %s. To keep one, put it in %s.",
			names.Release, strings.Join(reported.Dropped, ", "), names.ValuesVariable)
	}
	lost := reported.Ambiguities
	if lost.Documents > 1 {
		addOnce(&v.refusals, "%s has several YAML documents, of which Helm 3 reads only the first. Join them into one.", names.ValuesVariable)
	}
	if lost.OverIndented {
		addOnce(&v.refusals, "The first line of %s is indented more than a later one, so Helm would drop the rest. Line up the top-level keys.", names.ValuesVariable)
	}
	if lost.InvisibleInKey {
		addOnce(&v.refusals, "A key in %s has a no-break space or a byte order mark, which Helm takes for part of its name. Indent with plain spaces.", names.ValuesVariable)
	}
	for _, path := range slices.Sorted(maps.Keys(lost.RepeatedKeys)) {
		addOnce(&v.refusals, "%s has the duplicate key %s on line %d, and Helm would keep only the last. Join the two.", names.ValuesVariable, path, lost.RepeatedKeys[path])
	}
}

func (v *verdict) judgeDependencies(workload reportedWorkload, provided []string, seen facts) {
	missing := func(kind, name string) bool {
		return name != "" && !seen.has(kind, name) && !slices.Contains(provided, kind+"/"+name)
	}
	if class := workload.Pod.PriorityClassName; missing("PriorityClass", class) {
		addOnce(&v.refusals, "%s names PriorityClass %s, which does not exist, so it would get no pods. Create it, or change priorityClassName.", workload, class)
	}
	for _, class := range workload.StorageClasses {
		if _, exists := seen.storageClass(class); !exists && missing("StorageClass", class) && !seen.has(workload.Kind, workload.Name) {
			addOnce(&v.refusals, "%s names StorageClass %s, which does not exist. Take it out of the values, and choose one with STORAGE_CLASS.", workload, class)
		}
	}
	for _, secret := range workload.Secrets {
		if workload.Namespace == values.Namespace && missing("Secret", secret) {
			addOnce(&v.warnings, "%s uses Secret %s, which does not exist. Unless a hook makes it, create it in namespace %s.", workload, secret, values.Namespace)
		}
	}
}

func (v *verdict) judgePlacement(workload placement.Workload, nodes []placement.Node) {
	fit := placement.Check(workload, nodes)
	switch {
	case fit.OK():
	case workload.OnEveryNode():
		addOnce(&v.warnings, "%s", fit.Explain())
	default:
		addOnce(&v.misfits, "%s", fit.Explain())
	}
}
