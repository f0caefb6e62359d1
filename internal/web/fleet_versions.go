package web

import (
	"fmt"
	"slices"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
)

// mostShares keeps the chart small. The last share of a bar then sums up the older versions.
const mostShares = 4

// versionBar shows how many clusters have each version of one chart, newest first.
type versionBar struct {
	Title  string
	Shares []versionShare
}

type versionShare struct {
	Version  string
	Clusters int
	// From is where it starts in the bar, in percent.
	From int
}

// versionBars takes counts that have each chart's newest version first.
func versionBars(counts []fleet.VersionCount) (bars []versionBar) {
	for _, count := range counts {
		title := count.Component.Spec().Title
		if count.Provider != "" {
			title += " on " + providerNames[count.Provider]
		}
		at := slices.IndexFunc(bars, func(bar versionBar) bool { return bar.Title == title })
		if at < 0 {
			at, bars = len(bars), append(bars, versionBar{Title: title})
		}
		bars[at].Shares = append(bars[at].Shares, versionShare{Version: count.Version, Clusters: count.Clusters})
	}
	for i := range bars {
		bars[i].Shares = laidOut(sumOlder(bars[i].Shares))
	}
	return bars
}

func sumOlder(shares []versionShare) []versionShare {
	if len(shares) <= mostShares {
		return shares
	}
	kept, older := shares[:mostShares-1], shares[mostShares-1:]
	return append(kept, versionShare{Version: fmt.Sprint(len(older), " older"), Clusters: clustersIn(older)})
}

// laidOut gives each share a percent of the bar before it divides the rest, so that one cluster in thousands shows.
func laidOut(shares []versionShare) []versionShare {
	for i := range shares {
		shares[i].From = i + (100-len(shares))*clustersIn(shares[:i])/clustersIn(shares)
	}
	return shares
}

func clustersIn(shares []versionShare) (sum int) {
	for _, share := range shares {
		sum += share.Clusters
	}
	return sum
}
