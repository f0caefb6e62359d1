package preview

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/autofix"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Texts are the normalized texts that hold a cluster's values.
type Texts struct {
	Stored map[component.Name]string
	PreRun string
}

// Placement is the texts with a request's values merged in.
type Placement struct {
	Texts
	Overridden []Overridden
	Unmerged   []Unmerged
}

// Overridden names a component whose values go in Pre Run, since it sets paths that would hide stored ones.
type Overridden struct {
	Component component.Name
	Paths     []string
}

// Unmerged are values that the user has to add by hand.
type Unmerged struct {
	Component component.Name
	// Reason is a sentence that says why.
	Reason string
	YAML   string
}

var errCopiesReference = errors.New("A list in Pre Run replaces the stored one, and cannot repeat its references.")

// Place adds to a cluster's texts what a request needs and they lack. saved is the check of those texts.
func (c *Checker) Place(ctx context.Context, of cluster.Cluster, texts Texts, saved check.Result,
	request PlacementRequest,
) (placed Placement, err error) {
	err = c.limiter.run(ctx, of.ID, Draft, func(renders context.Context) error {
		// A slow check is cut short and begun again.
		placed = Placement{Texts: Texts{maps.Clone(texts.Stored), texts.PreRun}}
		for _, name := range component.All {
			if err := placed.add(renders, name, of.Fields(), saved.Previews[name], request); err != nil {
				return err
			}
		}
		return nil
	})
	return placed, err
}

// add merges in what one component lacks.
func (p *Placement) add(ctx context.Context, name component.Name, record values.Record, saved check.Preview,
	request PlacementRequest,
) error {
	lacking := request.lacking(ctx, saved)
	if len(lacking) == 0 {
		return nil
	}
	hidden := hiddenBy(saved.Customer, lacking)
	if len(hidden) > 0 && !request.InPreRun {
		p.Overridden = append(p.Overridden, Overridden{name, hidden})
	}
	inPreRun := request.InPreRun || len(hidden) > 0
	over := autofix.AsAdditions(p.Stored[name], lacking)
	if inPreRun {
		over = withListsBelow(lacking, saved)
	}
	encoded, err := yaml.Marshal(over)
	if err != nil {
		return fmt.Errorf("encode values: %w", err)
	}
	if err := p.merge(name, record, string(encoded), inPreRun); err != nil {
		p.Unmerged = append(p.Unmerged, Unmerged{name, err.Error(), string(encoded)})
	}
	return nil
}

// merge changes nothing if it fails. Its error is a sentence for the user.
func (p *Placement) merge(name component.Name, record values.Record, over string, inPreRun bool) error {
	if !inPreRun {
		merged, err := autofix.MergeStored(p.Stored[name], over)
		if err == nil {
			p.Stored[name] = merged
		}
		return err
	}
	if values.HasReferences(over) {
		return errCopiesReference
	}
	merged, err := autofix.MergeValues(p.PreRun, record, name, over)
	if err == nil {
		p.PreRun = merged
	}
	return err
}

// hiddenBy returns the dotted paths at which an upper layer would replace something of a lower one.
func hiddenBy(upper, lower values.Tree) (paths []string) {
	for path := range values.Leaves(lower) {
		for depth := 1; depth <= len(path); depth++ {
			value, found := path[:depth].Lookup(upper)
			if _, isMap := value.(values.Tree); found && (!isMap || depth == len(path)) {
				paths = append(paths, path[:depth].String())
				break
			}
		}
	}
	return slices.Compact(paths)
}

// withListsBelow returns values for Pre Run. A list that it has is added to. A new one replaces the list below it, so
// it repeats that one's entries.
func withListsBelow(lacking values.Tree, saved check.Preview) values.Tree {
	tree := values.Tree{}
	for path, value := range values.Leaves(lacking) {
		added, isList := value.([]any)
		if _, written := path.Lookup(saved.Customer); isList && !written {
			found, _ := path.Lookup(saved.Effective)
			below, _ := found.([]any)
			value = slices.Concat(below, added)
		}
		path.Set(tree, value)
	}
	return tree
}
