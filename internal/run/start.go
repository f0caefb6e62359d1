package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Start begins a run with a command's token, and gives it a credential of its own.
func (s *Service) Start(ctx context.Context, caller command.Caller, asked protocol.StartRequest) (protocol.Started, error) {
	if !caller.Kind.StartsRun() {
		return protocol.Started{}, command.ErrWrongKind
	}
	if asked.Version > protocol.Version {
		return protocol.Started{}, refusal.Invalid.Errorf("This runner is newer than the console. Upgrade the console, or paste one of its commands.")
	}
	options, err := inputs.Require(asked.Variables)
	if err != nil {
		return protocol.Started{}, err
	}
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return protocol.Started{}, err
	}
	started := protocol.Started{Kind: caller.Kind, Options: options}
	stored := request{Releases: caller.Releases, Options: options, Version: asked.Version}
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		target, err := s.lockCluster(ctx, tx, caller)
		if err != nil {
			return err
		}
		// These apply no settings, so an older command does as well as a new one.
		if caller.Kind == plan.Status || caller.Kind == plan.Adopt {
			caller.Revision, caller.RecordRevision, caller.Sets = target.Revision, target.RecordRevision, target.Sets.IDs()
		}
		desired, err := s.desiredBy(ctx, tx, caller, target, published)
		if err != nil {
			return err
		}
		current := target.Resolve(published)
		err = cmp.Or(checkAssignment(ctx, tx, caller, desired, current),
			checkFresh(caller.Kind, desired, current, options, &started.Messages),
			checkUnedited(caller.Kind, desired, asked.Variables),
			checkAble(stored, caller.Kind, desired, target.Cluster), describeWork(&started, desired))
		if err != nil {
			return err
		}
		started.Record, started.Watched = desired.Record, Watched(desired, target.Cluster)
		stored.Attempts, stored.StopOnDrift = attemptsOf(caller.Kind, desired, target), desired.StopOnDrift
		id, err := insertRun(ctx, tx, caller, stored)
		if err != nil {
			return err
		}
		started.Messages.Note("Run %d, on %s, with settings revision %d.", id, target.Name, caller.Revision)
		started.Credential, err = caller.Credential(ctx, tx, id)
		return err
	})
	if err != nil {
		return protocol.Started{}, err
	}
	s.metrics.started.WithLabelValues(string(caller.Kind)).Inc()
	return started, nil
}

// checkFresh refuses a command that is stale, unless that is allowed.
func checkFresh(kind plan.Kind, copied, current plan.Desired, options inputs.Options, messages *plan.Messages) error {
	cause := current.Outdates(copied)
	if cause == "" {
		return nil
	}
	// Turning unattended upgrades off has to stop them, whatever the job's environment says.
	if !options.AllowStale || kind == plan.AutoUpgrade && !current.AutoUpgrade {
		return refusal.Conflict.Errorf("This command is stale: %s. "+
			"Get a new command, or export CLOUDPILOT_ALLOW_STALE=true to apply the older settings.", cause)
	}
	messages.Warn("This command is stale: %s. It applies settings revision %d, and the record and value sets as they were.",
		cause, copied.Revision)
	return nil
}

// checkUnedited refuses a command whose lines say something other than its token, which is what decides.
func checkUnedited(kind plan.Kind, desired plan.Desired, variables protocol.Variables) error {
	if given := variables["CLUSTER_ID"]; given != "" && given != desired.Record[values.ClusterID] {
		return refusal.Invalid.Errorf("CLUSTER_ID was edited: this command is for cluster %s. Get the other cluster's own command.",
			desired.Record[values.ClusterName])
	}
	for _, each := range desired.TouchedBy(kind) {
		if variable := each.Name.Spec().PinVariable; each.Target != nil && variables[variable] != each.Target.Version {
			return refusal.Invalid.Errorf("%s was edited: this command is for chart %s. For another version, set targetRelease and get a new command.",
				variable, each.Target.Version)
		}
	}
	return nil
}

// describeWork tells a run what to look at or, if it is for Scaleway, what to send.
func describeWork(started *protocol.Started, desired plan.Desired) error {
	if started.Kind == plan.SendAutoscalerConfig {
		path, body, err := desired.Autoscaler.ScalewayRequest(desired.Record)
		started.Scaleway = &protocol.ScalewayRequest{Path: path, Body: string(body)}
		return err
	}
	if name, isInstall := started.Kind.Installs(); isInstall {
		started.LeaderLease = name.Spec().LeaderLease
		if own, _ := desired.Component(name); own.Target != nil {
			started.Chart = own.Target.Name
		}
	}
	started.Releases = map[component.Name]component.Release{}
	for _, each := range desired.TouchedBy(started.Kind) {
		started.Releases[each.Name] = each.Release
		if each.Name.Spec().TakesOverlays && each.Target != nil && started.Kind != plan.AutoUpgrade {
			started.OverlayResource = desired.OverlayResource(*each.Target)
		}
	}
	return nil
}

func insertRun(ctx context.Context, tx *db.Queries, caller command.Caller, asked request) (int64, error) {
	encoded, err := tx.SealJSON(ctx, encryption.RunRequest.Of(caller.Cluster, caller.Kind, caller.Revision), asked)
	if err != nil {
		return 0, fmt.Errorf("encode a run's request: %w", err)
	}
	id, err := tx.RunInsert(ctx, db.RunInsertParams{
		ClusterID: caller.Cluster, Kind: string(caller.Kind), Revision: caller.Revision, StartedBy: caller.Actor.Name, Request: encoded,
	})
	if err != nil {
		return 0, fmt.Errorf("start a run: %w", err)
	}
	detail := fmt.Sprintf("%s, revision %d", caller.Kind, caller.Revision)
	return id, recordEvent(ctx, tx, caller, id, audit.RunStart, detail)
}
