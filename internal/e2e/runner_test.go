package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

func TestHelm3AndHelm4CanEachUpgradeWhatTheRunnerInstalled(t *testing.T) {
	onBothHelms(t, func(t *testing.T, helm string) {
		s := newScene(t, setup{helm: helm})
		s.save(object{"targetRelease": "0.8.1", "preRunCommand": naValues("logLevel: debug")})
		s.run(installNA).succeeds()
		s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=").succeeds()

		s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.9.0", "aws"), "0.19.0", "--reuse-values", "--set", "replicas=1,logLevel=error")

		require.Equal(t, "1", s.liveField(optimizerDeployment, ".spec.replicas"))
		require.Equal(t, "aws-optimizer-0.19.0 deployed", s.history(naRelease)[2])
		s.save(object{"targetRelease": nil})
		s.run(upgrade).succeeds("Reapply Node Autoscaler 0.19.0")
		require.Equal(t, "2", s.liveField(optimizerDeployment, ".spec.replicas"))
	})
}

func TestValuesFromAFileGetTheFindingsOfASave(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	const misspelt = "# Ours.\nnodeSelecter: {example.com/pool: hunter2}\n"
	saved := apptest.Data[api.Check](s.console.Call(http.MethodPost, "/clusters/"+s.id+"/setting/check", object{"preRunCommand": naValues(misspelt)})).Findings
	require.Len(t, saved, 1)
	s.save(object{"preRunCommand": `export CLOUDPILOT_NA_HELM_VALUES="$(cat values.yaml)"`})

	commandHomeFile(s, "values.yaml", "controller:\n  resources: {}\n  resources: {limits: {cpu: 1}}\n")
	s.unchangedBy(func() { s.run(installNA).fails("line 3", "duplicate key resources", "Nothing was changed") })

	commandHomeFile(s, "values.yaml", misspelt)
	s.run(installNA).succeeds("warning: CLOUDPILOT_NA_HELM_VALUES, line 2, column 1: " + saved[0].Message).omits("hunter2")
}

func TestValuesAndManifestsNeverReachTheConsole(t *testing.T) {
	t.Parallel()
	sent := &process{}
	s := newScene(t, setup{console: apptest.Config{Wrap: func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Body = io.NopCloser(io.TeeReader(r.Body, sent))
			console.ServeHTTP(w, r)
		})
	}}})
	const secret = "s3cr3t-w0rd"

	s.run(installNA, "CLOUDPILOT_NA_HELM_VALUES={podAnnotations: {a: "+secret+"}, unknown: "+secret+"}").succeeds()
	s.run(upgrade, planOnly).succeeds(" a: " + secret)
	s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=dnsPolicy: "+secret).fails("Kubernetes refuses")

	require.Contains(t, sent.printed(), "platform-a")
	require.NotContains(t, sent.printed(), secret)
	require.NotContains(t, sent.printed(), "apiVersion")
}

// editedKubeconfig writes a changed copy of the scene's, and returns its path.
func (s *scene) editedKubeconfig(edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) string {
	s.tb.Helper()
	config, err := clientcmd.LoadFromFile(s.cluster.Kubeconfig)
	require.NoError(s.tb, err)
	current := config.Contexts[config.CurrentContext]
	edit(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	path := filepath.Join(s.tb.TempDir(), "kubeconfig")
	require.NoError(s.tb, clientcmd.WriteToFile(*config, path))
	return path
}

func TestReplacingTheKubeconfigInMidRunDoesNotRedirectIt(t *testing.T) {
	t.Parallel()
	var strays atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	t.Cleanup(elsewhere.Close)
	var first, second atomic.Pointer[string]
	s := newScene(t, setup{console: apptest.Config{Wrap: func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/installer/plan") {
				assert.NoError(t, os.Rename(*second.Load(), *first.Load()))
			}
			console.ServeHTTP(w, r)
		})
	}}})
	first.Store(new(s.editedKubeconfig(func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {})))
	second.Store(new(s.editedKubeconfig(func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { cluster.Server = elsewhere.URL })))

	s.run(installWA, "KUBECONFIG="+*first.Load()).succeeds()

	require.NoFileExists(t, *second.Load())
	require.Zero(t, strays.Load())
	require.Equal(t, []string{"workload-autoscaler-0.5.0 deployed"}, s.history(waRelease))
}

func TestCredentialPluginGetsPreRunsVariablesAndNotTheToken(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	kubeconfig := s.editedKubeconfig(func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		credential, err := json.Marshal(object{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": object{
			"token": user.Token, "clientCertificateData": string(user.ClientCertificateData), "clientKeyData": string(user.ClientKeyData),
		}})
		require.NoError(t, err)
		plugin := `#!/bin/sh
echo "$CLOUD_PROFILE ${CLOUDPILOT_TOKEN:-and no token}" >>hooks.log
cat ` + shell.Quote(commandHomeFile(s, "credential.json", string(credential)))
		require.NoError(t, os.WriteFile(filepath.Join(s.bin, "cloud-login"), []byte(plugin), 0o700))
		*user = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "cloud-login", InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		}}
	})
	s.save(object{"preRunCommand": "export CLOUD_PROFILE=prod"})

	s.run(installNA, "KUBECONFIG="+kubeconfig).succeeds()

	require.Equal(t, "prod and no token\n", s.hooksThatRan(), "the plugin is asked once")
}

func TestConsoleIsReachedThroughTheProxyThatCurlUses(t *testing.T) {
	t.Parallel()
	// Nothing listens at the console's public address. Its own server takes a proxy's requests too.
	unused := httptest.NewServer(nil)
	unused.Close()
	s := newScene(t, setup{console: apptest.Config{Options: func(options *app.Options) { options.PublicURL = unused.URL }}})

	s.run(installNA, planOnly).fails("could not be downloaded")
	s.run(installNA, planOnly, "http_proxy="+s.console.Server.URL).succeeds("This was a plan")
}

func TestLongWaitOnATerminalShowsWhatItIsFor(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.cluster.SetOutcome(func(*corev1.Pod) lab.Outcome { return lab.Hold })
	commandHomeFile(s, "install.sh", s.command(installNA))
	term := openTerminal(s, "bash", "--norc", "--noprofile", "-i")

	term.press("bash install.sh\n")
	term.await("s for Deployment cloudpilot-aws-optimizer (0 of 2 pods ready)")
	s.cluster.SetOutcome(nil)

	term.await("Done: ")
	require.NotContains(t, s.console.Call(http.MethodGet, "/clusters/"+s.id+"/runs", nil).Body, "Waiting")
}
