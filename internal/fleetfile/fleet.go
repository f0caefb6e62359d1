package fleetfile

import (
	"go.yaml.in/yaml/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Fleet is what a folder holds.
type Fleet struct {
	Clusters []Cluster
	Sets     []Set
}

// Cluster is what one folder under clusters holds. Settings that were read have no adoptions.
type Cluster struct {
	Record   cluster.Record
	Settings settings.Settings
	// Folder is the path that it was read from.
	Folder string
	// places locates the keys of the record's file.
	places map[string]Place
	// overlays locates the NodeOverlays that were read, by name.
	overlays map[string]*yaml.Node
}

// Set is what one folder under value-sets holds.
type Set struct {
	Name string
	valueset.Content
	// Folder is the path that it was read from.
	Folder string
}

// Place is a place in a file. What is not known is left zero.
type Place struct {
	File         string
	Line, Column int
}

// Finding is a finding in a file.
type Finding struct {
	check.Finding
	File string
}

// The findings about the files themselves. An error among them cannot be forced.
const (
	InvalidFile check.Code = "invalid-file"
	StrayFile   check.Code = "stray-file"
	NotAdopted  check.Code = "not-adopted"
)

// At returns a finding at this place.
func (p Place) At(finding check.Finding) Finding {
	finding.Line, finding.Column = p.Line, p.Column
	return Finding{finding, p.File}
}

// recordFile is cluster.yaml. The names are the API's.
type recordFile struct {
	ClusterName       string            `json:"clusterName" yaml:"clusterName"`
	CloudProvider     string            `json:"cloudProvider" yaml:"cloudProvider"`
	Region            string            `json:"region" yaml:"region"`
	AccountID         string            `json:"accountID" yaml:"accountID"`
	ProjectID         *string           `json:"projectID" yaml:"projectID,omitempty"`
	ClusterLocation   *string           `json:"clusterLocation" yaml:"clusterLocation,omitempty"`
	Identity          *string           `json:"identity" yaml:"identity,omitempty"`
	ProviderClusterID *string           `json:"providerClusterID" yaml:"providerClusterID,omitempty"`
	HelmReleases      releasesFile      `json:"helmReleases" yaml:"helmReleases,omitempty"`
	Labels            map[string]string `json:"labels" yaml:"labels,omitempty"`
	// Adopted has the chart version of each adopted release. It is only there so that apply can warn of its loss.
	Adopted map[string]string `json:"adopted" yaml:"adopted,omitempty"`
}

type releasesFile struct {
	NA releaseFile `json:"na" yaml:"na,omitempty"`
	WA releaseFile `json:"wa" yaml:"wa,omitempty"`
}

type releaseFile struct {
	Name      *string `json:"name" yaml:"name,omitempty"`
	Namespace *string `json:"namespace" yaml:"namespace,omitempty"`
}

// setFile is set.yaml.
type setFile struct {
	Name     string  `json:"name" yaml:"name"`
	Selector *string `json:"selector" yaml:"selector"`
	Priority int     `json:"priority" yaml:"priority"`
}

func valueOf[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

// optional leaves an empty text out of a file.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
