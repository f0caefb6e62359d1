package runner

import (
	"cmp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fields"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/helmchart"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

var shop = component.Release{Name: "shop", Namespace: "ops"}

// parsed reads objects, and puts those with no namespace in the release's, as a render does.
func parsed(t *testing.T, release component.Release, documents ...string) []*kube.Object {
	t.Helper()
	objects, err := kube.Parse(strings.Join(documents, "\n---\n"))
	require.NoError(t, err)
	for _, object := range objects {
		object.SetNamespace(cmp.Or(object.GetNamespace(), release.Namespace))
	}
	return objects
}

func TestDiffShowsChangesAndMasksSecrets(t *testing.T) {
	t.Parallel()
	login := func(rest string) string { return "{kind: Secret, metadata: {name: login}, " + rest + "}" }
	const settings = "{kind: ConfigMap, metadata: {name: settings}, data: {level: info}}"
	for name, c := range map[string]struct {
		before, after string
		shows         []string
	}{
		"Edited": {settings, strings.Replace(settings, "info", "debug", 1), []string{
			"--- shop (live)\n+++ shop (planned)\n@@", "@@ ConfigMap/settings\n", "\n-    level: info\n+    level: debug\n",
			"\n! undoes a hand edit: ConfigMap/settings data.level: info to debug\n",
		}},
		"Elsewhere":     {"", "{kind: Role, metadata: {name: a, namespace: other}}", []string{"+Role/a in other:"}},
		"NewSecret":     {"", login("data: {a: hunter1}, stringData: {b: hunter2}"), []string{"+    a: (masked)\n", "+    b: (masked)\n"}},
		"RemovedSecret": {login("data: {a: hunter1}"), "", []string{"-Secret/login:", "-    a: (masked)\n"}},
		"ChangedSecret": {login("data: {a: hunter1, b: hunter3}"), login("data: {a: hunter2, b: hunter3, c: hunter4}"), []string{
			"+    a: (masked, changed)\n", "\n     b: (masked)\n", "+    c: (masked)\n", "data.a: (masked) to (masked, changed)",
		}},
		"SecretInKubectlsAnnotation": {
			"{kind: Secret, metadata: {name: login, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter1}}}", "", []string{"-Secret/login:"},
		},
		"SecretInAList": {"", "{kind: List, items: [" + login("stringData: {a: hunter1}") + "]}", []string{"+    a: (masked)\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var made change
			for _, object := range parsed(t, shop, c.before) {
				made.id, made.live = idOf(object), kube.Content(object)
			}
			for _, object := range parsed(t, shop, c.after) {
				made.id, made.planned = idOf(object), kube.Content(object)
			}
			made.undone = made.undoes([]edit{{made.id, fields.Path{"data", "a"}}, {made.id, fields.Path{"data", "level"}}})
			diff := diffOf(shop, []change{made}, mask{})
			for _, part := range c.shows {
				require.Contains(t, diff, part)
			}
			require.NotContains(t, diff, "hunter")
		})
	}
}

func TestDryRunGetsWhatTheClusterCanJudgeNow(t *testing.T) {
	t.Parallel()
	const (
		owned = "labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: ops}"
		hook  = "annotations: {helm.sh/hook: pre-install}"
		crd   = "spec: {group: example.com, names: {kind: Gadget}}"
	)
	object := func(kind, metadata string, rest ...string) string {
		return "---\n{kind: " + kind + ", metadata: {" + metadata + "}, " + strings.Join(rest, ", ") + "}\n"
	}
	step := plan.Step{Release: shop, Chart: plan.Chart{CRDs: []catalog.CRD{{Group: "example.com", Kind: "Widget"}}}}
	for name, c := range map[string]struct {
		rendered, want string
	}{
		"MarkedAsHelms":         {rendered: object("Service", "name: a"), want: object("Service", "name: a, "+owned)},
		"KindFromTheCRDsFolder": {rendered: object("Widget", "name: a", "apiVersion: example.com/v1")},
		"KindFromATemplate": {
			rendered: object("Gadget", "name: a", "apiVersion: example.com/v1") + object("CustomResourceDefinition", "name: b", crd),
			want:     object("CustomResourceDefinition", "name: b, "+owned, crd),
		},
		"HookJobIsRenamed": {
			rendered: object("Job", "name: "+strings.Repeat("a", 63)+", "+hook),
			want:     object("Job", "name: "+strings.Repeat("a", 54)+"-dry-run, "+hook),
		},
		"OtherHookIsNot": {rendered: object("Role", "name: a, "+hook), want: object("Role", "name: a, "+hook)},
		"PodHasNoAccountAsYet": {
			rendered: object("Pod", "name: a", "spec: {serviceAccountName: b}"), want: object("Pod", "name: a, "+owned, "spec: {}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rendered := parsed(t, shop, c.rendered)
			require.Equal(t, parsed(t, shop, c.want), dryRunObjects(step, rendered))
			require.Equal(t, parsed(t, shop, c.rendered), rendered, "the objects stay as they were")
		})
	}
}

func TestReportListsWhatRunsAndWhatTheChartProvides(t *testing.T) {
	t.Parallel()
	report, _, err := reportOf(plan.Step{}, parsed(t, shop,
		"{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3, "+
			"template: {metadata: {labels: {a: b}}, spec: {imagePullSecrets: [{name: login}]}}, "+
			"volumeClaimTemplates: [{spec: {storageClassName: fast}}]}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: before, annotations: {helm.sh/hook: 'pre-delete,pre-upgrade'}}}",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: cleanup, annotations: {helm.sh/hook: pre-delete}}}",
		"{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: other}}",
		"{apiVersion: example.com/v1, kind: Job, metadata: {name: custom}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: login}}", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}",
	))
	require.NoError(t, err)
	require.Equal(t, []string{"Secret/login", "PriorityClass/high"}, report.Provided)
	require.Equal(t, []plan.Workload{
		{Secrets: []string{"login"}, StorageClasses: []string{"fast"}, Workload: placement.Workload{
			Kind: "StatefulSet", Name: "db", Namespace: "ops", Replicas: new(int32(3)), PodLabels: map[string]string{"a": "b"},
			Pod: corev1.PodSpec{ImagePullSecrets: []corev1.LocalObjectReference{{Name: "login"}}},
		}},
		{Workload: placement.Workload{Kind: "Job", Name: "before", Namespace: "ops"}},
		{Workload: placement.Workload{Kind: "CronJob", Name: "nightly", Namespace: "other"}},
	}, report.Workloads)

	_, _, err = reportOf(plan.Step{}, parsed(t, shop, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {replicas: two}}"))
	require.ErrorContains(t, err, "Deployment/app")
}

func TestPodNeedsEachSecretThatIsNotOptional(t *testing.T) {
	t.Parallel()
	var pod corev1.PodSpec
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
imagePullSecrets: [{name: pull}]
volumes:
- secret: {secretName: volume}
- secret: {secretName: spare, optional: true}
- projected: {sources: [{secret: {name: projected}}, {secret: {name: spare, optional: true}}, {configMap: {name: map}}]}
initContainers:
- envFrom: [{secretRef: {name: init, optional: false}}, {secretRef: {name: spare, optional: true}}, {configMapRef: {name: map}}]
containers:
- env:
  - value: plain
  - valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
  - valueFrom: {secretKeyRef: {name: variable}}
  - valueFrom: {secretKeyRef: {name: pull}}
  - valueFrom: {secretKeyRef: {name: spare, optional: true}}
`), &pod))
	require.Equal(t, []string{"pull", "volume", "projected", "init", "variable"}, neededSecrets(pod))
}

func TestPreflightJudgesTheSampleCharts(t *testing.T) {
	t.Parallel()
	node := func(name, pool string, taints ...corev1.Taint) placement.Node {
		return placement.Node{Name: name, Taints: taints, Labels: map[string]string{
			corev1.LabelHostname: name, corev1.LabelTopologyZone: name, corev1.LabelOSStable: "linux", "example.com/pool": pool,
		}}
	}
	two := []placement.Node{node("a", "infra"), node("b", "apps")}
	tainted := []placement.Node{node("a", "infra", corev1.Taint{Key: "example.com/infra", Value: "yes", Effect: corev1.TaintEffectNoSchedule})}
	const obstacle = " fits no node: 1 node with the untolerated taint example.com/infra=yes:NoSchedule"
	for name, c := range map[string]struct {
		of             component.Name
		values         string
		nodes          []placement.Node
		refusal, omits []string
	}{
		"NodeAutoscalerFits":     {of: component.NA, nodes: two},
		"WorkloadAutoscalerFits": {of: component.WA, nodes: two},
		"TolerationForTheControllerAlone": {
			component.WA, "tolerations: [{key: example.com/infra, operator: Exists}]", tainted,
			[]string{"Job cloudpilot-cert-generator" + obstacle, "StatefulSet cloudpilot-victoria-metrics" + obstacle},
			[]string{"node-agent", "Deployment"},
		},
		"TwoReplicasWithOneEligibleNode": {component.NA, "nodeSelector: {example.com/pool: infra}", two, []string{
			"Deployment cloudpilot-aws-optimizer needs room for 2 pods and has it for 1",
			"required anti-affinity", "1 node without the label example.com/pool=infra",
		}, nil},
		"MissingPriorityClass": {
			component.NA, "priorityClassName: high", two, []string{"Deployment cloudpilot-aws-optimizer names PriorityClass high"}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := sampleStep(t, c.of)
			files, err := s.change.Chart.Render(t.Context(), s.Release, s.Layers.Around(tree(t, c.values)))
			require.NoError(t, err)
			for file, text := range files {
				if helmchart.IsManifest(file) {
					s.objects = append(s.objects, parsed(t, s.Release, text)...)
				}
			}
			report, _, err := reportOf(s.Step, s.objects)
			require.NoError(t, err)
			facts := plan.Facts{PriorityClasses: []string{"system-cluster-critical", "system-node-critical"}}
			_, err = plan.Preflight{Facts: facts, Nodes: c.nodes}.Check([]plan.Report{report})
			require.Equal(t, c.refusal != nil, err != nil, err)
			for _, part := range c.refusal {
				require.ErrorContains(t, err, part)
			}
			for _, part := range c.omits {
				require.NotContains(t, err.Error(), part)
			}
		})
	}
}
