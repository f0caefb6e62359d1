package cli

import (
	"errors"
	"os"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/script"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner"
)

// unknownRoute is what a console from before "run" says when it is asked for a command's parts.
const unknownRoute = "There is no such route."

type runKinds struct {
	Connect          runConnect   `cmd:"" help:"Registers and binds the cluster of the current kube context."`
	InstallNA        runOnCluster `cmd:"" name:"install-na" help:"Installs the Node Autoscaler."`
	InstallWA        runOnCluster `cmd:"" name:"install-wa" help:"Installs the Workload Autoscaler."`
	Upgrade          runOnCluster `cmd:"" help:"Upgrades what is installed, and applies the saved settings."`
	AutoUpgrade      runOnCluster `cmd:"" help:"Upgrades what is installed, and keeps its live values."`
	AutoscalerConfig runOnCluster `cmd:"" help:"Sends the cluster autoscaler's settings to Scaleway."`
	Status           runOnCluster `cmd:"" help:"Reports the live versions, readiness and drift, and changes nothing."`
	Adopt            runOnCluster `cmd:"" help:"Brings the autoscalers that run already under the record."`
	Rollback         runOnCluster `cmd:"" help:"Returns to the charts and values from before the last run that changed them."`
	Uninstall        runOnCluster `cmd:"" help:"Removes both autoscalers."`
}

func (runKinds) Help() string {
	return examples("run install-na prod", "run upgrade prod --plan --detailed-exit-code")
}

type runConnect struct{ connectFlags }

func (n runConnect) Run(c *Client) error {
	if err := c.prepareForRun(); err != nil {
		return err
	}
	made, err := c.getCommand(plan.Connect, api.GetCommandPartsParams{Provider: &n.Provider, ClusterName: &n.Name})
	if err != nil {
		return err
	}
	outcome, err := c.run(plan.Connect, made)
	if err != nil && !errors.Is(err, errNoOutcome) {
		return err
	}
	return ExitStatus(outcome.Status).orNil()
}

type runOnCluster struct {
	clusterArgument
	Plan             bool `help:"Run Pre Run and every check, print the diff, and change nothing."`
	DetailedExitCode bool `help:"With --plan, exit with 4 if something would change."`
}

// Validate is called by the flag parser.
func (r runOnCluster) Validate() error {
	if r.DetailedExitCode && !r.Plan {
		return errors.New("--detailed-exit-code needs --plan")
	}
	return nil
}

func (r runOnCluster) Run(c *Client) error {
	if err := c.prepareForRun(); err != nil {
		return err
	}
	id, err := c.clusterID(r.Cluster)
	if err != nil {
		return err
	}
	kind := plan.Kind(c.Words[1])
	made, err := c.getCommand(kind, api.GetCommandPartsParams{ClusterID: &id})
	if err != nil {
		return err
	}
	if r.Plan {
		made.Exports = append(made.Exports, script.PlanOnly)
	}
	outcome, err := c.run(kind, made)
	switch {
	case errors.Is(err, errNoOutcome) && !r.DetailedExitCode:
		return nil
	case err != nil:
		return err
	case r.DetailedExitCode && outcome.Status == ExitWouldChange:
		// Pre Run's own status must not pass for the plan's.
		return ExitStatus(ExitRefused)
	case r.DetailedExitCode && outcome.Status == 0 && outcome.WouldChange:
		return ExitStatus(ExitWouldChange)
	}
	return ExitStatus(outcome.Status).orNil()
}

// getCommand returns a command that calls the console at the address which this client has just reached.
func (c *Client) getCommand(kind plan.Kind, params api.GetCommandPartsParams) (script.Command, error) {
	parts, err := data[api.CommandParts](c.api.GetCommandParts(c.Context, string(kind), &params)) //nolint:bodyclose // The reply's reader closes it.
	if refused, ok := errors.AsType[*refusedError](err); ok && refused.message == unknownRoute {
		err = errors.New("this console is too old for `run`; upgrade it, or use `command`")
	}
	made := script.Command{
		PreRun: parts.PreRun, PostRun: parts.PostRun, Guards: parts.Guards,
		ConsoleURL: c.address, Token: parts.Token, Expires: parts.ExpiresAt,
	}
	if parts.Authors != nil {
		made.Authors = *parts.Authors
	}
	for _, export := range parts.Exports {
		made.Exports = append(made.Exports, script.Export{Name: export.Name, Value: export.Value})
	}
	return made, err
}

// run needs bash only where there is shell to run, so an unattended upgrade works in an image that has none.
func (c *Client) run(kind plan.Kind, made script.Command) (runner.Outcome, error) {
	if made.PreRun == "" && made.PostRun == "" && os.Getenv("CLOUDPILOT_INSTALLER") == "" {
		return c.runHere(kind, made), nil
	}
	return c.runInShell(kind, made)
}

func (c *Client) runHere(kind plan.Kind, made script.Command) runner.Outcome {
	config := c.runnerConfig("")
	config.Kind = kind
	for _, export := range made.Variables() {
		config.Variables[export.Name] = export.Value
	}
	return runner.Main(c.Context, config)
}
