package protect

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Cluster is one that a change reaches.
type Cluster struct {
	ID        uuid.UUID `json:"id"`
	Name      string    `json:"name"`
	Protected bool      `json:"protected,omitempty"`
}

// Required is the refusal of a change that has to be proposed.
type Required struct {
	// Clusters are all that it reaches, and Labels what selectors see of them, before and after.
	Clusters []Cluster
	Labels   []label.Set
	// Rules names those that protect any of them. It is empty if only the actor asked for a proposal.
	Rules []string
}

// Protected returns the clusters that a rule matches.
func (r *Required) Protected() []Cluster {
	return slices.DeleteFunc(slices.Clone(r.Clusters), func(each Cluster) bool { return !each.Protected })
}

// Error gives the cause. How to propose differs by caller, so a front end adds that.
func (r *Required) Error() string {
	if len(r.Rules) == 0 {
		return "The change was asked for as a proposal, so it was not made."
	}
	var names []string
	for _, each := range r.Protected() {
		names = append(names, each.Name)
	}
	slices.Sort(names)
	return fmt.Sprintf("Nothing was changed: a second person has to approve a change to %s (approval %s).",
		listed("cluster", names), listed("rule", r.Rules))
}

// listed names the first few of some things.
func listed(noun string, names []string) string {
	const few = 5
	if len(names) != 1 {
		noun += "s"
	}
	return noun + " " + plaintext.Some(names, few, len(names))
}

// Unwrap makes the error a refusal of kind Conflict.
func (r *Required) Unwrap() error { return refusal.Conflict.Errorf("%s", r.Error()) }

// Held is Required with the change, which has passed its checks.
type Held[Change any] struct {
	*Required
	Change Change
}

// Unwrap lets a caller find Required without knowing the kind of change.
func (h *Held[Change]) Unwrap() error { return h.Required }

// Gate gathers the clusters that one change reaches, within the transaction that has locked them.
type Gate struct {
	tx      *db.Queries
	actor   auth.Actor
	rules   Rules
	reached Required
}

// NewGate returns the gate for a change that an actor makes in tx.
func NewGate(ctx context.Context, tx *db.Queries, actor auth.Actor) (*Gate, error) {
	rules, err := Read(ctx, tx)
	return &Gate{tx: tx, actor: actor, rules: rules}, err
}

// Reaches notes a cluster, with the labels that selectors see of it. A change of labels gives those before and after.
func (g *Gate) Reaches(id uuid.UUID, name string, labels ...label.Set) {
	if len(g.rules) == 0 && !g.actor.Proposes {
		return
	}
	matching := g.rules.Matching(labels...)
	g.reached.Clusters = append(g.reached.Clusters, Cluster{id, name, len(matching) > 0})
	g.reached.Labels = append(g.reached.Labels, labels...)
	for _, rule := range matching {
		if at, found := slices.BinarySearch(g.reached.Rules, rule); !found {
			g.reached.Rules = slices.Insert(g.reached.Rules, at, rule)
		}
	}
}

// Holds reports whether the change will be held back, whatever else it reaches.
func (g *Gate) Holds() bool {
	return g.actor.Approval == nil && (g.actor.Proposes || len(g.reached.Rules) > 0)
}

// Pass returns nil if the transaction may commit, and otherwise a *Held with the change.
// The change of an approved proposal passes, and closes that proposal in the same transaction.
func Pass[Change any](ctx context.Context, gate *Gate, change Change) error {
	if gate.Holds() {
		return &Held[Change]{&gate.reached, change}
	} else if gate.actor.Approval == nil {
		return nil
	}
	var protected []uuid.UUID
	for _, each := range gate.reached.Protected() {
		protected = append(protected, each.ID)
	}
	return gate.actor.Approval.Close(ctx, gate.tx, protected)
}
