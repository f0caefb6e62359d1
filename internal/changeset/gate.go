package changeset

import (
	"maps"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/protect"
)

// Checked is a change that has passed its checks, as a protect.Held carries it.
type Checked struct {
	Outcome
	Force bool
}

// Show tells a gate of the cluster. A record that is added with no settings is left out, unless it is proposed:
// nothing is installed there, and a cluster has to be able to connect.
func (r ClusterResult) Show(gate *protect.Gate, proposed bool) {
	switch {
	case r.Added && !r.SettingsChanged && !proposed:
	case r.Deleted || maps.Equal(r.Before.Labels, r.After.Labels):
		gate.Reaches(r.Before.ID, r.Before.Name, r.Before.Selectable())
	default:
		gate.Reaches(r.Before.ID, r.Before.Name, r.Before.Selectable(), r.After.Selectable())
	}
}
