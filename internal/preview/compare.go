package preview

import (
	"context"
	"reflect"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/db"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Difference is what a change does to one cluster.
type Difference struct {
	// Findings are those that the change has to answer for. Any error among them stops it.
	Findings []check.Finding
	Values   []ValueChange
}

// ValueChange is an effective value that a change alters, or would alter but for a higher layer.
type ValueChange struct {
	Component component.Name
	Path      string
	// Before and After are Helm values, and nil where there is none.
	Before, After any
	// HiddenBy is the layer that keeps the value as it is, if one does.
	HiddenBy values.Origin
}

// Compare checks a cluster as a change would leave it. It reads through queries alone, and waits for no other check.
func (c *Checker) Compare(ctx context.Context, _ *db.Queries, of cluster.Cluster, before, after plan.Desired,
) (difference Difference, err error) {
	var results [2]check.Result
	for i, desired := range []plan.Desired{before, after} {
		draft, err := c.loadDraft(ctx, of, desired)
		if err != nil {
			return Difference{}, err
		}
		results[i] = check.Settings(ctx, draft)
	}
	difference.Findings = slices.DeleteFunc(results[1].Findings, func(finding check.Finding) bool {
		return slices.ContainsFunc(results[0].Findings, finding.SameAs)
	})
	for _, name := range component.All {
		for path, value := range values.Leaves(results[1].Previews[name].Effective) {
			if was, _ := path.Lookup(results[0].Previews[name].Effective); !reflect.DeepEqual(was, value) {
				change := ValueChange{Component: name, Path: path.String(), Before: was, After: value}
				difference.Values = append(difference.Values, change)
			}
		}
	}
	return difference, ctx.Err()
}
