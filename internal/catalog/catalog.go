package catalog

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Catalog is every published release, in the order of rank: the real ones and then the samples, each with the
// highest version first. Callers must not change it.
type Catalog []*Release

// New ranks releases, whose versions must be valid.
func New(releases ...*Release) Catalog {
	return slices.SortedFunc(slices.Values(releases), func(a, b *Release) int {
		switch {
		case a.Sample == b.Sample:
			return semver.MustParse(b.Version).Compare(semver.MustParse(a.Version))
		case a.Sample:
			return 1
		}
		return -1
	})
}

// With returns the catalog as it is, or would be, with a release in it.
func (c Catalog) With(release *Release) Catalog {
	if _, ok := c.Find(release.Version); ok {
		return c
	}
	return New(append(slices.Clone(c), release)...)
}

// Without returns the catalog but for some releases.
func (c Catalog) Without(versions []string) Catalog {
	if len(versions) == 0 {
		return c
	}
	return slices.DeleteFunc(slices.Clone(c), func(release *Release) bool { return slices.ContainsFunc(versions, release.Is) })
}

// Find returns the release with a version, with or without its leading v.
func (c Catalog) Find(version string) (*Release, bool) {
	at := slices.IndexFunc(c, func(release *Release) bool { return release.Is(version) })
	if at < 0 {
		return nil, false
	}
	return c[at], true
}

// Target returns the chart that a cluster should run in a slot: that of the wanted release or,
// if none is wanted, of the channel's first release that has one and is not withdrawn.
func (c Catalog) Target(slot values.Slot, channel Channel, wanted string) (Pin, bool) {
	if wanted != "" {
		if release, ok := c.Find(wanted); ok {
			return release.Pin(slot)
		}
		return Pin{}, false
	}
	for _, release := range c {
		if pin, ok := release.Pin(slot); ok && release.offeredIn(channel) {
			return pin, true
		}
	}
	return Pin{}, false
}

// Before returns the releases that rank below one.
func (c Catalog) Before(release *Release) Catalog {
	return c[slices.IndexFunc(c, func(other *Release) bool { return other.Version == release.Version })+1:]
}

// BareVersion returns a version without its leading v.
func BareVersion(version string) string { return strings.TrimPrefix(version, "v") }

// ParseVersion reads a release's version.
func ParseVersion(version string) (*semver.Version, error) {
	return semver.StrictNewVersion(BareVersion(version))
}
