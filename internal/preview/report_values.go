package preview

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	// maxNamedForValue is how many clusters one change of a value names.
	maxNamedForValue = 100
	// maxVariants is how many different changes of one path are listed, before they are grouped more loosely.
	maxVariants = 8
)

// GroupedChange is one change of a value, with the clusters that get it.
type GroupedChange struct {
	// ValueChange is that of the first cluster, and Added and Removed are its Items.
	ValueChange
	Added, Removed []any
	Clusters       Clusters
	// Varies means that others have another value before or after, and ItemsVary that they gain or lose other items.
	Varies, ItemsVary bool
}

type changedPath struct {
	component component.Name
	path      string
	hiddenBy  values.Origin
}

func (p changedPath) Compare(other changedPath) int {
	return cmp.Or(
		cmp.Compare(p.component, other.component), cmp.Compare(p.path, other.path), cmp.Compare(p.hiddenBy, other.hiddenBy),
	)
}

// pathChanges groups the changes of one path in three ways at once, and shows the closest that stays short:
// by the values before and after, by the new value, and all as one. A list goes by the items that it gains and loses.
type pathChanges [3]grouping

type grouping struct {
	variants map[string]*variant
	tooMany  bool
}

type variant struct {
	GroupedChange
	// whole and items are those of the change that started it, encoded.
	whole, items string
}

func (p *pathChanges) add(of ClusterName, change ValueChange) {
	added, removed := change.Items()
	one := variant{
		GroupedChange: GroupedChange{ValueChange: change, Added: added, Removed: removed},
		whole:         encode([]any{change.Before, change.After}), items: encode([]any{added, removed}),
	}
	keys := []string{one.whole, encode([]any{change.After}), ""}
	if added != nil || removed != nil {
		keys = []string{one.items, one.items, ""}
	}
	for i, key := range keys {
		p[i].add(key, of, one)
	}
}

func (g *grouping) add(key string, of ClusterName, one variant) {
	group := g.variants[key]
	if g.tooMany || group == nil && len(g.variants) == maxVariants {
		g.variants, g.tooMany = nil, true
		return
	}
	if g.variants == nil {
		g.variants = map[string]*variant{}
	}
	if group == nil {
		group = &one
		g.variants[key] = group
	}
	group.Varies = group.Varies || group.whole != one.whole
	group.ItemsVary = group.ItemsVary || group.items != one.items
	if group.Clusters.Add(of, maxNamedForValue) {
		group.ValueChange, group.Added, group.Removed = one.ValueChange, one.Added, one.Removed
	}
}

// groups has the largest first.
func (p *pathChanges) groups() (groups []GroupedChange) {
	closest := slices.IndexFunc(p[:], func(each grouping) bool { return !each.tooMany })
	for _, key := range slices.Sorted(maps.Keys(p[closest].variants)) {
		group := p[closest].variants[key].GroupedChange
		group.Clusters = group.Clusters.clone()
		groups = append(groups, group)
	}
	slices.SortStableFunc(groups, func(a, b GroupedChange) int { return b.Clusters.Count - a.Clusters.Count })
	return groups
}

// encode gives equal Helm values the same text.
func encode(value any) string {
	encoded, _ := json.Marshal(value) // It came from JSON.
	return string(encoded)
}
