package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// stalledSeconds is how long a run may be silent before it shows as stalled.
const stalledSeconds = 30

// Status is how a run stands.
type Status string

// The statuses of a run. Stalled is never stored: it is Running with no recent report.
const (
	Running   Status = "running"
	Stalled   Status = "stalled"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Planned   Status = "planned"
)

// Statuses lists every status.
var Statuses = []Status{Running, Stalled, Succeeded, Failed, Planned}

// Run is one execution of a command.
type Run struct {
	ID        int64
	ClusterID uuid.UUID
	// ClusterName is empty in what Latest returns.
	ClusterName string
	Kind        plan.Kind
	Status      Status
	Revision    int64
	// PlanOnly holds for a plan, whatever its status.
	PlanOnly bool
	// StartedBy is who asked for the command.
	StartedBy  string
	StartedAt  time.Time
	FinishedAt *time.Time
	Steps      []Step
}

// List returns a cluster's runs, newest first. An actor who may not read Pre Run gets steps without their messages.
func (s *Service) List(ctx context.Context, actor auth.Actor, clusterID uuid.UUID, request paging.Request) (paging.Page[Run], error) {
	of, err := s.clusters.Open(ctx, actor, clusterID, auth.Read)
	if err != nil {
		return paging.Page[Run]{}, err
	}
	before, err := paging.Start[int64](request, math.MaxInt64)
	if err != nil {
		return paging.Page[Run]{}, err
	}
	rows, err := s.db.RunList(ctx, db.RunListParams{ClusterID: clusterID, Before: before, RowLimit: request.Rows()})
	if err != nil {
		return paging.Page[Run]{}, fmt.Errorf("list the runs of cluster %s: %w", clusterID, err)
	}
	return paging.Of(request, rows, func(row db.RunListRow) int64 { return row.Run.ID }, func(row db.RunListRow) (Run, error) {
		return s.runOf(actor, row.Run, of.Name, row.SilentSeconds)
	})
}

// Get returns one run of a cluster, with its messages as List has them.
func (s *Service) Get(ctx context.Context, actor auth.Actor, clusterID uuid.UUID, id int64) (Run, error) {
	of, err := s.clusters.Open(ctx, actor, clusterID, auth.Read)
	if err != nil {
		return Run{}, err
	}
	rows, err := s.db.RunList(ctx, db.RunListParams{ClusterID: clusterID, Before: id + 1, RowLimit: 1})
	if err != nil {
		return Run{}, fmt.Errorf("read run %d: %w", id, err)
	}
	if len(rows) == 0 || rows[0].Run.ID != id {
		return Run{}, refusal.NotFound.Errorf("This cluster has no run %d. Old runs are deleted.", id)
	}
	return s.runOf(actor, rows[0].Run, of.Name, rows[0].SilentSeconds)
}

// Filter narrows a list of runs. Its zero value keeps them all.
type Filter struct {
	Status Status
	// Selector is matched against the labels that a run's cluster has now.
	Selector  label.Selector
	ClusterID *uuid.UUID
}

// ListAll returns the runs of the clusters that the actor sees, newest first, with their messages as List has them.
func (s *Service) ListAll(
	ctx context.Context, actor auth.Actor, filter Filter, request paging.Request,
) (paging.Page[Run], error) {
	place, err := paging.PlaceOf[int64](request)
	if err := cmp.Or(actor.Require(auth.Read), refusal.UnlessOneOf("status", filter.Status, Statuses), err); err != nil {
		return paging.Page[Run]{}, err
	}
	only := cmp.Or(filter.ClusterID, actor.ClusterID)
	if only != nil {
		if _, err := s.clusters.Open(ctx, actor, *only, auth.Read); err != nil {
			return paging.Page[Run]{}, err
		}
	}
	params := db.RunListAllParams{
		OnlyCluster: only, Status: string(filter.Status), StalledSeconds: stalledSeconds,
		Selector: filter.Selector.And(actor.Selector).OptionalJSONPath(),
		Beyond:   place.Key, Backward: place.Backward, RowLimit: request.Rows(),
	}
	if filter.Status == Running || filter.Status == Stalled {
		params.Status, params.Stalled = string(Running), new(filter.Status == Stalled)
	}
	rows, err := db.New(s.db.Replanning(s.db.Pool)).RunListAll(ctx, params)
	if err != nil {
		return paging.Page[Run]{}, fmt.Errorf("list runs: %w", err)
	}
	key := func(row db.RunListAllRow) int64 { return row.Run.ID }
	return paging.From(place, request, rows, key, func(row db.RunListAllRow) (Run, error) {
		return s.runOf(actor, row.Run, row.ClusterName, row.SilentSeconds)
	})
}

// Latest returns the newest run of each of these clusters that has one, and that the actor sees.
func (s *Service) Latest(ctx context.Context, actor auth.Actor, of ...cluster.Cluster) (map[uuid.UUID]*Run, error) {
	if err := actor.Require(auth.Read); err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, each := range of {
		if each.SeenBy(actor) {
			ids = append(ids, each.ID)
		}
	}
	rows, err := s.db.RunListLatest(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("list the latest runs: %w", err)
	}
	latest := map[uuid.UUID]*Run{}
	for _, row := range rows {
		run, err := s.runOf(actor, row.Run, "", row.SilentSeconds)
		if err != nil {
			return nil, err
		}
		latest[row.Run.ClusterID] = &run
	}
	return latest, nil
}

func (s *Service) runOf(actor auth.Actor, row db.Run, clusterName string, silentSeconds float64) (Run, error) {
	run := Run{
		ID: row.ID, ClusterID: row.ClusterID, ClusterName: clusterName,
		Kind: plan.Kind(row.Kind), Status: Status(row.Status), Revision: row.Revision,
		StartedBy: row.StartedBy, StartedAt: row.StartedAt, FinishedAt: row.FinishedAt,
	}
	if run.Status == Running && (row.PresumedDead || silentSeconds > stalledSeconds) {
		run.Status = Stalled
	}
	asked, errRequest := requestOf(s.db.Keys(), row)
	errSteps := s.db.Keys().UnsealJSON(encryption.RunSteps.Of(row.ID), row.Steps, &run.Steps)
	if err := cmp.Or(errRequest, errSteps); err != nil {
		return Run{}, fmt.Errorf("decode run %d: %w", row.ID, err)
	}
	run.PlanOnly = asked.Options.PlanOnly
	if !actor.Can(auth.ReadShell) {
		for i := range run.Steps {
			run.Steps[i].Message = ""
		}
	}
	return run, nil
}
