package crd

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
)

// DroppedVersions lists the versions in which live may hold objects, and which wanted does not have.
func DroppedVersions(live, wanted *Definition) []string {
	return slices.DeleteFunc(slices.Clone(live.Status.StoredVersions), func(version string) bool {
		return schemaOf(wanted, version) != nil
	})
}

// Applied returns wanted as it would be once it had replaced live, which may be nil.
func Applied(live, wanted *Definition) *Definition {
	applied := wanted.DeepCopy()
	applied.Status.StoredVersions = nil
	if live != nil {
		applied.Status.StoredVersions = slices.Clone(live.Status.StoredVersions)
	}
	if storage := storageVersion(wanted); !apihelpers.IsStoredVersion(applied, storage) {
		applied.Status.StoredVersions = append(applied.Status.StoredVersions, storage)
	}
	return applied
}

func storageVersion(definition *Definition) string {
	version, _ := apihelpers.GetCRDStorageVersion(definition) // The API server refuses one that has none.
	return version
}

// ReadVersion returns the version in which to read a definition's objects, or "" if it serves none.
func ReadVersion(definition *Definition) string {
	versions := served(definition)
	if storage := storageVersion(definition); slices.Contains(versions, storage) {
		return storage
	} else if len(versions) == 0 {
		return ""
	}
	return versions[0]
}

// Webhook returns the Service that converts a definition's objects, or nil.
func Webhook(definition *Definition) *apiextensionsv1.ServiceReference {
	conversion := definition.Spec.Conversion
	if conversion == nil || conversion.Webhook == nil || conversion.Webhook.ClientConfig == nil {
		return nil
	}
	return conversion.Webhook.ClientConfig.Service
}

// Pruner finds the fields of stored objects that a new definition has no place for.
type Pruner struct {
	live   *schema
	wanted []*structural.Structural
}

// NewPruner returns a Pruner for objects that were read in live's ReadVersion.
func NewPruner(live, wanted *Definition) (Pruner, error) {
	versions := []string{ReadVersion(live)}
	// With no webhook, the next write stores an object's fields as they are under the storage version's schema.
	if conversion := wanted.Spec.Conversion; conversion == nil || conversion.Strategy != apiextensionsv1.WebhookConverter {
		versions = append(versions, storageVersion(wanted))
	}
	pruner := Pruner{live: schemaOf(live, versions[0])}
	for _, version := range slices.Compact(versions) {
		external := schemaOf(wanted, version)
		if external == nil || len(missingFields(nil, external, pruner.live)) == 0 {
			continue
		}
		var internal apiextensions.JSONSchemaProps
		if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, &internal, nil); err != nil {
			return Pruner{}, fmt.Errorf("read the schema of %s: %w", wanted.Name, err)
		}
		each, err := structural.NewStructural(&internal)
		if err != nil {
			return Pruner{}, fmt.Errorf("read the schema of %s: %w", wanted.Name, err)
		}
		pruner.wanted = append(pruner.wanted, each)
	}
	return pruner, nil
}

// MayPrune reports whether any object could lose a field. If none could, there is no need to read them.
func (p Pruner) MayPrune() bool { return len(p.wanted) > 0 }

// Lost returns the fields that an object would lose. One that holds only its default is not in use, and could
// not be cleared either.
func (p Pruner) Lost(object map[string]any) (lost []fields.Path) {
	pruned := runtime.DeepCopyJSON(object)
	for _, wanted := range p.wanted {
		pruning.Prune(pruned, wanted, true)
	}
	for _, change := range fields.Diff(object, pruned) {
		if !p.isDefault(change) {
			lost = append(lost, change.Path)
		}
	}
	return lost
}

func (p Pruner) isDefault(change fields.Change) bool {
	field := p.live
	for _, name := range change.Path {
		field = child(field, name)
	}
	if field == nil || field.Default == nil {
		return false
	}
	var usual any
	return kjson.Unmarshal(field.Default.Raw, &usual) == nil && reflect.DeepEqual(usual, change.Before)
}
