package run

import (
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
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
	// SendAutoscalerConfig talks to Scaleway, and not to the cluster.
	SendAutoscalerConfig Kind = "autoscaler-config"
)

// The kinds of command that name no cluster.
const (
	connect  Kind = "connect"
	exchange Kind = "exchange"
)

// traits are what sets the kinds apart.
type traits struct {
	purpose         string
	installer       script.Installer
	permission      auth.Permission
	preRun, postRun bool
	// only is the one component that the kind touches, if it does not touch all.
	only values.Component
}

var kinds = map[Kind]traits{
	InstallNA:            {"Installs the Node Autoscaler.", script.Install, auth.Operate, true, true, values.NA},
	InstallWA:            {"Installs the Workload Autoscaler.", script.Install, auth.Operate, true, false, values.WA},
	Upgrade:              {"Upgrades what is installed, and applies the saved settings.", script.Install, auth.Operate, true, true, ""},
	AutoUpgrade:          {"Upgrades what is installed, and keeps its live values.", script.Install, auth.UpgradeUnattended, false, false, ""},
	Uninstall:            {"Removes both autoscalers.", script.Uninstall, auth.Operate, true, false, ""},
	SendAutoscalerConfig: {"Sends the cluster autoscaler's settings to Scaleway.", script.Scaleway, auth.Operate, true, false, ""},
	connect:              {"Registers the cluster of the current kube context.", script.Connect, auth.Operate, false, false, ""},
	exchange:             {"Installs the Workload Autoscaler on the cluster of the current kube context.", script.Exchange, auth.Operate, false, false, ""},
}

func (k Kind) components(provider values.Provider) []values.Component {
	return slices.DeleteFunc(provider.Components(), func(component values.Component) bool {
		return k == SendAutoscalerConfig || kinds[k].only != "" && component != kinds[k].only
	})
}

func (k Kind) installs() bool { return k == InstallNA || k == InstallWA }

// Permission returns what it takes to get a command of this kind.
func (k Kind) Permission() auth.Permission { return kinds[k].permission }
