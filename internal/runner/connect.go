package runner

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// cloudCommands answer the console's questions. They are run only when the cluster itself does not tell.
var cloudCommands = map[protocol.Question][]string{
	protocol.AWSAccount:        {"aws", "sts", "get-caller-identity", "--query", "Account", "--output", "text"},
	protocol.AWSRegion:         {"aws", "configure", "get", "region"},
	protocol.AzureSubscription: {"az", "account", "show", "--query", "id", "--output", "tsv"},
	protocol.GCPProject:        {"gcloud", "config", "get-value", "project"},
	protocol.GCPRegion:         {"gcloud", "config", "get-value", "compute/region"},
	protocol.ScalewayProject:   {"scw", "config", "get", "default-project-id"},
}

// connect registers the cluster of the current kube context, and binds it to its record.
func (r *runner) connect(ctx context.Context) (err error) {
	r.out.Step("Read the cluster")
	request := protocol.ConnectRequest{Variables: r.only(protocol.ConnectVariables)}
	if request.KubeSystemUID, err = r.openCluster(ctx); err != nil {
		return err
	}
	if request.Cloud, err = r.cluster.Evidence(ctx); err == nil {
		request.Nodes, err = r.cluster.Nodes(ctx, nil)
	}
	if err != nil {
		return r.cluster.Unreadable(err)
	}
	// Connecting needs no right to list Deployments.
	if found, err := r.cluster.Controllers(ctx, map[component.Name][]string{component.NA: nil, component.WA: nil}); err == nil {
		request.Found = found
	} else {
		r.out.Warn("The cluster could not be searched for autoscalers that run already. %s", err)
	}
	request.KubeconfigCluster = r.cluster.Name

	r.out.Step("Register it")
	var connected protocol.Connected
	if err := r.console.ask(ctx, "connect", request, &connected); err != nil {
		return err
	}
	if len(connected.Questions) > 0 {
		request.Answers = map[protocol.Question]string{}
		for _, question := range connected.Questions {
			request.Answers[question] = askCloud(ctx, question)
		}
		if err := r.console.ask(ctx, "connect", request, &connected); err != nil {
			return err
		}
	}
	r.out.Print(connected.Messages)
	return nil
}

// askCloud returns "" if the CLI is missing or fails. The console then names the variable to export in its place.
func askCloud(ctx context.Context, question protocol.Question) string {
	words, known := cloudCommands[question]
	if !known {
		return ""
	}
	cli := exec.CommandContext(ctx, words[0], words[1:]...)
	cli.Stdin = os.Stdin
	answer, err := cli.Output()
	if err != nil {
		return ""
	}
	return string(answer)
}

// exchange finds the record that is bound to the current kube context, and leaves its command in the folder of
// this one, where the bootstrap runs it.
func (r *runner) exchange(ctx context.Context) (err error) {
	r.out.Step("Find the cluster's record")
	request := protocol.ExchangeRequest{Variables: r.only(protocol.ExchangeVariables)}
	if request.KubeSystemUID, err = r.openCluster(ctx); err != nil {
		return err
	}
	var exchanged protocol.Exchanged
	if err := r.console.ask(ctx, "exchange", request, &exchanged); err != nil {
		return err
	}
	if exchanged.Command == "" {
		return errors.New("The console sent no command.")
	}
	return os.WriteFile(filepath.Join(r.Dir, "exchanged"), []byte(exchanged.Command), 0o600)
}
