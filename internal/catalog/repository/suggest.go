package repository

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const maxSuggestions = 5

func (d *download) unknownChart(names []string) error {
	if len(names) == 0 {
		return refusal.Invalid.Errorf("The repository %s has no charts at all. Check the address.", d.repository())
	}
	scores := make(map[string]float64, len(names))
	for _, name := range names {
		scores[name] = likeness(name, d.Name)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return refusal.Invalid.Errorf("The repository %s has no chart named %q. Pass one that it has; the nearest names are: %s.",
		d.repository(), d.Name, firstFew(names))
}

// likeness is the share of neighbouring letters that two names have in common.
func likeness(a, b string) float64 {
	a, b = " "+strings.ToLower(a)+" ", " "+strings.ToLower(b)+" "
	shared := 0
	for i := range len(a) - 1 {
		if strings.Contains(b, a[i:i+2]) {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b))
}

func (d *download) unknownVersion(listed []string) error {
	var versions []*semver.Version
	for _, text := range listed {
		// Registries also have tags for signatures, and for commits, which may be all digits.
		if version, err := semver.NewVersion(text); err == nil && strings.Contains(text, ".") {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		return refusal.Invalid.Errorf("The repository %s has no versions of chart %q. Check the address and the name.", d.repository(), d.Name)
	}
	slices.SortStableFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	newest := make([]string, len(versions))
	for i, version := range versions {
		newest[i] = version.Original()
	}
	return refusal.Invalid.Errorf("The repository %s has no version %s of chart %q. Pass one that it has; the newest are: %s.",
		d.repository(), d.Version, d.Name, firstFew(newest))
}

func firstFew(items []string) string {
	return strings.Join(items[:min(len(items), maxSuggestions)], ", ")
}
