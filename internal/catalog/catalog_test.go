package catalog

import (
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func TestSampleRanksBelowEveryRealRelease(t *testing.T) {
	t.Parallel()
	const aws = values.Slot(values.AWS)
	sample := &Release{Version: "1.2.0", Channel: Stable, Sample: true, Charts: map[values.Slot]Chart{aws: {}, values.WASlot: {}}}
	offered := &Release{Version: "0.5.0", Channel: Stable, Charts: map[values.Slot]Chart{aws: {}}}
	withdrawn := &Release{Version: "0.6.0", Channel: Stable, Withdrawn: true, Charts: offered.Charts}
	published := New(sample, offered).With(withdrawn)
	require.Equal(t, Catalog{withdrawn, offered, sample}, published)
	target := func(of Catalog, slot values.Slot, wanted string) *Release {
		pin, _ := of.Target(slot, Stable, wanted)
		return pin.Release
	}
	require.Equal(t, offered, target(published, aws, ""))
	require.Equal(t, sample, target(published, values.WASlot, ""))
	require.Equal(t, withdrawn, target(published, aws, "0.6.0"))
	require.Equal(t, sample, target(published.Before(offered), aws, ""))
}

// chartsOf reads a list such as "1.7.0 1.10.0<1.7.0 !1.8.0", where < gives UpgradesFrom and ! withdraws.
func chartsOf(list string) (published Catalog) {
	for entry := range strings.FieldsSeq(list) {
		entry, withdrawn := strings.CutPrefix(entry, "!")
		version, from, _ := strings.Cut(entry, "<")
		published = append(published, &Release{Channel: Stable, Withdrawn: withdrawn, Charts: map[values.Slot]Chart{
			values.WASlot: {Version: version, SHA256: version, UpgradesFrom: from},
		}})
	}
	return published
}

func TestPathHeedsUpgradesFromAndWithdrawals(t *testing.T) {
	t.Parallel()
	// The target is the last that is published.
	for name, c := range map[string]struct{ live, published, path, skipped, unreachable string }{
		"OverMinorsThatDoNotExist":  {"1.6.0", "1.7.2 1.10.0<1.7.0 1.12.0<1.10.0", "1.7.2 1.10.0 1.12.0", "", ""},
		"IntoAMajor":                {"0.7.3", "1.4.0<0.7.0", "1.4.0", "", ""},
		"StraightPastPublishedOnes": {"1.7.0", "1.9.0 1.10.0<1.7.0", "1.10.0", "", ""},
		"OnlyRealMinorsAreMissed":   {"1.5.0", "1.10.0<1.7.0", "1.10.0", "1.6 1.7", "1.10.0"},
		"ThroughALaterPatch":        {"1.7.0", "1.7.4 1.10.0<1.7.3", "1.7.4 1.10.0", "", ""},
		"PatchTooOld":               {"1.7.0", "1.8.0<1.7.3", "1.8.0", "", "1.8.0"},
		"WithdrawnPatchIsPassedBy":  {"1.6.0", "1.7.0 !1.7.1 1.8.0", "1.7.0 1.8.0", "", ""},
		"WithdrawnMinorIsMissed":    {"1.6.0", "!1.7.1 1.8.0", "1.8.0", "1.7", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			published, live := chartsOf(c.published), semver.MustParse(c.live)
			target, _ := published[len(published)-1].Pin(values.WASlot)
			path := published.Path(live, target, Stable)
			var versions []string
			for _, pin := range path {
				versions = append(versions, pin.Version)
			}
			unreachable, _ := Unreachable(live, path)
			require.Equal(t, c.path, strings.Join(versions, " "))
			require.Equal(t, c.skipped, strings.Join(Skipped(live, path, path), " "))
			require.Equal(t, c.unreachable, unreachable.Version)
		})
	}
}

func TestSpanPicksTheNewestPatchOfEachMinor(t *testing.T) {
	t.Parallel()
	listed := strings.Fields("1.10.2 1.7.10 1.7.9 v1.6.0 0.7.4 1.4.0 1.5.0 1.8.0-rc.1 1.12.0 1.12.1 latest 0-abc 1234567 sha256-1.sig")
	for _, c := range []struct{ from, to, want string }{
		{"0.7", "", "0.7.4 1.4.0<0.7.0 1.5.0 1.6.0 1.7.10 1.10.2<1.7.0 1.12.1<1.10.0"},
		{"1.8", "1.10", "1.10.2<1.7.0"},
		{"v1.7.9", "1.7.9", "1.7.9"},
		{"1.12", "1.12.0", "1.12.0<1.10.0"},
		{"2.0", "", ""},
	} {
		span, err := ParseSpan(c.from, c.to)
		require.NoError(t, err)
		var picked []string
		for _, chart := range span.Pick(listed) {
			picked = append(picked, strings.TrimSuffix(chart.Version+"<"+chart.UpgradesFrom, "<"))
		}
		require.Equal(t, c.want, strings.Join(picked, " "))
	}
	for _, ends := range [][2]string{{"", ""}, {"1", ""}, {"1.x", ""}, {"1.7.0-rc.1", ""}, {"1.8", "1.7"}, {"1.7", "new"}} {
		_, err := ParseSpan(ends[0], ends[1])
		require.Error(t, err, ends)
	}
}

func TestPublishHintHoldsOnlyPlainWords(t *testing.T) {
	t.Parallel()
	require.Equal(t, "cloudpilot-console releases publish-range aws REPOSITORY CHART --from VERSION --to VERSION",
		PublishHint("aws", "a; b", "$(c)"))
}

func TestMisfits(t *testing.T) {
	t.Parallel()
	karpenter := func(profile string, groups ...string) Chart {
		chart := Chart{Name: "karpenter", Profile: profile, CRDs: []CRD{{Group: "karpenter.sh", Kind: "NodePool"}}}
		for _, group := range groups {
			chart.CRDs = append(chart.CRDs, CRD{Group: group})
		}
		return chart
	}
	// warned lists the slots in which the chart gets the finding.
	for name, c := range map[string]struct {
		chart        Chart
		code, warned string
	}{
		"AWS":            {karpenter("karpenter", "karpenter.k8s.aws"), "wrong-slot", "azure gcp workloadAutoscaler"},
		"Azure":          {karpenter("karpenter", "karpenter.azure.com"), "wrong-slot", "aws gcp workloadAutoscaler"},
		"GCP":            {karpenter("karpenter", "karpenter.k8s.gcp"), "wrong-slot", "aws azure workloadAutoscaler"},
		"SeveralClouds":  {karpenter("own", "karpenter.k8s.gcp", "karpenter.k8s.aws"), "wrong-slot", "workloadAutoscaler"},
		"OptimizerName":  {Chart{Name: "azure-optimizer"}, "wrong-slot", "aws gcp workloadAutoscaler"},
		"WorkloadsName":  {Chart{Name: "workload-autoscaler"}, "wrong-slot", "aws azure gcp"},
		"WorkloadsCRD":   {Chart{Name: "ours", CRDs: []CRD{{Kind: "AutoscalingPolicy"}}}, "wrong-slot", "aws azure gcp"},
		"Unknown":        {Chart{Name: "jigsaws", Profile: values.DefaultProfile}, "wrong-slot", ""},
		"DefaultProfile": {karpenter(values.DefaultProfile), "wrong-profile", "aws azure gcp"},
		"OwnProfile":     {karpenter("own"), "wrong-profile", ""},
	} {
		var warned []string
		for _, slot := range values.Slots {
			for _, finding := range c.chart.Misfits(slot) {
				if string(finding.Code) == c.code {
					warned = append(warned, string(slot))
				}
			}
		}
		require.Equal(t, c.warned, strings.Join(warned, " "), name)
	}
}
