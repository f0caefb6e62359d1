package catalog

import (
	"slices"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// DescribesSample reports whether a chart's description is that of a sample. The vendor's charts have the samples'
// names, and may have their versions.
func DescribesSample(description string) bool {
	return strings.HasPrefix(description, "A sample that stands in for the ")
}

// Live is what is known of a chart in a cluster. The shell installer and older runners report only its version.
type Live struct {
	Name, Version string
	// SaysSample is whether the chart describes itself as a sample, or nil if that was not reported.
	SaysSample *bool
	// Guess takes a bare version for a sample's if a sample has its minor. That will do for advice, and not for a run.
	Guess bool
}

// Mismatch says that of a live chart and its target, one is a sample and the other real.
// Their versions then have nothing to do with each other.
type Mismatch int

// The mismatches.
const (
	NoMismatch Mismatch = iota
	SampleToReal
	RealToSample
)

// Mismatch compares a live chart with a target. In doubt, the live chart is real.
func (c Catalog) Mismatch(live Live, target Pin) Mismatch {
	sample, isSample := c.findLive(target.Slot, live, true)
	published, isPublished := c.findLive(target.Slot, live, false)
	switch {
	case isSample && isPublished && sample.SHA256 == published.SHA256:
		// Somebody published the sample's own archive, so it is both.
		return NoMismatch
	case live.SaysSample == nil:
		isSample = !isPublished && (isSample || live.Guess && c.hasSampleOfMinor(target.Slot, live.Version))
	case !*live.SaysSample:
		isSample = false
	case !isSample:
		// A sample with another version is still one, unless it was renamed or published as a real chart.
		_, hasSampleName := c.findLive(target.Slot, Live{Name: live.Name}, true)
		isSample = hasSampleName && !isPublished
	}
	switch {
	case isSample == target.Release.Sample:
		return NoMismatch
	case isSample:
		return SampleToReal
	}
	return RealToSample
}

func (c Catalog) hasSampleOfMinor(slot values.Slot, text string) bool {
	version, err := ParseVersion(text)
	return err == nil && slices.ContainsFunc(c, func(release *Release) bool {
		pin, ok := release.Pin(slot)
		return ok && release.Sample && minorOf(pin.order()) == minorOf(version)
	})
}

// findLive returns a sample or a real chart that agrees with all that is known of a live one.
func (c Catalog) findLive(slot values.Slot, live Live, sample bool) (Pin, bool) {
	for _, release := range c {
		if pin, ok := release.Pin(slot); ok && release.Sample == sample && pin.matches(live) {
			return pin, true
		}
	}
	return Pin{}, false
}

func (c Chart) matches(live Live) bool {
	return (live.Name == "" || live.Name == c.Name) &&
		(live.Version == "" || BareVersion(live.Version) == BareVersion(c.Version))
}

// WithdrawnWith returns a withdrawn release that has a live chart.
func (c Catalog) WithdrawnWith(slot values.Slot, live Live) (*Release, bool) {
	for _, release := range c {
		if pin, ok := release.Pin(slot); ok && release.Withdrawn && pin.matches(live) {
			return release, true
		}
	}
	return nil, false
}
