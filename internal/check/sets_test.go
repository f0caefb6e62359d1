package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// layers are the sets a and b, of one priority, under the cluster's own text.
type layers struct{ a, b, own, preRun string }

func (l layers) stored() (all []values.Stored) {
	for i, text := range []string{l.a, l.b, l.own} {
		if origin := []values.Origin{"set:a", "set:b", values.Cluster}[i]; text != "" {
			all = append(all, values.Stored{Origin: origin, Text: strings.Replace(text, here, "", 1)})
		}
	}
	return all
}

func (l layers) draft(t *testing.T) check.Draft {
	t.Helper()
	made := draft(t, aws, l.preRun)
	delete(made.Targets, component.WA)
	made.Record["labels.team"], made.Record["labels.example.com/tier"], made.Record["labels.none"] = "web", "1", ""
	made.Stored = map[component.Name][]values.Stored{component.NA: l.stored()}
	return made
}

// marked returns the place of the mark, as set:line:column.
func (l layers) marked() string {
	for set, text := range map[string]string{"a": l.a, "b": l.b, "": l.own} {
		if before, _, found := strings.Cut(text, here); found {
			at := shell.PositionAt(before, len(before))
			return fmt.Sprint(set, ":", at.Line, ":", at.Column)
		}
	}
	return ""
}

func placesOf(findings []check.Finding) (places []string) {
	for _, finding := range findings {
		places = append(places, fmt.Sprint(finding.Code, " ", finding.Set, ":", finding.Line, ":", finding.Column))
	}
	return places
}

func TestFindingPointsIntoTheLayerAtFault(t *testing.T) {
	t.Parallel()
	const adds, proxy = "tolerations+: [{key: own}]", "controller:\n  env+:\n  - {name: PROXY, value: a}"
	for name, c := range map[string]struct {
		layers
		code check.Code
		says string
	}{
		"Syntax":          {layers{a: "a: b\n‸\tc: d", own: "replicas: 1"}, check.YAMLSyntax, "tab"},
		"Character":       {layers{b: "a: ‸\x00", own: "replicas: 1"}, check.ControlCharacter, "NUL"},
		"UnknownKey":      {layers{a: "\n‸logLevl: a", own: "replicas: 1"}, check.UnknownKey, "logLevel"},
		"ItemOfASet":      {layers{a: "tolerations+:\n- {key: a, ‸effect: No}", own: adds}, check.InvalidKubernetes, ""},
		"ItemOfACluster":  {layers{a: adds, own: "tolerations+:\n- {key: a, ‸effect: X}"}, check.InvalidKubernetes, ""},
		"ReplacedByASet":  {layers{a: "\n‸tolerations: [{key: a}]", own: adds}, check.ListReplaced, "CriticalAddonsOnly"},
		"Explicit":        {layers{a: "settings: {‸clusterName: a}", own: "settings: {}"}, check.Overridden, "installer"},
		"MissingLabel":    {layers{a: "logLevel: ‸${labels.taem}"}, check.PlaceholderInvalid, "the set's selector"},
		"NearLabel":       {layers{own: "logLevel: ‸${labels.taem}"}, check.PlaceholderInvalid, "mean ${labels.team}"},
		"EmptyLabel":      {layers{a: "logLevel: ‸${labels.none}"}, check.PlaceholderInvalid, "an empty one"},
		"NoLabelAtAll":    {layers{a: "logLevel: ‸${labels.console/region}"}, check.PlaceholderInvalid, "${region}"},
		"SamePath":        {layers{a: "replicas: 3", b: "\n‸replicas: 4"}, check.SetConflict, "a and b both set replicas"},
		"SameValue":       {layers{a: "replicas: 3", b: "‸replicas: 3"}, check.SetConflict, "b wins"},
		"MapAndNull":      {layers{a: "podLabels: {a: b}", b: "‸podLabels: null"}, check.SetConflict, "b wins"},
		"NullAndMap":      {layers{a: "podLabels: null", b: "podLabels: {‸a: b}"}, check.SetConflict, "podLabels.a"},
		"ReplacesAnAdded": {layers{a: proxy, b: "controller: {‸env: []}"}, check.SetConflict, "b wins"},
		"AddsToAReplaced": {
			layers{a: "controller: {env: []}", b: "controller: {‸env+: []}"}, check.SetConflict, "b adds to",
		},
		"EntryOfBoth": {
			layers{a: proxy, own: strings.Replace(proxy, "{", "‸{", 1)}, check.DuplicateListKey,
			"in the set:a layer, and one from controller.env in the cluster layer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings := check.Settings(t.Context(), c.draft(t)).Findings
			findings = slices.DeleteFunc(findings, func(found check.Finding) bool { return found.Code == check.YAMLCoercion })
			require.Equal(t, []string{fmt.Sprint(c.code, " ", c.marked())}, placesOf(findings), "%+v", findings)
			require.Equal(t, check.NAValues, findings[0].Field)
			require.Contains(t, findings[0].Message, c.says)
		})
	}
}

func TestLayersThatAgreeGiveNoFinding(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		layers
		path, want string
		origin     values.Origin
	}{
		"AllAdd": {
			layers{a: "tolerations+: [{key: a}]", b: "tolerations+: [{key: b}]", own: "tolerations+: [{key: c}]"},
			"tolerations", "[{key: CriticalAddonsOnly, operator: Exists}, {key: a}, {key: b}, {key: c}]", values.Cluster,
		},
		"MapsMerge":        {layers{a: "podLabels: {a: b}", b: "podLabels: {c: d}"}, "podLabels.a", "b", "set:a"},
		"ClusterOverrides": {layers{a: "replicas: 3", own: "replicas: 4"}, "replicas", "4", values.Cluster},
		"ClusterRemoves":   {layers{a: "podLabels: {a: b}", own: "podLabels: {a: null}"}, "podLabels.a", "null", ""},
		"PreRunOverrides":  {layers{a: "replicas: 3", preRun: na("replicas: 4")}, "replicas", "4", values.Customer},
		"Labels": {
			layers{b: "podLabels:\n  a: ${labels.team}-${labels.example.com/tier}"}, "podLabels.a", "web-1", "set:b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := check.Settings(t.Context(), c.draft(t))
			require.Empty(t, result.Findings)
			require.Equal(t, parsed(t, c.want), valueAt(result.Previews[component.NA].Effective, c.path))
			require.Equal(t, c.origin, result.Previews[component.NA].Origins[c.path])
		})
	}
}

func TestSetsOfOtherPrioritiesDoNotConflict(t *testing.T) {
	t.Parallel()
	made := layers{a: "replicas: 3", b: "replicas: 4"}.draft(t)
	made.Stored[component.NA][1].Priority = 1
	require.Empty(t, check.Settings(t.Context(), made).Findings)
}

func TestFindingsInOnePlaceOfTwoTextsAreTwo(t *testing.T) {
	t.Parallel()
	made := layers{a: "podLabels: {a: b c}", own: "podLabels: {b: c d}"}.draft(t)
	require.Equal(t, []string{"invalid-kubernetes :1:13", "invalid-kubernetes a:1:13"},
		placesOf(check.Settings(t.Context(), made).Findings))
}

func TestRenderFailureIsTracedToTheItemOfASet(t *testing.T) {
	t.Parallel()
	const template = `{{ range .Values.list }}{{ if eq . "bad" }}{{ fail "no" }}{{ end }}{{ end }}{{ .Values.other }}`
	written := layers{a: "list+:\n- good\n- ‸bad", own: "list+: [good]"}
	made := written.draft(t)
	made.Targets[component.NA] = target(made, component.NA, chartOf(t, template, "list: [first]"))
	require.Equal(t, []string{"render-failed " + written.marked()}, placesOf(check.Settings(t.Context(), made).Findings))

	// What fails whatever the values is no set's fault.
	made = layers{a: "other: 1"}.draft(t)
	made.Targets[component.NA] = target(made, component.NA, chartOf(t, template, "list: [bad]"))
	require.Equal(t, []string{"render-failed :0:0"}, placesOf(check.Settings(t.Context(), made).Findings))
}

func TestOneClustersFillingDoesNotReachTheNext(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"first", "second"} {
		made := layers{a: "podLabels:\n  a: ${clusterName}\ntolerations+:\n- key: ${clusterName}"}.draft(t)
		made.Record[values.ClusterName] = name
		pod := check.Settings(t.Context(), made).Previews[component.NA].Workloads[0]
		require.Equal(t, []string{name, name}, []string{pod.PodLabels["a"], pod.Pod.Tolerations[1].Key})
	}
}

func TestSetsValuesForAComponentThatTheClusterLacksAreUnused(t *testing.T) {
	t.Parallel()
	made := draft(t, universal, "")
	made.Stored = map[component.Name][]values.Stored{component.NA: layers{a: "a: ${labels.team}"}.stored()}
	require.Empty(t, check.Settings(t.Context(), made).Findings)
}

func TestSetTextSaysWhatEveryClusterWould(t *testing.T) {
	t.Parallel()
	for text, code := range map[string]check.Code{
		"logLevel: [": check.YAMLSyntax, "logLevel: a\nlogLevel: b": check.YAMLAmbiguous, "a: \x1b": check.ControlCharacter,
		strings.Repeat("#", values.MaxStoredBytes+1): check.TooLarge, "podLabels+: {a: b}": check.AppendInvalid,
		"logLevel: ${clustername}": check.PlaceholderInvalid, "logLevel: ${labels.}": check.PlaceholderInvalid,
		"controller: {env+: [{name: API_TOKEN, value: abc}]}": check.SecretInClear,
	} {
		alone := check.SetText(t.Context(), component.NA, values.Stored{Origin: "set:a", Text: text})
		require.Len(t, alone, 1, "%.80s", text)
		require.Equal(t, []any{code, "a"}, []any{alone[0].Code, alone[0].Set})
		require.Contains(t, check.Settings(t.Context(), layers{a: text}.draft(t)).Findings, alone[0])
	}
	const dependsOnTheCluster = "{a: '${identity} ${labels.team} ${env:A}', hostNetwork: yes, unknown+: []}"
	require.Empty(t, check.SetText(t.Context(), component.NA, values.Stored{Origin: "set:a", Text: dependsOnTheCluster}))
}
