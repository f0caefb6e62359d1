package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Report describes what one step rendered.
type Report struct {
	Step      Step
	Workloads []Workload
	// Provided lists, as Kind/name, the objects of the chart that its pods may depend on.
	Provided []string
	// Dropped lists the paths of live values that the step does not bring back.
	Dropped []string
	// Refusals are sentences that stop the run whatever else is found.
	Refusals []string
}

// Workload is something that runs pods, with the names of what they need.
type Workload struct {
	placement.Workload
	Secrets        []string `json:"secrets"`
	StorageClasses []string `json:"storageClasses"`
}

// Preflight checks that the pods of every step can run in a cluster.
type Preflight struct {
	Facts         Facts
	Nodes         []placement.Node
	SkipPlacement bool
	// Hint is the plan's RefusalHint.
	Hint string

	refusals, misfits, warnings sentences
}

// sentences leaves out repeats, since the steps of an upgrade mostly have the same faults.
type sentences []string

func (s *sentences) add(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(*s, sentence) {
		*s = append(*s, sentence)
	}
}

// Check returns the warnings about the reports, or one refusal that names every fault.
func (p Preflight) Check(reports []Report) (warnings Messages, err error) {
	for _, report := range reports {
		if step := report.Step; step.Last && len(report.Dropped) > 0 {
			p.warnings.add("These live overrides of release %s will be dropped: %s. To keep one, put it in %s.",
				step.Release.Name, strings.Join(report.Dropped, ", "), step.Component.Spec().ValuesVariable)
		}
		for _, sentence := range report.Refusals {
			p.refusals.add("%s", sentence)
		}
		for _, workload := range report.Workloads {
			p.checkDependencies(workload, report)
			p.checkPlacement(workload.Workload)
		}
	}
	if p.SkipPlacement {
		p.warnings = append(p.warnings, p.misfits...)
	} else if len(p.misfits) > 0 {
		p.refusals = append(slices.Concat(p.refusals, p.misfits),
			"Correct the selectors and tolerations in the values, or add nodes. To go on anyway, export CLOUDPILOT_SKIP_PLACEMENT_CHECK=true.")
	}
	if len(p.refusals) > 0 {
		p.refusals = append(p.refusals, "Nothing was changed.", p.Hint)
		return nil, refusal.Invalid.Errorf("%s", strings.TrimSpace(strings.Join(p.refusals, "\n")))
	}
	for _, warning := range p.warnings {
		warnings.Warn("%s", warning)
	}
	return warnings, nil
}

func (p *Preflight) checkDependencies(workload Workload, report Report) {
	provided := func(kind, name string) bool { return name == "" || slices.Contains(report.Provided, kind+"/"+name) }
	namespace := p.Facts.Namespaces[workload.Namespace]

	class := workload.Pod.PriorityClassName
	if !provided("PriorityClass", class) && !slices.Contains(p.Facts.PriorityClasses, class) {
		p.refusals.add("%s names PriorityClass %s, which does not exist, so it would get no pods. Create it, or change priorityClassName.",
			workload, class)
	}
	// A StatefulSet that is live has its volumes already.
	_, isLive := namespace.StatefulSets[workload.Name]
	for _, class := range workload.StorageClasses {
		if _, exists := p.Facts.storageClass(class); !exists && !isLive && !provided("StorageClass", class) {
			p.refusals.add("%s names StorageClass %s, which does not exist. Take it out of the values, and choose one with STORAGE_CLASS.",
				workload, class)
		}
	}
	// Only the release's own namespace was looked at.
	if workload.Namespace != report.Step.Release.Namespace {
		return
	}
	for _, secret := range workload.Secrets {
		if !provided("Secret", secret) && !slices.Contains(namespace.Secrets, secret) {
			p.warnings.add("%s uses Secret %s, which does not exist. Unless a hook makes it, create it in namespace %s.",
				workload, secret, workload.Namespace)
		}
	}
}

func (p *Preflight) checkPlacement(workload placement.Workload) {
	fit := placement.Check(workload, p.Nodes)
	switch {
	case fit.OK():
	case workload.OnEveryNode():
		p.warnings.add("%s", fit.Explain())
	default:
		p.misfits.add("%s", fit.Explain())
	}
}
