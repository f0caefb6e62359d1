package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func stored(texts ...string) (all []values.Stored) {
	for _, text := range texts {
		all = append(all, values.Stored{Origin: values.Cluster, Text: text})
	}
	return all
}

// checkStored checks the Node Autoscaler of an AWS cluster with some stored values, lowest first.
func checkStored(t *testing.T, preRun string, texts ...string) ([]check.Finding, check.Preview) {
	t.Helper()
	made := draft(t, aws, preRun)
	delete(made.Targets, component.WA)
	made.Stored = map[component.Name][]values.Stored{component.NA: stored(texts...)}
	result := check.Settings(t.Context(), made)
	return result.Findings, result.Previews[component.NA]
}

func parsed(t *testing.T, text string) (value any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func valueAt(tree values.Tree, dotted string) any {
	value, _ := values.Path(strings.Split(dotted, ".")).Lookup(tree)
	return value
}

func TestStoredValuesGetTheChecksOfTheVariable(t *testing.T) {
	t.Parallel()
	compared := 0
	for code, cases := range causes {
		for _, c := range cases {
			marked, isLiteral := strings.CutPrefix(c.text, "export "+naName+"='")
			marked, rest, _ := strings.Cut(marked, "'")
			before, after, isMarked := strings.Cut(marked, here)
			// Terraform rewrites only Pre Run, and a placeholder means something else here.
			if !isLiteral || rest != "\n" || !isMarked || c.provider != aws || code == check.TerraformRewrite || strings.Contains(marked, "${") {
				continue
			}
			compared++
			t.Run(string(code), func(t *testing.T) {
				t.Parallel()
				at := shell.PositionAt(shell.Normalize(before), len(before))
				findings, _ := checkStored(t, "", before+after)
				require.True(t, slices.ContainsFunc(findings, func(found check.Finding) bool {
					return found.Code == code && found.Field == check.NAValues && found.Line == at.Line && found.Column == at.Column
				}), "%s\n%+v", marked, findings)
				require.NotContains(t, fmt.Sprint(findings), naName)
			})
		}
	}
	require.Greater(t, compared, 40)
}

func TestFindsEachMistakeOfStoredValuesInItsPlace(t *testing.T) {
	t.Parallel()
	const atRunTime = "export " + naName + `="$(cat values.yaml)"`
	for name, c := range map[string]struct {
		text, preRun string
		code         check.Code
		says         string
	}{
		"UnknownPlaceholder":  {text: "podAnnotations:\n  a: $${x} ‸${x}", code: check.PlaceholderInvalid, says: "write $${"},
		"ShellVariable":       {text: "logLevel: ‸${CLUSTER_NAME}", code: check.PlaceholderInvalid, says: "mean ${clusterName}"},
		"EmptyField":          {text: "logLevel: a-‸${identity}", code: check.PlaceholderInvalid, says: "has no value"},
		"Label":               {text: "logLevel: \"‸${labels.team}\"", code: check.PlaceholderInvalid, says: "no such label"},
		"Repeated":            {text: "logLevel: ‸" + strings.Repeat("${x}", 10_000), code: check.PlaceholderInvalid},
		"InABlock":            {text: "podAnnotations:\n  a: |\n    b\n    ‸${c", code: check.PlaceholderInvalid, says: "closing brace"},
		"SecretWithNoKey":     {text: "logLevel: ‸${secret:a}", code: check.PlaceholderInvalid, says: "NAME/KEY"},
		"VariableWithDefault": {text: "logLevel: ‸${env:A:-b}", code: check.PlaceholderInvalid, says: "${env:NAME}"},
		"PlaceholderInAKey":   {text: "dnsConfig: {}\nx: &x\n  ‸${region}: a", code: check.PlaceholderLiteral, says: "only values"},
		"UnquotedInBraces":    {text: "‸podLabels: {a: ${region}}", code: check.YAMLSyntax, says: "in quotes"},
		"AppendOfAMap":        {text: "‸nodeSelector+: {a: b}", code: check.AppendInvalid, says: "its value is not one"},
		"AppendToAMap":        {text: "‸nodeSelector+: [a]", code: check.AppendInvalid, says: "value below it is not one"},
		"AppendAndReplace":    {text: "tolerations: [{operator: Exists}]\n‸tolerations+: []", code: check.AppendInvalid, says: "Keep one"},
		"AppendInAnItem":      {text: "initContainers:\n- {name: a, image: a, ‸args+: [b]}", code: check.AppendInvalid, says: "item"},
		"AppendedItem":        {text: "tolerations+:\n- key: a\n- key: b\n  ‸effect: Never", code: check.InvalidKubernetes},
		"AppendMisspelt":      {text: "‸toleration+: [{key: a}]", code: check.UnknownKey, says: "Did you mean tolerations?"},
		"ListReplaced":        {text: "‸tolerations: [{key: a}]", code: check.ListReplaced, says: "write tolerations+"},
		"HiddenByPreRun":      {text: "replicas: 2\n‸logLevel: debug", preRun: na("logLevel: error\nreplicas: 2"), code: check.Overridden, says: "Pre Run hides"},
		"HiddenWithItsMap":    {text: "podLabels: {‸a: b}", preRun: na("podLabels: null"), code: check.Overridden, says: naName},
		"BesidePreRuns":       {text: "podLabels: {‸a: b c}", preRun: na("podLabels: {d: e}"), code: check.InvalidKubernetes},
		"UnderUnknownPreRun":  {text: "logLevel: info\n‸replicas: -1", preRun: atRunTime, code: check.InvalidKubernetes},
		"Credential":          {text: "controller:\n  env:\n  - {name: API_TOKEN, ‸value: abc}", code: check.SecretInClear, says: "${secret:NAME/KEY}"},
		"NUL":                 {text: "a: b\nc: ‸\x00", code: check.ControlCharacter, says: "Helm cannot read"},
		"NotUTF8":             {text: "a: ‸\xff", code: check.ControlCharacter, says: "This text is not UTF-8"},

		"KeyOfAReference":      {text: "‸logLevl: ${env:A}", code: check.UnknownKey},
		"ItemBesideAReference": {text: "tolerations+:\n- key: ${env:A}\n  effect: ${env:B}\n- {key: b, ‸effect: Never}", code: check.InvalidKubernetes},
		"FieldOfAReference":    {text: "controller:\n  env+:\n  - name: A\n    ‸valeu: ${env:A}", code: check.InvalidKubernetes},
		"LabelOfAReference":    {text: "podLabels:\n  ‸bad key: ${env:A}", code: check.InvalidKubernetes},
		"ReferenceAsAnItem":    {text: "imagePullSecrets:\n- ‸${env:A}", code: check.InvalidKubernetes, says: "a map"},
		"ReferenceAsANumber":   {text: "‸replicas: ${env:A}", code: check.InvalidKubernetes, says: "filled in as text"},
		"ReferenceAsAMap":      {text: "‸controller: ${env:A}", code: check.RenderFailed},
		"ReferenceAppended":    {text: "‸tolerations+: ${env:A}", code: check.AppendInvalid},
		"ReferenceAsATag":      {text: "controller:\n  image:\n    ‸tag: ${env:A}", code: check.DigestPinned},
		"BesideAnAmount":       {text: "controller:\n  resources:\n    limits:\n      cpu: ${env:A}\npodLabels: {‸a: b c}", code: check.InvalidKubernetes},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before, after, _ := strings.Cut(c.text, here)
			at := shell.PositionAt(before+after, len(before))
			findings, _ := checkStored(t, c.preRun, before+after)
			windows, _ := checkStored(t, c.preRun, asFromWindows(before+after))
			require.Equal(t, findings, windows, "with a BOM and CRLF")
			findings = slices.DeleteFunc(findings, func(found check.Finding) bool { return found.Severity == check.Info })
			require.Len(t, findings, 1)
			found := findings[0]
			require.Equal(t, []any{c.code, check.NAValues, at.Line, at.Column}, []any{found.Code, found.Field, found.Line, found.Column}, found.Message)
			require.Contains(t, found.Message, c.says)
		})
	}
}

func TestStoredValuesReachThePreview(t *testing.T) {
	t.Parallel()
	const critical = "{key: CriticalAddonsOnly, operator: Exists}"
	for name, c := range map[string]struct {
		texts              []string
		preRun, path, want string
		origin             values.Origin
	}{
		"OverGenerated":   {[]string{"controller: {resources: {requests: {cpu: 2}}}"}, "", "controller.resources.requests.cpu", "2", values.Cluster},
		"BesidePreRun":    {[]string{"podLabels: {a: b}"}, na("podLabels: {c: d}"), "podLabels.a", "b", values.Cluster},
		"UnderPreRun":     {[]string{"logLevel: debug"}, na("logLevel: error"), "logLevel", "error", values.Customer},
		"UnderExplicit":   {[]string{"settings: {clusterName: own}"}, "", "settings.clusterName", "demo", values.Explicit},
		"AddedToTheChart": {[]string{"tolerations+: [{key: a}]"}, "", "tolerations", "[" + critical + ", {key: a}]", values.Cluster},
		"AddedTwice":      {[]string{"tolerations+: [{key: a}]", "tolerations+: [{key: b}]"}, "", "tolerations", "[" + critical + ", {key: a}, {key: b}]", values.Cluster},
		"AddedToRemoved":  {[]string{"tolerations: null", "tolerations+: [{key: b}]"}, "", "tolerations", "[{key: b}]", values.Cluster},
		"StaysRemoved":    {[]string{"controller: {resources: null}"}, na("controller: {resources: {limits: {cpu: 2}}}"), "controller.resources", "{limits: {cpu: 2}}", ""},
		"Filled":          {[]string{"logLevel: ${clusterName}-${region}"}, "", "logLevel", "demo-region-1", values.Cluster},
		"StaysAString":    {[]string{"podLabels:\n  a: ${accountID}"}, "", "podLabels.a", `"012345678901"`, values.Cluster},
		"Escaped":         {[]string{"logLevel: $${region} $$${env:A} $$ $"}, "", "logLevel", "${region} $${env:A} $$ $", values.Cluster},
		"AsWritten":       {[]string{"logLevel: ${region}/${env:A}"}, "", "logLevel", "region-1/${env:A}", values.Cluster},
		"NotInPreRun":     {nil, na("logLevel: ${region} $${a}"), "logLevel", "${region} $${a}", values.Customer},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			findings, preview := checkStored(t, c.preRun, c.texts...)
			require.False(t, slices.ContainsFunc(findings, check.Finding.IsError), "%+v", findings)
			require.Equal(t, parsed(t, c.want), valueAt(preview.Effective, c.path))
			require.Equal(t, c.origin, preview.Origins[c.path])
		})
	}
}

func TestFormsOfStoredValuesAreNamedInPreRun(t *testing.T) {
	t.Parallel()
	findings, _ := checkStored(t, na("tolerations+: [{key: a}]\nlogLevel: ${env:A}"))
	expect(t, findings,
		expectation{Code: check.UnknownKey, Line: 1, Mentions: []string{"only in stored values"}},
		expectation{Code: check.PlaceholderLiteral, Line: 2, Mentions: []string{"stored values"}})
}

func TestReferenceIsLeftToTheRun(t *testing.T) {
	t.Parallel()
	for text, path := range map[string]string{
		`tolerations+: [{operator: "${env:A}", effect: "${env:B}", tolerationSeconds: 5}]`:                                "tolerations",
		`{extraVolumes: [{name: "${env:A}", emptyDir: {}}], controller: {extraVolumeMounts: [{name: a, mountPath: /a}]}}`: "extraVolumes",
		"dnsPolicy: ${secret:a/b}":                    "dnsPolicy",
		"nodeSelector:\n  pool: ${env:A}":             "nodeSelector.pool",
		"settings:\n  batchMaxDuration: ${env:A}s":    "settings.batchMaxDuration",
		"controller:\n  image:\n    digest: ${env:A}": "controller.image.digest",
		`controller: {resources: {requests: {cpu: 8}, limits: {cpu: "${env:A}", memory: "${env:B}Gi"}}}`:  "controller.resources.limits.cpu",
		`controller: {env+: [{name: API_TOKEN, value: "Bearer ${env:A}"}, {name: "${env:B}", value: a}]}`: "controller.env",
		`initContainers: [{name: "${env:A}", image: a}, {name: "${env:B}", image: a}]`:                    "initContainers",
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			made := draft(t, aws, "")
			made.Nodes, made.Stored = nodes(2, nil), map[component.Name][]values.Stored{component.NA: stored(text)}
			result := check.Settings(t.Context(), made)
			require.Empty(t, result.Findings)
			require.Contains(t, result.Previews[component.NA].Runtime, path)
			require.NotEmpty(t, result.Previews[component.NA].Workloads, "the rest is checked")
		})
	}
}

func TestReferenceMayBeANumberWhereTheChartWritesItWithoutQuotes(t *testing.T) {
	t.Parallel()
	made := draft(t, aws, "")
	made.Record[values.Identity] = "role"
	chart, err := helmchart.Load(charttest.Of(t, "nodes", "1.0.0", map[string]string{
		"values.yaml": "{port: 8080, health: 8081}",
		"templates/deployment.yaml": `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {
replicas: {{ .Values.replicas }}, template: {spec: {hostNetwork: {{ .Values.host }}, serviceAccountName: {{ .Values.account }},
containers: [{name: a, image: a, ports: [{containerPort: {{ .Values.port }} }, {containerPort: {{ .Values.health }} }]}]}}}}`,
	}))
	require.NoError(t, err)
	made.Targets = map[component.Name]check.Target{component.NA: target(made, component.NA, check.Chart{Chart: chart})}
	made.Stored = map[component.Name][]values.Stored{component.NA: stored(
		"replicas: ${env:A}\nhost: ${env:B}\nport: ${env:C}\nhealth: 8080\naccount: ${env:D}")}
	result := check.Settings(t.Context(), made)
	require.Empty(t, result.Findings)
	require.Equal(t, "system:serviceaccount:cloudpilot:${env:D}", result.Previews[component.NA].TrustSubject)
}

func TestFindingNamesAReferenceAsItIsWritten(t *testing.T) {
	t.Parallel()
	const own = "tolerations+: [{key: '${env:TEAM}'}]"
	made := draft(t, universal, "")
	made.Stored = map[component.Name][]values.Stored{component.WA: stored(own)}
	expect(t, check.Settings(t.Context(), made).Findings, expectation{Code: check.TolerationsPartial, Mentions: []string{"tolerates ${env:TEAM},"}})
	made.Stored[component.WA] = stored(fmt.Sprintf("%s\ncertGenerator: {%[1]s}\nvictoriaMetrics: {%[1]s}", own))
	expect(t, check.Settings(t.Context(), made).Findings)
}

func TestStoredTextHasALimitThatCannotBeForced(t *testing.T) {
	t.Parallel()
	atLimit := "#" + strings.Repeat("x", values.MaxStoredBytes-1)
	findings, _ := checkStored(t, "", atLimit)
	require.Empty(t, findings)
	for _, text := range []string{atLimit + "x", tower("[a]", "[%s]")} {
		findings, preview := checkStored(t, "", text)
		expect(t, findings, expectation{Code: check.TooLarge})
		require.False(t, findings[0].Forceable())
		require.True(t, preview.StoredInError)
	}
}

func TestStoredValuesOfAComponentThatTheClusterLacks(t *testing.T) {
	t.Parallel()
	made := draft(t, universal, "")
	made.Stored = map[component.Name][]values.Stored{component.NA: stored("replicas: 1"), component.WA: stored("replica: 1")}
	findings := check.Settings(t.Context(), made).Findings
	expect(t, findings, expectation{Code: check.NoEffect, Mentions: []string{"no Node Autoscaler"}}, expectation{Code: check.UnknownKey})
	require.Equal(t, []check.Field{check.NAValues, check.WAValues}, []check.Field{findings[0].Field, findings[1].Field})
}

func TestSecretPaths(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"env: [{name: API_TOKEN, value: a}, {name: LEVEL, value: a}]":  "[env.0.value]",
		"{auth: {clientSecret: a, api-key: a}, password: a, token: a}": "[auth.api-key auth.clientSecret password token]",
		"proxy: http://me:pass@proxy":                                  "[proxy]",
		"{existingSecret: a, imagePullSecret: a, tokenFile: a}":        "[]",
		"{secretName: a, secretKey: b, token: '', password: /run/a/b}": "[]",
	} {
		require.Equal(t, want, fmt.Sprint(check.SecretPaths(parsed(t, text).(values.Tree))), text)
	}
}
