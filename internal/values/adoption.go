package values

import (
	"reflect"
	"slices"
)

// Adoption holds the profile back from a release that someone else installed, so that it stays as it was.
type Adoption struct {
	// Version is that of the chart which the release had.
	Version string `json:"version"`
	// Rules names the profile's rules that agreed with its values. They go on applying.
	Rules []string `json:"rules,omitempty"`
	// Record is the record as it then was. An explicit rule applies again once a field that it fills has been edited.
	Record Record `json:"record"`
	// CRDOwner names the owner of the CRDs, for whose sake the adoption turned manageCRDs off.
	CRDOwner string `json:"crdOwner,omitempty"`
}

// Keeps reports whether the chart is still the one that was adopted. It is false for nil.
func (a *Adoption) Keeps(chartVersion string) bool { return a != nil && a.Version == chartVersion }

// allows reports whether a rule applies. With no adoption, every rule does.
func (a *Adoption) allows(rule Rule, record Record) bool {
	if a == nil || slices.Contains(a.Rules, rule.Name) {
		return true
	}
	edited := func(field Field) bool { return a.Record[field] != record[field] }
	return rule.Layer == Explicit && slices.ContainsFunc(rule.fields(), edited)
}

// Conflict is a value that a rule would give a release which has another, or none.
type Conflict struct {
	Path Path
	// Field is the record's field that fills it, if one does.
	Field Field
}

// Compare sorts the rules that a cluster would get into those that agree with a release's values, and the rest.
func (r Recipe) Compare(record Record, live Tree) (agreeing []string, conflicts []Conflict) {
	for _, rule := range r.Rules {
		if !rule.appliesTo(record) {
			continue
		}
		before, filled := len(conflicts), record.fill(rule.Values)
		for path, written := range Leaves(rule.Values) {
			wanted, _ := path.Lookup(filled)
			// A generated value lies under the release's own.
			if has, found := path.Lookup(live); !found || rule.Layer == Explicit && !reflect.DeepEqual(has, wanted) {
				conflict := Conflict{Path: path}
				if text, _ := written.(string); len(Placeholders(text)) > 0 {
					conflict.Field = Field(Placeholders(text)[0])
				}
				conflicts = append(conflicts, conflict)
			}
		}
		if len(conflicts) == before {
			agreeing = append(agreeing, rule.Name)
		}
	}
	return agreeing, conflicts
}

func (r Rule) appliesTo(record Record) bool {
	return r.serves(Provider(record[CloudProvider])) && (r.When == "" || record[r.When] != "")
}
