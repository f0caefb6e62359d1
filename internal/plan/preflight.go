package plan

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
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
	// Refusals are sentences that stop the run whatever else is found, and Warnings those that do not.
	Refusals, Warnings []string
	// Quotas are those of the release's namespace.
	Quotas []corev1.ResourceQuota
}

// Workload is something that runs pods, with the names of what they need.
type Workload struct {
	placement.Workload
	Secrets        []string `json:"secrets"`
	StorageClasses []string `json:"storageClasses"`
	// Unchanged means that the step starts no pod of it.
	Unchanged bool `json:"-"`
	// LivePods are those that it has now. They are listed only where there is a quota.
	LivePods []corev1.PodSpec `json:"-"`
}

// Preflight checks that the pods of every step can run in a cluster.
type Preflight struct {
	Facts         Facts
	Nodes         []placement.Node
	SkipPlacement bool
	// Hint is the plan's RefusalHint.
	Hint string
	// PodsOn lists the pods on a node, but for a workload's own. Without it, free room is not looked at.
	PodsOn func(placement.Node, placement.Workload) ([]placement.Resident, error)

	refusals, misfits, fixes, warnings sentences
}

// sentences leaves out repeats, since the steps of an upgrade mostly have the same faults.
type sentences []string

func (s *sentences) add(format string, args ...any) {
	if sentence := fmt.Sprintf(format, args...); !slices.Contains(*s, sentence) {
		*s = append(*s, sentence)
	}
}

// Check returns the warnings about the reports and, if there is a fault, one refusal that names them all.
func (p Preflight) Check(reports []Report) (warnings Messages, err error) {
	return p.verdict(reports, p.checkReport)
}

// CheckAdmission is Check for only what a namespace has said of the reports' pods.
func CheckAdmission(reports []Report) (warnings Messages, err error) {
	p := &Preflight{}
	return p.verdict(reports, p.takeAnswers)
}

func (p *Preflight) verdict(reports []Report, check func(Report)) (warnings Messages, err error) {
	var atFault []component.Name
	for _, report := range reports {
		before := len(p.refusals) + len(p.misfits)
		check(report)
		if len(p.refusals)+len(p.misfits) > before {
			atFault = append(atFault, report.Step.Component)
		}
	}
	for _, warning := range p.warnings {
		warnings.Warn("%s", warning)
	}
	if len(atFault) == 0 {
		return warnings, nil
	}
	lines := slices.Concat(p.refusals, p.misfits, p.fixes, []string{"Nothing was changed."})
	if len(p.misfits) > 0 {
		lines = append(lines, "To go on anyway, export CLOUDPILOT_SKIP_PLACEMENT_CHECK=true.", p.Hint)
	}
	return warnings, Fault(refusal.Invalid.Errorf("%s", strings.TrimSpace(strings.Join(lines, "\n"))), atFault...)
}

func (p *Preflight) checkReport(report Report) {
	if step := report.Step; step.Last && len(report.Dropped) > 0 {
		p.warnings.add("These live overrides of release %s will be dropped: %s. To keep one, put it in %s.",
			step.Release.Name, strings.Join(report.Dropped, ", "), step.WhereToWrite())
	}
	p.takeAnswers(report)
	for _, workload := range report.Workloads {
		p.checkDependencies(workload, report)
		p.checkPlacement(workload, report.Step)
	}
}

// takeAnswers adds what the cluster has said of a step, and the sum of its quotas.
func (p *Preflight) takeAnswers(report Report) {
	for _, sentence := range report.Refusals {
		p.refusals.add("%s", sentence)
	}
	for _, sentence := range report.Warnings {
		p.warnings.add("%s", sentence)
	}
	p.checkQuotas(report)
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
