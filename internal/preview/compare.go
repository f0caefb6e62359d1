package preview

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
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
	// Older are the errors about values that the cluster had before, in the components that the change reaches.
	Older  []check.Finding
	Values []ValueChange
}

// Compare checks a cluster as a change would leave it. It reads through queries alone, and waits for no other check.
func (c *Checker) Compare(ctx context.Context, queries *db.Queries, of cluster.Cluster, before, after plan.Desired,
) (difference Difference, err error) {
	skipped := slices.DeleteFunc(slices.Clone(component.All), func(name component.Name) bool {
		return !reflect.DeepEqual(inputsOf(before, name), inputsOf(after, name))
	})
	if len(skipped) == len(component.All) && before.PostRun == after.PostRun {
		return Difference{}, nil
	}
	load := func(ctx context.Context, chart catalog.Chart) (check.Chart, error) {
		return c.releases.LoadThrough(ctx, queries, chart)
	}
	old, err := loadDraft(ctx, load, of, before, skipped)
	if err != nil {
		return Difference{}, err
	}
	next, err := loadDraft(ctx, load, of, after, skipped)
	if err != nil {
		return Difference{}, err
	}
	if next.Nodes, _, err = cluster.ReadNodes(ctx, queries, of.ID); err != nil {
		return Difference{}, err
	}
	old.Nodes = next.Nodes

	result := checkDraft(ctx, next, after)
	// The old charts are rendered only if a finding may be older than the change.
	var previews map[component.Name]check.Preview
	if change := (Change{before, after}); change.MayPredate(result.Findings) {
		was := checkDraft(ctx, old, before)
		difference.Findings, previews = change.AnswersFor(result.Findings, was.Findings), was.Previews
		difference.Older = slices.DeleteFunc(Gained(result.Findings, difference.Findings), func(finding check.Finding) bool {
			return !finding.IsError() || !finding.Forceable()
		})
	} else {
		difference.Findings, previews = result.Findings, check.Previews(ctx, old)
	}
	for _, name := range component.All {
		// Values that are in error, or that a chart refuses outright, would show as removed.
		was, will := previews[name], result.Previews[name]
		if was.Effective != nil && len(will.Effective) > 0 && !will.StoredInError {
			difference.Values = append(difference.Values, valueChanges(name, was, will)...)
		}
	}
	// A check that was cut short has not seen everything.
	return difference, ctx.Err()
}

// inputsOf returns what a cluster should have, without what the check of one component cannot depend on.
func inputsOf(desired plan.Desired, name component.Name) plan.Desired {
	var used []values.Field
	for _, stored := range storedOf(desired, name) {
		used = append(used, values.FieldsIn(stored.Text)...)
	}
	desired.Record = maps.Clone(desired.Record)
	maps.DeleteFunc(desired.Record, func(field values.Field, _ string) bool {
		return field.IsLabel() && !slices.Contains(used, field)
	})
	own, _ := desired.Component(name)
	// A list that is empty must equal one that is nil.
	own.Sets = append([]values.Stored{}, own.Sets...)
	desired.Components = []plan.Component{own}
	desired.Revision, desired.RecordRevision, desired.PostRun = 0, 0, ""
	if name != component.NA {
		desired.UnusedValues, desired.Overlays = "", nil
	}
	return desired
}
