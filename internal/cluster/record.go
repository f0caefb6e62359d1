// Package cluster keeps each cluster's record, its binding, and what runs have seen there.
package cluster

import (
	"cmp"
	"crypto/md5"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plaintext"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const maxFieldLength = 256

// Record says which cluster this is. Proposals store it as JSON.
type Record struct {
	// These four make the ID, and never change.
	Name      string          `json:"name"`
	Provider  values.Provider `json:"provider"`
	Region    string          `json:"region"`
	AccountID string          `json:"accountID"`

	ProjectID string `json:"projectID,omitempty"`
	// Location is empty when it is the region.
	Location          string `json:"location,omitempty"`
	Identity          string `json:"identity,omitempty"`
	ProviderClusterID string `json:"providerClusterID,omitempty"`

	// NARelease and WARelease are empty wherever they have the default. Release gives the whole of one.
	NARelease component.Release `json:"naRelease,omitzero"`
	WARelease component.Release `json:"waRelease,omitzero"`

	Labels label.Set `json:"labels,omitempty"`

	// RecordRevision counts the edits of all but the first four.
	RecordRevision int64 `json:"-"`
}

// Cluster is a stored record.
type Cluster struct {
	Record
	ID uuid.UUID
	// Incarnation differs between a deleted cluster and one that is added again under the same ID.
	Incarnation uuid.UUID
	// KubeSystemUID is that of the Kubernetes cluster that the record is bound to, if any.
	KubeSystemUID string
	Installed     map[component.Name]Installed
	States        map[component.Name]State
	Configuration Configuration
	CreatedAt     time.Time
}

// DeriveID returns the ID that the vendor's Terraform provider computes for the record, without asking the server.
func (r Record) DeriveID() uuid.UUID {
	sum := md5.Sum([]byte(strings.Join([]string{string(r.Provider), r.Name, r.Region, r.AccountID}, "/")))
	return uuid.NewSHA1(uuid.Nil, sum[:])
}

// Fields returns the record as profiles and placeholders see it.
func (r Record) Fields() values.Record {
	fields := values.Record{
		values.ClusterID:         r.DeriveID().String(),
		values.ClusterName:       r.Name,
		values.CloudProvider:     string(r.Provider),
		values.Region:            r.Region,
		values.AccountID:         r.AccountID,
		values.ProjectID:         r.ProjectID,
		values.ClusterLocation:   cmp.Or(r.Location, r.Region),
		values.Identity:          r.Identity,
		values.ProviderClusterID: r.ProviderClusterID,
	}
	for key, value := range r.Labels {
		fields[values.LabelField(key)] = value
	}
	return fields
}

// cloudName admits every name that EKS, AKS or GKE does. Charts put these in labels and arguments, often unquoted.
var cloudName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// cloudReference admits ARNs, e-mail addresses, UUIDs and resource paths.
var cloudReference = regexp.MustCompile(`^[A-Za-z0-9/][A-Za-z0-9._:/@+=,()-]*$`)

// ValidateName checks the provider and the name, which are all that is known of a cluster before it connects.
func (r Record) ValidateName() error {
	if !slices.Contains(values.Providers, r.Provider) {
		return refusal.Invalid.Errorf("cloudProvider must be one of %v.", values.Providers)
	}
	return r.validateIDPart(values.ClusterName, r.Name)
}

// Validate refuses a record that cannot be stored.
func (r Record) Validate() error {
	if err := cmp.Or(r.ValidateName(), r.validateIDPart(values.Region, r.Region), r.validateIDPart(values.AccountID, r.AccountID)); err != nil {
		return err
	}
	if r.Provider == values.GCP && r.ProjectID == "" {
		return refusal.Invalid.Errorf("projectID is needed on GCP.")
	}
	return cmp.Or(
		r.validateReleases(), r.Labels.Validate(),
		validateReference(values.ProjectID, r.ProjectID), validateReference(values.ClusterLocation, r.Location),
		validateReference(values.Identity, r.Identity), validateReference(values.ProviderClusterID, r.ProviderClusterID),
	)
}

func (r Record) validateIDPart(field values.Field, text string) error {
	switch {
	case text == "" || utf8.RuneCountInString(text) > maxFieldLength:
		return refusal.Invalid.Errorf("%s is needed, and may have up to %d characters.", field, maxFieldLength)
	case r.Provider.HasNA() && !cloudName.MatchString(text):
		return refusal.Invalid.Errorf("On %s, %s must start with a letter or digit, and hold only letters, digits, dots, hyphens and underscores.", r.Provider, field)
	case !plaintext.IsPrintable(text) || text != strings.TrimSpace(text):
		return refusal.Invalid.Errorf("%s must be one line of printable text, with no space at either end.", field)
	// The slash separates the parts of the ID, and charts run {{ as a template.
	case strings.Contains(text, "/") || strings.Contains(text, "{{"):
		return refusal.Invalid.Errorf("%s cannot hold / or {{.", field)
	}
	return nil
}

func validateReference(field values.Field, text string) error {
	if text != "" && (len(text) > 2*maxFieldLength || !cloudReference.MatchString(text)) {
		return refusal.Invalid.Errorf("%s may have up to %d letters, digits and the characters ._:/@+=,()- and no spaces.", field, 2*maxFieldLength)
	}
	return nil
}
