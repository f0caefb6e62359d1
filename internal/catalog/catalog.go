package catalog

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Catalog is every published release, highest version first. Callers must not change it.
type Catalog []*Release

// Find returns the release with a version, with or without its leading v.
func (c Catalog) Find(version string) (*Release, bool) {
	at := slices.IndexFunc(c, func(release *Release) bool { return release.Is(version) })
	if at < 0 {
		return nil, false
	}
	return c[at], true
}

// Target returns the chart that a cluster should run in a slot: that of the wanted release or,
// if none is wanted, of the channel's newest release that has one.
func (c Catalog) Target(slot values.Slot, channel Channel, wanted string) (Pin, bool) {
	if wanted != "" {
		if release, ok := c.Find(wanted); ok {
			return release.Pin(slot)
		}
		return Pin{}, false
	}
	for _, release := range c {
		if pin, ok := release.Pin(slot); ok && release.Channel == channel {
			return pin, true
		}
	}
	return Pin{}, false
}

// Before returns the releases whose versions are lower than one's.
func (c Catalog) Before(release *Release) Catalog {
	return c[slices.IndexFunc(c, func(other *Release) bool { return other.Version == release.Version })+1:]
}

// BareVersion returns a version without its leading v.
func BareVersion(version string) string { return strings.TrimPrefix(version, "v") }

// ParseVersion reads a release's version.
func ParseVersion(version string) (*semver.Version, error) {
	return semver.StrictNewVersion(BareVersion(version))
}
