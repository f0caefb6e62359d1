package checkin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// visit holds one check-in while it lasts.
type visit struct {
	service   *Service
	actor     auth.Actor
	asked     protocol.CheckIn
	published catalog.Catalog
	// now is the database's time.
	now time.Time
}

// outcome is the reply to a check-in, and what to keep of it in the agent's row.
type outcome struct {
	protocol.CheckedIn
	// observed means that the look holds for every component. Without that, the two lists are nil.
	observed       bool
	waiting, lacks []string
}

// assessment is what a look comes to, before anything is written.
type assessment struct {
	outcome
	situation
	decision decision
	// changed means that the situation's cluster has a state that is not stored yet.
	changed bool
}

// answer first tries without the cluster's lock. If there is anything to store or to start, it begins again with it.
func (v *visit) answer(ctx context.Context, stored settings.Stored) (result outcome, err error) {
	first, err := v.assess(ctx, v.service.db.Queries, stored, run.Activity{})
	if err != nil || !first.changed && first.decision.kind == "" {
		return first.outcome, err
	}
	err = v.service.db.Transact(ctx, func(tx *db.Queries) (err error) {
		result, err = v.answerLocked(ctx, tx)
		return err
	})
	return result, err
}

func (v *visit) answerLocked(ctx context.Context, tx *db.Queries) (outcome, error) {
	stored, err := v.service.settings.Lock(ctx, tx, v.actor, *v.actor.ClusterID)
	if err != nil {
		return outcome{}, err
	}
	_, since := readTicket(v.asked.Look.Ticket)
	activity, err := run.ActivitySince(ctx, tx, stored.ID, since)
	if err != nil {
		return outcome{}, err
	}
	found, err := v.assess(ctx, tx, stored, activity)
	if err == nil && found.changed {
		err = found.cluster.StoreState(ctx, tx)
	}
	if err != nil || found.decision.kind == "" || activity.AtWork {
		return found.outcome, err
	}
	halted, err := run.HaltedRollout(ctx, tx, stored.ID)
	if halted != "" {
		found.wait(fmt.Sprintf("Rollout %q is halted, so the agent starts nothing until it is resumed.", halted))
	} else if err == nil {
		found.decision.AfterRun = activity.Last
		found.Work, err = v.work(ctx, tx, stored, found)
	}
	return found.outcome, err
}

// assess takes the look into a copy of the cluster, and decides from that.
func (v *visit) assess(ctx context.Context, queries *db.Queries, stored settings.Stored, activity run.Activity,
) (found assessment, err error) {
	desired, look := stored.Resolve(v.published), v.asked.Look
	found.Watch = watchOf(desired, stored.Cluster, v.now)
	if look == nil {
		found.Again = v.asked.Problem == "" && !v.asked.Busy
		return found, nil
	}
	found.Messages, err = run.CheckCluster(ctx, queries, v.actor, stored,
		plan.Status, look.Facts, v.asked.AllowMismatch)
	if found.Again = !answers(*look, found.Watch); err != nil || found.Again {
		return found, err
	}
	seen := stored.Clone()
	run.TakeFacts(seen, plan.Status, look.Facts, activity.Changing)
	lacks := slices.DeleteFunc(append([]string{}, found.Watch.Variables...), func(name string) bool {
		return slices.Contains(look.Variables, name)
	})
	found.situation = situationOf(seen, desired, cluster.Agent{CanApply: v.asked.CanApply, Lacks: lacks})
	if found.changed = !seen.SameState(stored.Cluster); found.changed {
		found.Watch = watchOf(desired, seen, v.now)
	}
	if len(activity.Changing) > 0 {
		found.Again = !activity.AtWork
		return found, nil
	}
	found.observed, found.lacks, found.waiting = true, lacks, []string{}
	found.decision = found.decide()
	for _, cause := range found.decision.waiting {
		found.wait(cause)
	}
	if v.asked.Busy {
		found.decision.kind = ""
	}
	return found, nil
}

func (o *outcome) wait(cause string) {
	o.waiting = append(o.waiting, cause)
	o.Messages.Warn("%s", cause)
}

// work returns what a command for the decision would export, with the values of Pre Run in the place of its text.
func (v *visit) work(ctx context.Context, tx *db.Queries, stored settings.Stored, found assessment,
) (*protocol.Work, error) {
	kind, assigned := found.decision.kind, found.decision.Assignment
	command, err := v.service.commands.ForAgent(ctx, tx, v.actor, stored, found.desired, kind, assigned)
	if err != nil {
		return nil, err
	}
	work := &protocol.Work{Kind: kind, Token: command.Token, Variables: protocol.Variables{}}
	if kind == plan.AutoApply {
		maps.Copy(work.Variables, found.preRun().PassedOn())
		work.References = found.preRun().Only(found.Watch.Variables)
	}
	for _, export := range command.Exports {
		work.Variables[export.Name] = export.Value
		// As in a command, these come after Pre Run.
		if slices.Contains(found.Watch.Variables, export.Name) && kind == plan.AutoApply {
			work.References[export.Name] = export.Value
		}
	}
	return work, nil
}
