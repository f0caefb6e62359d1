package values

import (
	"regexp"
	"slices"
	"strings"
)

// Field names a field of the cluster record, as the API and profiles spell it.
type Field string

// The fields that a profile may use.
const (
	ClusterID         Field = "clusterID"
	ClusterName       Field = "clusterName"
	CloudProvider     Field = "cloudProvider"
	Region            Field = "region"
	AccountID         Field = "accountID"
	ProjectID         Field = "projectID"
	ClusterLocation   Field = "clusterLocation"
	Identity          Field = "identity"
	ProviderClusterID Field = "providerClusterID"
)

// Fields lists them all.
var Fields = []Field{ClusterID, ClusterName, CloudProvider, Region, AccountID, ProjectID, ClusterLocation, Identity, ProviderClusterID}

const labelPrefix = "labels."

// LabelField returns the field that holds a label. Stored values may use one, and profiles may not.
func LabelField(key string) Field { return Field(labelPrefix + key) }

// Label returns the key of the label that the field holds, if it holds one.
func (f Field) Label() (key string, isLabel bool) { return strings.CutPrefix(string(f), labelPrefix) }

// IsLabel reports whether the field holds a label.
func (f Field) IsLabel() bool { return strings.HasPrefix(string(f), labelPrefix) }

// RecordExport is a variable in which a command names its cluster.
type RecordExport struct {
	Variable string
	Field    Field
}

// RecordExports lists them in the order of a command.
var RecordExports = []RecordExport{{"CLOUD_PROVIDER", CloudProvider}, {"CLUSTER_ID", ClusterID}, {"CLUSTER_NAME", ClusterName}, {"CLUSTER_REGION", Region}}

// Record is a cluster's fields.
type Record map[Field]string

var placeholder = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)

// Placeholders returns the NAME of each ${NAME} in a value, sorted and without repeats.
func Placeholders(value any) []string {
	var names []string
	replacePlaceholders(value, func(name string) (string, bool) {
		names = append(names, name)
		return "", false
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// replacePlaceholders makes one pass, so what it puts in is never taken for a placeholder.
func replacePlaceholders(value any, replacement func(name string) (string, bool)) any {
	return MapStrings(value, func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			if replaced, ok := replacement(match[len("${") : len(match)-len("}")]); ok {
				return replaced
			}
			return match
		})
	})
}

func (r Record) fill(tree Tree) Tree {
	return replacePlaceholders(tree, func(name string) (string, bool) {
		return r[Field(name)], slices.Contains(Fields, Field(name))
	}).(Tree)
}

// ExportedField returns the field that a command exports under a variable's name.
func ExportedField(variable string) (Field, bool) {
	for _, export := range RecordExports {
		if export.Variable == variable {
			return export.Field, true
		}
	}
	return "", false
}
