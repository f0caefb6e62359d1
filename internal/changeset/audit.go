package changeset

import (
	"context"

	"github.com/google/uuid"
)

// noteReach remembers a cluster for each changed set of which it gets another revision, or which it gains or loses.
func (p *pass) noteReach(t target) {
	for _, result := range p.outcome.Sets {
		name := result.After.Name
		before, _ := t.Before.Sets.Find(name)
		after, _ := t.After.Sets.Find(name)
		if result.Changed() && !t.Deleted && before.Revision != after.Revision {
			if p.reachedBy == nil {
				p.reachedBy = map[string][]uuid.UUID{}
			}
			p.reachedBy[name] = append(p.reachedBy[name], t.After.ID)
		}
	}
}

// recordSets writes the audit events of the sets. It comes last, since each lists the clusters that it reached.
func (p *pass) recordSets(ctx context.Context) error {
	for _, result := range p.outcome.Sets {
		if !result.Changed() {
			continue
		}
		if err := result.After.Record(ctx, p.queries, p.actor, p.reachedBy[result.After.Name]); err != nil {
			return err
		}
	}
	return nil
}
