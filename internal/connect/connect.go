// Package connect answers the two commands that name no cluster, and learn which it is from the kube context.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// shortestExchangeTTL leaves an exchanged command the time to run Pre Run. Otherwise it ends with the first token.
const shortestExchangeTTL = 5 * time.Minute

// Service answers them.
type Service struct {
	Clusters *cluster.Store
	Commands *command.Service
}

// Connect registers and binds the cluster that reports. If the cluster does not tell all that its ID needs,
// the first answer holds questions for the cloud's CLI.
func (s Service) Connect(ctx context.Context, caller command.Caller, request protocol.ConnectRequest) (reply protocol.Connected, err error) {
	if caller.Kind != plan.Connect {
		return reply, command.ErrWrongKind
	}
	// A record's name never changes, so an edited line must not be ignored.
	if request.Variables["CLOUD_PROVIDER"] != string(caller.Provider) || request.Variables["CLUSTER_NAME"] != caller.Name {
		return reply, refusal.Invalid.Errorf("CLOUD_PROVIDER or CLUSTER_NAME was edited: this command connects the %s cluster %q. "+
			"For another, get a new command.", caller.Provider, caller.Name)
	}
	if err := protocol.CheckUID(request.KubeSystemUID); err != nil {
		return reply, err
	}
	identify := identifier{request: request}
	found := identify.record(caller.Provider, caller.Name)
	if reply.Messages, err = checkMismatch(found, identify.evidence(), request); err != nil {
		return reply, err
	}
	if len(identify.questions) > 0 && request.Answers == nil {
		return protocol.Connected{Questions: identify.questions}, nil
	}
	connected, err := s.Clusters.Connect(ctx, caller.Actor, found, request.KubeSystemUID, request.Nodes, request.Found)
	if err != nil {
		return reply, err
	}
	reply.Messages.Note("Connected %s (%s, %s) as cluster %s.", connected.Name, connected.Provider, connected.Region, connected.ID)
	identify.warnOfGuesses(connected.Record, &reply.Messages)
	reply.Messages = append(reply.Messages, plan.DescribeFound(connected.Found(), connected.Name)...)
	return reply, nil
}

// checkMismatch refuses a record that could never be changed to fit its cluster. The Node Autoscaler finds its cluster
// by name, so on AWS and GCP that has to be the cloud's own. What the user exported on purpose only gets a warning.
func checkMismatch(found cluster.Record, evidence cloud.Evidence, request protocol.ConnectRequest) (warnings plan.Messages, err error) {
	options, err := inputs.Require(request.Variables)
	if err != nil {
		return nil, err
	}
	for _, mismatch := range cloud.Mismatches(found.Fields(), evidence, request.KubeSystemUID) {
		var cause string
		switch {
		case options.AllowMismatch || overrides[mismatch.Field] != "":
			warnings.Warn("%s Its runs will need CLOUDPILOT_ALLOW_MISMATCH=true.", mismatch)
			continue
		case mismatch.Field == values.ClusterName:
			cause = fmt.Sprintf("This cluster is named %s according to %s, and not %s. The Node Autoscaler needs the cloud's own name, "+
				"so get a command for the name %[1]s", mismatch.Value, mismatch.Source, mismatch.Recorded)
		default:
			cause = fmt.Sprintf("This cluster is in the cloud %s according to %s, and not in %s. Get a command for the right provider",
				mismatch.Value, mismatch.Source, mismatch.Recorded)
		}
		return nil, refusal.Conflict.Errorf("%s, or switch the kube context. To go on anyway, export CLOUDPILOT_ALLOW_MISMATCH=true.", cause)
	}
	return warnings, nil
}

// Exchange answers with the Workload Autoscaler command of the record that is bound to the cluster that reports.
func (s Service) Exchange(ctx context.Context, caller command.Caller, request protocol.ExchangeRequest) (reply protocol.Exchanged, err error) {
	if caller.Kind != plan.Exchange {
		return reply, command.ErrWrongKind
	}
	options, err := inputs.Require(request.Variables)
	if err := cmp.Or(err, protocol.CheckUID(request.KubeSystemUID)); err != nil {
		return reply, err
	}
	target, err := s.Clusters.BoundTo(ctx, caller.Actor, request.KubeSystemUID)
	if err != nil {
		return reply, err
	}
	ttl := max(time.Until(caller.ExpiresAt.Time), shortestExchangeTTL)
	variant := command.Variant{EnableNodeAgent: options.EnableNodeAgent, StorageClass: options.StorageClass}
	install, err := s.Commands.ForCluster(ctx, caller.Actor, target.ID, plan.InstallWA, ttl, variant)
	if err != nil {
		return reply, err
	}
	reply.Command, err = s.Commands.Text(ctx, install)
	return reply, err
}
