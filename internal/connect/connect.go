// Package connect answers the two commands that name no cluster, and learn which it is from the kube context.
package connect

import (
	"cmp"
	"context"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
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
	if len(identify.questions) > 0 && request.Answers == nil {
		return protocol.Connected{Questions: identify.questions}, nil
	}
	connected, err := s.Clusters.Connect(ctx, caller.Actor, found, request.KubeSystemUID, request.Nodes)
	if err != nil {
		return reply, err
	}
	reply.Messages.Note("Connected %s (%s, %s) as cluster %s.", connected.Name, connected.Provider, connected.Region, connected.ID)
	return reply, nil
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
