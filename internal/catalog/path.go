package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
)

type minor struct{ major, minor uint64 }

func minorOf(version *semver.Version) minor { return minor{version.Major(), version.Minor()} }

func (m minor) compare(other minor) int {
	return cmp.Or(cmp.Compare(m.major, other.major), cmp.Compare(m.minor, other.minor))
}

func (m minor) String() string { return fmt.Sprintf("%d.%d", m.major, m.minor) }

// Path lists the charts that lead from a live chart version to the target, oldest first: the newest chart of
// each minor in between that the channel has published, and then the target.
func (c Catalog) Path(live *semver.Version, target Pin, channel Channel) []Pin {
	newest := map[minor]Pin{}
	for _, release := range c {
		pin, ok := release.Pin(target.Slot)
		// A real chart must never be reached by way of a sample, or the other way round.
		if !ok || release.Channel != channel || release.Sample != target.Release.Sample {
			continue
		}
		at := minorOf(pin.order())
		if at.compare(minorOf(live)) <= 0 || at.compare(minorOf(target.order())) >= 0 {
			continue
		}
		if best, seen := newest[at]; !seen || pin.Ahead(best.Version) {
			newest[at] = pin
		}
	}
	var path []Pin
	for _, at := range slices.SortedFunc(maps.Keys(newest), minor.compare) {
		path = append(path, newest[at])
	}
	return append(path, target)
}

// Downgrades reports whether installing the chart over a live version would go back.
func (c Chart) Downgrades(live *semver.Version) bool { return c.order().LessThan(live) }

// Skipped names the minors that would be passed over by going from a live version through the steps.
// published is the whole Path, which alone can tell how many minors an earlier major had.
func Skipped(live *semver.Version, steps, published []Pin) []string {
	var skipped []string
	from := minorOf(live)
	for _, pin := range published {
		to := minorOf(pin.order())
		skipped = append(skipped, between(from, to)...)
		if !slices.ContainsFunc(steps, func(step Pin) bool { return step.SHA256 == pin.SHA256 }) {
			skipped = append(skipped, to.String())
		}
		from = to
	}
	return skipped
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
