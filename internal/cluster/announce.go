package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
)

// announcedConditions are those of which webhooks are told when they begin.
var announcedConditions = []struct {
	event notify.Type
	// text takes the cluster's name and its components' titles.
	text  string
	holds func(State) bool
}{
	{notify.ClusterDrifted, "Cluster %s has drifted from what was last applied: %s.", State.Drifted},
	{notify.ClusterUnhealthy, "Cluster %s is unhealthy: %s.", State.Unhealthy},
}

// Drifted reports whether the component was last seen to differ from what was applied.
func (s State) Drifted() bool { return len(s.Seen.Drift) > 0 }

// Unhealthy reports whether the component was last seen with a problem.
func (s State) Unhealthy() bool { return !s.Seen.Healthy() }

// announce emits the conditions that have begun since those that were announced before.
//
// While a run is changing the cluster, its state passes through stages that mean nothing. So nothing begins or ends
// until that run has let go or stalled, at which point the state is stored again.
func (c Cluster) announce(ctx context.Context, tx *db.Queries, before []string) error {
	now, begun := []string{}, []notify.Event{}
	for _, condition := range announcedConditions {
		data, titles := notify.Data{ClusterID: c.ID, ClusterName: c.Name}, []string{}
		for _, name := range c.Provider.Components() {
			if condition.holds(c.States[name]) {
				data.Components, titles = append(data.Components, name), append(titles, name.Spec().Title)
			}
		}
		if len(titles) == 0 {
			continue
		}
		if now = append(now, string(condition.event)); !slices.Contains(before, string(condition.event)) {
			text := fmt.Sprintf(condition.text, c.Name, strings.Join(titles, " and "))
			begun = append(begun, notify.Event{Type: condition.event, Text: text, Data: data})
		}
	}
	if slices.Equal(before, now) {
		return nil
	}
	updated, err := tx.ClusterUpdateAnnounced(ctx, db.ClusterUpdateAnnouncedParams{ID: c.ID, Announced: now})
	if err != nil {
		return fmt.Errorf("store the announced conditions of cluster %s: %w", c.ID, err)
	}
	if updated == 0 {
		return nil
	}
	for _, event := range begun {
		if err := notify.Emit(ctx, tx, event); err != nil {
			return err
		}
	}
	return nil
}
