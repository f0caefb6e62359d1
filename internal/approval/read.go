package approval

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// ErrNotFound is the refusal for an ID that names no proposal, or one that the actor does not see.
var ErrNotFound = refusal.NotFound.Errorf("There is no such proposal.")

// Filter picks proposals. What is zero picks all.
type Filter struct {
	Status Status
	// ClusterID is one that they reach, and Set the name of a value set that they change.
	ClusterID *uuid.UUID
	Set       string
}

// List returns proposals, newest first. A limited actor gets those that stay within its limit.
func (s *Service) List(ctx context.Context, actor auth.Actor, filter Filter, request paging.Request,
) (paging.Page[Proposal], error) {
	if filter.Status != "" && !slices.Contains(Statuses, filter.Status) {
		return paging.Page[Proposal]{}, refusal.Malformed.Errorf("A proposal's status is open, approved or rejected.")
	}
	before, err := paging.Start[int64](request, math.MaxInt64)
	if err != nil {
		return paging.Page[Proposal]{}, err
	}
	read := func(before int64) ([]db.ProposalListRow, error) {
		return s.rows(ctx, actor, db.ProposalListParams{
			Last: before - 1, Status: string(filter.Status), ClusterID: filter.ClusterID, ValueSet: filter.Set,
			RowLimit: request.Rows(),
		})
	}
	key := func(row db.ProposalListRow) int64 { return row.ID }
	rows, err := paging.Gather(request, before, read, key, func(row db.ProposalListRow) (bool, error) {
		return coversSelectors(actor, row), nil
	})
	if err != nil {
		return paging.Page[Proposal]{}, err
	}
	return paging.Of(request, rows, key, s.proposalOf)
}

// rows returns those whose clusters an actor sees.
func (s *Service) rows(ctx context.Context, actor auth.Actor, params db.ProposalListParams) ([]db.ProposalListRow, error) {
	if err := actor.Require(auth.Read); err != nil {
		return nil, err
	}
	params.OnlyCluster, params.Within = actor.ClusterID, actor.Selector.OptionalJSONPath()
	rows, err := s.DB.ProposalList(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("list proposals: %w", err)
	}
	return rows, nil
}

// coversSelectors reports whether a proposal's value sets, before and after, and its stages are the actor's own.
func coversSelectors(actor auth.Actor, row db.ProposalListRow) bool {
	return !slices.ContainsFunc(row.Selectors, func(text string) bool {
		selector, err := label.ParseSelector(text)
		return err != nil || !actor.Covers(selector)
	})
}

// Get returns a proposal with its review, and says whether its base has changed.
func (s *Service) Get(ctx context.Context, actor auth.Actor, id int64) (Proposal, error) {
	rows, err := s.rows(ctx, actor, db.ProposalListParams{First: id, Last: id, RowLimit: 1})
	if err != nil {
		return Proposal{}, err
	} else if len(rows) == 0 || !coversSelectors(actor, rows[0]) {
		return Proposal{}, ErrNotFound
	}
	p, err := s.proposalOf(rows[0])
	if err != nil {
		return Proposal{}, err
	}
	kept, err := s.readContent(ctx, s.DB.Queries, id)
	if err != nil {
		return Proposal{}, err
	}
	p.effect, p.Review = kept.Effect, kept.shownTo(actor)
	if p.Status != Open {
		return p, nil
	}
	if err = s.checkApprovable(ctx, p); err == nil {
		err = s.checkReach(ctx, p)
		p.outgrown = err != nil
	}
	if refusal.Conflict.Is(err) {
		p.Stale, err = err.Error(), nil
	}
	return p, err
}

// shownTo leaves an actor who may not read texts with the names of what changes.
func (r Review) shownTo(actor auth.Actor) Review {
	if actor.Can(auth.ReadShell) {
		return r
	}
	r.Report = preview.Report{}
	for _, change := range r.Changes {
		for i := range change.Diffs {
			change.Diffs[i].Diff = ""
		}
	}
	return r
}

func (s *Service) proposalOf(row db.ProposalListRow) (Proposal, error) {
	comment, errComment := s.DB.Keys().UnsealText(encryption.ProposalComment.Of(row.ID), row.Comment)
	reply, errReply := s.DB.Keys().UnsealText(encryption.DecisionComment.Of(row.ID), row.DecisionComment)
	if err := cmp.Or(errComment, errReply); err != nil {
		return Proposal{}, err
	}
	p := Proposal{
		ID: row.ID, Status: Status(row.Status), Title: row.Title, Comment: comment, CreatedAt: row.CreatedAt,
		Author: auth.Actor{Name: row.Author, Owner: row.AuthorOwner}.Signature(), Rules: row.Rules, Sets: row.ValueSets,
		author: author{name: row.Author, owner: row.AuthorOwner, identities: row.AuthorIdentities}, valuesOnly: row.ValuesOnly,
	}
	if row.AuthorKey != nil {
		p.author.key = *row.AuthorKey
	}
	if row.DecidedAt != nil {
		p.Decision = &Decision{row.DecidedBy, reply, *row.DecidedAt}
	}
	if err := json.Unmarshal(row.Clusters, &p.Clusters); err != nil {
		return Proposal{}, fmt.Errorf("decode the clusters of proposal %d: %w", row.ID, err)
	}
	return p, nil
}
