package check_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// here marks the place in a text that its finding must point at.
const here = "‸"

const (
	aws, azure, gcp, universal = values.AWS, values.Azure, values.GCP, values.Universal

	naName, waName = "CLOUDPILOT_NA_HELM_VALUES", "CLOUDPILOT_WA_HELM_VALUES"
	spot           = "{key: kubernetes.azure.com/scalesetpriority, operator: Equal, value: spot, effect: NoSchedule}"
)

type cause struct {
	provider values.Provider
	text     string
	// says is the suggestion of a finding that has one, and otherwise a part of its message.
	says string
}

// causes leaves the findings about the shell text as a whole to shell_test.go.
var causes = map[check.Code][]cause{
	check.YAMLSyntax: {
		{aws, na("\nnodeSelector:\n‸\ta: b\n"), "tab"},
		{gcp, na("\nlogLevel: info\n‸a: b: c\n"), ""},
		{aws, na("\nnodeSelector:\n    a: b\n  ‸c: d\n"), ""},
		{aws, na("\n‸logLevel: \"debug\nreplicas: 1\n"), ""},
		{aws, na("\na: 1\n‸b: *missing\n"), ""},
		{universal, wa("‸- a\n- b"), "mapping"},
		{azure, na("‸./values.yaml"), "mapping"},
		{aws, na("‸replicas:2"), "mapping"},
		{aws, na("logLevel: {‸{ .Values.a }}"), "in quotes"},
		{aws, na("replicas: .inf"), ""},
	},
	check.YAMLAmbiguous: {
		{aws, na("\nreplicas: 1\n‸replicas: 2\n"), "line 2"},
		{gcp, na("controller: {nodeSelector: {a: b, ‸\"a\": c}}"), "duplicate"},
		{aws, wa("tolerations:\n- key: a\n  ‸key: b"), "duplicate"},
		{aws, na("replicas: 1\n") + naName + "+='‸replicas: 2'", "duplicate"},
		{aws, na("replicas: 1\n---\n‸logLevel: debug"), "several"},
		{aws, na("  replicas: 1\n‸logLevel: debug"), "indented"},
		{aws, na("\n  nodeSelector:\n    a: b\n‸logLevel: debug"), "indented"},
		{aws, na("nodeSelector:\n‸\u00a0\u00a0a: b"), "no-break"},
		{aws, na("logLevel:\u00a0debug"), "no-break"},
		{aws, na("replicas: 1\n‸\uFEFFlogLevel: debug"), "byte order"},
	},
	check.RenderFailed: {
		{aws, na("logLevel: info\n‸controller: 1"), ""},
		{gcp, na("controller:\n  ‸image: pause"), ""},
		{universal, wa("‸image: pause"), ""},
		{azure, na("‸serviceAccount: null"), ""},
	},
	check.InvalidKubernetes: {
		{gcp, na("controller:\n  nodeSelector:\n    ‸a: true"), "quotes"},
		{universal, wa("podLabels:\n  ‸tier: 1"), "quotes"},
		{azure, na("podAnnotations:\n  ‸prometheus.io/port: 8080"), "quotes"},
		{aws, na("nodeSelector:\n  ‸a: b c"), "label value"},
		{aws, na("‸nodeSelector: [a]"), "a map"},
		{aws, wa("‸tolerations: {key: a}"), "a list"},
		{aws, na("controller:\n  resources:\n    ‸request: {cpu: 1}"), "controller.resources.requests"},
		{aws, na("controller:\n  resources:\n    limits:\n      ‸memory: 2GB"), "quantity"},
		{aws, na("controller:\n  resources:\n    limits:\n      ‸memory: 512Mi"), "below the request"},
		{aws, wa("certGenerator:\n  tolerations:\n  - key: a\n    ‸efect: NoSchedule"), "certGenerator.tolerations.0.effect"},
		{aws, wa("victoriaMetrics:\n  tolerations:\n  - key: a\n    ‸operator: exists"), "one of"},
		{gcp, na("controller:\n  tolerations:\n  - key: a\n    operator: Exists\n    ‸value: b"), "left out"},
		{gcp, na("controller:\n  tolerations:\n  - key: a\n    ‸effect: NoScheduled"), "one of"},
		{gcp, na("controller:\n  tolerations:\n  - key: a\n  - ‸effect: NoSchedule"), "no key"},
		{gcp, na("controller:\n  env:\n  - name: A\n    ‸value: 1"), "quotes"},
		{gcp, na("controller:\n  ‸replicaCount: two"), "whole number"},
		{aws, na("‸replicas: -1"), "negative"},
		{aws, na("strategy:\n  ‸type: Recreate"), "rollingUpdate"},
		{aws, na("imagePullSecrets: [‸a]"), ""},
		{aws, wa("image:\n  nodeAgent:\n    ‸pullPolicy: always"), "one of"},
	},
	check.NotExported: {
		{aws, "‸" + naName + "='replicas: 1'", "export"},
		{gcp, "‸" + waName + "='replicas: 1'\nset -a", "export"},
		{aws, "‸" + waName + "='replicas: 1' true", "one command"},
		{aws, "(export ‸" + waName + "='replicas: 1')", "subshell"},
		{aws, wa("replicas: 1") + "unset " + waName, "unset"},
		{aws, wa("replicas: 1") + "export -n " + waName, "export"},
		{aws, "‸" + naName + "=$(cat values.yaml)", "export"},
		{universal, "‸STORAGE_CLASS=fast", "export"},
	},
	check.MisspeltVariable: {
		{aws, "export ‸CLOUDPILOT_NA_HELM_VALUE='a: b'", naName},
		{aws, "export ‸CLOUDPILOT_WA_VALUES='a: b'", waName},
		{gcp, "export ‸cloudpilot_wa_helm_values='a: b'", waName},
		{gcp, "export ‸CLOUD_PILOT_NA_HELM_VALUES='a: b'", naName},
		{gcp, "export ‸CLOUDPILOT_HELM_WA_VALUES='a: b'", waName},
		{gcp, "export ‸CLOUDPILOT_HELM_VALUES_WA='a: b'", waName},
		{azure, "export ‸WA_HELM_VALUES='a: b'", waName},
		{azure, "export ‸STORAGECLASS=fast", "STORAGE_CLASS"},
	},
	check.CurlyQuote: {
		{aws, "export " + naName + "=‸‘replicas: 1’", ""},
		{aws, "export " + naName + "=‸‘\nnodeSelector:\n  a: b\n’", ""},
		{aws, "export STORAGE_CLASS=‸“fast”", ""},
		{aws, na("podAnnotations:\n  a: ‸“true”"), ""},
	},
	check.UnknownKey: {
		{aws, na("controller:\n  ‸nodeSelector: {a: b}"), "nodeSelector"},
		{azure, na("controller:\n  ‸tolerations: []"), "tolerations"},
		{gcp, na("‸nodeSelector: {a: b}"), "controller.nodeSelector"},
		{gcp, na("‸replicas: 3"), "controller.replicaCount"},
		{gcp, na("‸settings: {batchMaxDuration: 5s}"), "controller.settings"},
		{aws, na("‸replicaCount: 3"), "replicas"},
		{aws, na("‸resources: {limits: {cpu: 2}}"), "controller.resources"},
		{aws, na("‸nodeselector: {a: b}"), "nodeSelector"},
		{aws, na("‸toleration: []"), "tolerations"},
		{aws, na("‸featureGates: {nodeRepair: true}"), "settings.featureGates"},
		{aws, na("settings:\n  ‸featureGate: {nodeRepair: true}"), "settings.featureGates"},
		{aws, na("settings:\n  featureGates:\n    ‸nodeRepiar: true"), "settings.featureGates.nodeRepair"},
		{gcp, na("controller:\n  featureGates:\n    ‸NodeOverlay: true"), "controller.featureGates.nodeOverlay"},
		{aws, na("serviceMonitor:\n  ‸intervall: 1m"), "serviceMonitor.interval"},
		{aws, na("‸settings.batchMaxDuration: 5s"), "settings.batchMaxDuration"},
		{aws, na("controller:\n  image:\n    ‸tga: a"), "controller.image.tag"},
		{aws, wa("nodeAgent:\n  ‸enabled: false"), "nodeAgent.enable"},
		{aws, wa("nodeAgent:\n  tracefs:\n    ‸enable: false"), "nodeAgent.tracefs.enabled"},
		{aws, wa("‸victoriametrics: {storageSize: 2Gi}"), "victoriaMetrics"},
		{aws, wa("controller:\n  ‸tolerations: []"), "tolerations"},
		{universal, wa("victoriaMetrics:\n  ‸nodeSelector: {a: b}"), "no effect"},
		// The same mistake in each form of the shell.
		{aws, "export " + naName + "=$(cat <<'E'\nlogLevel: info\n‸replica: 1\nE\n)", "replicas"},
		{aws, "export " + naName + "=\"$(cat <<-E\n\tlogLevel: info\n\t‸replica: 1\n\tE\n)\"", "replicas"},
		{aws, "IFS= read -r -d '' " + naName + " <<E || true\n‸replica: 1\nE\nexport " + naName, "replicas"},
		{aws, "export " + naName + "=$'logLevel: \\x69nfo\\n‸replica: 1'", "replicas"},
		{aws, "export " + naName + "=\"{logLevel: \\\"é名\\\", ‸replica: 1}\"", "replicas"},
		{aws, na("logLevel: info\n") + naName + "+='‸replica: 1'", "replicas"},
		{aws, "A='‸replica: 1'\ndeclare -x " + naName + "=\"logLevel: info\n${A}\"", "replicas"},
		{aws, "set -a\n" + naName + "='‸replica: 1'", "replicas"},
		{aws, na("\uFEFF‸replica: 1"), "replicas"},
		{aws, na("podAnnotations: {a: \"b\u2028c\"}\n‸replica: 1\nlogLevel: info"), "replicas"},
	},
	check.Overridden: {
		{aws, na("settings:\n  ‸clusterName: other"), ""},
		{aws, na("affinity:\n  ‸nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: []}"), ""},
		{gcp, na("controller:\n  settings:\n    ‸projectID: other"), ""},
		{azure, wa("nodeAgent:\n  ‸enable: false"), "enableNodeAgent"},
		{aws, "export NODE_AGENT_TRACEFS_ENABLED=false\n" + wa("nodeAgent: {tracefs: {‸enabled: true}}"), "NODE_AGENT_TRACEFS_ENABLED"},
		{universal, "export ‸ENABLE_NODE_AGENT=false", "enableNodeAgent"},
		{aws, "export ‸CLUSTER_NAME=other", "record"},
	},
	check.ListReplaced: {
		{aws, na("‸tolerations: [{key: a, operator: Exists}]"), "CriticalAddonsOnly"},
		{aws, na("‸tolerations: []"), "CriticalAddonsOnly"},
		{azure, na("‸tolerations: [{key: CriticalAddonsOnly, operator: Exists}]"), "scalesetpriority"},
		{azure, na("controller:\n  ‸env: [{name: A, value: b}]"), "SUBSCRIPTION"},
		{azure, wa("certGenerator:\n  ‸tolerations: [{key: a}]"), "scalesetpriority"},
	},
	check.TolerationsPartial: {
		{aws, wa("‸tolerations: [{key: a, operator: Exists}]"), "certGenerator.tolerations and victoriaMetrics.tolerations"},
		{gcp, wa("‸tolerations: &a [{key: a}]\ncertGenerator: {tolerations: *a}"), "to victoriaMetrics.tolerations"},
		{gcp, wa("‸tolerations: &a [{key: a, value: b}]\ncertGenerator: {tolerations: [{key: a, value: c}]}\nvictoriaMetrics: {tolerations: *a}"), "to certGenerator.tolerations"},
		{gcp, wa("‸tolerations: [{operator: Exists}]"), "every taint"},
	},
	check.NoEffect: {
		{aws, na("‸nodeSelector: {}"), "null"},
		{gcp, na("controller:\n  ‸affinity: {}"), "null"},
		{azure, na("controller:\n  ‸resources: {}"), "null"},
		{universal, "export ‸" + naName + "='replicas: 1'", "no Node Autoscaler"},
		{values.Scaleway, "export ‸" + naName + "=$(cat a)", "no Node Autoscaler"},
	},
	check.PlaceholderLiteral: {
		{azure, na("settings:\n  clusterEndpoint: ‸${ENDPOINT}"), "ENDPOINT"},
		{aws, "export " + waName + "=$(cat <<'E'\npodAnnotations: {a: ‸\"x-${TEAM}\"}\nE\n)", "TEAM"},
	},
	check.YAMLCoercion: {
		{aws, na("logLevel: ‸on"), "boolean"},
		{aws, na("podAnnotations:\n  ‸no: a"), "key"},
		{aws, na("settings:\n  reservedENIs: ‸010"), "number 8"},
		{gcp, na("controller:\n  image:\n    tag: ‸1.10"), "number 1.1"},
		{aws, na("settings:\n  interruptionQueue: ‸123456789012"), "e+11"},
		{aws, "export " + naName + "=\"podLabels: {a: \"‸true\"}\"", "other kind of quote"},
	},
	check.StorageClassInValues: {{universal, wa("victoriaMetrics:\n  ‸storageClass: fast"), "STORAGE_CLASS"}},
	check.DigestPinned: {
		{aws, na("controller:\n  image:\n    ‸tag: v2"), "controller.image.digest"},
		{gcp, wa("image:\n  controller:\n    ‸tag: v2"), "image.controller.digest"},
	},
	check.TerraformRewrite: {
		{aws, "‸export AWS_PROFILE=a B=c", "deletes"},
		{aws, "if true; then\n  ‸export AWS_PROFILE=a\nfi", "deletes"},
		{aws, "‸AWS_PROFILE=a && true", "deletes"},
		{aws, na("podAnnotations:\n  a: |\n    ‸AWS_PROFILE=a\n"), "deletes"},
		{gcp, "‸unset A; true", "semicolon"},
	},
	check.RedundantToleration: {{aws, wa("nodeAgent:\n  ‸tolerations: [{key: a}]"), "nodeAgent.nodeSelector"}},
	check.RuntimeValue: {
		{aws, "export ‸" + naName + "=\"$(cat a.yaml)\"", ""},
		{aws, "export ‸" + naName + "=\"replicas: $COUNT\"", ""},
		{aws, "if a; then export ‸" + naName + "='b: c'; fi", "branch"},
		{aws, "‸source ./env", ""},
		{aws, na(`‸logLevel: "{{ fail 1 }}"`), "{{"},
		{aws, na(`podLabels: {‸a: "\x7b\x7b fail 1 }}"}`), "{{"},
		{aws, na(`podLabels: {‸"\u007b{ fail 1 }}": a}`), "{{"},
		{aws, na(`‸logLevel: !!binary e3sgZmFpbCAxIH19`), "{{"},
	},
	check.InvalidInput: {{aws, "export ‸NODE_AGENT_TRACEFS_ENABLED=maybe", ""}},
	check.IndentLost:   {{aws, "‸read -r -d '' " + naName + " <<E || true\n  a: 1\n  b: 2\nE\nexport " + naName, "IFS="}},
	check.StopsRun:     {{aws, "‸read -r -d '' A <<E\na\nE", "|| true"}},
}

func TestFindsEachCauseInItsPlace(t *testing.T) {
	t.Parallel()
	for code, cases := range causes {
		for i, c := range cases {
			t.Run(fmt.Sprint(code, i), func(t *testing.T) {
				t.Parallel()
				before, after, marked := strings.Cut(c.text, here)
				at := shell.PositionAt(before+after, len(before))
				findings := check.Settings(t.Context(), draft(t, c.provider, before+after)).Findings
				require.True(t, slices.ContainsFunc(findings, func(found check.Finding) bool {
					return found.Code == code && (!marked || found.Line == at.Line && found.Column == at.Column) &&
						(found.Suggestion == c.says || found.Suggestion == "" && (code != check.UnknownKey || c.says == "no effect") && strings.Contains(found.Message, c.says))
				}), "%s\n%+v", c.text, findings)
			})
		}
	}
}

var clean = map[values.Provider][]string{
	aws: {
		na("# nothing\n"), na("---\nreplicas: 2\n---\n"), na("null"), na("{}"), na("\n  replicas: 3\n  logLevel: debug"),
		na("podLabels: {}"), na("nodeSelector: null"), na("nodeSelector: {kubernetes.io/os: null, a: b}"),
		na("serviceMonitor: {interval: 1m}"), na("serviceMonitor: {enabled: true}"), na("serviceAccount: {create: false, name: own}"),
		na("settings: {clusterName: demo}"), na("affinity: {nodeAffinity: null}"), na("settings: {vmMemoryOverheadPercent: 0.10}"),
		na("podAnnotations: {a.b/c: \"on\", d: \"010\", e: it’s, f: $HOME}"), na("hostNetwork: yes"),
		na("additionalLabels: &all {team: a}\npodLabels: {<<: *all, tier: b}"), na("x-labels: &all {team: a}\npodLabels: *all"),
		na("tolerations: [{operator: Exists}]"), na("tolerations: [{key: a}, {key: CriticalAddonsOnly, operator: Exists}]"),
		na("controller: {image: {tag: v2, digest: \"\"}}"), na("strategy: {type: Recreate, rollingUpdate: null}"),
		na("controller: {resources: {limits: {cpu: 1.50, memory: 17179869184, nvidia.com/gpu: 1}}}"),
		na("extraVolumes: [{name: a, secret: {secretName: a, defaultMode: 0440}}]\ncontroller: {extraVolumeMounts: [{name: a, mountPath: /a}]}"),
		na("initContainers: [{name: a, image: a, command: [sh, -c, \"echo ${HOME}\"]}]"),
		na("dnsConfig: {options: [{name: ndots, value: \"2\"}]}"),
		naName + "='replicas: 1'\nexport " + naName, "export " + naName + "\n" + naName + "='replicas: 1'",
		"POOL=a\nexport " + naName + "=\"nodeSelector: {pool: ${POOL}}\"", "NA_HELM_VALUES='replicas: 1'\nexport " + naName + "=$NA_HELM_VALUES",
		"export AWS_PROFILE=a", "export CLUSTER_NAME=demo", "export ENABLE_NODE_AGENT=true", "export STORAGE_CLASS=fast", "echo 'it’s “fine”'",
		wa("tolerations: &a [{key: a}]\ncertGenerator: {tolerations: *a}\nvictoriaMetrics: {tolerations: [{operator: Exists}]}"),
		wa("tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 60}]"), wa("certGenerator: {tolerations: [{key: a}]}"),
		wa("image: {nodeAgent: {tag: v2}}"), wa("nodeAgent: {enable: true, tracefs: {enabled: false}}"), wa("victoriaMetrics: {storageClass: \"\"}"),
	},
	azure: {
		na("tolerations: [{key: CriticalAddonsOnly, operator: Exists}, " + spot + "]"), na("settings: {tags: {team: a}}"),
		na("affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}"),
		wa("nodeAgent: {tolerations: [" + spot + "]}"), "export AWS_PROFILE=a B=c",
	},
	gcp: {
		na("controller: {tolerations: [{key: a}], replicaCount: 1, image: {tag: v2}}"), na("controller: {affinity: null}"),
		na("credentials: {enabled: false, secretName: own}"), na("controller: {featureGates: {nodeRepair: false}}"),
	},
	universal: {na(""), wa("limiter: {burst: 10}"), wa("env: [{name: A, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]")},
}

func TestPassesCleanSettings(t *testing.T) {
	t.Parallel()
	for provider, texts := range clean {
		for i, text := range texts {
			t.Run(fmt.Sprint(provider, i), func(t *testing.T) {
				t.Parallel()
				t.Log(text)
				expect(t, check.Settings(t.Context(), draft(t, provider, text)).Findings)
			})
		}
	}
}

func nodes(count int, taints []corev1.Taint) (made []placement.Node) {
	for i := range count {
		name := fmt.Sprint("node-", i)
		made = append(made, placement.Node{Name: name, Taints: taints, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: name, corev1.LabelOSStable: "linux", "pool": "a",
		}})
	}
	return made
}

func TestHoldsWorkloadsToTheReportedNodes(t *testing.T) {
	t.Parallel()
	tainted := nodes(2, []corev1.Taint{{Key: "a", Effect: corev1.TaintEffectNoSchedule}})
	misfit := func(line int) []expectation { return []expectation{{Code: check.NoEligibleNodes, Line: line}} }
	for name, c := range map[string]struct {
		provider values.Provider
		text     string
		nodes    []placement.Node
		expected []expectation
	}{
		"Fits":          {aws, na("nodeSelector: {pool: a}"), nodes(2, nil), nil},
		"NeverReported": {aws, na("nodeSelector: {pool: b}"), nil, nil},
		"OtherLabel":    {gcp, na("controller:\n  nodeSelector: {pool: b}"), nodes(2, nil), misfit(2)},
		"TooFew":        {aws, "", nodes(1, nil), misfit(0)},
		"OneReplica":    {aws, na("replicas: 1"), nodes(1, nil), nil},
		"NodeAgent":     {universal, wa("nodeAgent:\n  nodeSelector: {pool: b}"), nodes(2, nil), misfit(2)},
		"Tainted":       {universal, "", tainted, misfit(0)},
		"OnlyARunKnows": {universal, "export " + waName + "=$(cat a)", tainted, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			made := draft(t, c.provider, c.text)
			made.Nodes = c.nodes
			expect(t, check.Settings(t.Context(), made).Findings, c.expected...)
		})
	}
}

func TestGuardsWhatAlwaysComesFromASource(t *testing.T) {
	t.Parallel()
	for text, guarded := range map[string]bool{
		`export V="$(cat a)"`: true, `export V=$(<a)`: true, `export V="$OTHER"`: true, "V=`a`; export V": true,
		`if a; then export V=$(b); else export V=$(c); fi`: true,
		`case $CLUSTER_NAME in demo) export V=$(b);; esac`: true,
		`case $CLUSTER_NAME in prod) export V=$(b);; esac`: false,
		`if a; then export V=$(b); fi`:                     false,
		`export V=''`:                                      false, `export V='a: b'`: false, `export V="${OTHER:-}"`: false,
		`export V=$(a); V=`: false, `export V=$(a); unset V`: false, `a && export V=$(b)`: false, `'`: false,
	} {
		script := strings.ReplaceAll(text, "V", waName)
		require.Equal(t, guarded, slices.Contains(check.Guards(script, draft(t, aws, "").Record), waName), text)
		require.Empty(t, check.Guards(strings.ReplaceAll(text, "V", naName), draft(t, universal, "").Record), text)
	}
}
