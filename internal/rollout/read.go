package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// ErrNotFound is the refusal for an ID that names no rollout.
var ErrNotFound = refusal.NotFound.Errorf("No rollout has that ID.")

func readError(err error) error {
	if postgres.NoRow(err) {
		return ErrNotFound
	}
	return fmt.Errorf("read a rollout: %w", err)
}

// shownTo leaves out a set's values for an actor who may not read them.
func (r Rollout) shownTo(actor auth.Actor) Rollout {
	if set := r.Change.ValueSet; set != nil {
		shown := valueset.Set{Content: set.Content}.ShownTo(actor)
		r.Change.ValueSet = &SetChange{Name: set.Name, Content: shown.Content, BaseRevision: set.BaseRevision}
	}
	return r
}

func (m Member) shownTo(actor auth.Actor) Member {
	if !actor.Can(auth.ReadShell) {
		m.Finding = ""
	}
	return m
}

// Get returns a rollout, with counts that agree with its status.
func (s *Service) Get(ctx context.Context, actor auth.Actor, id int64) (rollout Rollout, err error) {
	if err := Authorize(actor, auth.Read); err != nil {
		return Rollout{}, err
	}
	err = s.DB.Snapshot(ctx, func(queries *db.Queries) error {
		row, err := s.open(ctx, queries, actor, id)
		if err != nil {
			return err
		}
		if rollout, err = s.decode(ctx, queries, row); err != nil {
			return err
		}
		return count(ctx, queries, rollout)
	})
	return rollout.shownTo(actor), err
}

// List returns the rollouts of one status, or with "" all, newest first.
func (s *Service) List(ctx context.Context, actor auth.Actor, status Status, request paging.Request,
) (paging.Page[Rollout], error) {
	before, errCursor := paging.Start[int64](request, math.MaxInt64)
	if err := cmp.Or(Authorize(actor, auth.Read), errCursor); err != nil {
		return paging.Page[Rollout]{}, err
	}
	read := func(before int64) ([]db.Rollout, error) {
		params := db.RolloutListParams{Before: before, Status: string(status), RowLimit: request.Rows()}
		return s.DB.RolloutList(ctx, params)
	}
	key := func(row db.Rollout) int64 { return row.ID }
	isSeen := func(row db.Rollout) (bool, error) { return s.sees(ctx, s.DB.Queries, actor, row) }
	rows, err := paging.Gather(request, before, read, key, isSeen)
	if err != nil {
		return paging.Page[Rollout]{}, fmt.Errorf("list rollouts: %w", err)
	}
	page, err := paging.Of(request, rows, key, func(row db.Rollout) (Rollout, error) {
		rollout, err := s.decode(ctx, s.DB.Queries, row)
		return rollout.shownTo(actor), err
	})
	if err != nil {
		return paging.Page[Rollout]{}, err
	}
	return page, count(ctx, s.DB.Queries, page.Items...)
}

// MemberFilter picks among a rollout's clusters. Its zero value picks all.
type MemberFilter struct {
	// Stage is an index of the rollout's stages.
	Stage     *int
	States    []State
	OnlyMoved bool
}

func (f MemberFilter) params(rollout int64, after memberKey, limit int32) db.RolloutClusterListParams {
	params := db.RolloutClusterListParams{
		RolloutID: rollout, AfterStage: after.Stage, AfterName: after.Name, AfterID: after.ID,
		OnlyMoved: f.OnlyMoved, RowLimit: limit,
	}
	if f.Stage != nil {
		params.Stage = new(int32(min(max(*f.Stage, -1), MaxStages)))
	}
	for _, state := range f.States {
		params.States = append(params.States, string(state))
	}
	return params
}

// memberKey is a member's place in a list. The zero value comes before all.
type memberKey struct {
	Stage int32
	Name  string
	ID    uuid.UUID
}

// Members returns a rollout's clusters, by stage and then by name.
func (s *Service) Members(ctx context.Context, actor auth.Actor, id int64, filter MemberFilter, request paging.Request,
) (paging.Page[Member], error) {
	after, errCursor := paging.Start(request, memberKey{})
	if err := cmp.Or(Authorize(actor, auth.Read), errCursor); err != nil {
		return paging.Page[Member]{}, err
	}
	if err := s.checkSeen(ctx, s.DB.Queries, actor, id); err != nil {
		return paging.Page[Member]{}, err
	}
	rows, err := s.DB.RolloutClusterList(ctx, filter.params(id, after, request.Rows()))
	if err == nil && len(rows) == 0 {
		_, err = s.DB.RolloutGet(ctx, id)
	}
	if err != nil {
		return paging.Page[Member]{}, readError(err)
	}
	key := func(row db.RolloutCluster) memberKey { return memberKey{row.Stage, row.Name, row.ClusterID} }
	return paging.Of(request, rows, key, func(row db.RolloutCluster) (Member, error) {
		member, err := s.memberOf(row)
		return member.shownTo(actor), err
	})
}

// Membership is a cluster's place in a rollout. It says nothing of the change.
type Membership struct {
	RolloutID   int64
	RolloutName string
	Status      Status
	Member
}

// OfCluster returns a cluster's places in the rollouts that have not ended, and that the actor sees.
func (s *Service) OfCluster(ctx context.Context, actor auth.Actor, id uuid.UUID) ([]Membership, error) {
	if err := cmp.Or(actor.Require(auth.Read), cluster.RefuseOther(actor, id)); err != nil || actor.ClusterID != nil {
		return nil, err
	}
	rows, err := s.DB.RolloutClusterListOfCluster(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("list the rollouts of cluster %s: %w", id, err)
	}
	places := make([]Membership, 0, len(rows))
	for _, row := range rows {
		member, errMember := s.memberOf(row.RolloutCluster)
		seen, errSeen := s.sees(ctx, s.DB.Queries, actor, row.Rollout)
		if err := cmp.Or(errMember, errSeen); err != nil {
			return nil, err
		} else if seen {
			place := Membership{row.Rollout.ID, row.Rollout.Name, Status(row.Rollout.Status), member.shownTo(actor)}
			places = append(places, place)
		}
	}
	return places, nil
}

// SetProgress is what rollouts are doing, and have done, to a value set.
type SetProgress struct {
	// Active is nil unless the set is rolling out.
	Active *Rollout
	// LeftBehind are the clusters that an earlier rollout skipped or did not cover, and so lack the current revision.
	LeftBehind preview.Clusters
}

// OfSet returns nothing to one who sees no rollouts.
func (s *Service) OfSet(ctx context.Context, actor auth.Actor, name string) (progress SetProgress, err error) {
	if err := actor.Require(auth.Read); err != nil || actor.ClusterID != nil || valueset.ValidateName(name) != nil {
		return SetProgress{}, err
	}
	pinned, err := s.DB.ClusterListPinned(ctx,
		db.ClusterListPinnedParams{Name: name, Within: actor.Selector.OptionalJSONPath(), RowLimit: maxNamed})
	if err != nil {
		return SetProgress{}, fmt.Errorf("list the clusters that are pinned to value set %s: %w", name, err)
	}
	for _, row := range pinned {
		progress.LeftBehind.Named = append(progress.LeftBehind.Named, preview.ClusterName{ID: row.ID, Name: row.Name})
		progress.LeftBehind.Count = int(row.Total)
	}
	row, err := s.DB.RolloutGetOfSet(ctx, name)
	if postgres.NoRow(err) {
		return progress, nil
	} else if err != nil {
		return SetProgress{}, readError(err)
	}
	active, err := s.Get(ctx, actor, row.ID)
	if errors.Is(err, ErrNotFound) {
		return progress, nil
	}
	progress.Active = &active
	return progress, err
}
