package check_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

func loadChart(slot values.Slot, profile string, sample samples.Chart) (check.Chart, error) {
	folder, err := fs.Sub(templates.Profiles, "profiles")
	if err != nil {
		return check.Chart{}, err
	}
	profiles, err := values.ReadProfiles(folder)
	if err != nil {
		return check.Chart{}, err
	}
	loaded, err := helmchart.Load(sample.Archive)
	if err != nil {
		return check.Chart{}, err
	}
	return check.Chart{Chart: loaded, Name: sample.Name, Version: sample.Version, Recipe: profiles[profile].Recipe(slot, loaded.Defaults)}, nil
}

var newestSamples = sync.OnceValues(func() (map[values.Slot]check.Chart, error) {
	releases, err := samples.Releases()
	if err != nil {
		return nil, err
	}
	charts := map[values.Slot]check.Chart{}
	for slot, sample := range releases[len(releases)-1].Charts {
		if charts[values.Slot(slot)], err = loadChart(values.Slot(slot), values.DefaultProfile, sample); err != nil {
			return nil, err
		}
	}
	return charts, nil
})

// draft returns a Pre Run for a cluster whose targets are the newest samples.
func draft(tb testing.TB, provider values.Provider, preRun string) check.Draft {
	tb.Helper()
	charts, err := newestSamples()
	require.NoError(tb, err)
	made := check.Draft{PreRun: preRun, Targets: map[component.Name]check.Target{}, Record: values.Record{
		values.CloudProvider: string(provider), values.ClusterName: "demo", values.Region: "region-1",
		values.ClusterLocation: "region-1", values.AccountID: "012345678901", values.ProjectID: "demo-project",
	}}
	for _, comp := range provider.Components() {
		made.Targets[comp] = target(made, comp, charts[provider.Slot(comp)])
	}
	return made
}

func target(of check.Draft, comp component.Name, chart check.Chart) check.Target {
	return check.Target{Step: check.Step{Chart: chart, Install: values.Install{Record: of.Record}}, Release: comp.Spec().DefaultRelease}
}

// expectation describes a finding. What is left zero may be anything.
type expectation struct {
	Code       check.Code
	Line       int
	Suggestion string
	Mentions   []string
}

func (e expectation) metBy(finding check.Finding) bool {
	return finding.Code == e.Code && (e.Line == 0 || finding.Line == e.Line) && (e.Suggestion == "" || finding.Suggestion == e.Suggestion) &&
		!slices.ContainsFunc(e.Mentions, func(word string) bool { return !strings.Contains(finding.Message, word) })
}

// expect requires each expected finding, and no error or warning of any other code.
func expect(t *testing.T, findings []check.Finding, expected ...expectation) {
	t.Helper()
	for _, wanted := range expected {
		require.True(t, slices.ContainsFunc(findings, wanted.metBy), "no %+v among %+v", wanted, findings)
	}
	for _, finding := range findings {
		foreseen := slices.ContainsFunc(expected, func(wanted expectation) bool { return wanted.Code == finding.Code })
		require.True(t, foreseen || finding.Severity == check.Info, "unexpected %+v", finding)
	}
}

func TestFindsEachKindOfMistake(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadFile("testdata/mistakes.jsonl")
	require.NoError(t, err)
	for line := range strings.Lines(string(cases)) {
		var c struct {
			Name, PreRun string
			Provider     values.Provider
			Expect       []expectation
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			findings := check.Settings(t.Context(), draft(t, c.Provider, c.PreRun)).Findings
			t.Logf("%+v", findings)
			expect(t, findings, c.Expect...)
			windows := "\uFEFF" + strings.ReplaceAll(c.PreRun, "\n", "\r\n")
			require.Equal(t, findings, check.Settings(t.Context(), draft(t, c.Provider, windows)).Findings, "with a BOM and CRLF")
		})
	}
}
