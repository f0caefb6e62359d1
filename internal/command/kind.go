package command

import (
	"cmp"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
)

// traits are what sets the commands apart.
type traits struct {
	purpose         string
	permission      auth.Permission
	preRun, postRun bool
}

var kinds = map[plan.Kind]traits{
	plan.InstallNA:            {"Installs the Node Autoscaler.", auth.Operate, true, true},
	plan.InstallWA:            {"Installs the Workload Autoscaler.", auth.Operate, true, false},
	plan.Upgrade:              {"Upgrades what is installed, and applies the saved settings.", auth.Operate, true, true},
	plan.AutoUpgrade:          {"Upgrades what is installed, and keeps its live values.", auth.UpgradeUnattended, false, false},
	plan.Uninstall:            {"Removes both autoscalers.", auth.Operate, true, false},
	plan.Status:               {"Reports the live versions, readiness and drift, and changes nothing.", auth.Operate, true, false},
	plan.Adopt:                {"Brings the autoscalers that run already under this record, and changes nothing in the cluster.", auth.Operate, true, false},
	plan.Rollback:             {"Returns to the charts and values from before the last run that changed them.", auth.Operate, true, false},
	plan.SendAutoscalerConfig: {"Sends the cluster autoscaler's settings to Scaleway.", auth.Operate, true, false},
	plan.Connect:              {"Registers the cluster of the current kube context.", auth.Operate, false, false},
	plan.Exchange:             {"Installs the Workload Autoscaler on the cluster of the current kube context.", auth.Operate, false, false},
}

// Permission returns what it takes to get a command of this kind.
func Permission(kind plan.Kind) auth.Permission { return cmp.Or(kinds[kind].permission, auth.Operate) }
