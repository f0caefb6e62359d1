// Package crd works out what replacing a CustomResourceDefinition would do to what is stored under it. It does no I/O.
package crd

import (
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
)

// Definition is a CustomResourceDefinition.
type Definition = apiextensionsv1.CustomResourceDefinition

type schema = apiextensionsv1.JSONSchemaProps

// schemaOf returns nil if the definition has no such version.
func schemaOf(definition *Definition, version string) *schema {
	for _, each := range definition.Spec.Versions {
		if each.Name == version && each.Schema != nil {
			return each.Schema.OpenAPIV3Schema
		}
	}
	return nil
}

func served(definition *Definition) (versions []string) {
	for _, version := range definition.Spec.Versions {
		if version.Served {
			versions = append(versions, version.Name)
		}
	}
	return versions
}

// child returns the schema of a field or, for an item's name, of a list's items. It is nil if there is none.
func child(parent *schema, name string) *schema {
	if parent == nil {
		return nil
	}
	if property, found := parent.Properties[name]; found {
		return &property
	}
	if fields.IsItem(name) {
		return ptr.Deref(parent.Items, apiextensionsv1.JSONSchemaPropsOrArray{}).Schema
	}
	return ptr.Deref(parent.AdditionalProperties, apiextensionsv1.JSONSchemaPropsOrBool{}).Schema
}

// Lacks names the versions and the fields that other serves and definition does not.
func Lacks(definition, other *Definition) (missing []string) {
	for _, version := range served(other) {
		if !slices.Contains(served(definition), version) {
			missing = append(missing, "version "+version)
			continue
		}
		missing = append(missing, missingFields(nil, schemaOf(definition, version), schemaOf(other, version))...)
	}
	return missing
}

func missingFields(at fields.Path, have, want *schema) (missing []string) {
	// Every object has these, whether or not its schema names them.
	if want == nil || len(at) == 1 && slices.Contains([]string{"apiVersion", "kind", "metadata"}, at[0]) {
		return nil
	}
	if have == nil {
		return []string{at.String()}
	}
	if ptr.Deref(want.XPreserveUnknownFields, false) && !ptr.Deref(have.XPreserveUnknownFields, false) {
		return []string{append(slices.Clip(at), "*").String()}
	}
	for _, name := range append(slices.Sorted(maps.Keys(want.Properties)), "[]", "*") {
		if own := child(have, name); own != nil || !ptr.Deref(have.XPreserveUnknownFields, false) {
			missing = append(missing, missingFields(append(slices.Clip(at), name), own, child(want, name))...)
		}
	}
	return missing
}

// IsOlder reports whether other has all that definition has, and more.
func IsOlder(definition, other *Definition) bool {
	return len(Lacks(definition, other)) > 0 && len(Lacks(other, definition)) == 0
}

// OnlyDropsFields reports whether wanted is live with fewer fields, as an older chart's definition usually is.
// One that drops a version may as well be the newer.
func OnlyDropsFields(live, wanted *Definition) bool {
	return slices.Equal(served(live), served(wanted)) && IsOlder(wanted, live)
}
