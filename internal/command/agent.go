package command

import (
	"context"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
)

// agentTTL is how long an agent may take to start the run that it was given.
const agentTTL = 5 * time.Minute

// Assignment is what a check-in has decided that an agent is to do.
type Assignment struct {
	// Components are those that the run may change, and Repairs those of them that need it only for their drift.
	Components []component.Name `json:"components"`
	Repairs    []component.Name `json:"repairs,omitempty"`
	// AfterRun is the cluster's last run when this was decided. Any later one makes it void.
	AfterRun int64 `json:"afterRun"`
}

// Touches reports whether the token's run may change the component.
func (c Claims) Touches(name component.Name) bool {
	return c.Kind.Touches(name) && (c.Agent == nil || slices.Contains(c.Agent.Components, name))
}

// ForAgent returns the token and the exports for a run that a check-in has decided on. The cluster is locked in tx.
func (s *Service) ForAgent(ctx context.Context, tx *db.Queries, actor auth.Actor, of settings.Stored,
	desired plan.Desired, kind plan.Kind, assigned Assignment,
) (Command, error) {
	key, err := newestSigningKey(ctx, tx)
	if err != nil {
		return Command{}, err
	}
	command := describe(kind, desired, Variant{})
	claims := Claims{
		Cluster: of.ID, Incarnation: of.Incarnation, Revision: desired.Revision, RecordRevision: desired.RecordRevision,
		Sets: of.Sets.IDs(), Releases: command.releases(), Agent: &assigned,
	}
	return s.signed(command, key, actor, claims, agentTTL)
}
