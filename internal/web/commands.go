package web

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

type commandsView struct {
	Kinds   []plan.Kind
	Kind    plan.Kind
	Variant command.Variant
	// Command is nil if the kind does not apply.
	Command *shownCommand
	// NodeAgent and TTL are the choices as the form has them, which are those that the command was made with.
	NodeAgent, TTL string
	// Both paths name the kind, since the usual one changes when a run ends.
	DownloadPath, PlanPath string
	LatestRun              *run.Run
	// Agent is set if the page is about the agent, in the place of a command.
	Agent *agentInstallView
}

// installAgent stands among the kinds in the page's address.
const installAgent = "install-agent"

type agentInstallView struct {
	command.AgentChoices
	Text string
}

func (v *visit) chosenAgent() (_ *agentInstallView, err error) {
	view := &agentInstallView{AgentChoices: command.AgentChoices{
		Apply: v.Field("apply") == "true", Image: cmp.Or(v.Field("image"), v.Commands.AgentImage),
	}}
	view.Text, err = v.Commands.InstallAgent(v.ctx, v.Actor, v.Cluster.ID, view.AgentChoices)
	return view, err
}

// shownCommand is a command with its text.
type shownCommand struct {
	command.Command
	Text string
}

func (v *visit) show(made command.Command, err error) (*shownCommand, error) {
	if err != nil {
		return nil, err
	}
	text, err := v.Commands.Text(v.ctx, made)
	return &shownCommand{made, text}, err
}

// HasWorkloadChoices reports whether the command can install NodeAgent and the metrics volume.
func (c commandsView) HasWorkloadChoices() bool {
	return c.Kind == plan.InstallWA || c.Kind == plan.Upgrade
}

// chosenCommand reads the page's query. With no kind, it picks what the cluster needs next.
func (v *visit) chosenCommand() (commandsView, error) {
	view := commandsView{NodeAgent: v.Field("nodeAgent"), Kinds: []plan.Kind{
		plan.InstallNA, plan.InstallWA, plan.Adopt, plan.Upgrade, plan.Rollback, plan.Status, plan.Uninstall,
	}}
	if !v.Cluster.Provider.HasNA() {
		view.Kinds = view.Kinds[1:]
	}
	if v.Cluster.Provider == values.Scaleway {
		view.Kinds = slices.Insert(view.Kinds, len(view.Kinds)-1, plan.SendAutoscalerConfig)
	}
	usual := view.Kinds[0]
	if v.Cluster.Adoptable() {
		usual = plan.Adopt
	} else if len(v.Cluster.Installed) > 0 {
		usual = plan.Upgrade
	}
	if v.Field("kind") == installAgent {
		var err error
		view.Kind = usual
		view.Agent, err = v.chosenAgent()
		return view, err
	}
	view.Kind = cmp.Or(plan.Kind(v.Field("kind")), usual)
	if !slices.Contains(view.Kinds, view.Kind) {
		return view, refusal.NotFound.Errorf("This cluster has no such command.")
	}
	view.Variant = command.Variant{StorageClass: v.Field("storageClass"), PlanOnly: v.Field("plan") != ""}
	if view.NodeAgent != "" {
		view.Variant.EnableNodeAgent = new(view.NodeAgent == "true")
		view.NodeAgent = strconv.FormatBool(*view.Variant.EnableNodeAgent)
	}
	ttl, err := time.ParseDuration(v.Field("ttl"))
	if err != nil || ttl <= 0 || ttl > command.MaxTTL {
		ttl = command.DefaultTTL
	} else {
		view.TTL = v.Field("ttl")
	}
	view.Command, err = v.show(v.Commands.ForCluster(v.ctx, v.Actor, v.Cluster.ID, view.Kind, ttl, view.Variant))
	return view, err
}

func commandsPage(v *visit) error {
	view, err := v.chosenCommand()
	if refusal.Invalid.Is(err) {
		v.Problem = rewordRefusal(err.Error())
	} else if err != nil {
		return err
	}
	query := v.r.URL.Query()
	if view.Agent == nil {
		query.Set("kind", string(view.Kind))
	}
	view.DownloadPath = v.ClusterPath() + "/commands/download?" + query.Encode()
	query.Set("kind", string(view.Kind))
	query.Set("plan", "true")
	view.PlanPath = v.ClusterPath() + "/commands?" + query.Encode()
	if view.LatestRun, err = v.latestRun(); err != nil {
		return err
	}
	return v.render("commands", view)
}

func downloadCommand(v *visit) error {
	view, err := v.chosenCommand()
	if err != nil {
		return err
	}
	if view.Agent != nil {
		return v.download(installAgent+".sh", "text/x-shellscript", []byte(view.Agent.Text), nil)
	}
	name := string(view.Kind)
	if view.Variant.PlanOnly {
		name = "plan-" + name
	}
	return v.download(name+".sh", "text/x-shellscript", []byte(view.Command.Text), nil)
}
