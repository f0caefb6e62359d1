package plan

import "github.com/cloudpilotconsole/cloudpilot-console/internal/component"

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

// The kinds of command that name no cluster, and start no run.
const (
	Connect Kind = "connect"
	// Exchange finds the record that is bound to the current kube context, and becomes its InstallWA command.
	Exchange Kind = "exchange"
)

// RunKinds lists the kinds that start a run.
var RunKinds = []Kind{InstallNA, InstallWA, Upgrade, AutoUpgrade, Uninstall, Status, Adopt, Rollback, SendAutoscalerConfig}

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
	return k == Upgrade || k == AutoUpgrade || k == Rollback || k == Uninstall
}
