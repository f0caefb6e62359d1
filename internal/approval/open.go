package approval

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// MaxCommentLength counts characters.
const MaxCommentLength = 2000

// Open keeps a change that was held back as a proposal, and returns any other error as it is.
// One that the same author sends again, with the same comment, is kept once.
func (s *Service) Open(ctx context.Context, actor auth.Actor, held error, comment string) (p Proposal, err error) {
	p, isHeld := Draft(actor, held)
	if !isHeld {
		return Proposal{}, held
	}
	if p.Comment, err = CleanComment(comment); err != nil {
		return Proposal{}, err
	}
	if err := cmp.Or(actor.Require(p.needs()), s.Rollouts.CheckSettled(ctx, p.relabelled)); err != nil {
		return Proposal{}, err
	}
	required, _ := errors.AsType[*protect.Required](held)
	err = s.DB.Transact(ctx, func(tx *db.Queries) error {
		if err := tx.ProposalLock(ctx); err != nil {
			return fmt.Errorf("lock the proposals: %w", err)
		}
		if p.ID, err = s.findAlike(ctx, tx, p); err != nil || p.ID != 0 {
			return err
		}
		if err := s.insert(ctx, tx, &p, required.Labels); err != nil {
			return err
		}
		if err := p.record(ctx, tx, actor, audit.ProposalOpen); err != nil {
			return err
		}
		return notify.Emit(ctx, tx, p.event())
	})
	if err != nil {
		return Proposal{}, err
	}
	return s.Get(ctx, actor, p.ID)
}

// CleanComment returns a comment as it is stored, or its refusal.
func CleanComment(comment string) (string, error) {
	comment = strings.TrimSpace(shell.Normalize(comment))
	isControl := func(char rune) bool { return unicode.IsControl(char) && char != '\n' && char != '\t' }
	if utf8.RuneCountInString(comment) > MaxCommentLength || !utf8.ValidString(comment) || strings.ContainsFunc(comment, isControl) {
		return "", refusal.Invalid.Errorf("A comment may have up to %d characters of plain text.", MaxCommentLength)
	}
	return comment, nil
}

// findAlike returns the ID of an open proposal that is the same as a draft, or 0.
func (s *Service) findAlike(ctx context.Context, tx *db.Queries, draft Proposal) (int64, error) {
	rows, err := tx.ProposalListAlike(ctx, db.ProposalListAlikeParams{
		Title: draft.Title, AuthorIdentities: draft.author.identities, ClusterIds: draft.clusterIDs(),
	})
	if err != nil {
		return 0, fmt.Errorf("look for the same proposal: %w", err)
	}
	for _, row := range rows {
		comment, errComment := tx.Keys().UnsealText(encryption.ProposalComment.Of(row.ID), row.Comment)
		kept, errContent := s.readContent(ctx, tx, row.ID)
		same := comment == draft.Comment && kept.Forced == draft.Forced && kept.Effect.equal(draft.effect)
		if err := errors.Join(errComment, errContent); err != nil || same {
			return row.ID, err
		}
	}
	return 0, nil
}

func (e effect) equal(other effect) bool {
	// Both are stored as JSON, so neither can fail.
	own, _ := json.Marshal(e)
	others, _ := json.Marshal(other)
	return bytes.Equal(own, others)
}

func (s *Service) insert(ctx context.Context, tx *db.Queries, p *Proposal, labels []label.Set) error {
	clusters, errClusters := json.Marshal(p.Clusters)
	seen, errLabels := json.Marshal(distinct(labels))
	if err := errors.Join(errClusters, errLabels); err != nil {
		return fmt.Errorf("encode a proposal: %w", err)
	}
	params := db.ProposalInsertParams{
		Title: p.Title, ValuesOnly: p.valuesOnly, ClusterIds: p.clusterIDs(), Clusters: clusters, ValueSets: p.Sets,
		Labels: seen, Selectors: []string{}, Rules: append([]string{}, p.Rules...),
		Author: p.author.name, AuthorOwner: p.author.owner, AuthorIdentities: p.author.identities,
	}
	for _, selector := range p.selectors {
		params.Selectors = append(params.Selectors, selector.String())
	}
	if p.author.key != uuid.Nil {
		params.AuthorKey = &p.author.key
	}
	id, err := tx.ProposalInsert(ctx, params)
	if err != nil {
		return fmt.Errorf("store a proposal: %w", err)
	}
	p.ID = id
	return s.writeContent(ctx, tx, id, content{p.effect, p.Review}, p.Comment)
}

func distinct(labels []label.Set) []label.Set {
	byText := map[string]label.Set{}
	for _, each := range labels {
		byText[fmt.Sprint(map[string]string(each))] = each
	}
	return slices.AppendSeq([]label.Set{}, maps.Values(byText))
}

func (p Proposal) clusterIDs() []uuid.UUID {
	ids := make([]uuid.UUID, len(p.Clusters))
	for i, each := range p.Clusters {
		ids[i] = each.ID
	}
	return ids
}

func (p Proposal) record(ctx context.Context, tx *db.Queries, actor auth.Actor, action audit.Action) error {
	event := audit.Event{
		Action: action, Detail: fmt.Sprintf("proposal %d: %s", p.ID, p.Title), Ref: audit.Ref{Kind: audit.Proposal, Number: p.ID},
	}
	if len(p.Clusters) == 1 {
		event.ClusterID = &p.Clusters[0].ID
	} else {
		event.Reached = p.clusterIDs()
	}
	return actor.RecordEvent(ctx, tx, event)
}

// event leaves out the comment, which is free text.
func (p Proposal) event() notify.Event {
	event := notify.Event{
		Type: notify.ProposalOpened, Data: notify.Data{ProposalID: p.ID},
		Text: fmt.Sprintf("Proposal %d, by %s, waits for a second person. %s.", p.ID, p.Author, p.Title),
	}
	if len(p.Clusters) == 1 {
		event.Data.ClusterID, event.Data.ClusterName = p.Clusters[0].ID, p.Clusters[0].Name
	}
	return event
}
