package samples_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const named = "settings: {clusterName: demo}\n"

// helm runs a Helm command that ends with the chart, and returns its output.
func helm(t *testing.T, program string, sample samples.Chart, values string, args ...string) string {
	t.Helper()
	archive := filepath.Join(t.TempDir(), "chart.tgz")
	require.NoError(t, os.WriteFile(archive, sample.Archive, 0o600))
	cmd := exec.CommandContext(t.Context(), testtool.Path(t, program), append(args, archive, "--values=-")...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(values), &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%s%s", output, &stderr)
	return string(output)
}

// objects renders a chart and decodes it strictly. The keys are "Kind/name".
func objects(t *testing.T, program string, sample samples.Chart, values string) map[string]runtime.Object {
	t.Helper()
	types := runtime.NewScheme()
	require.NoError(t, scheme.AddToScheme(types))
	require.NoError(t, apiextensionsv1.AddToScheme(types))
	decoder := serializer.NewCodecFactory(types, serializer.EnableStrict).UniversalDeserializer()

	found := map[string]runtime.Object{}
	output := helm(t, program, sample, values, "template", "--include-crds", "cloudpilot")
	for document := range strings.SplitSeq(output, "\n---\n") {
		object, kind, err := decoder.Decode([]byte(document), nil, nil)
		require.NoError(t, err, document)
		name, err := meta.NewAccessor().Name(object)
		require.NoError(t, err)
		found[kind.Kind+"/"+name] = object
	}
	return found
}

func get[T runtime.Object](t *testing.T, found map[string]runtime.Object, key string) T {
	t.Helper()
	object, ok := found[key].(T)
	require.True(t, ok, "%s was not rendered", key)
	return object
}

func TestBothHelmMajorsAcceptEveryChart(t *testing.T) {
	t.Parallel()
	for _, release := range releases(t) {
		for _, sample := range release.Charts {
			t.Run(sample.Name+"-"+sample.Version, func(t *testing.T) {
				t.Parallel()
				for _, program := range []string{"helm3", "helm4"} {
					helm(t, program, sample, named, "lint", "--strict")
					deployment := get[*appsv1.Deployment](t, objects(t, program, sample, named), "Deployment/cloudpilot-"+sample.Name)
					assert.Equal(t, sample.Version, deployment.Spec.Template.Labels["app.kubernetes.io/version"])
				}
			})
		}
	}
}

func TestImagesMoveButTheWorkloadControllerStaysPinned(t *testing.T) {
	t.Parallel()
	const pinned = "registry.k8s.io/pause:3.10@sha256:ee6521f290b2168b6e0935a181d4cff9be1ac3f505666ef0e3c98fae8199917a"
	image := func(sample samples.Chart) string {
		deployment := get[*appsv1.Deployment](t, objects(t, "helm4", sample, named), "Deployment/cloudpilot-"+sample.Name)
		return deployment.Spec.Template.Spec.Containers[0].Image
	}
	var moving []string
	for _, release := range releases(t) {
		moving = append(moving, image(release.Charts["aws"]))
		assert.Equal(t, pinned, image(release.Charts["workloadAutoscaler"]))
	}
	assert.Equal(t, []string{"registry.k8s.io/pause:3.7", "registry.k8s.io/pause:3.8", "registry.k8s.io/pause:3.9", pinned}, moving)
}

func TestAwkwardTextArrivesUnchanged(t *testing.T) {
	t.Parallel()
	const (
		text   = "dev's \"a\": #1,\n{{ fail }} \\"
		values = `
podAnnotations: {note: &text "dev's \"a\": #1,\n{{ fail }} \\"}
settings: {clusterName: *text}
controller: {settings: {clusterName: *text}}
`
	)
	charts := newest(t)
	for _, key := range []string{"aws", "azure", "gcp"} {
		pod := get[*appsv1.Deployment](t, objects(t, "helm3", charts[key], values), "Deployment/cloudpilot-"+charts[key].Name).Spec.Template
		assert.Equal(t, text, pod.Annotations["note"], key)
		assert.Contains(t, pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "CLUSTER_NAME", Value: text}, key)
	}
}

func TestWorkloadAutoscaler(t *testing.T) {
	t.Parallel()
	sample := newest(t)["workloadAutoscaler"]
	const agent, metrics = "DaemonSet/cloudpilot-node-agent", "StatefulSet/cloudpilot-victoria-metrics"
	hostPaths := func(pod corev1.PodSpec) (paths []string) {
		for _, volume := range pod.Volumes {
			paths = append(paths, volume.HostPath.Path)
		}
		return paths
	}

	t.Run("Defaults", func(t *testing.T) {
		t.Parallel()
		found := objects(t, "helm4", sample, "")
		assert.Nil(t, get[*appsv1.StatefulSet](t, found, metrics).Spec.VolumeClaimTemplates[0].Spec.StorageClassName)
		assert.Equal(t, []string{"/sys/kernel/debug", "/sys/kernel/tracing"}, hostPaths(get[*appsv1.DaemonSet](t, found, agent).Spec.Template.Spec))
		job := get[*batchv1.Job](t, found, "Job/cloudpilot-cert-generator")
		assert.Equal(t, "post-install,post-upgrade", job.Annotations["helm.sh/hook"])
		assert.Equal(t, []string{"-v"}, job.Spec.Template.Spec.Containers[0].Args)
	})

	t.Run("KeepsFourTolerationListsApart", func(t *testing.T) {
		t.Parallel()
		found := objects(t, "helm4", sample, `
tolerations: [{key: a}]
certGenerator: {tolerations: [{key: b}]}
victoriaMetrics: {tolerations: [{key: c}]}
nodeAgent: {tolerations: [{key: d}]}
`)
		type list = []corev1.Toleration
		assert.Equal(t, list{{Key: "a"}}, get[*appsv1.Deployment](t, found, "Deployment/cloudpilot-workload-autoscaler").Spec.Template.Spec.Tolerations)
		assert.Equal(t, list{{Key: "b"}}, get[*batchv1.Job](t, found, "Job/cloudpilot-cert-generator").Spec.Template.Spec.Tolerations)
		assert.Equal(t, list{{Key: "c"}}, get[*appsv1.StatefulSet](t, found, metrics).Spec.Template.Spec.Tolerations)
		assert.Equal(t, list{{Operator: "Exists"}, {Key: "d"}}, get[*appsv1.DaemonSet](t, found, agent).Spec.Template.Spec.Tolerations)
	})

	t.Run("TurnsTracefsOff", func(t *testing.T) {
		t.Parallel()
		found := objects(t, "helm4", sample, "nodeAgent: {tracefs: {enabled: false}}\n")
		assert.Equal(t, []string{"/sys/kernel/debug"}, hostPaths(get[*appsv1.DaemonSet](t, found, agent).Spec.Template.Spec))
	})

	t.Run("TurnsNodeAgentOff", func(t *testing.T) {
		t.Parallel()
		assert.NotContains(t, objects(t, "helm4", sample, "nodeAgent: {enable: false}\n"), agent)
	})
}
