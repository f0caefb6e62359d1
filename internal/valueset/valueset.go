// Package valueset keeps value sets: named layers of Helm values for the clusters that a selector matches.
package valueset

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// The limits of sets. Each text has that of all stored values.
const (
	MaxCount      = 200
	MaxNameLength = 63
	MaxPriority   = 1_000_000
)

// Content is what a save gives a set.
type Content struct {
	Selector label.Selector `json:"selector"`
	// Priority orders the sets of a cluster: the higher wins, and among equals the later name.
	Priority int    `json:"priority,omitempty"`
	NAValues string `json:"naValues,omitempty"`
	WAValues string `json:"waValues,omitempty"`
}

// Values returns the YAML for a component, as it was saved.
func (c Content) Values(name component.Name) string {
	if name == component.NA {
		return c.NAValues
	}
	return c.WAValues
}

// Changed names the fields in which other content differs, as the API spells them.
func (c Content) Changed(other Content) []string {
	changed := []string{}
	for name, differs := range map[string]bool{
		"selector": c.Selector.String() != other.Selector.String(), "priority": c.Priority != other.Priority,
		"naValues": c.NAValues != other.NAValues, "waValues": c.WAValues != other.WAValues,
	} {
		if differs {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

// Validate checks all but the texts, which get findings.
func (c Content) Validate() error {
	if c.Priority < -MaxPriority || c.Priority > MaxPriority {
		return refusal.Invalid.Errorf("priority must be from -%d to %[1]d.", MaxPriority)
	}
	return nil
}

var setName = regexp.MustCompile(`^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$`)

// ValidateName refuses what cannot name a set.
func ValidateName(name string) error { return ValidateNameOf("A value set", name) }

// ValidateNameOf is ValidateName for anything else that is named as sets are.
func ValidateNameOf(thing, name string) error {
	if len(name) > MaxNameLength || !setName.MatchString(name) {
		return refusal.Invalid.Errorf("%s's name may have up to %d lower-case letters, digits, dots, hyphens "+
			"and underscores, and must start and end with a letter or digit.", thing, MaxNameLength)
	}
	return nil
}

// Set is one revision of a value set.
type Set struct {
	// ID names the revision among those of all sets. It is 0 until that is stored.
	ID       int64
	Name     string
	Revision int64
	Content
	// Deleted marks the revision that deleted the set. It has no content.
	Deleted bool
	// Staged marks the revision that a rollout gives out. It is no part of the set's history.
	Staged bool
	// Changed names the fields that differ from the revision before.
	Changed          []string
	RestoredFrom     *int64
	Author, Approver string
	CreatedAt        time.Time
}

// ShownTo leaves out the values for an actor who may not read them.
func (s Set) ShownTo(actor auth.Actor) Set {
	if !actor.Can(auth.ReadShell) {
		s.NAValues, s.WAValues = "", ""
	}
	return s
}

// Sets are in the order of layers, lowest first.
type Sets []Set

func byLayer(a, b Set) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
}

// Find returns the set of a name.
func (s Sets) Find(name string) (Set, bool) {
	if at := slices.IndexFunc(s, func(set Set) bool { return set.Name == name }); at >= 0 {
		return s[at], true
	}
	return Set{}, false
}

// With returns the sets as a new revision of one leaves them.
func (s Sets) With(next Set) Sets {
	s = slices.DeleteFunc(slices.Clone(s), func(set Set) bool { return set.Name == next.Name })
	if !next.Deleted {
		s = append(s, next)
		slices.SortFunc(s, byLayer)
	}
	return s
}

// Matching returns the sets for a cluster with these labels.
func (s Sets) Matching(labels label.Set) (matching Sets) {
	for _, set := range s {
		if set.Selector.Matches(labels) {
			matching = append(matching, set)
		}
	}
	return matching
}

// IDs returns what a cluster's row and a command's token keep of them.
func (s Sets) IDs() (ids []int64) {
	for _, set := range s {
		ids = append(ids, set.ID)
	}
	return ids
}

// Stored returns the texts that they have for a component.
func (s Sets) Stored(name component.Name) (texts []values.Stored) {
	for _, set := range s {
		if text := set.Values(name); text != "" {
			texts = append(texts, values.Stored{Origin: values.SetOrigin(set.Name), Priority: set.Priority, Text: text})
		}
	}
	return texts
}

// ShownTo leaves out the values for an actor who may not read them.
func (s Sets) ShownTo(actor auth.Actor) Sets {
	s = slices.Clone(s)
	for i, set := range s {
		s[i] = set.ShownTo(actor)
	}
	return s
}
