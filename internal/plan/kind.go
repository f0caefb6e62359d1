package plan

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// Kind is what a command does.
type Kind string

// The kinds of command for one cluster. Each starts a run.
const (
	InstallNA   Kind = "install-na"
	InstallWA   Kind = "install-wa"
	Upgrade     Kind = "upgrade"
	AutoUpgrade Kind = "auto-upgrade"
	Uninstall   Kind = "uninstall"
	// Status looks and reports, and changes nothing.
	Status Kind = "status"
	// Adopt brings existing Helm releases under the record, and changes nothing in the cluster.
	Adopt Kind = "adopt"
	// Rollback returns to the charts and values from before the last run that changed them.
	Rollback Kind = "rollback"
	// SendAutoscalerConfig talks to Scaleway, and not to the cluster.
	SendAutoscalerConfig Kind = "autoscaler-config"
)

// AutoApply is the agent's run that applies the saved settings and target. It has no command.
const AutoApply Kind = "auto-apply"

// The kinds of command that name no cluster, and start no run.
const (
	Connect Kind = "connect"
	// Exchange finds the record that is bound to the current kube context, and becomes its InstallWA command.
	Exchange Kind = "exchange"
)

// RunKinds lists the kinds of command that start a run.
var RunKinds = []Kind{InstallNA, InstallWA, Upgrade, AutoUpgrade, Uninstall, Status, Adopt, Rollback, SendAutoscalerConfig}

// StartsRun reports whether a token of this kind starts a run.
func (k Kind) StartsRun() bool { return k == AutoApply || slices.Contains(RunKinds, k) }

// Unattended reports whether nobody watches a run of this kind.
func (k Kind) Unattended() bool { return k == AutoUpgrade || k == AutoApply }

var installedBy = map[Kind]component.Name{InstallNA: component.NA, InstallWA: component.WA}

// Installs returns the component that an install command is for.
func (k Kind) Installs() (name component.Name, isInstall bool) {
	name, isInstall = installedBy[k]
	return name, isInstall
}

// Touches reports whether a run of this kind may change the component.
func (k Kind) Touches(name component.Name) bool {
	if only, isInstall := k.Installs(); isInstall {
		return name == only
	}
	return k == Upgrade || k.Unattended() || k == Rollback || k == Uninstall
}
