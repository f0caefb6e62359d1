package run

import (
	"context"
	"fmt"
	"maps"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/adoption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Adopt brings the releases of a run's plan under its record. It stores their names, values and state and binds the
// record, all or nothing. A request that is repeated, since its answer was lost, stores nothing more.
func (s *Service) Adopt(ctx context.Context, caller command.Caller, asked protocol.AdoptRequest,
) (reply protocol.Adopted, err error) {
	published, err := s.releases.Catalog(ctx)
	if err != nil {
		return reply, err
	}
	var draft adoptionDraft
	err = s.withRun(ctx, caller, func(run *active) (err error) {
		draft, err = run.draftAdoption(ctx, asked, published)
		return err
	})
	if err != nil {
		return reply, err
	}
	// The check is the slow part, so it comes before the lock.
	result, err := s.settings.CheckAdopted(ctx, draft.after)
	if err != nil {
		return reply, err
	}
	err = s.withRun(ctx, caller, func(run *active) error {
		if !run.approved() {
			if err := run.storeAdoption(ctx, draft, asked, published); err != nil {
				return err
			}
		}
		reply.Messages = append(run.describeAdoption(), draft.warnings(result)...)
		return nil
	})
	return reply, err
}

// adoptionDraft is a cluster as an adoption would leave it.
type adoptionDraft struct {
	adoptees []plan.Adoptee
	after    settings.Stored
	names    cluster.Patch
}

func (a *active) draftAdoption(ctx context.Context, asked protocol.AdoptRequest, published catalog.Catalog,
) (adoptionDraft, error) {
	draft := adoptionDraft{adoptees: a.plan.Adoptees, after: a.cluster, names: cluster.Patch{Fields: values.Record{}}}
	if len(draft.adoptees) == 0 || a.changesNothing() || a.plan.KubeSystemUID != asked.KubeSystemUID {
		return draft, errNoPlan
	}
	desired := a.cluster.Resolve(published)
	for _, each := range draft.adoptees {
		live := asked.Releases[each.Component]
		if live.Seen.Revision != each.Revision.Number {
			return draft, errNoPlan
		}
		text, err := adoption.Text(ctx, each, live.Values)
		if err != nil {
			return draft, err
		}
		profile := values.Recipe{Rules: desired.RulesFor(each.Component, each.Revision)}
		agreeing, _ := profile.Compare(desired.Record, live.Values)
		draft.after.Settings = draft.after.Settings.Adopting(each.Component, text, values.Adoption{
			Version: each.Revision.ChartVersion, Rules: agreeing, Record: desired.Record,
			CRDOwner: cut(protocol.OneLine(live.CRDOwner), maxPathBytes),
		})
		maps.Copy(draft.names.Fields, cluster.ReleaseFields(each.Component, each.Release))
	}
	var err error
	draft.after.Record, err = a.cluster.Patched(draft.names)
	return draft, err
}

// warnings returns the findings about the stored values. None is a refusal, since those values run already.
// Where the target is another chart, such as a sample, they would mean nothing.
func (d adoptionDraft) warnings(result check.Result) (lines plan.Messages) {
	for _, each := range d.adoptees {
		field, target := check.StoredField(each.Component), result.Previews[each.Component].Chart
		for _, finding := range result.Findings {
			isNews := finding.Severity != check.Info && finding.Code != check.SecretInClear
			if isNews && finding.Field == field && finding.Set == "" && target.Name == each.Revision.Chart {
				lines.Warn("%s, line %d, with %s: %s [%s]", field, finding.Line, target, finding.Message, finding.Code)
			}
		}
	}
	return lines
}

func (a *active) storeAdoption(ctx context.Context, draft adoptionDraft, asked protocol.AdoptRequest,
	published catalog.Catalog,
) error {
	if a.cluster.Revision != a.caller.Revision || a.cluster.RecordRevision != a.caller.RecordRevision {
		return refusal.Conflict.Errorf("Someone has just changed the cluster's settings or record. " +
			"Nothing was stored. Run the command again.")
	}
	if err := a.takeLock(ctx); err != nil || a.refused != nil {
		return err
	}
	actor := a.caller.Actor
	if err := a.passGate(ctx, draft); err != nil {
		return err
	}
	if err := a.cluster.Bind(ctx, a.tx, actor, asked.KubeSystemUID); err != nil {
		return err
	}
	if err := a.cluster.Change(ctx, a.tx, actor, draft.names); err != nil {
		return err
	}
	if err := a.cluster.SaveChecked(ctx, a.tx, actor, draft.after.Settings, nil); err != nil {
		return err
	}
	desired := a.cluster.Resolve(published)
	for _, each := range draft.adoptees {
		live := asked.Releases[each.Component]
		seen := bounded(live.Seen)
		held := desired.AdoptedInputs(each.Component, seen, live.VariableIsSet)
		a.cluster.Adopt(each.Component, a.row.ID, seen, held, asked.KubeSystemUID)
		detail := fmt.Sprintf("%s %s in %s", each.Component.Spec().Title, seen.Version, each.Release)
		if err := recordEvent(ctx, a.tx, a.caller, a.row.ID, audit.ClusterAdopt, detail); err != nil {
			return err
		}
	}
	return a.cluster.StoreState(ctx, a.tx)
}

// passGate holds back an adoption that would change a protected cluster. Once its values and names have been
// approved, adopting again changes neither, and passes.
func (a *active) passGate(ctx context.Context, draft adoptionDraft) error {
	result := changeset.ClusterResult{
		Before: a.cluster, After: draft.after,
		RecordChanged:   draft.after.RecordRevision != a.cluster.RecordRevision,
		SettingsChanged: !draft.after.Settings.Equal(a.cluster.Settings),
	}
	gate, err := protect.NewGate(ctx, a.tx, a.caller.Actor)
	if err != nil || !result.Changed() {
		return err
	}
	result.Show(gate, false)
	// It is forced, since those values run already.
	outcome := changeset.Outcome{Clusters: []changeset.ClusterResult{result}}
	return protect.Pass(ctx, gate, changeset.Checked{Outcome: outcome, Force: true})
}

func (a *active) describeAdoption() (lines plan.Messages) {
	for _, each := range a.plan.Adoptees {
		lines.Note("The %s is Helm release %s, and its values are %s in settings revision %d.",
			each.Component.Spec().Title, each.Release, check.StoredField(each.Component), a.cluster.Revision)
	}
	return lines
}
