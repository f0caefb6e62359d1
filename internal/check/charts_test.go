package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ownChart publishes a chart of testdata/charts for a provider.
func ownChart(t *testing.T, name string, provider values.Provider, profile string) check.Chart {
	t.Helper()
	archive := charttest.Pack(t, name, os.DirFS(filepath.Join("testdata", "charts", name)))
	chart, err := loadChart(values.Slot(provider), profile, samples.Chart{Name: name, Version: "1.0.0", Archive: archive})
	require.NoError(t, err)
	return chart
}

// chartOf returns a chart with one template, and no profile.
func chartOf(t *testing.T, template, defaults string) check.Chart {
	t.Helper()
	loaded, err := helmchart.Load(charttest.Of(t, "one", "1.0.0", map[string]string{"templates/one.yaml": template, "values.yaml": defaults}))
	require.NoError(t, err)
	return check.Chart{Chart: loaded, Name: "one", Version: "1.0.0"}
}

// smallChart publishes the chart shop for AWS, with a profile or with none.
func smallChart(t *testing.T, profile string) check.Chart {
	t.Helper()
	chart := ownChart(t, "shop", aws, values.DefaultProfile)
	if profile == "" {
		chart.Recipe = values.Recipe{}
	}
	return chart
}

func smallTarget(t *testing.T) check.Target {
	t.Helper()
	return target(draft(t, aws, ""), component.NA, smallChart(t, ""))
}

func checkAgainst(t *testing.T, target check.Target, yaml string) []check.Finding {
	t.Helper()
	made := draft(t, aws, na(yaml))
	made.Targets = map[component.Name]check.Target{component.NA: target}
	return check.Settings(t.Context(), made).Findings
}

func TestAsksAChartThatItHasNeverSeen(t *testing.T) {
	t.Parallel()
	target := smallTarget(t)
	unknown := func(meant string) []expectation { return []expectation{{Code: check.UnknownKey, Suggestion: meant}} }
	refused := func(line int, word string) []expectation {
		return []expectation{{Code: check.RenderFailed, Line: line, Mentions: []string{word}}}
	}
	for yaml, expected := range map[string][]expectation{
		"workers: 2":                           nil,
		"undocumented: a":                      nil,
		"secretLength: 8":                      nil,
		"backup: {bucket: a}":                  nil,
		"backup: {target: {region: a}}":        nil,
		"options: {anything: {at: all}}":       nil,
		"mail: {port: 25}":                     nil,
		"cache: {size: 2}":                     nil,
		"cache: {enabled: false, size: 2}":     nil,
		"global: {zone: a}":                    nil,
		"worker: 2":                            unknown("workers"),
		"undocumentd: a":                       unknown("undocumented"),
		"backup: {buckte: a}":                  unknown("backup.bucket"),
		"mail: {port: 25, hots: a}":            unknown("mail.host"),
		"cache: {sise: 2}":                     unknown("cache.size"),
		"secretLength: 8\nworkers: 1\nmail: 1": refused(3, "does not render"),
		"workers: 0":                           refused(1, "minimum"),
		"workers: 1\nbackup: {enabled: on}":    refused(2, "needs a bucket"),
		"secretLength: 1000000000":             refused(1, "more than"),
	} {
		t.Run(yaml, func(t *testing.T) {
			t.Parallel()
			expect(t, checkAgainst(t, target, yaml), expected...)
		})
	}
}

func TestRefusesAliasesThatAValueBringsIntoAnObject(t *testing.T) {
	t.Parallel()
	yaml := `hostname: "[&a ` + strings.Repeat("x", 24_000) + strings.Repeat(",*a", 8000) + `]"`
	expect(t, checkAgainst(t, smallTarget(t), yaml), expectation{Code: check.RenderFailed, Line: 1, Mentions: []string{"aliases"}})
}

func TestFindsAnUnknownKeyAfterManyLabels(t *testing.T) {
	t.Parallel()
	text := na("podLabels: {" + numbered(100, "#: a,") + "}\nsettings: {batchMaxDuraton: 1s}")
	expect(t, check.Settings(t.Context(), draft(t, aws, text)).Findings, expectation{Code: check.UnknownKey, Suggestion: "settings.batchMaxDuration"})
}

func TestNeverRendersATemplateInAValue(t *testing.T) {
	t.Parallel()
	target := smallTarget(t)
	for _, yaml := range []string{`options: {a: "{{ fail 1 }}"}`, `options: {a: ["\x7b\x7b fail 1 }}"]}`, `options: {"{{ fail 1 }}": a}`} {
		made := draft(t, aws, na(yaml+"\nworker: 1"))
		made.Targets = map[component.Name]check.Target{component.NA: target}
		result := check.Settings(t.Context(), made)
		expect(t, result.Findings, expectation{Code: check.RuntimeValue, Line: 1}, expectation{Code: check.UnknownKey, Line: 2})
		require.Len(t, result.Previews[component.NA].Workloads, 1, "the rest is rendered")
	}
}

func TestChecksEachStepOnTheWay(t *testing.T) {
	t.Parallel()
	target := draft(t, aws, "").Targets[component.NA]
	target.OnTheWay = []check.Step{smallTarget(t).Step}
	require.Empty(t, checkAgainst(t, target, ""))
	expect(t, checkAgainst(t, target, "\nreplicas: 3"), expectation{Code: check.UnknownKey, Line: 2, Mentions: []string{"goes through", "shop 1.0.0"}})
	require.Len(t, checkAgainst(t, target, "nowhere: 1"), 1, "a key that no chart reads is reported once")
	expect(t, checkAgainst(t, target, "backup: {enabled: true}"), expectation{Code: check.UnknownKey}, expectation{Code: check.RenderFailed, Mentions: []string{"goes through"}})
}

func TestProfile(t *testing.T) {
	t.Parallel()
	charts, err := newestSamples()
	require.NoError(t, err)
	for slot, chart := range charts {
		require.Empty(t, check.Profile(t.Context(), slot, chart), slot)
	}
	expect(t, check.Profile(t.Context(), values.Slot(aws), smallChart(t, values.DefaultProfile)),
		expectation{Code: check.UnknownKey, Mentions: []string{"settings.clusterName"}},
		expectation{Code: check.UnknownKey, Mentions: []string{"imageSource"}},
		expectation{Code: check.PlaceholderLiteral, Mentions: []string{"mail.host", "${MAIL_HOST}"}})
}

// The vendor's pages cannot be shipped, so this runs only where a copy lies beside the repository.
func TestPassesTheVendorsExamples(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../../shared/*/00[01]_*.txt")
	require.NoError(t, err)
	if len(pages) == 0 {
		t.Skip("optional: the vendor's pages on Helm values are not beside the repository")
	}
	example := regexp.MustCompile(`(?m)(^export \w+=('[^'<]*'|".*")\n)+`)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		examples := example.FindAllString(string(text), -1)
		require.GreaterOrEqual(t, len(examples), 5)
		for _, text := range examples {
			// Each example is written for the providers whose chart has its paths and whose installer adds its tolerations.
			providers, expected := []values.Provider{aws, gcp, universal}, []expectation(nil)
			switch isNA, tolerates := strings.Contains(text, naName), strings.Contains(text, "tolerations"); {
			case strings.Contains(text, "scalesetpriority"):
				providers = []values.Provider{azure}
			case strings.Contains(text, "controller:"):
				providers = []values.Provider{gcp}
			case isNA && tolerates:
				providers = []values.Provider{aws}
			case isNA:
				providers = []values.Provider{aws, azure}
			case tolerates && !strings.Contains(text, "certGenerator"):
				expected = []expectation{{Code: check.TolerationsPartial}}
			}
			for _, provider := range providers {
				expect(t, check.Settings(t.Context(), draft(t, provider, text)).Findings, expected...)
			}
		}
	}
}
