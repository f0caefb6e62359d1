package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

const (
	chartRelease  = "cloudpilot-console"
	chartRequired = "--set=image.repository=registry.example.com:5000/console,image.tag=v1,publicURL=https://console.example.com," +
		"database.secretName=console,adminKey.secretName=console"
	chartOptional = `
oidc:
  issuer: https://127.0.0.1:1
  clientID: console
  clientSecret: {secretName: console}
  roles: {platform: admin, "cn=dev ops": viewer}
  grants: [{domain: example.com, role: editor, selector: "env=dev,!legacy"}]
  groupsClaim: teams
  scopes: [email, teams]
encryptionKey: {secretName: console}
tls: {secretName: console}
profiles: {configMapName: profiles}
trustedProxies: [10.0.0.0/8, "fd00::/8"]
samples: true
logLevel: debug
ingress: {enabled: true, className: edge, tlsSecretName: edge}
imagePullSecrets: [{name: registry}]
nodeSelector: {example.com/pool: platform}
tolerations: [` + installDedicated + `]
podAnnotations: {prometheus.io/scrape: "true"}
podLabels: {team: platform}
extraEnv: [{name: PGAPPNAME, value: console}]
extraVolumes: [{name: authority, secret: {secretName: console}}]
extraVolumeMounts: [{name: authority, mountPath: /authority}]
serviceAccount: {create: true, annotations: {iam.gke.io/gcp-service-account: console@example.com}}
podSecurityContext: {runAsUser: null, runAsGroup: null, fsGroup: null}
extraInitContainers:
  - name: proxy
    image: registry.example.com/proxy:v1
    restartPolicy: Always
    volumeMounts: [{name: authority, mountPath: /authority}]
    securityContext: &restricted {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
extraContainers: [{name: exporter, image: registry.example.com/exporter:v1, securityContext: *restricted}]
`
)

// consoleChart returns a copy, since go test's cache does not see what helm reads.
func consoleChart(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "deploy/chart"))))
	return dir
}

// prepareForChart makes a restricted namespace with what the values name. It returns a client that trusts the certificate.
func prepareForChart(t *testing.T, s *scene) *http.Client {
	t.Helper()
	// The standard library's test server lends its certificate.
	lender := httptest.NewTLSServer(nil)
	t.Cleanup(lender.Close)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)

	core, create := s.cluster.Client.CoreV1(), metav1.CreateOptions{}
	_, err = core.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: namespace, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, create)
	require.NoError(t, err)
	_, err = core.Secrets(namespace).Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "console"}, StringData: map[string]string{
		"database-url": pgtest.EmptyURL(t), "admin-key": apptest.AdminKey, "oidc-client-secret": "a-secret",
		"encryption-key": strings.Repeat("A", 43),
		"tls.crt":        string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		"tls.key":        string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}}, create)
	require.NoError(t, err)
	_, err = core.ConfigMaps(namespace).Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "profiles"}, Data: map[string]string{"ours.yaml": "extends: karpenter"},
	}, create)
	require.NoError(t, err)
	return lender.Client()
}

// servedPods returns the ready pods that the Service selects.
func servedPods(t *testing.T, s *scene) (ready []corev1.Pod) {
	t.Helper()
	core := s.cluster.Client.CoreV1()
	service, err := core.Services(namespace).Get(t.Context(), chartRelease, metav1.GetOptions{})
	require.NoError(t, err)
	pods, err := core.Pods(namespace).List(t.Context(), metav1.ListOptions{
		LabelSelector: metav1.FormatLabelSelector(metav1.SetAsLabelSelector(service.Spec.Selector)),
	})
	require.NoError(t, err)
	for _, pod := range pods.Items {
		if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].Ready {
			require.Equal(t, pod.Spec.Containers[0].Ports[0].Name, service.Spec.Ports[0].TargetPort.String())
			ready = append(ready, pod)
		}
	}
	return ready
}

// podVariables does a kubelet's part: it reads the pod's Secrets, and writes its volumes where the variables then point.
func podVariables(t *testing.T, s *scene, pod corev1.Pod) map[string]string {
	t.Helper()
	core, root := s.cluster.Client.CoreV1(), t.TempDir()
	secret := func(name string) map[string]string {
		found, err := core.Secrets(namespace).Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		data := map[string]string{}
		for key, value := range found.Data {
			data[key] = string(value)
		}
		return data
	}
	volumes := map[string]map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		require.Nil(t, volume.Projected, "the pod has a service account's token")
		if volume.Secret != nil {
			volumes[volume.Name] = secret(volume.Secret.SecretName)
			continue
		}
		found, err := core.ConfigMaps(namespace).Get(t.Context(), volume.ConfigMap.Name, metav1.GetOptions{})
		require.NoError(t, err)
		volumes[volume.Name] = found.Data
	}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		require.NoError(t, os.MkdirAll(root+mount.MountPath, 0o700))
		for name, content := range volumes[mount.Name] {
			require.NoError(t, os.WriteFile(filepath.Join(root, mount.MountPath, name), []byte(content), 0o600))
		}
	}
	variables := map[string]string{}
	for _, variable := range pod.Spec.Containers[0].Env {
		switch {
		case variable.ValueFrom != nil:
			from := variable.ValueFrom.SecretKeyRef
			variables[variable.Name] = secret(from.Name)[from.Key]
			require.NotEmpty(t, variables[variable.Name], variable.Name)
		case strings.HasPrefix(variable.Value, "/"):
			variables[variable.Name] = root + variable.Value
		default:
			variables[variable.Name] = variable.Value
		}
	}
	return variables
}

// requirePodServes starts the real binary as the pod says, since the lab runs no container, and makes the pod's probes.
func requirePodServes(t *testing.T, s *scene, pod corev1.Pod, client *http.Client) (variables map[string]string) {
	t.Helper()
	container, variables := pod.Spec.Containers[0], podVariables(t, s, pod)
	require.True(t, *container.SecurityContext.ReadOnlyRootFilesystem)
	require.Equal(t, fmt.Sprintf(":%d", container.Ports[0].ContainerPort), variables["CONSOLE_LISTEN"])
	requireKnownVariables(t, variables)
	address, welcome := serveBinary(t, container.Args, variables)
	require.Contains(t, welcome, "is at https://console.example.com\nAdmin key: the one in CONSOLE_ADMIN_KEY")
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		require.Equal(t, container.Ports[0].Name, probe.HTTPGet.Port.String())
		// A page would be 200 too, after its redirect to the sign-in.
		require.Contains(t, fetch(t, client, strings.ToLower(string(probe.HTTPGet.Scheme))+"://"+address+probe.HTTPGet.Path), `"code":200`)
	}
	return variables
}

func TestChartRunsTwoRestrictedReplicas(t *testing.T) {
	t.Parallel()
	t.Run("WithWhatIsRequired", func(t *testing.T) {
		t.Parallel()
		s := newScene(t, setup{helm: "helm3", nodes: []lab.Node{{Name: "first"}, {Name: "second"}}})
		client := prepareForChart(t, s)
		require.Contains(t, s.tool("helm", "install", chartRelease, consoleChart(t), chartRequired, "--wait", "--timeout=2m"), "There is no Ingress")

		pods := servedPods(t, s)
		require.Len(t, pods, 2)
		require.NotEqual(t, pods[0].Spec.NodeName, pods[1].Spec.NodeName)
		require.Equal(t, "registry.example.com:5000/console:v1", pods[0].Spec.Containers[0].Image)
		require.Equal(t, "default", pods[0].Spec.ServiceAccountName)
		require.Equal(t, new(int64(65532)), pods[0].Spec.SecurityContext.RunAsUser)
		requirePodServes(t, s, pods[0], client)
		s.tool("kubectl", "wait", "poddisruptionbudget/"+chartRelease, "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout=2m")

		_, err := s.cluster.Client.CoreV1().Pods(namespace).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "plain"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "plain", Image: "plain"}}},
		}, metav1.CreateOptions{})
		require.ErrorContains(t, err, `violates PodSecurity "restricted`, "the namespace enforces nothing")
	})
	t.Run("WithEveryOption", func(t *testing.T) {
		t.Parallel()
		s := newScene(t, setup{helm: "helm4"})
		client := prepareForChart(t, s)
		require.NoError(t, os.WriteFile(filepath.Join(s.home, "values.yaml"), []byte(chartOptional), 0o600))
		s.tool("helm", "install", chartRelease, consoleChart(t), chartRequired, "--values=values.yaml", "--wait", "--timeout=2m")

		pods := servedPods(t, s)
		require.Len(t, pods, 2)
		require.ElementsMatch(t, []string{"platform-a", "platform-b"}, []string{pods[0].Spec.NodeName, pods[1].Spec.NodeName})
		variables := requirePodServes(t, s, pods[0], client)
		require.Subset(t, variables, map[string]string{
			"CONSOLE_OIDC_ROLES": "cn=dev ops=viewer,platform=admin", "CONSOLE_OIDC_SCOPES": "email teams", "CONSOLE_OIDC_CLIENT_SECRET": "a-secret",
			"CONSOLE_OIDC_GRANTS":     `[{"domain":"example.com","role":"editor","selector":"env=dev,!legacy"}]`,
			"CONSOLE_ENCRYPTION_KEY":  strings.Repeat("A", 43),
			"CONSOLE_TRUSTED_PROXIES": "10.0.0.0/8,fd00::/8", "CONSOLE_SAMPLES": "true", "PGAPPNAME": "console",
		})
		require.FileExists(t, filepath.Join(variables["CONSOLE_PROFILE_DIR"], "ours.yaml"))

		spec := pods[0].Spec
		require.Equal(t, []string{"proxy", "console", "exporter"},
			[]string{spec.InitContainers[0].Name, spec.Containers[0].Name, spec.Containers[1].Name})
		require.Equal(t, new(corev1.ContainerRestartPolicyAlways), spec.InitContainers[0].RestartPolicy)
		require.Equal(t, &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}, spec.SecurityContext)
		accounts := s.cluster.Client.CoreV1().ServiceAccounts(namespace)
		account, err := accounts.Get(t.Context(), spec.ServiceAccountName, metav1.GetOptions{})
		require.NoError(t, err)
		require.Equal(t, "console@example.com", account.Annotations["iam.gke.io/gcp-service-account"])

		ingress, err := s.cluster.Client.NetworkingV1().Ingresses(namespace).Get(t.Context(), chartRelease, metav1.GetOptions{})
		require.NoError(t, err)
		rule := ingress.Spec.Rules[0]
		backend := rule.HTTP.Paths[0].Backend.Service
		require.Equal(t, []string{"console.example.com", chartRelease, "https"}, []string{rule.Host, backend.Name, backend.Port.Name})
		require.Subset(t, ingress.Annotations, map[string]string{
			"nginx.ingress.kubernetes.io/proxy-body-size": "32m", "nginx.ingress.kubernetes.io/backend-protocol": "HTTPS",
		})
	})
}

func TestChartRefusesBadValuesByName(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		chart := consoleChart(t)
		refuses := func(arguments []string, words ...string) {
			t.Helper()
			cmd := exec.CommandContext(t.Context(), testtool.Path(t, helm), append([]string{"template", chart}, arguments...)...)
			cmd.Env = []string{"HOME=" + t.TempDir()}
			output, err := cmd.CombinedOutput()
			require.Error(t, err, arguments)
			for _, word := range words {
				require.Contains(t, string(output), word)
			}
		}
		refuses(nil, "Set image.repository", "Set image.tag", "Set publicURL", "Set database.secretName", "Set adminKey.secretName")
		refuses([]string{chartRequired, "--set=replicaCount=3,database.url=x,logLevel=loud,trustedProxies={10.0.0.1},oidc.roles.sre=root,image.repository=console:v1"},
			"'replicaCount' not allowed", "'url' not allowed", "/logLevel", "/trustedProxies/0", "/oidc/roles/sre", "/image/repository")
		refuses([]string{chartRequired, "--set=publicURL=http://localhost.example.com,oidc.clientID=console,extraEnv[0].name=CONSOLE_LISTEN"},
			"must be HTTPS unless it is loopback", "Single sign-on needs all of", "Remove CONSOLE_LISTEN from extraEnv")
		refuses([]string{chartRequired, "--set=publicURL=https://example.com/console,ingress.enabled=true"}, "have no path")
		refuses([]string{chartRequired, "--set=serviceAccount.name=Console,serviceAccount.token=true",
			"--set=extraContainers[0].name=proxy"},
			"/serviceAccount/name", "'token' not allowed", "/extraContainers/0")
		refuses([]string{chartRequired, "--kube-version=1.28.0", "--set=serviceAccount.annotations.a=b",
			`--set-json=extraInitContainers=[{"name": "console", "image": "proxy", "restartPolicy": "Always"}]`},
			"need serviceAccount.create", "Two containers are named console", "needs Kubernetes 1.29")
	})
}

func TestChartUsesOrMakesAServiceAccount(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		chart := consoleChart(t)
		render := func(values string) string {
			cmd := exec.CommandContext(t.Context(), testtool.Path(t, helm),
				"template", chart, chartRequired, "--set="+values)
			cmd.Env = []string{"HOME=" + t.TempDir()}
			output, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", output)
			return string(output)
		}
		existing := render("serviceAccount.name=ours,serviceAccount.automountToken=true")
		require.Regexp(t, `(?s)serviceAccountName: "ours".*automountServiceAccountToken: true`, existing)
		require.NotContains(t, existing, "kind: ServiceAccount")
		require.Regexp(t, `(?s)kind: ServiceAccount\nmetadata:\n  name: "ours".*serviceAccountName: "ours"`,
			render("serviceAccount.name=ours,serviceAccount.create=true"))
		require.NotRegexp(t, "serviceAccountName|65532",
			render("serviceAccount=null,podSecurityContext=null,extraContainers=null"))
	})
}
