// Package overlay holds the rules of Karpenter's NodeOverlays, and works out what some would do. It does no I/O.
package overlay

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

// Spec is a NodeOverlay's spec, as Karpenter's CRD has it.
type Spec struct {
	// Requirements is nil only if it was left out. An empty list matches every instance type.
	Requirements    []Requirement `json:"requirements"`
	Price           *string       `json:"price,omitempty"`
	PriceAdjustment *string       `json:"priceAdjustment,omitempty"`
	// Capacity keeps each amount as it was written: a JSON string or integer.
	Capacity map[string]json.RawMessage `json:"capacity,omitempty"`
	Weight   *int64                     `json:"weight,omitempty"`
}

// Requirement is one condition on an instance's labels.
type Requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// Set is a cluster's overlays, by name.
type Set map[string]Spec

// Names lists them in order.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

func (s Spec) weight() int64 {
	if s.Weight == nil {
		return 0
	}
	return *s.Weight
}

func (s Spec) prices() bool { return s.Price != nil || s.PriceAdjustment != nil }

// ParseSpec reads JSON as the API server would: letter case counts, and nothing is converted.
func ParseSpec(text []byte) (spec Spec, err error) {
	if len(text) == 0 {
		return Spec{}, refusal.Invalid.Errorf("spec is needed, with at least requirements.")
	}
	unknown, err := strictjson.UnmarshalStrict(text, &spec)
	if err == nil && len(unknown) > 0 {
		err = refusal.Malformed.Errorf("spec has a %v. Its fields are requirements (each with key, operator and values), price, priceAdjustment, capacity and weight.",
			strings.Replace(unknown[0].Error(), "unknown", "misspelt or unknown", 1))
		if field, ok := errors.AsType[strictjson.FieldError](unknown[0]); ok {
			err = &FieldError{Path: field.FieldPath(), InKey: true, Cause: err}
		}
		return Spec{}, err
	}
	if err == nil {
		return spec, refuseNullValues(text)
	}
	// Only the standard decoder's error says which field it was.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(text, new(Spec))); ok && mismatch.Field != "" {
		wanted := map[reflect.Kind]string{reflect.String: "a string, in quotes", reflect.Int64: "a whole number, without quotes", reflect.Slice: "a list"}[mismatch.Type.Kind()]
		err = refusal.Invalid.Errorf("spec.%s has the wrong type (%.40s). Write %s.", mismatch.Field, mismatch.Value, cmp.Or(wanted, "keys with their values"))
		return Spec{}, under(pathAt(text, mismatch.Offset), err)
	}
	return Spec{}, refusal.Invalid.Errorf("spec must be an object, with at least requirements.")
}

// refuseNullValues catches what the decoder would turn into "", and the API server refuses.
func refuseNullValues(text []byte) error {
	var spec struct{ Requirements []struct{ Values []*string } }
	_ = json.Unmarshal(text, &spec) // It has been read as a Spec.
	for i, requirement := range spec.Requirements {
		if at := slices.Index(requirement.Values, nil); at >= 0 {
			path := fmt.Sprintf("requirements[%d].values[%d]", i, at)
			return under(path, refusal.Invalid.Errorf("spec.%s is null. Write a string, in quotes, or remove the item.", path))
		}
	}
	return nil
}
