package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	metricsStatefulSet = "StatefulSet/cloudpilot-victoria-metrics"
	nodeAgentDaemonSet = "DaemonSet/cloudpilot-node-agent"
	tracefsHostPath    = "/sys/kernel/tracing"
	// With any other mode, the volume can land in a zone where the pod cannot run.
	neededBindingMode = "WaitForFirstConsumer"
)

// workloadChoices decides what an install or manual upgrade passes to the Workload Autoscaler's chart.
func (p *planner) workloadChoices(recipe values.Recipe) (map[values.Choice]any, error) {
	chosen := p.options.NodeAgentChoices()
	hostPaths, agentIsLive := p.facts.objects[nodeAgentDaemonSet]

	chosen[values.NodeAgent] = *cmp.Or(p.options.EnableNodeAgent, p.settings.EnableNodeAgent, new(agentIsLive || p.kind == InstallWA))
	if p.options.Tracefs == nil && agentIsLive && !slices.Contains(strings.Fields(hostPaths), tracefsHostPath) {
		// These nodes may have no tracefs, and a pod that mounts it would not start.
		chosen[values.Tracefs] = false
	}
	if _, hasStorage := recipe.Paths[values.StorageClass]; !hasStorage {
		return chosen, nil
	}
	class, err := p.storageClass()
	if class != "" {
		chosen[values.StorageClass] = class
	}
	return chosen, err
}

// storageClass returns the class to pass to the chart, if any.
func (p *planner) storageClass() (string, error) {
	wanted := p.options.StorageClass
	if live, exists := p.facts.objects[metricsStatefulSet]; exists {
		// With several claim templates, the first stands for all.
		live, _, _ = strings.Cut(live, " ")
		if wanted != "" && wanted != live {
			p.reply.warn("STORAGE_CLASS was not applied: a volume's class cannot change, so the metrics storage keeps %s.", cmp.Or(live, "the class that it has"))
		}
		return live, nil
	}
	class, found := p.facts.storageClass(wanted)
	switch {
	case !found && wanted == "":
		return "", refusal.Invalid.Errorf("The cluster has no default StorageClass for the metrics storage. %s", p.storageFix())
	case !found:
		return "", refusal.Invalid.Errorf("STORAGE_CLASS names %s, and the cluster has no such StorageClass. %s", wanted, p.storageFix())
	case class.bindingMode != neededBindingMode && !p.options.SkipBindingMode:
		return "", refusal.Invalid.Errorf("StorageClass %s has volumeBindingMode %s, and the metrics storage needs %s. %s To use %[1]s anyway, export SKIP_SC_VERIFICATION=true.",
			class.name, class.bindingMode, neededBindingMode, p.storageFix())
	}
	return wanted, nil
}

func (p *planner) storageFix() string {
	var commands []string
	for _, class := range p.facts.storageClasses {
		if class.bindingMode == neededBindingMode || p.options.SkipBindingMode {
			commands = append(commands, "export STORAGE_CLASS="+class.name)
		}
	}
	if len(commands) == 0 {
		return fmt.Sprintf("Create one with volumeBindingMode %s, and name it in STORAGE_CLASS or the storageClass setting.", neededBindingMode)
	}
	return fmt.Sprintf("Choose one with %s (or in the storageClass setting, which wins).", strings.Join(commands[:min(len(commands), 5)], " or "))
}

// storageClass finds a class by name or, for "", the default. Of several defaults Kubernetes takes the newest.
func (f facts) storageClass(name string) (best storageClass, found bool) {
	for _, class := range f.storageClasses {
		if (class.name == name || name == "" && class.isDefault) && (!found || class.created > best.created) {
			best, found = class, true
		}
	}
	return best, found
}
