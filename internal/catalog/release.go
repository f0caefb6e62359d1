// Package catalog describes the published releases, and finds the way from one chart version to another.
// It does no I/O; catalog/store keeps the releases and their archives.
package catalog

import (
	"fmt"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/overlay"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Channel is a line of releases that a cluster follows.
type Channel string

// The channels.
const (
	Stable      Channel = "stable"
	Development Channel = "development"
)

// Valid reports whether c is one of the channels.
func (c Channel) Valid() bool { return c == Stable || c == Development }

// Release is a set of charts that were published together. Its charts never change.
type Release struct {
	Version string
	// Channel is where it is now, and FirstChannel where it was published.
	Channel, FirstChannel Channel
	// Withdrawn keeps it from being a channel's target, or a step of an upgrade.
	Withdrawn bool
	// Sample marks the stand-in charts, which scale nothing.
	Sample      bool
	Charts      map[values.Slot]Chart
	PublishedBy string
	PublishedAt time.Time
}

// Chart is one chart of a release, in the form that is stored.
type Chart struct {
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	Profile    string `json:"profile"`
	// UpgradesFrom, if set, is the oldest version that may go straight to this one.
	UpgradesFrom string `json:"upgradesFrom,omitempty"`
	// Unstored is the archive of a chart that is only being tried.
	Unstored []byte `json:"-"`
	// SHA256 names the archive, and CRDsSHA256, if there are CRDs, one file with all of them.
	SHA256     string        `json:"sha256"`
	CRDsSHA256 string        `json:"crdsSHA256,omitempty"`
	CRDs       []CRD         `json:"crds,omitempty"`
	Recipe     values.Recipe `json:"recipe"`
	// NodeOverlays need both of these.
	OverlayCRD  *overlay.Definition `json:"overlayCRD,omitempty"`
	OverlayGate bool                `json:"overlayGate,omitempty"`
}

// CRD identifies a CustomResourceDefinition in a chart's crds folder.
type CRD struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	Kind  string `json:"kind"`
}

// Pin is a chart together with the release that it comes from.
type Pin struct {
	Release *Release
	Slot    values.Slot
	Chart
}

// Pin returns the release's chart in a slot.
func (r *Release) Pin(slot values.Slot) (Pin, bool) {
	chart, ok := r.Charts[slot]
	return Pin{Release: r, Slot: slot, Chart: chart}, ok
}

// ImageSource returns the registry prefix that applies when a cluster has this one set.
// Mirrors do not carry development images.
func (p Pin) ImageSource(setting string) string {
	if p.Release.Channel == Development {
		return ""
	}
	return setting
}

// OverlayProblem says why the chart cannot take NodeOverlays, or is "" if it can.
func (c Chart) OverlayProblem() string {
	lacks := "has no NodeOverlay CRD"
	if c.OverlayCRD != nil && c.OverlayGate {
		return ""
	} else if c.OverlayCRD != nil {
		lacks = "has no NodeOverlay feature gate where its profile looks for one"
	}
	return fmt.Sprintf("The cluster has NodeOverlays, and chart %s %s %s. Delete the overlays, or choose a release that supports them.", c.Name, c.Version, lacks)
}

// SameSource reports whether two charts are one version from one place, under one profile.
func (c Chart) SameSource(other Chart) bool {
	return c.Repository == other.Repository && c.Name == other.Name && c.Profile == other.Profile &&
		BareVersion(c.Version) == BareVersion(other.Version)
}

// Ahead reports whether the chart is newer than a version. Any chart is ahead of one that cannot be read.
func (c Chart) Ahead(version string) bool {
	other, err := semver.NewVersion(version)
	return err != nil || c.order().GreaterThan(other)
}

// order cannot fail: Helm's loader has accepted the version.
func (c Chart) order() *semver.Version { return semver.MustParse(c.Version) }

// offeredIn reports whether the clusters that follow a channel may be given the release.
func (r *Release) offeredIn(channel Channel) bool { return r.Channel == channel && !r.Withdrawn }

// Is reports whether the release has this version, with or without its leading v.
func (r *Release) Is(version string) bool { return BareVersion(r.Version) == BareVersion(version) }
