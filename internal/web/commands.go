package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

type commandsView struct {
	Kinds   []run.Kind
	Kind    run.Kind
	Variant run.Variant
	// Command is nil if the kind does not apply.
	Command *run.Command
	// NodeAgent is the choice as the form has it.
	NodeAgent    string
	DownloadPath string
	LatestRun    *run.Run
}

// HasWorkloadChoices reports whether the command can install NodeAgent and the metrics volume.
func (c commandsView) HasWorkloadChoices() bool {
	return c.Kind == run.InstallWA || c.Kind == run.Upgrade
}

// chosenCommand reads the page's query. With no kind, it picks what the cluster needs next.
func (v *visit) chosenCommand() (commandsView, error) {
	view := commandsView{Kinds: []run.Kind{run.InstallNA, run.InstallWA, run.Upgrade, run.Uninstall}, NodeAgent: v.Field("nodeAgent")}
	if !v.Cluster.Provider.HasNA() {
		view.Kinds = view.Kinds[1:]
	}
	if v.Cluster.Provider == values.Scaleway {
		view.Kinds = slices.Insert(view.Kinds, len(view.Kinds)-1, run.SendAutoscalerConfig)
	}
	usual := view.Kinds[0]
	if len(v.Cluster.Installed) > 0 {
		usual = run.Upgrade
	}
	view.Kind = cmp.Or(run.Kind(v.Field("kind")), usual)
	if !slices.Contains(view.Kinds, view.Kind) {
		return view, refusal.NotFound.Errorf("This cluster has no such command.")
	}
	view.Variant = run.Variant{StorageClass: v.Field("storageClass"), PlanOnly: v.Field("plan") != ""}
	if view.NodeAgent != "" {
		view.Variant.EnableNodeAgent = new(view.NodeAgent == "true")
	}
	ttl, err := time.ParseDuration(v.Field("ttl"))
	if err != nil || ttl <= 0 || ttl > run.MaxTTL {
		ttl = run.DefaultTTL
	}
	command, err := v.Runs.Command(v.ctx, v.Actor, v.Cluster.ID, view.Kind, ttl, view.Variant)
	if err == nil {
		view.Command = &command
	}
	return view, err
}

func commandsPage(v *visit) error {
	view, err := v.chosenCommand()
	if refusal.Invalid.Is(err) {
		v.Problem = err.Error()
	} else if err != nil {
		return err
	}
	query := v.r.URL.Query()
	query.Set("kind", string(view.Kind))
	view.DownloadPath = v.ClusterPath() + "/commands/download?" + query.Encode()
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
	name := string(view.Kind)
	if view.Variant.PlanOnly {
		name = "plan-" + name
	}
	return v.download(name+".sh", "text/x-shellscript", []byte(view.Command.Text), nil)
}
