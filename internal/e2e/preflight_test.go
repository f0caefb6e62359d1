package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
)

const planOnly = "CLOUDPILOT_PLAN=true"

// publishPreflightChart publishes a release whose only chart, of the same version, stands for the AWS Node Autoscaler.
func (s *scene) publishPreflightChart(version string, files map[string]string) {
	s.tb.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	tarred := tar.NewWriter(zipped)
	add := func(path, content string) {
		require.NoError(s.tb, tarred.WriteHeader(&tar.Header{Name: "tiny/" + path, Mode: 0o644, Size: int64(len(content))}))
		_, err := tarred.Write([]byte(content))
		require.NoError(s.tb, err)
	}
	add("Chart.yaml", "apiVersion: v2\nname: tiny\nversion: "+version+"\n")
	for path, content := range files {
		add(path, content)
	}
	require.NoError(s.tb, errors.Join(tarred.Close(), zipped.Close()))
	chart := object{"repository": repotest.HTTP(s.tb, "", "", archive.Bytes()), "name": "tiny", "version": version}
	s.console.Call(http.MethodPut, "/releases/"+version, object{"charts": object{"aws": chart}}).Expect(http.StatusOK)
}

func TestBindingIsCheckedBothWays(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	first, second := s.id, s.console.AddCluster("aws", "second")
	s.run(installNA).succeeds()
	require.NotNil(t, s.record().KubeSystemUID)

	s.id = second
	s.unchangedBy(func() {
		s.run(installWA).fails(`bound to another record, "demo"`, "DELETE /api/v1/clusters/"+first+"/binding")
		s.run(uninstall).fails("bound to another record")
	})
	require.Nil(t, s.record().KubeSystemUID)

	// To the console, a rebuilt cluster is one whose UID is not the one that it stored.
	s.id = first
	_, err := s.console.DB.Pool.Exec(t.Context(), "UPDATE cluster SET kube_system_uid = gen_random_uuid() WHERE id = $1", first)
	require.NoError(t, err)
	s.unchangedBy(func() {
		s.run(upgrade).fails("bound to another Kubernetes cluster", "DELETE /api/v1/clusters/"+first+"/binding")
		s.run(upgrade, planOnly).fails("bound to another Kubernetes cluster")
	})

	s.console.Call(http.MethodDelete, "/clusters/"+first+"/binding", nil).Expect(http.StatusOK)
	require.Nil(t, s.record().Components[0].InstalledVersion, "what the old cluster had is forgotten")
	s.run(upgrade).succeeds()
	require.Equal(t, s.liveField("namespace/kube-system", ".metadata.uid"), *s.record().KubeSystemUID)
}

func TestFirstInstallStopsWhileAnotherKarpenterLeads(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	leases := s.cluster.Client.CoordinationV1().Leases("kube-system")
	lease, err := leases.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: "karpenter-leader-election"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("karpenter-5d9f_1"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())},
	}, metav1.CreateOptions{})
	require.NoError(t, err)

	s.unchangedBy(func() {
		s.run(installNA).fails("karpenter-5d9f_1 holds the lease kube-system/karpenter-leader-election")
	})

	lease.Spec.RenewTime = new(metav1.NewMicroTime(time.Now().Add(-2 * time.Hour)))
	_, err = leases.Update(t.Context(), lease, metav1.UpdateOptions{})
	require.NoError(t, err)
	s.run(installNA, planOnly).succeeds()
}

func TestMissingPriorityClassStopsAndMissingSecretWarns(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"preRunCommand": naValues("priorityClassName: platform-high\nimagePullSecrets: [{name: mirror-login}]")})

	s.unchangedBy(func() {
		s.run(installNA).fails("Deployment cloudpilot-aws-optimizer names PriorityClass platform-high")
	})
	require.Nil(t, s.record().KubeSystemUID, "a refused run binds nothing")

	s.tool("kubectl", "create", "priorityclass", "platform-high", "--value", "1000")
	s.run(installNA).succeeds("warning: Deployment cloudpilot-aws-optimizer uses Secret mirror-login")
}

func TestTwoReplicasWithOneEligibleNodeAreRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{nodes: []lab.Node{node("infra-a", "a", "infra"), node("apps-b", "b", "apps")}})
	s.save(object{"preRunCommand": naValues("nodeSelector: {example.com/pool: infra}")})

	s.unchangedBy(func() {
		s.run(installNA).fails("Deployment cloudpilot-aws-optimizer needs room for 2 pods and has it for 1",
			"required anti-affinity", "1 node without the label example.com/pool=infra")
	})
}

func TestBadValuesFromTheTerminalChangeNothingAndAreNeverEchoed(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	const secret = "s3cr3t-w0rd"
	s.unchangedBy(func() {
		for _, bad := range []struct{ values, cause string }{
			{"logLevel: [" + secret, "Helm refuses"},
			{"dnsPolicy: " + secret, "[value of dnsPolicy]"},
			{"podLabels: {spot: true}\nlogLevel: " + secret, "spot"},
			{"tolerations: [{key: a, efect: NoSchedule}]\nlogLevel: " + secret, "efect"},
			{"controller: {env: [{name: LOG_LEVEL, value: " + secret + "}]}", "name LOG_LEVEL: one from the chart's template"},
		} {
			s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES="+bad.values).fails(bad.cause, "Nothing was changed").omits(secret)
		}
	})
	require.NotContains(t, s.console.Call(http.MethodGet, "/clusters/"+s.id+"/runs", nil).Body, secret)
}

func TestNullRemovesAValueThatOnlyTheProfileSets(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"preRunCommand": naValues("controller: {resources: {requests: {cpu: null}}}")})

	s.run(installNA).succeeds().omits("warning")

	require.Equal(t, object{"memory": "1Gi"}, dig(s.values(naRelease, "--all"), "controller", "resources", "requests"))
}

func TestFaultInALaterStepStopsTheWholeUpgrade(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	settings := func(data string) map[string]string {
		return map[string]string{"templates/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: tiny}, data: " + data + "}"}
	}
	s.publishPreflightChart("1.0.0", settings("{a: b}"))
	s.run(installNA).succeeds()
	s.publishPreflightChart("1.1.0", settings("{a: c}"))
	s.publishPreflightChart("1.2.0", settings("{not a key: d}"))

	s.unchangedBy(func() {
		s.run(upgrade).fails("Check Node Autoscaler 1.1.0", "Kubernetes refuses Node Autoscaler 1.2.0")
	})
}

var chartWithSecretAndOwnKind = map[string]string{
	"values.yaml": "password: the-default-one\n",
	"templates/login.yaml": `
apiVersion: v1
kind: Secret
metadata: {name: login}
data: {encoded: {{ b64enc .Values.password }}}
stringData: {plain: {{ .Values.password }}}
`,
	"templates/widget.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: first}, size: 3}",
	"crds/widgets.yaml": `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}
`,
}

func TestPlanMasksSecretsAndAChartMayUseItsOwnCRD(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.publishPreflightChart("1.0.0", chartWithSecretAndOwnKind)
	s.save(object{"postRunCommand": countedPostRun})
	var secrets []string
	for _, password := range []string{"the-default-one", "a-newer-one"} {
		secrets = append(secrets, password, base64.StdEncoding.EncodeToString([]byte(password)))
	}

	s.unchangedBy(func() {
		s.run(installNA, planOnly).succeeds("CRDs to apply: widgets.example.com", "+Widget/first:", "+    plain: (masked)").omits(secrets...)
	})
	require.Equal(t, api.RunStatusPlanned, s.runs()[0].Status)
	require.Nil(t, s.record().KubeSystemUID, "a plan binds nothing")
	require.Empty(t, s.hooksThatRan())

	s.run(installNA).succeeds()
	require.Equal(t, "3", s.liveField("widget/first", ".size"))

	s.unchangedBy(func() {
		s.run(upgrade, planOnly, "CLOUDPILOT_NA_HELM_VALUES=password: a-newer-one").succeeds("+    encoded: (masked, changed)").omits(secrets...)
	})
}

func TestPlacementAgreesWithTheScheduler(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{nodes: []lab.Node{node("apps-1", "a", "apps"), node("apps-2", "a", "apps"), node("platform-1", "b", "platform", dedicated)}})
	listed, err := s.cluster.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	var nodes []placement.Node
	for _, live := range listed.Items {
		nodes = append(nodes, placement.Node{Name: live.Name, Labels: live.Labels, Taints: live.Spec.Taints})
	}
	const (
		replicas = 4
		own      = "labelSelector: {matchLabels: {case: NAME}}"
		tolerant = "tolerations: [{operator: Exists}]\n"
		spread   = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, "
		apart    = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, "
	)
	pods := s.cluster.Client.CoreV1().Pods("default")
	for name, spec := range map[string]string{
		"tainted-pool":    "nodeSelector: {example.com/pool: platform}",
		"apart":           apart + own + "}]}}",
		"apart-elsewhere": apart + own + ", namespaces: [kube-system]}]}}",
		"tainted-zone":    spread + own + "}]",
		"taints-honoured": spread + own + ", nodeTaintsPolicy: Honor}]",
		"empty-selector":  spread + "labelSelector: {}}]",
		"too-few-domains": tolerant + spread + own + ", minDomains: 3}]",
	} {
		workload := placement.Workload{Namespace: "default", Replicas: new(int32(replicas)), PodLabels: map[string]string{"case": name}}
		require.NoError(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "NAME", name)), &workload.Pod))
		workload.Pod.Containers = []corev1.Container{{Name: "pause", Image: "pause"}}
		placed := 0
		for range replicas {
			pod, err := pods.Create(t.Context(), &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{GenerateName: name + "-", Labels: workload.PodLabels}, Spec: workload.Pod,
			}, metav1.CreateOptions{})
			require.NoError(t, err)
			s.pollUntil("the scheduler has tried "+pod.Name, func() bool {
				pod, err = pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
				require.NoError(t, err)
				return len(pod.Status.Conditions) > 0
			})
			if pod.Spec.NodeName != "" {
				placed++
			}
		}
		require.Equal(t, placed, placement.Check(workload, nodes).Placed, name)
	}
}
