package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	tracefsHostPath = "/sys/kernel/tracing"
	// With any other mode, the volume can land in a zone where the pod cannot run.
	neededBindingMode  = "WaitForFirstConsumer"
	mostClassesOffered = 5
)

// workloadChoices decides what an install or manual upgrade passes to the Workload Autoscaler's chart.
func (p *planner) workloadChoices(of Component) (map[values.Choice]any, error) {
	chosen := p.Options.NodeAgentChoices()
	hostPaths, agentIsLive := p.Facts.Namespaces[of.Release.Namespace].DaemonSets[of.Name.Spec().NodeAgent]

	chosen[values.NodeAgent] = *cmp.Or(p.Options.EnableNodeAgent, p.Desired.EnableNodeAgent, new(agentIsLive || p.Kind == InstallWA))
	if p.Options.Tracefs == nil && agentIsLive && !slices.Contains(hostPaths, tracefsHostPath) {
		// These nodes may have no tracefs, and a pod that mounts it would not start.
		chosen[values.Tracefs] = false
	}
	if _, hasStorage := of.Target.Recipe.Paths[values.StorageClass]; !hasStorage {
		return chosen, nil
	}
	class, err := p.storageClass(of)
	if class != "" {
		chosen[values.StorageClass] = class
	}
	return chosen, err
}

// storageClass returns the class to pass to the chart, if any.
func (p *planner) storageClass(of Component) (string, error) {
	wanted := p.Options.StorageClass
	if classes, exists := p.Facts.Namespaces[of.Release.Namespace].StatefulSets[of.Name.Spec().MetricsStorage]; exists {
		// With several claim templates, the first stands for all.
		live := cmp.Or(classes...)
		if wanted != "" && wanted != live {
			p.plan.Messages.Warn("STORAGE_CLASS was not applied: a volume's class cannot change, so the metrics storage keeps %s.",
				cmp.Or(live, "the class that it has"))
		}
		return live, nil
	}
	class, found := p.Facts.storageClass(wanted)
	switch {
	case !found && wanted == "":
		return "", refusal.Invalid.Errorf("The cluster has no default StorageClass for the metrics storage. %s", p.storageFix())
	case !found:
		return "", refusal.Invalid.Errorf("STORAGE_CLASS names %s, and the cluster has no such StorageClass. %s", wanted, p.storageFix())
	case class.BindingMode != neededBindingMode && !p.Options.SkipBindingMode:
		return "", refusal.Invalid.Errorf("StorageClass %s has volumeBindingMode %s, and the metrics storage needs %s. %s "+
			"To use %[1]s anyway, export SKIP_SC_VERIFICATION=true.", class.Name, class.BindingMode, neededBindingMode, p.storageFix())
	}
	return wanted, nil
}

func (p *planner) storageFix() string {
	var commands []string
	for _, class := range p.Facts.StorageClasses {
		if class.BindingMode == neededBindingMode || p.Options.SkipBindingMode {
			commands = append(commands, "export STORAGE_CLASS="+class.Name)
		}
	}
	if len(commands) == 0 {
		return fmt.Sprintf("Create one with volumeBindingMode %s, and name it in STORAGE_CLASS or the storageClass setting.", neededBindingMode)
	}
	offered := commands[:min(len(commands), mostClassesOffered)]
	return fmt.Sprintf("Choose one with %s (or in the storageClass setting, which wins).", strings.Join(offered, " or "))
}
