package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

// placedPod waits for a namespace's only pod to have a node.
func (s *scene) placedPod(namespace string) (pod corev1.Pod) {
	s.tb.Helper()
	s.pollUntil("a pod is placed in "+namespace, func() bool {
		pods, err := s.cluster.Client.CoreV1().Pods(namespace).List(s.tb.Context(), metav1.ListOptions{})
		require.NoError(s.tb, err)
		if len(pods.Items) == 1 {
			pod = pods.Items[0]
		}
		return pod.Spec.NodeName != ""
	})
	return pod
}

// startPod does a kubelet's part for a pod of the console's image, which has only the binary.
// replace edits its arguments.
func (s *scene) startPod(pod corev1.Pod, replace *strings.Replacer) *process {
	s.tb.Helper()
	container := pod.Spec.Containers[0]
	require.Empty(s.tb, container.Command)
	words := []string{"exec env -i", "KUBECONFIG=" + s.kubeconfigOf(pod.Namespace, pod.Spec.ServiceAccountName)}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			secret, err := s.cluster.Client.CoreV1().Secrets(pod.Namespace).
				Get(s.tb.Context(), from.SecretKeyRef.Name, metav1.GetOptions{})
			require.NoError(s.tb, err)
			variable.Value = string(secret.Data[from.SecretKeyRef.Key])
		}
		words = append(words, shell.Quote(variable.Name+"="+variable.Value))
	}
	words = append(words, shell.Quote(binary(s.tb)))
	for _, argument := range container.Args {
		words = append(words, shell.Quote(replace.Replace(argument)))
	}
	return s.start(strings.Join(words, " "))
}

func TestLinesInstallARestrictedAgentOffTheAutoscalersNodes(t *testing.T) {
	t.Parallel()
	// The scheduler would rather take any other node than the last.
	s := newScene(t, setup{helm: "helm3", nodes: []lab.Node{
		{Name: "karpenters", Labels: map[string]string{"karpenter.sh/nodepool": "general"}},
		{Name: "cloudpilots", Labels: map[string]string{"node.cloudpilot.ai/managed": "true"}},
		{Name: "static", Taints: []corev1.Taint{{Key: "example.com/busy", Effect: corev1.TaintEffectPreferNoSchedule}}},
	}})
	s.apply(`{apiVersion: v1, kind: Namespace,
  metadata: {name: cloudpilot-agent, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	const route, image = "/clusters/{id}/install-agent/sh", "registry.example.com:5000/console:v1"

	s.run(route).fails("AGENT_IMAGE")
	s.run(route, "AGENT_IMAGE="+image, "CONSOLE_API_KEY=wrong").fails("The console made no key")
	s.run(route, "AGENT_IMAGE="+image, "CONSOLE_API_KEY="+apptest.AdminKey).succeeds("can only read")
	s.run(route + "?apply=true&image=" + image).succeeds("may apply")

	keys := apptest.Data[api.KeyPage](s.console.Call(http.MethodGet, "/keys", nil))
	require.Len(t, keys.Items, 2, "the admin's and one more")
	pod := s.placedPod(agentName)
	container := pod.Spec.Containers[0]
	require.Equal(t, []string{"static", image}, []string{pod.Spec.NodeName, container.Image})
	require.True(t, *container.SecurityContext.ReadOnlyRootFilesystem)
	running := s.startPod(pod, strings.NewReplacer(":8081", "127.0.0.1:0"))
	s.pollUntil("the agent has looked", func() bool { return s.record().ObservedAt != nil })
	s.pollUntil("it has heard so", func() bool { return strings.Contains(running.printed(), "has accepted a report") })
	require.True(t, s.record().Agent.CanApply)
	address := regexp.MustCompile(`"probes":"([^"]+)"`).FindStringSubmatch(running.printed())[1]
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		require.Equal(t, "ok\n", fetch(t, http.DefaultClient, "http://"+address+probe.HTTPGet.Path))
	}
}

func TestCronJobOfTheManualNeedsOnlyTheBinary(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.8.1", "aws"), "0.18.1")
	s.save(object{"autoUpgrade": true, "preRunCommand": countedPreRun, "postRunCommand": countedPostRun})
	manual, err := os.ReadFile(filepath.Join(checkout, "docs/upgrading.md"))
	require.NoError(t, err)
	example := regexp.MustCompile("(?s)```yaml\n([^`]*kind: CronJob[^`]*)```").FindSubmatch(manual)[1]
	ours := strings.NewReplacer("https://console.example.com", s.console.Server.URL, "CLUSTER_ID", s.id)
	s.apply(ours.Replace(string(example)))
	s.paste(`kubectl -n kube-system create secret generic cloudpilot-upgrader --from-literal="key=$KEY" &&
		kubectl -n kube-system create job now --from cronjob/cloudpilot-upgrader`,
		"KEY="+*s.console.NewKey("upgrader", s.id).Key).succeeds()

	pod := s.placedPod("kube-system")
	require.Contains(t, pod.Spec.Containers[0].Image, "/cloudpilot-console:")
	s.startPod(pod, strings.NewReplacer()).wait().succeeds("from 0.18.1 to 0.19.0")
}
