package valueset

import (
	"context"
	"maps"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// Pins holds, by name, the IDs of the revisions that a cluster has in the place of its sets' current ones.
// A rollout pins a cluster to its staged revision, and those that it leaves out to the one that they had.
// 0 stands for a set that did not exist.
type Pins map[string]int64

// With returns a copy that has one more.
func (p Pins) With(name string, id int64) Pins {
	pins := Pins{name: id}
	maps.Copy(pins, p.Without(name))
	return pins
}

// Without returns a copy that has none for a set.
func (p Pins) Without(name string) Pins {
	pins := maps.Clone(p)
	delete(pins, name)
	return pins
}

// For returns the sets of a cluster with these labels and pins. current holds every set.
func (s *Store) For(ctx context.Context, queries *db.Queries, current Sets, labels label.Set, pins Pins) (Sets, error) {
	for name, id := range pins {
		current = current.With(Set{Name: name, Deleted: true})
		if id == 0 {
			continue
		}
		pinned, err := s.Load(ctx, queries, []int64{id})
		if err != nil {
			return nil, err
		}
		current = current.With(pinned[0])
	}
	return current.Matching(labels), nil
}
