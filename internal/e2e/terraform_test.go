package e2e

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// rewrittenLines are the kinds of line that the provider edits in the NA and upgrade commands, blind to quotes and here-documents.
var rewrittenLines = []struct {
	pattern *regexp.Regexp
	becomes string
}{
	{regexp.MustCompile(`(?m)^([ \t]*)(export[ \t]+)?(AWS_(DEFAULT_)?PROFILE|AWS_ACCESS_KEY_ID|AWS_SECRET_ACCESS_KEY|AWS_SESSION_TOKEN|AWS_ROLE_ARN|AWS_WEB_IDENTITY_TOKEN_FILE|CUSTOM_NODE_ROLE)=\S*[ \t]*`), "$1"},
	{regexp.MustCompile(`(?m)^([ \t]*unset([ \t]+[A-Z_][A-Z\d_]*)+)[ \t]*;[ \t]*`), "$1 "},
	{regexp.MustCompile(`(?m)^([ \t]*(export[ \t]+)?[A-Z_][A-Z\d_]*=("[^"\n]*"|'[^'\n]*'|[^\s;]+))[ \t]+`), "$1 "},
	{regexp.MustCompile(`(?m)^([ \t]*aws[ \t].*)--profile[= \t]\S+`), "$1"},
}

func rewriteLines(text string) string {
	for _, kind := range rewrittenLines {
		text = kind.pattern.ReplaceAllString(text, kind.becomes)
	}
	return text
}

func TestStandInRewritesWhatTheProviderDoes(t *testing.T) {
	t.Parallel()
	require.Equal(t, "  \nunset A B echo\nexport V=$'a:\\n b: 1'\naws s3 ls \nlower=1   x\n",
		rewriteLines("  export AWS_PROFILE=dev\nunset A B; echo\nexport V=$'a:\\n    b: 1'\naws s3 ls --profile dev\nlower=1   x\n"))
}

// standInForClouds puts an aws and a gcloud that reach nothing on the terminal's PATH.
func (s *scene) standInForClouds() {
	s.tb.Helper()
	text, err := os.ReadFile("testdata/terraform/cloud.sh")
	require.NoError(s.tb, err)
	for _, name := range []string{"aws", "gcloud"} {
		require.NoError(s.tb, os.WriteFile(filepath.Join(s.bin, name), text, 0o700))
	}
}

// forgetRecord leaves the console without the scene's record. The ID stays, being the one that the provider computes.
func (s *scene) forgetRecord() {
	s.tb.Helper()
	s.console.Call(http.MethodDelete, "/clusters/"+s.id, nil).Expect(http.StatusOK)
}

// saveAsProvider posts settings with the header by which the provider names itself.
func (s *scene) saveAsProvider(settings object) apptest.Reply {
	s.tb.Helper()
	body, err := json.Marshal(settings)
	require.NoError(s.tb, err)
	address := s.console.Server.URL + api.BasePath + "/clusters/" + s.id + "/setting"
	request, err := http.NewRequestWithContext(s.tb.Context(), http.MethodPost, address, bytes.NewReader(body))
	require.NoError(s.tb, err)
	request.Header.Set("X-API-KEY", s.console.Key)
	request.Header.Set("X-CloudPilot-Client", "terraform-provider-cloudpilotai")
	return s.console.Do(request)
}

func TestProvidersOrderOfCalls(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.standInForClouds()
	s.forgetRecord()
	summary := "/costs/clusters/" + s.id + "/summary"
	na, wa := "/rebalance/clusters/"+s.id+"/configuration", "/workloadautoscaler/clusters/"+s.id+"/configuration"
	read := func(path string) object { return apptest.Data[object](s.console.Call(http.MethodGet, path, nil)) }
	post := func(path string, body object) { s.console.Call(http.MethodPost, path, body).Expect(http.StatusOK) }
	const droppedLine = "export AWS_PROFILE=from-pre-run"
	run := func(route string, env ...string) {
		text := s.command(route)
		require.Equal(t, strings.Replace(text, droppedLine, "", 1), rewriteLines(text), "a line of the console's own was rewritten")
		s.paste(rewriteLines(text), env...).succeeds().omits(commandTokenStart)
	}

	s.console.Call(http.MethodGet, summary, nil).Expect(http.StatusNotFound)
	run("/agent/sh?provider=aws&cluster_name=demo&disable_workload_uploading=false")
	planned := read(summary)
	require.Nil(t, read(na)["lastComponentsActiveTime"])
	run(installNA + "?provider=aws")
	require.NotNil(t, read(na)["lastComponentsActiveTime"])
	require.Equal(t, planned, read(summary))

	s.save(object{"upgradeOnChange": true})
	configured := object{
		"preRunCommand":  droppedLine + "\n" + naValues("logLevel: debug") + waValues("logLevel: error"),
		"postRunCommand": `echo "$AWS_PROFILE" >>hooks.log`,
	}
	s.saveAsProvider(configured).Expect(http.StatusOK)
	require.Equal(t, true, read(summary)["needUpgrade"])
	run(upgrade+"?provider=aws", "AWS_PROFILE=from-terraform")
	s.saveAsProvider(configured).Expect(http.StatusOK)
	require.Equal(t, planned, read(summary))
	require.Equal(t, "debug", s.values(naRelease)["logLevel"])
	require.Equal(t, "from-terraform\n", s.hooksThatRan())

	require.Equal(t, false, read(wa)["workloadAutoscalerInstalled"])
	run("/workloadautoscaler/sh", "ENABLE_NODE_AGENT=false", "STORAGE_CLASS=standard")
	post(wa, object{"enableWorkloadAutoscaler": true})
	require.Equal(t, true, read(wa)["workloadAutoscalerInstalled"])
	require.Equal(t, object{"logLevel": "error", "nodeAgent": object{"enable": false}, "victoriaMetrics": object{"storageClass": "standard"}}, s.values(waRelease))
	require.Equal(t, planned, read(summary))

	// A destroy fetches no command: the provider removes the releases itself.
	post(wa, object{"enableWorkloadAutoscaler": false, "workloadAutoscalerInstalled": false})
	require.Equal(t, false, read(wa)["workloadAutoscalerInstalled"])
	post(na, object{"enable": false, "rebalanceType": "", "state": "", "message": "", "lastComponentsActiveTime": nil})
	s.forgetRecord()
	s.console.Call(http.MethodGet, summary, nil).Expect(http.StatusNotFound)
}

// workspace is a scene whose terminal has Terraform, the real provider and a configuration.
type workspace struct {
	*scene
	// provider is the console's word for the cloud, and resource the cluster's address in Terraform.
	provider, resource string
	variables          object
}

// onBothClouds runs a test with the real provider, on a console that has release 1.0.0 and a record with no settings.
func onBothClouds(t *testing.T, test func(t *testing.T, w *workspace)) {
	binary := os.Getenv("TERRAFORM_PROVIDER")
	if binary == "" {
		t.Skip("optional: set TERRAFORM_PROVIDER to the absolute path of a terraform-provider-cloudpilotai binary")
	}
	require.True(t, filepath.IsAbs(binary), "TERRAFORM_PROVIDER must be an absolute path")
	require.FileExists(t, binary)
	testtool.Path(t, "terraform")
	testtool.Path(t, "jq") // Without it, the provider's destroy waits for ever.
	t.Parallel()
	for service, provider := range map[string]string{"eks": "aws", "gke": "gcp"} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			test(t, newWorkspace(t, binary, service, provider))
		})
	}
}

func newWorkspace(t *testing.T, binary, service, provider string) *workspace {
	t.Helper()
	s := newScene(t, setup{provider: provider, console: apptest.Config{TLS: true, Options: func(options *app.Options) { options.Samples = false }}})
	s.standInForClouds()
	s.cluster.AddStorageClass(t, "metrics", storagev1.VolumeBindingWaitForFirstConsumer, false)
	if provider == "gcp" {
		s.forgetRecord()
		s.id = apptest.Data[api.Cluster](s.console.Call(http.MethodPost, "/clusters", object{
			"clusterName": "demo", "cloudProvider": provider, "region": "region-1", "projectID": "demo-project",
			"accountID": s.liveField("namespace/kube-system", ".metadata.uid"),
		})).ClusterID
	}
	w := &workspace{scene: s, provider: provider, resource: "cloudpilotai_" + service + "_cluster.demo", variables: object{
		"console_url": s.console.Server.URL, "console_key": *s.console.NewKey("operator", "").Key,
	}}
	for _, name := range []string{"common.tf", service + ".tf"} {
		text, err := os.ReadFile(filepath.Join("testdata/terraform", name))
		require.NoError(t, err)
		w.write(name, text)
	}
	require.NoError(t, os.Symlink(binary, filepath.Join(s.bin, "terraform-provider-cloudpilotai")))
	w.write(".terraformrc", fmt.Appendf(nil, "provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", "cloudpilot-ai/cloudpilotai", s.bin))
	w.write("console.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.console.Server.Certificate().Raw}))
	w.publish("1.0.0", "0.8.1")
	return w
}

func (w *workspace) write(name string, content []byte) {
	w.tb.Helper()
	require.NoError(w.tb, os.WriteFile(filepath.Join(w.home, name), content, 0o600))
}

// publish makes a release from the charts of a sample one.
func (w *workspace) publish(version, sample string) {
	w.tb.Helper()
	charts := object{}
	for _, slot := range []string{w.provider, "workloadAutoscaler"} {
		chart := sampleToUpgrade(w.tb, sample, slot)
		charts[slot] = object{"repository": repotest.HTTP(w.tb, "", "", chart.Archive), "name": chart.Name, "version": chart.Version}
	}
	w.console.Call(http.MethodPut, "/releases/"+version, object{"charts": charts}).Expect(http.StatusOK)
}

// terraform has no KUBECONFIG, so that every command depends on the one that the provider hands it.
func (w *workspace) terraform(arguments string, env ...string) result {
	w.tb.Helper()
	variables, err := json.Marshal(w.variables)
	require.NoError(w.tb, err)
	w.write("terraform.tfvars.json", variables)
	w.tb.Logf("terraform %s", arguments)
	ended := w.paste("unset KUBECONFIG; terraform "+arguments, append(env,
		"CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color", "SSL_CERT_FILE="+filepath.Join(w.home, "console.pem"), "LAB_KUBECONFIG="+w.cluster.Kubeconfig)...)
	ended.output = strings.Join(strings.Fields(ended.output), " ") // Terraform wraps its messages.
	return ended
}

func (w *workspace) apply(env ...string) result {
	w.tb.Helper()
	return w.terraform("apply -auto-approve", env...)
}

func (w *workspace) plansNothing() {
	w.tb.Helper()
	w.terraform("plan -detailed-exitcode").succeeds("No changes")
}

// dataSourcesShow expects both components at a release, with nothing to upgrade.
func (w *workspace) dataSourcesShow(release string) {
	w.tb.Helper()
	var seen object
	require.NoError(w.tb, json.Unmarshal([]byte(w.terraform("output -json seen").succeeds().output), &seen))
	require.Equal(w.tb, object{
		"id": w.id, "provider": w.provider, "status": "online", "installed": release, "target": release, "upgrade": false, "rebalance": true, "wa": true,
	}, seen)
}

// label configures a Pre Run that puts a word in the values of both releases, and returns it.
func (w *workspace) label(word string) string {
	values := "podAnnotations:\n  edition: " + word
	text := "# Café\t${HOME} \r\n" + naValues(values) + waValues(values) + "\n  \n"
	w.variables["pre_run"] = text
	return text
}

// labels returns those of NA and WA.
func (w *workspace) labels() []any {
	w.tb.Helper()
	return []any{dig(w.values(naRelease), "podAnnotations", "edition"), dig(w.values(waRelease), "podAnnotations", "edition")}
}

func TestRealProviderFromApplyToDestroy(t *testing.T) {
	onBothClouds(t, func(t *testing.T, w *workspace) {
		w.label("first")
		w.apply("CLOUDPILOT_NA_HELM_VALUES={nodeSelector: {pool: absent}, controller: {nodeSelector: {pool: absent}}}").fails("This cluster has no Pre Run yet", "pre-run save "+w.id)

		t.Log("The first apply makes the record.")
		w.forgetRecord()
		w.apply().succeeds("2 added")
		w.dataSourcesShow("1.0.0")
		require.Equal(t, []any{nil, "first"}, w.labels(), "NA is installed before Pre Run is saved, and WA after")
		require.Equal(t, "metrics", storageClassOfClaim(w.scene))
		w.plansNothing()

		t.Log("A new Pre Run is only stored.")
		runs, text := w.runs(), w.label("second")
		w.apply().succeeds("1 changed")
		require.Equal(t, text, w.console.Call(http.MethodGet, "/clusters/"+w.id+"/setting/pre-run", nil).Body)
		require.Equal(t, runs, w.runs())
		w.plansNothing()

		t.Log("With upgradeOnChange, what is pending is applied, and so is each edit in the apply that saves it.")
		w.save(object{"upgradeOnChange": true})
		w.variables["upgrade"] = true
		w.apply().succeeds()
		require.Equal(t, []any{"second", "second"}, w.labels())
		w.label("third")
		w.apply().succeeds()
		require.Equal(t, []any{"third", "third"}, w.labels())
		w.plansNothing()

		t.Log("A newer release is an upgrade.")
		w.publish("1.1.0", "0.9.0")
		w.apply().succeeds()
		w.dataSourcesShow("1.1.0")
		require.Contains(t, w.history(naRelease), w.provider+"-optimizer-0.19.0 deployed")
		require.Contains(t, w.history(waRelease), "workload-autoscaler-0.5.0 deployed")
		require.Equal(t, false, dig(w.values(waRelease), "nodeAgent", "enable"))
		w.plansNothing()

		t.Log("After an import, one apply settles what the console does not hold.")
		const wa = "'cloudpilotai_workload_autoscaler.wa[0]'"
		w.terraform("state rm " + w.resource + " " + wa).succeeds()
		w.terraform("import " + w.resource + " " + w.id).succeeds()
		w.terraform("import " + wa + " " + w.id).succeeds()
		w.variables["node_agent"] = true
		w.apply().succeeds("0 added", "0 destroyed")
		require.Equal(t, true, dig(w.values(waRelease, "--all"), "nodeAgent", "enable"))
		w.plansNothing()

		w.terraform("destroy -auto-approve").succeeds("2 destroyed")
		w.console.Call(http.MethodGet, "/clusters/"+w.id, nil).Expect(http.StatusNotFound)
		require.Empty(t, w.tool("kubectl", "get", "namespace", namespace, "--ignore-not-found"))
	})
}

func TestRealProviderWithARecordMadeInAdvance(t *testing.T) {
	onBothClouds(t, func(t *testing.T, w *workspace) {
		w.variables["with_wa"] = false
		w.save(object{"preRunCommand": w.label("early")})
		w.variables["pre_run"] = ""
		w.apply().fails("An empty pre_run_command would erase the Pre Run")
		w.label("early")
		w.apply().succeeds("1 added")
		require.Equal(t, "early", dig(w.values(naRelease), "podAnnotations", "edition"))
		require.False(t, w.record().PendingChanges)

		w.variables["node_pools"] = []object{{"name": "general", "nodeclass": "default"}}
		w.apply().fails("This console does not manage node pools", "kubectl")
		delete(w.variables, "node_pools")

		w.variables["pre_run"] = naValues("replicas: [")
		w.apply().fails("In preRunCommand, at line 2")

		w.save(object{"upgradeOnChange": true})
		w.label("late")
		w.apply().fails("inconsistent result", "need_upgrade")
		w.variables["upgrade"] = true
		w.apply().succeeds()
		require.Equal(t, "late", dig(w.values(naRelease), "podAnnotations", "edition"))

		w.variables["with_wa"], w.variables["policies"] = true, []object{{"name": "frugal", "evaluation_period": "1m", "history_window_cpu": "24h", "history_window_memory": "24h"}}
		w.apply().fails("This console does not manage policies")
		delete(w.variables, "policies")

		if w.provider == "gcp" {
			w.variables["with_wa"], w.variables["restore"] = false, 3
			w.apply().succeeds()
			w.terraform("destroy -auto-approve").fails("This console does not restore node groups", "skip_restore = true")
			w.variables["skip_restore"] = true
			w.apply().succeeds()
		}
		w.terraform("destroy -auto-approve").succeeds()
	})
}

func TestRealProviderOnAProtectedCluster(t *testing.T) {
	onBothClouds(t, func(t *testing.T, w *workspace) {
		w.variables["with_wa"] = false
		w.label("first")
		w.apply().succeeds("1 added")
		w.console.Call(http.MethodPut, "/approval-rules/all", object{"selector": ""}).Expect(http.StatusOK)
		second := w.console.As(*apptest.Data[api.Key](w.console.Call(http.MethodPost, "/keys", object{"name": "second", "role": "admin"})).Key)
		w.plansNothing()

		text := w.label("second")
		w.apply().fails("a second person has to approve", "pre-run save "+w.id+" FILE --propose")
		w.console.Call(http.MethodPut, "/clusters/"+w.id+"/setting/pre-run?propose=true", text).Expect(http.StatusOK)
		second.Call(http.MethodPost, "/proposals/1/approve", nil).Expect(http.StatusOK)
		w.apply().succeeds()
		w.plansNothing()

		destroyed, advice := w.terraform("destroy -auto-approve"), "clusters delete "+w.id+" --propose"
		if w.provider == "gcp" {
			destroyed.succeeds("Warning", advice)
		} else {
			destroyed.fails(advice)
			w.terraform("state rm " + w.resource).succeeds()
		}
		w.console.Call(http.MethodDelete, "/clusters/"+w.id+"?propose=true", nil).Expect(http.StatusOK)
		second.Call(http.MethodPost, "/proposals/2/approve", nil).Expect(http.StatusOK)
		w.console.Call(http.MethodGet, "/clusters/"+w.id, nil).Expect(http.StatusNotFound)
	})
}
