package catalog

import (
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func releaseWithChart(channel Channel, version string) *Release {
	return &Release{Channel: channel, Charts: map[values.Slot]Chart{values.WASlot: {Version: version, SHA256: "of " + version}}}
}

func TestPathGoesThroughEachPublishedMinorAndNamesTheRest(t *testing.T) {
	t.Parallel()
	sample := releaseWithChart(Stable, "0.6.0")
	sample.Sample = true
	published := Catalog{sample, releaseWithChart(Development, "0.4.11"), {Channel: Stable}}
	// A newer release may carry an older chart, so the order here means nothing.
	for _, version := range []string{"0.4.9", "0.4.10", "0.4.2", "0.3.0", "0.3.7", "0.5.0", "0.5.1", "0.7.0", "1.0.0", "1.1.0"} {
		published = append(published, releaseWithChart(Stable, version))
	}
	for _, c := range []struct {
		name, live, target string
		channel            Channel
		path               []string
		// skipped is for one who follows the path, and skippedDirectly for one who goes straight to the target.
		skipped, skippedDirectly []string
	}{
		{"Current", "0.5.0", "0.5.0", Stable, []string{"0.5.0"}, nil, nil},
		{"Patch", "0.4.2", "0.4.9", Stable, []string{"0.4.9"}, nil, nil},
		{"NextMinor", "0.3.0", "0.4.2", Stable, []string{"0.4.2"}, nil, nil},
		{"NewestOfEachMinorThenTheTarget", "0.3.0", "0.5.0", Stable, []string{"0.4.10", "0.5.0"}, nil, []string{"0.4"}},
		{"FromAnUnpublishedVersion", "v0.2.9-rc.1", "0.4.2", Stable, []string{"0.3.7", "0.4.2"}, nil, []string{"0.3"}},
		{"OwnChannelOnly", "0.3.0", "0.5.0", Development, []string{"0.4.11", "0.5.0"}, nil, []string{"0.4"}},
		{"SampleIsNoStepToARealChart", "0.4.2", "0.7.0", Stable, []string{"0.5.1", "0.7.0"}, []string{"0.6"}, []string{"0.5", "0.6"}},
		{"NextMajor", "0.7.0", "1.0.0", Stable, []string{"1.0.0"}, nil, nil},
		{"IntoTheNextMajor", "0.7.0", "1.1.0", Stable, []string{"1.0.0", "1.1.0"}, nil, []string{"1.0"}},
		{"OverAMajor", "1.1.0", "3.1.0", Stable, []string{"3.1.0"}, []string{"2.0", "3.0"}, []string{"2.0", "3.0"}},
		{"LongGap", "1.1.0", "1.4000000000.0", Stable, []string{"1.4000000000.0"}, []string{"1.2 to 1.3999999999"}, []string{"1.2 to 1.3999999999"}},
		{"Backwards", "1.1.0", "0.3.0", Stable, []string{"0.3.0"}, nil, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			live := semver.MustParse(c.live)
			target, _ := releaseWithChart(Stable, c.target).Pin(values.WASlot)
			path := published.Path(live, target, c.channel)
			var versions []string
			for _, pin := range path {
				versions = append(versions, pin.Version)
			}
			require.Equal(t, c.path, versions)
			require.Equal(t, c.skipped, Skipped(live, path, path))
			require.Equal(t, c.skippedDirectly, Skipped(live, []Pin{target}, path))
		})
	}
}

func TestDowngradesComparesVersionsNotText(t *testing.T) {
	t.Parallel()
	for live, want := range map[string]bool{"0.9.1": true, "0.10.0": true, "0.9.0": false, "v0.9.0+patched": false, "0.9.0-rc.1": false} {
		require.Equal(t, want, Chart{Version: "0.9.0"}.Downgrades(semver.MustParse(live)), live)
	}
}
