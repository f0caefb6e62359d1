package run

import (
	"context"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cloud"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// withCluster is withRun for a report on a Kubernetes cluster, which must be the record's own.
// work gets the warning about a mismatch that was let through, if there is one.
func (s *Service) withCluster(ctx context.Context, caller command.Caller, facts plan.Facts, work func(*active, plan.Messages) error) error {
	if caller.Kind == plan.SendAutoscalerConfig {
		return command.ErrWrongKind
	}
	if err := protocol.CheckUID(facts.KubeSystemUID); err != nil {
		return err
	}
	return s.withRun(ctx, caller, func(run *active) error {
		warnings, err := CheckCluster(ctx, run.tx, caller.Actor, run.cluster, caller.Kind,
			facts, run.request.Options.AllowMismatch)
		if err != nil {
			return err
		}
		return work(run, warnings)
	})
}

// CheckCluster refuses a cluster that is bound otherwise, or evidently in another place than its record says.
// It warns of a mismatch that it lets through.
func CheckCluster(ctx context.Context, queries *db.Queries, actor auth.Actor, record settings.Stored, kind plan.Kind,
	facts plan.Facts, allowMismatch bool,
) (warnings plan.Messages, err error) {
	if err := record.CheckBinding(ctx, queries, actor, facts.KubeSystemUID); err != nil {
		return nil, err
	}
	found := cloud.Mismatches(record.Fields(), facts.Cloud, facts.KubeSystemUID)
	if len(found) == 0 {
		return nil, nil
	}
	// A record that is bound already can always be looked at and cleaned up, and only the Node Autoscaler needs its name.
	changesNA := kind == plan.InstallNA || kind.Touches(component.NA) && len(facts.Histories[component.NA]) > 0
	// An adopted release keeps the name that it was given.
	needsName := changesNA && record.Settings.Adopted[component.NA] == nil
	matters := func(mismatch cloud.Mismatch) bool { return mismatch.Field != values.ClusterName || needsName }
	harmless := record.KubeSystemUID != "" &&
		(kind == plan.Status || kind == plan.Uninstall || !slices.ContainsFunc(found, matters))
	switch {
	case harmless:
		warnings.Warn("%s", cloud.Explain(found))
	case allowMismatch:
		warnings.Warn("%s CLOUDPILOT_ALLOW_MISMATCH allows it.", cloud.Explain(found))
	default:
		return nil, refusal.Conflict.Errorf("This is not the cluster of the record %q. %s Nothing was changed. Switch to the right kube context, "+
			"or use this cluster's own record. To go on anyway, export CLOUDPILOT_ALLOW_MISMATCH=true.", record.Name, cloud.Explain(found))
	}
	return warnings, nil
}
