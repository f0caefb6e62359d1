package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/deploy"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const required = "image.repository=example.com/console,image.tag=v1,consoleURL=https://console.example.com,"

func render(t *testing.T, template, set string) (string, error) {
	t.Helper()
	archive, err := deploy.AgentChart()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "agent.tgz")
	require.NoError(t, os.WriteFile(path, archive, 0o600))
	helm := exec.CommandContext(t.Context(), testtool.Path(t, "helm4"),
		"template", "agent", path, "--show-only", "templates/"+template, "--set", set)
	helm.Env = []string{"HOME=" + t.TempDir()}
	output, err := helm.CombinedOutput()
	return string(output), err
}

func TestAgentChartRefusesWhatCouldNotWork(t *testing.T) {
	t.Parallel()
	for set, want := range map[string]string{
		"apply=false": "Set image.repository",
		required + "consoleURL=http://example.com":       "consoleURL must be HTTPS",
		required + "interval=500ms":                      "interval",
		required + "aply=true":                           "aply",
		required + "extraEnv[0].name=CLOUDPILOT_TIMEOUT": "Remove CLOUDPILOT_TIMEOUT from extraEnv",
	} {
		output, err := render(t, "deployment.yaml", set)
		require.Error(t, err, set)
		require.Contains(t, output, want)
	}
}

func TestAgentChartPassesOnItsOptionalValues(t *testing.T) {
	t.Parallel()
	output, err := render(t, "deployment.yaml", required+"caBundle.configMapName=authority,proxy.url=http://proxy:3128,"+
		"proxy.noProxy={.internal},extraEnv[0].name=TEAM,extraEnv[0].value=a")
	require.NoError(t, err, output)
	var deployment appsv1.Deployment
	require.NoError(t, yaml.UnmarshalStrict([]byte(output), &deployment))
	pod := deployment.Spec.Template.Spec
	bundle := pod.Containers[0].VolumeMounts[0].MountPath + "/" + pod.Volumes[0].ConfigMap.Items[0].Path
	require.Subset(t, pod.Containers[0].Env, []corev1.EnvVar{
		{Name: "SSL_CERT_FILE", Value: bundle}, {Name: "HTTPS_PROXY", Value: "http://proxy:3128"},
		{Name: "NO_PROXY", Value: "$(KUBERNETES_SERVICE_HOST),.internal"}, {Name: "TEAM", Value: "a"},
	})

	output, err = render(t, "rbac.yaml",
		required+"extraKinds.clusterWide[0].apiGroups={example.com},extraKinds.clusterWide[0].resources={widgets}")
	require.NoError(t, err, output)
	require.Contains(t, output, `{"apiGroups":["example.com"],"resources":["widgets"],"verbs":["get","list"]}`)
}
