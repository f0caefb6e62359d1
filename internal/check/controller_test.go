package check_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart/charttest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const (
	terms       = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {"
	notManaged  = "{key: karpenter.sh/nodepool, operator: DoesNotExist}"
	inNodeGroup = "{key: group, operator: In, values: [system]}"
	// azureEnv has all that Azure's controller needs, and what the profile puts in the list.
	azureEnv = `settings: {clusterEndpoint: "https://example.com"}
controller:
  env:
  - {name: AZURE_SUBSCRIPTION_ID, value: a}
  - {name: LOCATION, value: a}
  - {name: KUBELET_BOOTSTRAP_TOKEN, valueFrom: {secretKeyRef: {name: a, key: a}}}
  - {name: SSH_PUBLIC_KEY, value: a}
  - {name: VNET_SUBNET_ID, value: /subscriptions/a/resourcegroups/a/providers/Microsoft.Network/virtualNetworks/a/subnets/a}
  - {name: AZURE_NODE_RESOURCE_GROUP, value: a}
`
)

// verdict is all that is found in some values. With no code, that is nothing.
type verdict struct {
	yaml string
	code check.Code
	says []string
}

func finds(code check.Code, yaml string, says ...string) verdict { return verdict{yaml, code, says} }

func passes(yaml string) verdict { return verdict{yaml: yaml} }

// verdicts are for the chart nodes, under the karpenter profile, on a cluster that has an identity.
var verdicts = map[values.Provider][]verdict{
	aws: {
		passes(""),
		passes("controller: {resources: {requests: {cpu: null}}}"),
		passes("terminationGracePeriodSeconds:\nnodeSelector: {kubernetes.io/os: null}"),
		finds(check.NoEffect, "nodeSelector: {‸kubernetes.io/OS: null}", "removes nothing", "kubernetes.io/os?"),
		finds(check.NoEffect, "podLabels:\n  ‸team:", "removes nothing"),

		finds(check.DuplicateListKey, `controller: {env: [‸{name: HEALTH_PROBE_PORT, value: "9091"}]}`,
			"HEALTH_PROBE_PORT", "controller.healthProbe.port in the chart layer", "controller.env in the customer layer"),
		finds(check.DuplicateListKey, `controller: {env: [‸{name: LOG_LEVEL, value: info}]}`, "logLevel in the chart layer", "customer layer"),
		finds(check.DuplicateListKey, "controller: {env: [{name: A, value: a}, ‸{name: A, value: b}]}", "customer layer, and one from controller.env"),
		finds(check.DuplicateListKey, "controller: {sidecars: [‸{name: controller, image: a}]}", "containers", "the chart's template"),
		finds(check.DuplicateListKey, "controller: {metrics: {‸port: 8081}}",
			"containerPort 8081", "controller.healthProbe.port in the chart layer", "controller.metrics.port in the customer layer"),
		finds(check.DuplicateListKey, "controller: {sidecars: [{name: a, image: a, env: [{name: A, value: a}, ‸{name: A, value: b}]}]}",
			"customer layer, and one from controller.sidecars.0.env in the customer layer"),
		passes("controller: {sidecars: [{name: dns, image: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]}"),

		finds(check.WrongType, `‸hostNetwork: "false"`, "boolean", "counts as true"),
		finds(check.WrongType, "‸hostNetwork: disabled", "counts as true"),
		finds(check.WrongType, `settings: {featureGates: {‸nodeRepair: "no"}}`, "boolean"),
		finds(check.WrongType, "settings: {‸batchMaxDuration: 30}", "duration"),
		finds(check.WrongType, "serviceMonitor: {‸interval: 30 seconds}", "duration"),
		finds(check.WrongType, "settings: {‸reservedENIs: two}", "number"),
		finds(check.WrongType, "settings: {‸interruptionQueue: true}", "text"),
		finds(check.WrongType, "settings: {‸interruptionQueue: [a]}", "single value"),
		passes(`{hostNetwork: "true", replicas: "3", maxUnavailable: 50%, initContainers: [{name: a, image: a}], serviceMonitor: {interval: 1d}}`),
		passes(`settings: {ignoreDRARequests: "false", reservedENIs: 1, vmMemoryOverheadPercent: "0.1", featureGates: {nodeRepair: "false"}}`),
		passes("controller: {image: {tag: latest}}"),

		finds(check.WrongUnit, "controller: {resources: {requests: {‸memory: 512m}}}", "512Mi"),
		finds(check.WrongUnit, "controller: {resources: {requests: {‸memory: 2}}}", "2Gi"),
		finds(check.WrongUnit, "controller: {resources: {requests: {‸cpu: 500}}}", "500m"),
		finds(check.WrongUnit, "controller: {resources: {limits: {‸cpu: 1500M}}}", "1500m"),
		finds(check.WrongUnit, "controller: {resources: {requests: {‸memory: 512Ki}}}", "512Mi"),
		finds(check.WrongUnit, "controller: {resources: {limits: {‸cpu: 2Gi}}}", "Leave the unit out"),
		passes("controller: {resources: {requests: {cpu: 0.5, memory: 512M}, limits: {cpu: 64, memory: 1073741824}}}"),

		finds(check.NothingRuns, "‸replicas: 0", "nothing will run"),
		finds(check.NothingRuns, "‸enabled: false", "nothing will run"),
		finds(check.EmptyOutput, "settings: {featureGates: {‸nodeRepair: null}}", "FEATURE_GATES", "NodeRepair"),
		finds(check.EmptyOutput, `controller: {image: {‸tag: ""}}`, "image"),
		finds(check.EmptyOutput, "‸logLevel: null", "empty LOG_LEVEL"),
		finds(check.MangledOutput, "settings: {‸queueDepth: 2500000}", "QUEUE_DEPTH", "in quotes"),
		finds(check.MangledOutput, "controller: {image: {‸repository: example.com/nodes:1.2}}", "two tags"),
		passes(`controller: {env: [{name: BUNDLE, value: YWI=}, {name: UNSET, value: ""}], image: {repository: example.com:5000/nodes}}`),
		passes(`settings: {queueDepth: "2500000", tags: {team: ""}}`),

		finds(check.NotAllowed, "settings: {‸interruptionQueue: arn:aws:sqs:us-west-2:111122223333:demo}", "name of an SQS queue"),
		finds(check.NotAllowed, "‸logLevel: verbose", "debug, info, error"),
		finds(check.NotAllowed, "settings: {‸amiRefreshInterval: 30s}", "at least 1m"),
		finds(check.NotAllowed, "settings: {‸batchMaxDuration: 1d}", "duration"),
		finds(check.NotAllowed, "settings: {‸vmMemoryOverheadPercent: 7.5}", "0.075"),
		finds(check.NotAllowed, "controller: {env: [{name: CLUSTER_ENDPOINT, ‸value: example.com}]}", "https://"),
		passes("controller: {sidecars: [{name: a, image: a, env: [{name: LOG_LEVEL, value: warn}]}]}\nsettings: {interruptionQueue: Karpenter-demo}"),

		finds(check.NeverRendered, "settings: {‸ignoreDRARequests: false}", "drops a false", "default of the controller"),
		finds(check.NeverRendered, "settings: {‸vmMemoryOverheadPercent: 0}", "drops"),
		finds(check.NeverRendered, "‸terminationGracePeriodSeconds: 0", "drops"),
		finds(check.NeverRendered, "serviceAccount: {‸create: false, name: made-elsewhere}", "identity is not applied"),
		finds(check.UnknownKey, "settings: {featureGates: {‸NodeRepair: false}}", "No template", "settings.featureGates.nodeRepair?"),
		passes("settings: {featureGates: {NodeRepair: true}}"),
		passes("{shareProcesses: false, hostNetwork: false, settings: {featureGates: {nodeRepair: false}}}"),

		finds(check.NoEligibleNodes, "‸nodeSelector: {karpenter.sh/nodepool: default}", "No node can ever match", "karpenter.sh/nodepool"),
		finds(check.NoEligibleNodes, terms+"nodeSelectorTerms: [{matchExpressions: ["+notManaged+", {key: karpenter.sh/nodepool, operator: Exists}]}]}}}"),
		passes(terms + "nodeSelectorTerms: [{matchExpressions: [" + inNodeGroup + ", " + notManaged + "]}]}}}\nnodeSelector: {group: system}"),
		finds(check.ListReplaced, terms+"‸nodeSelectorTerms: [{matchExpressions: ["+inNodeGroup+"]}]}}}", "each of your terms"),
		finds(check.ListReplaced, terms+"‸nodeSelectorTerms: [{matchExpressions: ["+inNodeGroup+"]}, {matchExpressions: ["+notManaged+"]}]}}}"),

		finds(check.SecretInClear, "controller: {env: [{name: AWS_SECRET_ACCESS_KEY, ‸value: hush}]}", "AWS_SECRET_ACCESS_KEY", "secretKeyRef"),
		finds(check.SecretInClear, `controller: {env: [{name: HTTPS_PROXY, ‸value: "http://me:hush@proxy:3128"}]}`),
		passes(`controller: {env: [{name: TLS_SECRET, value: a}, {name: A_TOKEN, value: /var/run/a}, {name: AWS_ACCESS_KEY_ID, value: a}, {name: HTTP_PROXY, value: "http://a:1"}]}`),
	},
	azure: {
		finds(check.RequiredInput, "replicas: 2", "settings.clusterEndpoint", "KUBELET_BOOTSTRAP_TOKEN", "SSH_PUBLIC_KEY", "VNET_SUBNET_ID", "AZURE_NODE_RESOURCE_GROUP"),
		passes(azureEnv),
		passes("controller: {envFrom: [{secretRef: {name: a}}]}"),
		finds(check.NotAllowed, azureEnv+"  - {name: NETWORK_PLUGIN, ‸value: kubenet}", "azure, none"),
		finds(check.DuplicateListKey, azureEnv+"  - ‸{name: CLUSTER_NAME, value: other}", "settings.clusterName in the explicit layer"),
	},
}

func karpenterDraft(t *testing.T, chart check.Chart, provider values.Provider, preRun string) check.Draft {
	t.Helper()
	made := draft(t, provider, preRun)
	made.Record[values.Identity] = "the-identity"
	made.Targets = map[component.Name]check.Target{component.NA: target(made, component.NA, chart)}
	return made
}

func TestFindsWhatKubernetesAcceptsAndAControllerCannotUse(t *testing.T) {
	t.Parallel()
	for provider, cases := range verdicts {
		chart := ownChart(t, "nodes", provider, "karpenter")
		for _, c := range cases {
			t.Run(c.yaml, func(t *testing.T) {
				t.Parallel()
				before, after, marked := strings.Cut(na(c.yaml), here)
				result := check.Settings(t.Context(), karpenterDraft(t, chart, provider, before+after))
				preview := result.Previews[component.NA]
				_, inRun := check.Run(t.Context(), check.Values{
					Component: component.NA, Release: preview.Release, Text: strings.ReplaceAll(c.yaml, here, ""),
					Charts: []check.Layered{{Chart: chart, Layers: preview.Layers}},
				})
				require.Equal(t, briefly(result.Findings), briefly(inRun))
				if c.code == "" {
					require.Empty(t, result.Findings)
					return
				}
				require.Len(t, result.Findings, 1)
				expect(t, result.Findings, expectation{Code: c.code, Mentions: c.says})
				found := result.Findings[0]
				require.Equal(t, c.code == check.DuplicateListKey, found.IsError(), "only what can never run is an error")
				require.NotContains(t, found.Message, "hush")
				if marked {
					require.Equal(t, shell.PositionAt(before+after, len(before)), shell.Position{Line: found.Line, Column: found.Column})
				}
			})
		}
	}
}

func TestEachWorkloadsWrongUnitIsFound(t *testing.T) {
	t.Parallel()
	const limits = "resources: {limits: {cpu: 200}}"
	expect(t, check.Settings(t.Context(), draft(t, aws, wa(limits+"\nnodeAgent: {"+limits+"}"))).Findings,
		expectation{Code: check.WrongUnit, Line: 1}, expectation{Code: check.WrongUnit, Line: 2})
}

func TestVolumeWithNoSizeIsRefused(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"null", "0"} {
		expect(t, check.Settings(t.Context(), draft(t, aws, wa("victoriaMetrics: {storageSize: "+size+"}"))).Findings,
			expectation{Code: check.InvalidKubernetes, Line: 1, Mentions: []string{"above zero"}})
	}
}

func TestTemplateInOneValueHidesNoMistakeInAnother(t *testing.T) {
	t.Parallel()
	chart := ownChart(t, "nodes", aws, "karpenter")
	for yaml, code := range map[string]check.Code{
		"nodeSelector: {karpenter.sh/nodepool: default}": check.NoEligibleNodes, "serviceMonitor: true": check.RenderFailed,
	} {
		text := na("settings: {interruptionQueue: \"{{ .Release.Name }}\"}\n" + yaml)
		findings := check.Settings(t.Context(), karpenterDraft(t, chart, aws, text)).Findings
		expect(t, findings, expectation{Code: check.RuntimeValue, Line: 1}, expectation{Code: code, Line: 2})
		require.False(t, findings[1].IsError(), "the run's own values may mend it")
	}
}

func TestQuotesAreNotAdvisedWhereTheSchemaRefusesThem(t *testing.T) {
	t.Parallel()
	loaded, err := helmchart.Load(charttest.Of(t, "one", "1.0.0", map[string]string{
		"templates/one.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: { {{ with .Values.share }}a: "{{ . }}"{{ end }} }}`,
		"values.yaml":        "share: 0.5", "values.schema.json": `{"properties": {"share": {"type": "number"}}}`,
	}))
	require.NoError(t, err)
	expect(t, check.Settings(t.Context(), karpenterDraft(t, check.Chart{Chart: loaded}, aws, na("share: 0"))).Findings,
		expectation{Code: check.NeverRendered, Mentions: []string{"schema takes no text"}})
}

func TestRenderThatWasStoppedIsOnlyUnchecked(t *testing.T) {
	t.Parallel()
	chart := chartOf(t, `{{ tpl "{{ range int .Values.peers }}{{ range int $.Values.peers }}{{ end }}{{ end }}" . }}`, "peers: 2")
	findings := check.Settings(t.Context(), karpenterDraft(t, chart, aws, na("peers: 9000"))).Findings
	require.Len(t, findings, 1)
	expect(t, findings, expectation{Code: check.Unchecked, Mentions: []string{"turns"}})
}

func TestAnnotationOfAnObjectThatIsTurnedOffNeverArrives(t *testing.T) {
	t.Parallel()
	expect(t, check.Settings(t.Context(), draft(t, aws, na("serviceAccount:\n  create: false\n  annotations: {role: some-role}"))).Findings,
		expectation{Code: check.NeverRendered, Line: 3, Mentions: []string{"serviceAccount.create"}})
}

func TestEmptyOutputOfAChartsOwnDefaultsIsFoundAtPublishAndOnASave(t *testing.T) {
	t.Parallel()
	chart := chartOf(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, image: a,
		env: [{name: FEATURE_GATES, value: "A=true,StaticCapacity={{ .Values.gates.staticCapacity }}"}]}]}}}}`, "gates: {a: true}")
	empty := expectation{Code: check.EmptyOutput, Mentions: []string{"FEATURE_GATES", "gates.staticCapacity"}}
	expect(t, check.Profile(t.Context(), values.Slot(aws), chart), empty)
	expect(t, check.Settings(t.Context(), karpenterDraft(t, chart, aws, "")).Findings, empty)
	require.Empty(t, check.Settings(t.Context(), karpenterDraft(t, chart, aws, na("gates: {staticCapacity: false}"))).Findings)
}

func TestSaysWhenValuesWereNotChecked(t *testing.T) {
	t.Parallel()
	made := draft(t, aws, na("replicas: two"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, check.Settings(ctx, made).Findings, expectation{Code: check.Unchecked, Mentions: []string{"too long"}})

	made.Targets = nil
	expect(t, check.Settings(t.Context(), made).Findings, expectation{Code: check.Unchecked, Line: 1, Mentions: []string{"not checked", "no chart"}})
	made.PreRun = "echo hello"
	require.Empty(t, check.Settings(t.Context(), made).Findings)
}

func TestSuggestsNoMoveToAnotherWorkloadOrFeature(t *testing.T) {
	t.Parallel()
	for text, listed := range map[string][]string{
		na("webhook: {enabled: true}"):             nil,
		na("webhook: {port: 8443}"):                nil,
		na("webhook: {nodeSelector: {a: b}}"):      nil,
		na("enabled: true"):                        nil,
		wa("image: {tag: v9}"):                     {"image.certGenerator.tag", "image.controller.tag", "image.nodeAgent.tag", "image.victoriaMetrics.tag"},
		wa("nodeSelector: {a: b}"):                 {"nodeAgent.nodeSelector", "another workload"},
		wa("certGenerator: {podLabels: {a: b}}"):   {"another workload"},
		wa("controller: {nodeSelector: {a: b}}"):   nil,
		wa("nodeAgent: {priorityClassName: high}"): {"another workload"},
	} {
		findings := check.Settings(t.Context(), draft(t, aws, text)).Findings
		expect(t, findings, expectation{Code: check.UnknownKey, Mentions: listed})
		require.False(t, slices.ContainsFunc(findings, func(found check.Finding) bool {
			return found.Suggestion != "" || strings.Contains(found.Message, "serviceMonitor")
		}), "%s%+v", text, findings)
	}
	for text, meant := range map[string]string{
		na("aws-optimizer: {replicas: 3}"):   "replicas",
		na("aws: {interruptionQueue: a}"):    "settings.interruptionQueue",
		wa("nodeAgent: {pullPolicy: Never}"): "image.nodeAgent.pullPolicy",
	} {
		expect(t, check.Settings(t.Context(), draft(t, aws, text)).Findings, expectation{Code: check.UnknownKey, Suggestion: meant})
	}
}
