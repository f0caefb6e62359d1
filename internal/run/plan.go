package run

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var oldestHelm = semver.MustParse("3.14.0-0")

// plan is what a run was told to do, as it is stored.
type plan struct {
	KubeSystemUID string        `json:"kubeSystemUID"`
	Steps         []plannedStep `json:"steps"`
}

type plannedStep struct {
	Component values.Component `json:"component"`
	// Version is the chart's, and empty if the step removes the component.
	Version string `json:"version,omitempty"`
	// Files are what the step may download.
	Files []string `json:"files,omitempty"`
	// Inputs is nil if the step keeps the live values.
	Inputs *cluster.Inputs `json:"inputs,omitempty"`
	// Last marks the step that reaches the target.
	Last bool `json:"last,omitempty"`
}

func (s plannedStep) title() string {
	return strings.TrimSpace(s.Component.Names().Title + " " + s.Version)
}

// Plan takes the facts of a cluster, and answers with the steps to try. It changes neither the binding nor what counts as installed.
func (s *Service) Plan(ctx context.Context, caller Caller, form Form) (reply Reply, err error) {
	if caller.claims.Kind == SendAutoscalerConfig {
		return Reply{}, errWrongKind
	}
	if version, err := semver.NewVersion(form["helm"]); err != nil || version.LessThan(oldestHelm) {
		return Reply{}, refusal.Invalid.Errorf("helm is version %.40q, and the installer needs 3.14 or later, or 4. Install a newer one.", form["helm"])
	}
	seen, err := parseFacts(form["facts"])
	if err != nil {
		return Reply{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Reply{}, err
	}
	// The nodes are kept even if the plan is refused: they are what the user needs in order to mend it.
	err = s.withRun(ctx, caller, func(run *active) error {
		if run.approved() {
			return refusal.Conflict.Errorf("This run has passed its preflight, so its plan cannot change.")
		}
		if err := run.cluster.CheckBinding(ctx, run.tx, caller.actor, seen.kubeSystemUID); err != nil {
			return err
		}
		return run.cluster.RecordNodes(ctx, run.tx, seen.nodes)
	})
	if err != nil {
		return Reply{}, err
	}
	err = s.withRun(ctx, caller, func(run *active) error {
		watching, err := run.watchRivals(ctx)
		if reply.flag("again", watching); watching || err != nil {
			return err
		}
		reply, err = run.makePlan(ctx, seen, catalog)
		return err
	})
	return reply, err
}

func (a *active) makePlan(ctx context.Context, seen facts, catalog release.Catalog) (Reply, error) {
	settings, err := a.cluster.SettingsAt(ctx, a.tx, a.row.Revision)
	if err != nil {
		return Reply{}, err
	}
	p := &planner{
		kind: a.claims.Kind, cluster: a.cluster, settings: settings, request: a.request, options: a.request.Options,
		catalog: catalog, facts: seen, now: time.Now(), plan: plan{KubeSystemUID: seen.kubeSystemUID},
	}
	if p.kind == Uninstall {
		err = p.planUninstall()
	} else {
		err = p.planCharts()
	}
	if err != nil {
		return Reply{}, err
	}
	p.reply.set("steps", strconv.Itoa(len(p.plan.Steps)))
	encoded, err := json.Marshal(p.plan)
	if err != nil {
		return Reply{}, fmt.Errorf("encode a plan: %w", err)
	}
	if err := a.tx.RunUpdatePlan(ctx, db.RunUpdatePlanParams{ID: a.row.ID, Plan: encoded}); err != nil {
		return Reply{}, fmt.Errorf("store the plan of run %d: %w", a.row.ID, err)
	}
	return p.reply, nil
}
