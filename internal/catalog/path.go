package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

type minor struct{ major, minor uint64 }

func minorOf(version *semver.Version) minor { return minor{version.Major(), version.Minor()} }

func (m minor) compare(other minor) int {
	return cmp.Or(cmp.Compare(m.major, other.major), cmp.Compare(m.minor, other.minor))
}

func (m minor) String() string { return fmt.Sprintf("%d.%d", m.major, m.minor) }

// Path lists the charts that lead from a live chart version to the target, oldest first: the newest chart of
// each minor in between that the channel offers, and then the target. It goes straight where UpgradesFrom allows.
func (c Catalog) Path(live *semver.Version, target Pin, channel Channel) []Pin {
	newest := c.newestOfEachMinor(target, channel)
	var ahead []Pin
	for _, at := range slices.SortedFunc(maps.Keys(newest), minor.compare) {
		if at.compare(minorOf(live)) > 0 && at.compare(minorOf(target.order())) < 0 {
			ahead = append(ahead, newest[at])
		}
	}
	ahead = append(ahead, target)

	var path []Pin
	// The first chart may ask for a later patch of the live minor.
	if patch, ok := newest[minorOf(live)]; ok && ahead[0].needsNewerThan(live) &&
		patch.order().GreaterThan(live) && target.Ahead(patch.Version) {
		ahead = slices.Insert(ahead, 0, patch)
	}
	for from := live; len(ahead) > 0; {
		next := len(ahead) - 1
		for next > 0 && !ahead[next].takesStraight(from) {
			next--
		}
		path, from, ahead = append(path, ahead[next]), ahead[next].order(), ahead[next+1:]
	}
	return path
}

// newestOfEachMinor returns the charts that may be steps to a target.
func (c Catalog) newestOfEachMinor(target Pin, channel Channel) map[minor]Pin {
	newest := map[minor]Pin{}
	for _, release := range c {
		pin, ok := release.Pin(target.Slot)
		// A real chart must never be reached by way of a sample, or the other way round.
		if !ok || !release.offeredIn(channel) || release.Sample != target.Release.Sample {
			continue
		}
		at := minorOf(pin.order())
		if best, seen := newest[at]; !seen || pin.Ahead(best.Version) {
			newest[at] = pin
		}
	}
	return newest
}

// Downgrades reports whether installing the chart over a live version would go back.
func (c Chart) Downgrades(live *semver.Version) bool { return c.order().LessThan(live) }

// oldestSource returns UpgradesFrom, which publishing has checked, or nil.
func (c Chart) oldestSource() *semver.Version {
	version, _ := ParseVersion(c.UpgradesFrom)
	return version
}

func (c Chart) takesStraight(from *semver.Version) bool {
	return c.UpgradesFrom != "" && !c.needsNewerThan(from)
}

func (c Chart) needsNewerThan(from *semver.Version) bool {
	return c.UpgradesFrom != "" && from.LessThan(c.oldestSource())
}

// Unreachable returns the first step whose UpgradesFrom is newer than the version that it would start from.
func Unreachable(live *semver.Version, steps []Pin) (Pin, bool) {
	for _, step := range steps {
		if step.needsNewerThan(live) {
			return step, true
		}
		live = step.order()
	}
	return Pin{}, false
}

// Skipped names the minors that would be passed over by going from a live version through the steps.
// published is the whole Path, which alone can tell how many minors an earlier major had.
func Skipped(live *semver.Version, steps, published []Pin) []string {
	var skipped []string
	from := minorOf(live)
	for _, pin := range published {
		to := minorOf(pin.order())
		needed := to
		if oldest := pin.oldestSource(); oldest != nil && minorOf(oldest) != to {
			needed = minor{oldest.Major(), oldest.Minor() + 1}
		}
		skipped = append(skipped, between(from, needed)...)
		if to != minorOf(live) && !slices.ContainsFunc(steps, func(step Pin) bool { return step.SHA256 == pin.SHA256 }) {
			skipped = append(skipped, to.String())
		}
		from = to
	}
	return skipped
}

// WithdrawnAmong returns the newest chart of one of some minors that a channel had, and that has been withdrawn.
func (c Catalog) WithdrawnAmong(minors []string, slot values.Slot, channel Channel) (Pin, bool) {
	for _, release := range c {
		pin, ok := release.Pin(slot)
		if ok && release.Withdrawn && release.Channel == channel && slices.Contains(minors, minorOf(pin.order()).String()) {
			return pin, true
		}
	}
	return Pin{}, false
}

// between names the minors that must exist between two others. A long gap is given as a range.
func between(from, to minor) []string {
	if to.compare(from) <= 0 {
		return nil
	}
	var names []string
	first := minor{from.major, from.minor + 1}
	if to.major > from.major {
		if to.major > from.major+1 {
			names = append(names, minor{from.major + 1, 0}.String())
		}
		first = minor{to.major, 0}
	}
	const mostListed = 8
	if to.minor-first.minor > mostListed {
		return append(names, fmt.Sprintf("%s to %s", first, minor{to.major, to.minor - 1}))
	}
	for at := first; at.minor < to.minor; at.minor++ {
		names = append(names, at.String())
	}
	return names
}
