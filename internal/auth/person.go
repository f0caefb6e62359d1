package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Approval says who let a proposal through.
type Approval struct {
	ProposalID int64
	// Approver is that person's Signature.
	Approver string
	// Selector is that person's own. The actor's is narrowed by the author's too.
	Selector label.Selector
	// InStages are the clusters that the proposal of a rollout showed in its stages.
	InStages []uuid.UUID
	// Close marks the proposal as approved in the transaction that applies it, which reaches these protected clusters.
	Close func(ctx context.Context, tx *db.Queries, protected []uuid.UUID) error
}

// Approver names who approved the change that the actor is making, or is "".
func (a Actor) Approver() string {
	if a.Approval == nil {
		return ""
	}
	return a.Approval.Approver
}

// Signature names an actor for other people: by the name, and by the owner where that says more.
func (a Actor) Signature() string {
	if a.Owner == "" || strings.EqualFold(a.Owner, a.Name) {
		return a.Name
	}
	return a.Name + " (" + a.Owner + ")"
}

// Identities lists what an actor is known by. Two actors who share one are the same person.
func (a Actor) Identities() []string {
	identities := []string{}
	if a.ID != uuid.Nil {
		identities = append(identities, "key:"+a.ID.String())
	}
	if a.Subject != "" {
		identities = append(identities, "subject:"+a.Subject)
	}
	if a.Owner != "" {
		identities = append(identities, "owner:"+strings.ToLower(a.Owner))
	}
	return identities
}

// AsClaimed returns the actor as the person that they say they are, whether or not that is proven.
func (a Actor) AsClaimed() Actor {
	a.Owner = cmp.Or(a.Owner, a.ClaimedOwner)
	return a
}

// Is reports whether the actor is the person who has these Identities.
func (a Actor) Is(identities []string) bool {
	return slices.ContainsFunc(a.Identities(), func(own string) bool { return slices.Contains(identities, own) })
}
