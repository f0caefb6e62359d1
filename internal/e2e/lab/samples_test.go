package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

func TestNewestSamplesBecomeReady(t *testing.T) {
	releases, err := samples.Releases()
	require.NoError(t, err)
	for key, chart := range releases[len(releases)-1].Charts {
		for _, helm := range []string{"helm3", "helm4"} {
			t.Run(chart.Name+"/"+helm, func(t *testing.T) {
				f := newFixture(t,
					lab.Node{Name: "a", Labels: map[string]string{corev1.LabelTopologyZone: "east"}},
					lab.Node{Name: "b", Labels: map[string]string{corev1.LabelTopologyZone: "west"}},
				)
				f.AddStorageClass(t, "standard", storagev1.VolumeBindingWaitForFirstConsumer, true)
				wantPods := 2
				if key == "workloadAutoscaler" {
					wantPods = 4 // The controller, the metrics store and an agent on each node.
				}

				// No --wait: Helm 3 looks only every two seconds, and is content with one pod of two.
				f.run(t, helm, "install", "cloudpilot", f.write(t, "chart.tgz", chart.Archive),
					"--namespace=cloudpilot", "--create-namespace", "--set=settings.clusterName=x")

				eventually(t, func(c *assert.CollectT) {
					pods, err := f.Client.CoreV1().Pods("cloudpilot").List(t.Context(), metav1.ListOptions{})
					require.NoError(c, err)
					assert.Len(c, pods.Items, wantPods)
					for _, pod := range pods.Items {
						assert.Equal(c, "Running running ready", describe(&pod), pod.Name)
					}
				})
			})
		}
	}
}
