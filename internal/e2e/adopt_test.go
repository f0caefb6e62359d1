package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

const adopt = "/clusters/{id}/adopt/sh"

// installAsGuideDoes installs a sample chart by hand, as release karpenter in a namespace.
func (s *scene) installAsGuideDoes(in, version, slot, values string, flags ...string) {
	s.tb.Helper()
	chart := sampleToUpgrade(s.tb, "0.7.0", slot)
	require.NoError(s.tb, os.WriteFile(filepath.Join(s.home, "chart.tgz"), chart.Archive, 0o600))
	require.NoError(s.tb, os.WriteFile(filepath.Join(s.home, "values.yaml"), []byte(values), 0o600))
	s.paste("tar -xzf chart.tgz && helm package " + chart.Name + " --version " + version + " && helm upgrade --install karpenter " +
		chart.Name + "-" + version + ".tgz --create-namespace --values values.yaml --namespace " + in + " " + strings.Join(flags, " ")).succeeds()
}

func (s *scene) systemPods() (uids []string) {
	s.tb.Helper()
	pods, err := s.cluster.Client.CoreV1().Pods(metav1.NamespaceSystem).List(s.tb.Context(), metav1.ListOptions{})
	require.NoError(s.tb, err)
	for _, pod := range pods.Items {
		uids = append(uids, string(pod.UID))
	}
	require.NotEmpty(s.tb, uids)
	return uids
}

func (s *scene) settings() api.Settings {
	s.tb.Helper()
	return apptest.Data[api.Settings](s.console.Call(http.MethodGet, "/clusters/"+s.id+"/setting", nil))
}

func (s *scene) planIsEmpty() {
	s.tb.Helper()
	s.startClient("A=b", "run upgrade demo --plan --detailed-exit-code").wait().succeeds("stay as they are")
}

// The profile would add requests and the record's name, and would clear the node affinity.
const handValues = `settings: {clusterName: real-name}
podAnnotations: {note: "${HOME} and $${literal}"}
controller:
  resources: {limits: {memory: 1Gi}}
  env: [{name: API_TOKEN, value: hunter2-hunter2}]
`

func TestAdoptedReleaseStaysAsItIsUntilItIsUpgraded(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.installAsGuideDoes("kube-system", "0.17.0", "aws", handValues,
			"--set settings.interruptionQueue=123456789012", "--set podLabels.unset=null", "--wait")
		pods := s.systemPods()
		s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"identity": "another-role"}).Expect(http.StatusOK)
		copied := s.command(installNA)
		s.paste(copied).fails("Another Karpenter is running", "run adopt demo")
		require.True(t, *s.record().Components[0].Adoptable)

		s.unchangedBy(func() {
			s.run(adopt, planOnly).succeeds("settings.clusterName", "API_TOKEN (controller.env.0.value) looks like a secret",
				"calls its cluster real-name", "does not have the record's identity",
				"from 0.17.0 to 0.18.1, then 0.19.0", "set targetRelease to 0.7.0").omits("hunter2")
			require.Zero(t, s.settings().Revision)
			require.NotContains(t, s.recorded(), "real-name")
			s.run(adopt).succeeds("Helm release kube-system/karpenter", "settings revision 1").omits("hunter2")
			s.run(adopt).succeeds("under this record already")
		})
		require.Equal(t, api.HelmRelease{Name: "karpenter", Namespace: "kube-system"}, *s.record().HelmReleases.Na)
		require.NotNil(t, s.record().KubeSystemUID)
		s.requireConditions("behind")
		s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"helmReleases": nil}).Expect(http.StatusConflict, "is installed as")
		s.paste(copied, "CLOUDPILOT_ALLOW_STALE=true").fails("has named other Helm releases")

		s.save(object{"targetRelease": "0.7.0"})
		s.planIsEmpty()
		s.run(upgrade, "CLOUDPILOT_INSTALLER=shell").fails("The shell installer cannot")
		s.run(upgrade).succeeds("Reapply", "the ServiceAccount system:serviceaccount:kube-system:karpenter-aws-optimizer")
		require.Equal(t, pods, s.systemPods())
		s.requireConditions()

		s.save(object{"targetRelease": nil})
		s.run(upgrade).succeeds("from 0.18.1 to 0.19.0")
		s.run(rollBack).succeeds("from 0.19.0 to 0.17.0")
		s.run(getStatus).succeeds("unattended upgrades will not apply the same again")
		s.paste("helm get values karpenter --namespace kube-system").says("real-name", "${HOME} and $${literal}").omits("requests")
	})
}

func TestAdoptedReleaseKeepsItsPodsOnTheOtherClouds(t *testing.T) {
	t.Parallel()
	for provider, values := range map[string]string{
		// Azure's own template names the cluster in a variable. The sample has that variable too, and Helm 3 takes both.
		"azure": "controller: {env: [{name: A, value: a}, {name: CLUSTER_NAME, value: real}, {name: B, value: b}]}",
		"gcp":   "{credentials: {enabled: false}, controller: {priorityClassName: '', settings: {clusterName: real}}}",
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, setup{provider: provider, helm: "helm3"})
			s.installAsGuideDoes("kube-system", "0.17.0", provider, values, "--wait --timeout 60s")
			pods := s.systemPods()
			s.save(object{"targetRelease": "0.7.0"})

			s.run(adopt).succeeds("calls its cluster real")
			s.planIsEmpty()
			s.run(upgrade).succeeds("Reapply")

			require.Equal(t, pods, s.systemPods())
			s.run(uninstall).succeeds().omits("namespace/kube-system")
		})
	}
}

func TestAdoptionRefusesWhatItCannotTakeAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "azure"})
	refused := func(words ...string) {
		t.Helper()
		s.run(adopt).fails(words...)
		require.Zero(t, s.settings().Revision)
		require.Nil(t, s.record().KubeSystemUID)
		s.requireConditions()
	}
	refused("nothing to adopt", "No autoscaler was found")

	s.installAsGuideDoes("first", "0.16.0", "azure", "podAnnotations: {large: "+strings.Repeat("x", 70<<10)+"}", "--set replicas=0")
	refused("too large to store", "64 KiB")

	s.installAsGuideDoes("second", "0.16.0", "azure", "{nameOverride: second, controller: {image: {tag: old}}}")
	refused("more than one Node Autoscaler", "first/karpenter", "second/karpenter", "--na-release")

	s.startClient("A=b", "clusters change demo --na-release second/karpenter").wait().succeeds()
	s.paste(`kubectl label deployment --all --namespace second helm.toolkit.fluxcd.io/name=nodes`).succeeds()
	s.unchangedBy(func() {
		for _, route := range []string{adopt, installNA, upgrade, uninstall} {
			s.run(route).fails("is managed by Flux HelmRelease nodes")
		}
	})
	require.Equal(t, "Flux HelmRelease nodes", *s.record().Components[0].ManagedBy)

	s.apply(widgets("v1", "size", ""))
	s.paste(`kubectl label deployment --all --namespace second helm.toolkit.fluxcd.io/name- &&
kubectl scale deployment --all --namespace second --replicas 1 &&
kubectl annotate customresourcedefinitions --all meta.helm.sh/release-name=karpenter-crd meta.helm.sh/release-namespace=second`).succeeds()
	s.run(adopt).succeeds("another Node Autoscaler", "do not explain: Deployment/", "spec.replicas", "is not published",
		"belong to Helm release karpenter-crd", "pin an image, at controller.image.tag")
	require.False(t, *s.settings().ManageCRDs)
	require.Contains(t, s.record().Conditions, api.ConditionDrifted)
	s.run(installWA).succeeds("Apply the CRDs")
}

func TestConnectReportsWhatRunsAlreadyAndWhoManagesIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(waRelease, sampleToUpgrade(t, "0.9.0", "workloadAutoscaler"), "0.5.0", "--set", "nodeAgent.enable=false")
	s.paste("kubectl create --filename - <<<" + shell.Quote(`{apiVersion: apps/v1, kind: Deployment,
metadata: {name: karpenter, namespace: kube-system, annotations: {argocd.argoproj.io/tracking-id: "nodes:apps/Deployment:kube-system/karpenter"}},
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: karpenter/controller}]}}}}`)).succeeds()
	s.console.Call(http.MethodDelete, "/clusters/"+s.id, nil).Expect(http.StatusOK)

	s.paste(connectCommand(s, "aws", "demo"), "CLOUDPILOT_ACCOUNT_ID=1").succeeds(
		"Deployment kube-system/karpenter, which Argo CD application nodes manages",
		"Found a Workload Autoscaler: Helm release cloudpilot/workload-autoscaler (workload-autoscaler 0.5.0)", "run adopt demo")
	s.id = connectedRecord(s).ClusterID
	require.Equal(t, "external unknown", s.states())
	require.Nil(t, s.record().ObservedAt)

	s.run(installNA).fails("is managed by Argo CD application nodes")
	s.run(adopt).succeeds("is managed by Argo CD application nodes", "its values are waValues")
	s.planIsEmpty()
	s.run(getStatus).succeeds("The Node Autoscaler is managed by Argo CD application nodes")
	require.Equal(t, "external installed", s.states())
	s.requireConditions()
}
