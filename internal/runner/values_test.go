package runner

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

const secret = "s3cr3t-w0rd"

func tree(t *testing.T, text string) (parsed values.Tree) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

// sampleStep returns a first install of the newest sample chart on AWS.
func sampleStep(t *testing.T, name component.Name) *step {
	t.Helper()
	releases, err := samples.Releases()
	require.NoError(t, err)
	folder, err := fs.Sub(templates.Profiles, "profiles")
	require.NoError(t, err)
	profiles, err := values.ReadProfiles(folder)
	require.NoError(t, err)
	slot := values.AWS.Slot(name)
	sample := releases[len(releases)-1].Charts[string(slot)]
	s := &step{Step: plan.Step{Component: name, Release: name.Spec().DefaultRelease, First: true, Last: true}}
	s.change.Chart, err = helmchart.Load(sample.Archive)
	require.NoError(t, err)
	s.Chart = plan.Chart{Name: sample.Name, Version: sample.Version, Recipe: profiles[values.DefaultProfile].Recipe(slot, s.change.Chart.Defaults)}
	s.Layers = s.Chart.Recipe.Layers(values.Install{
		Record: values.Record{values.CloudProvider: "aws", values.ClusterName: "demo", values.Region: "region-1"},
		Chosen: map[values.Choice]any{values.NodeAgent: true},
	})
	return s
}

// printed returns what a run prints and records of its values.
func printed(t *testing.T, s *step, text string, refused bool) (customer values.Tree, terminal string, journal protocol.Journal) {
	t.Helper()
	var written bytes.Buffer
	r := &runner{out: newOutput(&written, &written)}
	r.printFindings(s, r.checkValues(t.Context(), text, []*step{s}), refused)
	return s.customer, written.String(), r.out.Journal()
}

func TestFindingsNeverEchoAValue(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		text, says string
		unreadable bool
	}{
		"OpenList":          {"logLevel: [SECRET", "not valid YAML", true},
		"BareValue":         {"SECRET", "must be a YAML mapping", true},
		"Alias":             {"logLevel: *SECRET", "in quotes", true},
		"Tag":               {"logLevel: !!int SECRET", "in quotes", true},
		"Template":          {"logLevel: {{ SECRET }}", "in quotes", true},
		"DuplicateKey":      {"logLevel: SECRET\nlogLevel: info", "duplicate key logLevel on line 2", true},
		"SeveralDocuments":  {"logLevel: SECRET\n---\nreplicas: 1", "several YAML documents", true},
		"OverIndented":      {"  logLevel: SECRET\nreplicas: 1", "CLOUDPILOT_NA_HELM_VALUES, line 2", true},
		"NoBreakSpace":      {"podLabels:\n\u00a0\u00a0team: SECRET", "no-break space", true},
		"NullKey":           {"~: SECRET", "Helm cannot read", true},
		"UnquotedLabel":     {"podLabels: {spot: true}\nlogLevel: SECRET", "spot", false},
		"MisspeltField":     {"tolerations: [{key: a, efect: NoSchedule}]\nlogLevel: SECRET", "efect", false},
		"UnknownKey":        {"logLevl: SECRET", "Did you mean logLevel?", false},
		"Overridden":        {"settings: {clusterName: SECRET}", "[overridden]", false},
		"WrongType":         {"replicas: SECRET", "replicas", false},
		"InPlaceOfAMap":     {"controller: SECRET", "[render-failed]", false},
		"InPlaceOfAList":    {"controller: {env: SECRET}", "error: ", false},
		"LongValue":         {"serviceAccount: {name: SECRET" + strings.Repeat("x", 500) + "}", "[value of serviceAccount.name]", false},
		"BadLabel":          {"podLabels: {a: SECRET!}", "label value", false},
		"BadQuantity":       {"controller: {resources: {limits: {cpu: SECRET}}}", "quantity", false},
		"NoSpaceAfterColon": {"controller: {env: [{name: T, value:SECRET}]}", "value:[hidden]", false},
		"RepeatedSlip":      {"podLabels: {a:SECRET, a:SECRET}", "a:[hidden]", true},
		"CommaInAValue":     {"controller: {env: [{name: T, value: abc,SECRET}]}", "[hidden]", false},
		"AssignmentAsAKey":  {"TOKEN=SECRET: x", "TOKEN=[hidden]", false},
		"CutShort":          {"fullnameOverride: SECRET!" + strings.Repeat("x", 80), "[value of fullnameOverride]", false},
		"Placeholder":       {"logLevel: SECRET${A}", "[placeholder-literal]", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			customer, terminal, journal := printed(t, sampleStep(t, component.NA), strings.ReplaceAll(c.text, "SECRET", secret), true)
			require.Equal(t, c.unreadable, customer == nil)
			require.Contains(t, terminal, c.says)
			require.NotEmpty(t, journal.Events)
			require.NotContains(t, terminal+fmt.Sprint(journal), secret)
		})
	}
}

func TestCoercedNumberIsNotShown(t *testing.T) {
	t.Parallel()
	_, terminal, journal := printed(t, sampleStep(t, component.NA), "settings: {interruptionQueue: 123456789012}", false)
	require.Contains(t, terminal, "[yaml-coercion]")
	require.NotContains(t, terminal+fmt.Sprint(journal), "23456789")
}

func TestErrorIsOnlyAWarningWhenTheClusterAcceptsTheStep(t *testing.T) {
	t.Parallel()
	for refused, kind := range map[bool]protocol.EventType{true: protocol.Failure, false: protocol.Warning} {
		_, _, journal := printed(t, sampleStep(t, component.NA), "logLevel: info\nreplicas: -1", refused)
		require.Len(t, journal.Events, 1)
		require.Equal(t, kind, journal.Events[0].Type)
		require.Equal(t, "CLOUDPILOT_NA_HELM_VALUES, line 2, column 1: [invalid-kubernetes] replicas", journal.Events[0].Text)
	}
}

func TestRunLayersTheSetsAndNamesThem(t *testing.T) {
	t.Parallel()
	s := sampleStep(t, component.NA)
	s.Record = values.Record{values.LabelField("team"): "web"}
	s.Stored = []values.Stored{
		{Origin: values.SetOrigin("base"), Text: "tolerations+:\n- key: ${labels.team}\nreplicas: -1"},
		{Origin: values.Cluster, Text: "tolerations+: [{key: own}]\nlogLevl: a"},
	}
	written, terminal, journal := printed(t, s, "", true)
	require.Equal(t, tree(t, "a: [{key: CriticalAddonsOnly, operator: Exists}, {key: web}, {key: own}]")["a"],
		written["tolerations"])
	require.Contains(t, terminal, "Stored values, line 2, column 1: ")
	require.Contains(t, terminal, "Value set base, line 3, column 1: ")
	require.Contains(t, fmt.Sprint(journal), "Value set base, line 3, column 1: [invalid-kubernetes] replicas")

	s.Stored[0].Text = "logLevel: ${env:LEVEL}"
	r := &runner{out: newOutput(io.Discard, io.Discard)}
	err := r.readReferences(t.Context(), []plan.Step{s.Step})
	require.ErrorContains(t, err, "${env:LEVEL}, in value set base, for the")
}

func TestRedactorPutsThePathInPlaceOfAValue(t *testing.T) {
	t.Parallel()
	const chart = "name: cloudpilot-optimizer\nnodeAffinity: {}"
	inTheChart := func(part string) bool { return strings.Contains(chart, part) }
	for name, c := range map[string]struct{ values, text, want string }{
		"Quoted":              {"dnsPolicy: " + secret, `Unsupported value: "` + secret + `"`, `Unsupported value: "[value of dnsPolicy]"`},
		"InAList":             {"env: [{value: hunter2}]", "hunter2, hunter2", "[value of env.0.value], [value of env.0.value]"},
		"Base64":              {"a: hunter2", base64.StdEncoding.EncodeToString([]byte("hunter2")), "[value of a]"},
		"EscapedByGo":         {`a: "<pass\"word>"`, `<pass\"word>`, "[value of a]"},
		"EscapedInJSON":       {`a: "<pass\"word>"`, `\u003cpass\"word\u003e`, "[value of a]"},
		"OneLineOfMany":       {`a: "first line\n  second line"`, "near second line", "near [value of a]"},
		"InsideAnother":       {"{a: hunter, b: hunter2-more}", "hunter2-more", "[value of b]"},
		"CutShort":            {"a: hunter2-and-more", `name "shop-hunter2-an"`, `name "shop-[value of a]"`},
		"OnlyItsEnd":          {"a: hunter2-and-more", "=and-more", "=[value of a]"},
		"InLowerCase":         {"a: Hunter2-And-More", "hunter2-and", "[value of a]"},
		"PartThatTheChartHas": {"a: cloudpilot-prod", "Deployment/cloudpilot-optimizer", "Deployment/cloudpilot-optimizer"},
		"InAKey":              {"a: [{value:hunter2}]", `field "value:hunter2"`, `field "value:[hidden]"`},
		"InASchedulingKey":    {"tolerations: [{value:hunter2}]", "hunter2", "[hidden]"},
		"AfterAComma":         {"a: [{value: a,hunterTwoSecret,c2VjcmV0dG9rZW4=}]", "hunterTwoSecret c2VjcmV0dG9rZW4=", "[hidden] [hidden]"},
		"NullFieldsStay":      {"{nodeAffinity: null, kubernetes.io/os: null}", "nodeAffinity kubernetes.io/os", "nodeAffinity kubernetes.io/os"},
		"LongNumber":          {"a: 123456789012", "123456789012 or 1.23456789012e+11", "[value of a] or [value of a]"},
		"ShortOnesStay":       {"{a: 2, b: abc, c: true}", "2 abc true", "2 abc true"},
		"SchedulingStays":     {"a: {nodeSelector: {pool: infra}, tolerations: [{key: spot}]}", "infra spot", "infra spot"},
		"ParserQuotesIt":      {"", "yaml: unknown anchor 'hunter2' referenced", "yaml: an alias has no anchor. Put a value that starts with * in quotes."},
		"LongLineIsCut":       {"", "x" + strings.Repeat("é", 600) + "\nnext", "x" + strings.Repeat("é", 499) + "\nnext"},
	} {
		require.Equal(t, c.want, newRedactor(inTheChart, tree(t, c.values)).text(c.text), name)
	}
}

func TestDroppedValuesAreThoseThatNoLayerBringsBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ live, generated, customer, explicit, want string }{
		"FirstInstall":       {customer: "a: 1"},
		"Forgotten":          {live: "{a: {b: 1, c: 2}, d: [1]}", customer: "a: {b: 1}", want: "a.c d"},
		"Edited":             {live: "{a: 1, b: [1]}", customer: "{a: 2, b: []}"},
		"SetToNull":          {live: "a: 1", customer: "a: null"},
		"LiveNull":           {live: "a: null", want: "a"},
		"EmptyMap":           {live: "a: {}"},
		"OurOwn":             {live: "{a: 1, b: [x]}", generated: "a: 1", explicit: "b: [x]"},
		"OverrideOfOurs":     {live: "a: mine", generated: "a: ours", want: "a"},
		"OverrideIsRepeated": {live: "a: mine", generated: "a: ours", customer: "a: mine"},
		"BeatenByExplicit":   {live: "a: mine", customer: "a: mine", explicit: "a: ours", want: "a"},
	} {
		layers := values.Layers{Generated: tree(t, c.generated), Explicit: tree(t, c.explicit)}
		require.Equal(t, c.want, strings.Join(droppedValues(tree(t, c.live), tree(t, c.customer), layers), " "), name)
	}
}
