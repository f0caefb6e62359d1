package run

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/inputs"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/release"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const credentialTTL = 6 * time.Hour

// request is what a run was asked to do.
type request struct {
	Releases map[values.Component]string `json:"releases"`
	Options  inputs.Options              `json:"options"`
}

func (r request) pin(catalog release.Catalog, provider values.Provider, component values.Component) (release.Pin, bool) {
	if pinned, ok := catalog.Find(r.Releases[component]); ok {
		return pinned.Pin(provider.Slot(component))
	}
	return release.Pin{}, false
}

// Start begins a run with a command's token, and gives it a credential of its own.
func (s *Service) Start(ctx context.Context, caller Caller, form Form) (reply Reply, err error) {
	content := caller.claims
	if content.Kind == connect || content.Kind == exchange {
		return Reply{}, errWrongKind
	}
	asked := request{Releases: content.Releases}
	if asked.Options, err = parseOptions(form); err != nil {
		return Reply{}, err
	}
	catalog, err := s.releases.Catalog(ctx)
	if err != nil {
		return Reply{}, err
	}
	key, err := s.newestSigningKey(ctx)
	if err != nil {
		return Reply{}, err
	}
	var target cluster.Cluster
	err = s.db.Transact(ctx, func(tx *db.Queries) error {
		if target, err = caller.lockCluster(ctx, tx); err != nil {
			return err
		}
		if err := checkCommand(content, asked, target, catalog, form, &reply); err != nil {
			return err
		}
		if err := addScalewayRequest(ctx, tx, content, target, &reply); err != nil {
			return err
		}
		content.Run, err = insertRun(ctx, tx, caller, asked)
		return err
	})
	if err != nil {
		return Reply{}, err
	}
	s.metrics.started.WithLabelValues(string(content.Kind)).Inc()
	credential, err := sign(key, content, forRun, time.Now().Add(credentialTTL))
	if err != nil {
		return Reply{}, err
	}
	reply.note("Run %d, on %s, with settings revision %d.", content.Run, target.Name, content.Revision)
	reply.set("credential", credential)
	reply.set("timeout", strconv.Itoa(asked.Options.TimeoutSeconds))
	reply.flag("plan-only", asked.Options.PlanOnly)
	reply.flag("check-leases", content.Kind == InstallNA)
	for _, component := range content.Kind.components(target.Provider) {
		reply.set("release", component.Names().Release)
		if pin, ok := asked.pin(catalog, target.Provider, component); ok && content.Kind != AutoUpgrade && overlayResource(catalog, pin) != "" {
			reply.set("overlay-resource", clean(overlayResource(catalog, pin)))
		}
	}
	return reply, nil
}

// addScalewayRequest gives that installer all that it needs: it reads no cluster, and so asks for no plan.
func addScalewayRequest(ctx context.Context, tx *db.Queries, content claims, target cluster.Cluster, reply *Reply) error {
	if content.Kind != SendAutoscalerConfig {
		return nil
	}
	settings, err := target.SettingsAt(ctx, tx, content.Revision)
	if err != nil {
		return err
	}
	path, body, err := settings.Autoscaler.ScalewayRequest(target.Fields())
	reply.set("request-path", path)
	reply.set("request-body", string(body))
	return err
}

func parseOptions(form Form) (inputs.Options, error) {
	parsed, problems := inputs.Parse(form)
	if len(problems) > 0 {
		return inputs.Options{}, refusal.Invalid.Errorf("%s\nNothing was changed.", strings.Join(problems, "\n"))
	}
	return parsed, nil
}

// checkCommand refuses a command that no longer says what would happen.
func checkCommand(content claims, asked request, target cluster.Cluster, catalog release.Catalog, form Form, reply *Reply) error {
	if target.Revision != content.Revision {
		// Turning unattended upgrades off has to stop them, whatever the job's environment says.
		if !asked.Options.AllowStale || content.Kind == AutoUpgrade && !target.Settings.AllowsAutoUpgrade() {
			return refusal.Conflict.Errorf("This command is stale: it has settings revision %d, and the settings have changed since (revision %d). "+
				"Get a new command, or export CLOUDPILOT_ALLOW_STALE=true to apply the older settings.", content.Revision, target.Revision)
		}
		reply.warn("This command is stale: it applies settings revision %d, and the newest is %d.", content.Revision, target.Revision)
	}
	// The token decides, so whoever edited this line would get another cluster's settings than they think.
	if edited := form["CLUSTER_ID"]; edited != "" && edited != target.ID.String() {
		return refusal.Invalid.Errorf("CLUSTER_ID was edited: this command is for cluster %s. Get the other cluster's own command.", target.Name)
	}
	for _, component := range content.Kind.components(target.Provider) {
		variable := component.Names().PinVariable
		if pin, ok := asked.pin(catalog, target.Provider, component); ok && form[variable] != pin.Version {
			return refusal.Invalid.Errorf("%s was edited: this command is for chart %s. For another version, set targetRelease and get a new command.", variable, pin.Version)
		}
	}
	return nil
}

func insertRun(ctx context.Context, tx *db.Queries, caller Caller, asked request) (int64, error) {
	encoded, err := json.Marshal(asked)
	if err != nil {
		return 0, fmt.Errorf("encode a run's request: %w", err)
	}
	content := caller.claims
	id, err := tx.RunInsert(ctx, db.RunInsertParams{
		ClusterID: content.Cluster, Kind: string(content.Kind), Revision: content.Revision, StartedBy: caller.actor.Name, Request: encoded,
	})
	if err != nil {
		return 0, fmt.Errorf("start a run: %w", err)
	}
	return id, caller.actor.Record(ctx, tx, audit.RunStart, &content.Cluster, fmt.Sprintf("run %d: %s, revision %d", id, content.Kind, content.Revision))
}

func (c Caller) lockCluster(ctx context.Context, tx *db.Queries) (cluster.Cluster, error) {
	target, err := cluster.Lock(ctx, tx, c.claims.Cluster)
	if refusal.NotFound.Is(err) || err == nil && target.Incarnation != c.claims.Incarnation {
		return cluster.Cluster{}, refusal.Unauthenticated.Errorf("This command is revoked: its cluster was deleted from the console. Get a new command.")
	}
	return target, err
}

// active is a run that has not finished, with its cluster locked. Every call of a run takes that lock first,
// so the runs of one cluster take turns.
type active struct {
	Caller
	tx      *db.Queries
	row     db.Run
	cluster cluster.Cluster
	request request
	plan    plan
}

var errFinished = refusal.Conflict.Errorf("This run has finished. Run the command again.")

func (s *Service) withRun(ctx context.Context, caller Caller, work func(*active) error) error {
	return s.db.Transact(ctx, func(tx *db.Queries) (err error) {
		run := &active{Caller: caller, tx: tx}
		if run.cluster, err = caller.lockCluster(ctx, tx); err != nil {
			return err
		}
		run.row, err = tx.RunGet(ctx, db.RunGetParams{ID: caller.claims.Run, ClusterID: caller.claims.Cluster})
		switch {
		case postgres.NoRow(err) || err == nil && run.row.FinishedAt != nil:
			return errFinished
		case err != nil:
			return fmt.Errorf("read run %d: %w", caller.claims.Run, err)
		}
		if err := json.Unmarshal(run.row.Request, &run.request); err != nil {
			return fmt.Errorf("decode the request of run %d: %w", run.row.ID, err)
		}
		if run.row.Plan != nil {
			if err := json.Unmarshal(run.row.Plan, &run.plan); err != nil {
				return fmt.Errorf("decode the plan of run %d: %w", run.row.ID, err)
			}
		}
		return work(run)
	})
}

func (a *active) approved() bool { return a.row.HeldAt != nil }

// File returns a chart or its CRDs, if the run's plan has them.
func (s *Service) File(ctx context.Context, caller Caller, sha256 string) ([]byte, error) {
	err := s.withRun(ctx, caller, func(run *active) error {
		if !slices.ContainsFunc(run.plan.Steps, func(step plannedStep) bool { return slices.Contains(step.Files, sha256) }) {
			return refusal.NotFound.Errorf("This run's plan has no such file.")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.releases.File(ctx, sha256)
}
