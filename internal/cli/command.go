package cli

import (
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
)

type commandCommands struct {
	Connect          connectCommand `cmd:"" help:"Registers and binds the cluster of the current kube context."`
	InstallNA        clusterCommand `cmd:"" name:"install-na" help:"Installs the Node Autoscaler."`
	InstallWA        clusterCommand `cmd:"" name:"install-wa" help:"Installs the Workload Autoscaler."`
	Upgrade          clusterCommand `cmd:"" help:"Upgrades what is installed, and applies the saved settings."`
	AutoUpgrade      clusterCommand `cmd:"" help:"Upgrades what is installed, and keeps its live values."`
	AutoscalerConfig clusterCommand `cmd:"" help:"Sends the cluster autoscaler's settings to Scaleway."`
	Status           clusterCommand `cmd:"" help:"Reports the live versions, readiness and drift, and changes nothing."`
	Adopt            clusterCommand `cmd:"" help:"Brings the autoscalers that run already under the record."`
	Rollback         clusterCommand `cmd:"" help:"Returns to the charts and values from before the last run that changed them."`
	Uninstall        clusterCommand `cmd:"" help:"Removes both autoscalers."`
	InstallAgent     agentCommand   `cmd:"" help:"Makes the agent's key, and installs its chart."`
}

func (commandCommands) Help() string {
	return examples(
		"command connect --provider aws --name prod > connect.sh && bash connect.sh",
		"command upgrade prod > upgrade.sh && CLOUDPILOT_PLAN=true bash upgrade.sh")
}

type ttlFlag struct {
	TTL *string `name:"ttl" placeholder:"2h" help:"How long the command may wait to be started."`
}

type connectFlags struct {
	Provider api.Provider `required:"" enum:"aws,azure,gcp,scaleway,universal" help:"One of ${enum}."`
	Name     string       `required:"" help:"The cluster's name."`
}

type connectCommand struct {
	connectFlags
	ttlFlag
}

func (n connectCommand) Run(c *Client) error {
	return c.printText(data[string](c.api.GetConnectCommand(c.Context, &api.GetConnectCommandParams{Provider: n.Provider, ClusterName: n.Name, TTL: n.TTL}))) //nolint:bodyclose // The reply's reader closes it.
}

type clusterCommand struct {
	clusterArgument
	ttlFlag
}

func (k clusterCommand) Run(c *Client) error {
	return c.printText(onCluster[string](c, k.Cluster, func(id string) (*http.Response, error) {
		switch c.Words[1] {
		case "install-na":
			return c.api.GetNodeAutoscalerCommand(c.Context, id, &api.GetNodeAutoscalerCommandParams{TTL: k.TTL})
		case "install-wa":
			return c.api.GetWorkloadAutoscalerCommand(c.Context, &api.GetWorkloadAutoscalerCommandParams{ClusterID: &id, TTL: k.TTL})
		case "upgrade":
			return c.api.GetUpgradeCommand(c.Context, id, &api.GetUpgradeCommandParams{TTL: k.TTL})
		case "auto-upgrade":
			return c.api.GetAutoUpgradeCommand(c.Context, id, &api.GetAutoUpgradeCommandParams{TTL: k.TTL})
		case "autoscaler-config":
			return c.api.GetAutoscalerCommand(c.Context, id, &api.GetAutoscalerCommandParams{TTL: k.TTL})
		case "status":
			return c.api.GetStatusCommand(c.Context, id, &api.GetStatusCommandParams{TTL: k.TTL})
		case "adopt":
			return c.api.GetAdoptCommand(c.Context, id, &api.GetAdoptCommandParams{TTL: k.TTL})
		case "rollback":
			return c.api.GetRollbackCommand(c.Context, id, &api.GetRollbackCommandParams{TTL: k.TTL})
		default:
			return c.api.GetUninstallCommand(c.Context, id, &api.GetUninstallCommandParams{TTL: k.TTL})
		}
	}))
}

type agentCommand struct {
	clusterArgument
	Apply bool    `help:"Give the agent the rights to apply. Without them it can only read."`
	Image *string `help:"The console's image, with a tag or a digest. Default: the one it knows, or AGENT_IMAGE."`
}

func (a agentCommand) Run(c *Client) error {
	return c.printText(onCluster[string](c, a.Cluster, func(id string) (*http.Response, error) {
		params := api.GetInstallAgentCommandParams{Apply: &a.Apply, Image: a.Image}
		return c.api.GetInstallAgentCommand(c.Context, id, &params)
	}))
}

func (s *Session) printText(text string, err error) error {
	if err != nil {
		return err
	}
	return s.print(text, "%s", text)
}
