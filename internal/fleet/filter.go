package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// AnyCondition is a filter for the clusters that need attention: those with at least one condition.
const AnyCondition Condition = "any"

// Filter narrows and orders a list of clusters. Its zero value keeps them all, by name.
type Filter struct {
	// Search is looked for in the name, region, account and ID, with A to Z in either case.
	Search    string
	Provider  values.Provider
	Selector  label.Selector
	Condition Condition
	Sort      Sort

	// pattern is the searchPattern of Search.
	pattern string
}

// Narrows reports whether the filter may leave a cluster out.
func (f Filter) Narrows() bool {
	return f.Search != "" || f.Provider != "" || !f.Selector.Empty() || f.Condition != ""
}

// prepare checks a filter, and returns it as it holds for the actor. One who is limited to a cluster gets it
// whatever the search and the provider.
func (f *Fleet) prepare(ctx context.Context, actor auth.Actor, filter Filter) (Filter, error) {
	filter.Search, filter.Provider = searchable(filter.Search), values.Provider(searchable(string(filter.Provider)))
	if actor.ClusterID != nil {
		filter.Search, filter.Provider = "", ""
	}
	filter.Selector, filter.Sort = filter.Selector.And(actor.Selector), cmp.Or(filter.Sort, ByName)
	err := cmp.Or(
		actor.Require(auth.Read),
		refusal.UnlessOneOf("condition", filter.Condition, append(slices.Clone(AllConditions), AnyCondition)),
		refusal.UnlessOneOf("sort", filter.Sort, sorts),
	)
	if err == nil {
		filter.pattern, err = f.searchPattern(ctx, filter.Search)
	}
	return filter, err
}

// clauses are the parts of a WHERE. Their text is constant, and what a user gave is in args.
type clauses struct {
	parts []string
	args  pgx.NamedArgs
}

func (c *clauses) add(part string) { c.parts = append(c.parts, part) }

func (c *clauses) String() string { return cmp.Or(strings.Join(c.parts, " AND "), "true") }

// clauses returns the filter in SQL. labelled names the table whose labels are matched.
func (f Filter) clauses(actor auth.Actor, labelled string) *clauses {
	where := &clauses{args: pgx.NamedArgs{
		"only": actor.ClusterID, "search": f.Search, "pattern": f.pattern, "provider": string(f.Provider),
		"selector": f.Selector.JSONPath(), "condition": string(f.Condition),
	}}
	if actor.ClusterID != nil {
		where.add("cluster.id = @only")
	}
	if f.Search != "" {
		where.add(postgres.SearchedText + " LIKE lower(@pattern)")
		where.add("strpos(" + postgres.SearchedText + ", lower(@search)) > 0")
	}
	if f.Provider != "" && labelled == "cluster" {
		where.add("cluster.provider = @provider")
	} else if f.Provider != "" {
		where.add(labelled + ".selectable ->> 'console/provider' = @provider")
	}
	if !f.Selector.Empty() {
		where.add(labelled + ".selectable @@ @selector::jsonpath")
	}
	if keys := requiredKeys(f.Selector); len(keys) > 0 {
		// The index serves a JSON path only where it names a value.
		where.args["keys"] = keys
		where.add(labelled + ".selectable ?& @keys")
	}
	if f.Condition == AnyCondition {
		where.add("conditions <> '{}'")
	} else if f.Condition != "" {
		where.add("@condition = ANY (conditions)")
	}
	return where
}

// requiredKeys returns the labels that a selector asks for with any value.
func requiredKeys(selector label.Selector) (keys []string) {
	for _, requirement := range selector.Requirements() {
		if requirement.Operator() == selection.Exists {
			keys = append(keys, requirement.Key())
		}
	}
	return keys
}
