package approval

import (
	"cmp"
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// IsBy reports whether an actor is the person who opened the proposal.
func (p Proposal) IsBy(actor auth.Actor) bool { return actor.Is(p.author.identities) }

func (p Proposal) needs() auth.Permission {
	if p.valuesOnly {
		return auth.EditValues
	}
	return auth.Operate
}

// MayApprove returns the refusal that Approve would give an actor before it checks the change. p comes from Get.
func (p Proposal) MayApprove(actor auth.Actor) error {
	if p.IsBy(actor.AsClaimed()) {
		return refusal.Forbidden.Errorf("A second person has to approve this proposal, and you opened it. " +
			"Keys and logins with the same owner or email address are one person.")
	}
	if err := cmp.Or(actor.Require(p.needs()), p.checkOpen()); err != nil || p.Stale == "" {
		return err
	}
	return refusal.Conflict.Errorf("%s", p.Stale)
}

// MayReject returns the refusal that Reject would give an actor. The author may, and so withdraws the proposal.
func (p Proposal) MayReject(actor auth.Actor) error {
	if p.IsBy(actor) {
		return cmp.Or(actor.Require(auth.EditValues), p.checkOpen())
	}
	return cmp.Or(actor.Require(p.needs()), p.checkOpen())
}

func (p Proposal) checkOpen() error {
	if p.Decision != nil {
		return refusal.Conflict.Errorf("Proposal %d has been %s by %s.", p.ID, p.Status, p.Decision.By)
	}
	return nil
}

// checkApprovable refuses a proposal that nobody can approve any more.
func (s *Service) checkApprovable(ctx context.Context, p Proposal) error {
	// A key is revoked when it has leaked, so what it proposed cannot be trusted to be its owner's.
	if revoked, err := s.Keys.WasRevoked(ctx, p.author.key); err != nil {
		return err
	} else if revoked {
		return errStale("The author's key has been revoked")
	}
	return s.checkBases(ctx, p.effect)
}

// Approve checks a proposal again, and applies it. One that a finding stops stays open, and the error is a
// *changeset.RejectedError. progress may be nil, and is as in changeset.Options.
func (s *Service) Approve(ctx context.Context, actor auth.Actor, id int64, comment string, progress func(checked, total int),
) (Proposal, error) {
	p, comment, err := s.toDecide(ctx, actor, id, comment, func(p Proposal, actor auth.Actor) error {
		if p.outgrown {
			p.Stale = "" // The new cluster is checked first, since a finding there says more. Close then refuses.
		}
		return p.MayApprove(actor)
	})
	if err != nil {
		return Proposal{}, err
	}
	onBehalf := actor
	onBehalf.Name, onBehalf.Owner, onBehalf.ID, onBehalf.Proposes = p.author.name, p.author.owner, p.author.key, false
	onBehalf.Selector = actor.Selector.And(p.effect.Within)
	onBehalf.Approval = &auth.Approval{ProposalID: id, Approver: actor.Signature(), Selector: actor.Selector}
	if r := p.effect.Rollout; r != nil {
		onBehalf.Approval.InStages = r.InStages
	}
	onBehalf.Approval.Close = func(ctx context.Context, tx *db.Queries, protected []uuid.UUID) error {
		if err := p.checkLists(protected); err != nil {
			return err
		}
		return p.close(ctx, tx, actor, Approved, comment)
	}
	errApply := s.apply(ctx, onBehalf, p.effect, changeset.Options{Force: p.Forced, Progress: progress})
	if errApply != nil && !refusal.Conflict.Is(errApply) && !refusal.NotFound.Is(errApply) {
		return Proposal{}, errApply
	}
	if p, err = s.Get(ctx, actor, id); err != nil || errApply == nil && p.Status == Approved {
		return p, err
	}
	// Someone else got there first. That is best told in the proposal's terms.
	return Proposal{}, cmp.Or(p.MayApprove(actor), errApply, errStale("The same change has been made"))
}

// Reject ends a proposal, and changes nothing else.
func (s *Service) Reject(ctx context.Context, actor auth.Actor, id int64, comment string) (Proposal, error) {
	p, comment, err := s.toDecide(ctx, actor, id, comment, Proposal.MayReject)
	if err == nil {
		err = s.DB.Transact(ctx, func(tx *db.Queries) error { return p.close(ctx, tx, actor, Rejected, comment) })
	}
	if err != nil {
		return Proposal{}, err
	}
	return s.Get(ctx, actor, id)
}

// toDecide returns a proposal that an actor may decide, and the comment as it is stored.
func (s *Service) toDecide(ctx context.Context, actor auth.Actor, id int64, comment string,
	may func(Proposal, auth.Actor) error,
) (Proposal, string, error) {
	p, err := s.Get(ctx, actor, id)
	if err != nil {
		return Proposal{}, "", err
	}
	comment, err = CleanComment(comment)
	return p, comment, cmp.Or(may(p, actor), err)
}

func (p Proposal) close(ctx context.Context, tx *db.Queries, actor auth.Actor, status Status, comment string) error {
	comment, err := tx.SealText(ctx, encryption.DecisionComment.Of(p.ID), comment)
	if err != nil {
		return err
	}
	_, err = tx.ProposalClose(ctx, db.ProposalCloseParams{
		ID: p.ID, Status: string(status), DecidedBy: actor.Signature(), DecisionComment: comment,
	})
	if postgres.NoRow(err) {
		return refusal.Conflict.Errorf("Someone else has just decided proposal %d.", p.ID)
	} else if err != nil {
		return fmt.Errorf("close proposal %d: %w", p.ID, err)
	}
	if status == Rejected {
		return p.record(ctx, tx, actor, audit.ProposalReject)
	}
	return p.record(ctx, tx, actor, audit.ProposalApprove)
}
