package e2e

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/testtool"
)

// commandTokenStart is how every token and run credential starts.
const commandTokenStart = "eyJhbGci"

func commandHomeFile(s *scene, name, content string) string {
	path := filepath.Join(s.home, name)
	require.NoError(s.tb, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// commandPath returns a PATH with the shell's basics and the given programs, and nothing else.
func commandPath(tb testing.TB, programs ...string) string {
	bin := tb.TempDir()
	for _, program := range append(programs, "bash", "sh", "cat", "mktemp", "mkdir", "chmod", "mv", "rm", "uname") {
		require.NoError(tb, os.Symlink(testtool.Path(tb, program), filepath.Join(bin, program)))
	}
	return "PATH=" + bin
}

func TestDeadCommandChangesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"postRunCommand": "echo post run ran"})
	refused := func(text string, causes ...string) {
		t.Helper()
		s.paste(text).fails(causes...).omits("post run ran", commandTokenStart)
	}
	s.unchangedBy(func() {
		refused(s.command(installNA+"?ttl=1ns"), "This command expired")

		key := s.console.NewKey("operator", s.id)
		text := apptest.Data[string](s.console.As(*key.Key).Call(http.MethodGet, strings.ReplaceAll(installNA, "{id}", s.id), nil))
		s.console.Call(http.MethodDelete, fmt.Sprint("/keys/", key.ID), nil).Expect(http.StatusOK)
		refused(text, "This command is revoked")

		text = s.command(installNA)
		refused(strings.Replace(text, "VERSION='0.19.0'", "VERSION='0.18.1'", 1), "CLOUDPILOT_REBALANCE_VERSION was edited")
		refused(strings.Replace(text, commandTokenStart, commandTokenStart+"x", 1), "The token is not valid")

		s.save(object{"preRunCommand": "true"})
		refused(text, "This command is stale", "CLOUDPILOT_ALLOW_STALE=true")
		commandHomeFile(s, ".curlrc", "fail\nverbose\n")
		refused(text, "This command is stale")
		commandHomeFile(s, ".curlrc", "")
		require.Empty(t, s.runs())

		text = s.command(installNA)
		s.console.Call(http.MethodDelete, "/clusters/"+s.id, nil).Expect(http.StatusOK)
		refused(text, "its cluster was deleted")
		require.Equal(t, s.id, s.console.AddCluster("aws", "demo"))
		refused(text, "its cluster was deleted")
	})
}

func TestStaleCommandAppliesItsOwnSettingsWhenAllowed(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"preRunCommand": naValues("logLevel: debug"), "imageSource": "old.example"})
	text := s.command(installNA)
	s.save(object{"preRunCommand": "", "imageSource": "new.example", "targetRelease": "0.8.0"})

	s.paste(text, "CLOUDPILOT_ALLOW_STALE=true").succeeds("warning: This command is stale")

	values := s.values(naRelease)
	require.Equal(t, "debug", values["logLevel"])
	require.Equal(t, "old.example/pause", dig(values, "controller", "image", "repository"))
	require.Equal(t, []string{"aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
	require.True(t, s.record().PendingChanges)
}

func TestMistakeInTheTerminalChangesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.unchangedBy(func() {
		s.run(installWA, "SKIP_SC_VERIFICATION=yes", "CLOUDPILOT_PLAN=1").fails("SKIP_SC_VERIFICATION must be true or false", "CLOUDPILOT_PLAN must be")
		s.paste(strings.Replace(s.command(installWA), "ENABLE_NODE_AGENT=true", "ENABLE_NODE_AGENT=off", 1)).fails("ENABLE_NODE_AGENT must be true or false")
		s.run(installWA, "NODE_AGENT_NODE_SELECTOR=pool=apps").fails("NODE_AGENT_NODE_SELECTOR must be a JSON object")

		s.run(installNA, commandPath(t, "curl")).fails("Install sha256sum, shasum or openssl")

		kubeconfig, err := os.ReadFile(s.cluster.Kubeconfig)
		require.NoError(t, err)
		noContext := commandHomeFile(s, "kubeconfig", regexp.MustCompile(`(?m)^current-context:.*$`).ReplaceAllString(string(kubeconfig), ""))
		s.run(installNA, "KUBECONFIG="+noContext, "KUBERNETES_MASTER="+s.console.Server.URL).fails("kubectl has no current context")

		s.save(object{"preRunCommand": `export CLOUDPILOT_NA_HELM_VALUES="$(cat ./absent.yaml)"`, "postRunCommand": "echo post run ran"})
		s.run(installNA).fails("absent.yaml", "Pre Run failed").omits("==>", "post run ran")
	})
	require.Equal(t, []string{"Pre Run: failed"}, stepOutcomes(s.runs()[0]))
	failed := s.runs()[1]
	require.EqualValues(t, "failed", failed.Status)
	last := failed.Steps[len(failed.Steps)-1]
	require.EqualValues(t, "failed", last.Status)
	require.Contains(t, *last.Message, "kubectl has no current context")
}

func TestProxyThatAnswersInPlaceOfTheConsoleChangesNothing(t *testing.T) {
	t.Parallel()
	type answer struct {
		route  string
		status int
		body   string
	}
	var current atomic.Pointer[answer]
	s := newScene(t, setup{console: apptest.Config{Wrap: func(console http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if given := current.Load(); given != nil && strings.Contains(r.URL.Path, given.route) {
				w.WriteHeader(given.status)
				_, _ = io.WriteString(w, given.body)
				return
			}
			console.ServeHTTP(w, r)
		})
	}}})
	const page, stranger = "<html>Sign in to continue</html>\n", "Something other than the console answered"
	s.unchangedBy(func() {
		for given, cause := range map[answer]string{
			{"/installers/", http.StatusOK, page}:                                "wrong SHA-256 checksum",
			{"/installers/runners/", http.StatusOK, page}:                        "wrong SHA-256 checksum",
			{"/installer/start", http.StatusOK, page}:                            stranger,
			{"/installer/start", http.StatusOK, "{}"}:                            stranger,
			{"/installer/plan", http.StatusOK, `{"code": 200, "message": "ok"}`}: stranger,
			{"/installer/files/", http.StatusOK, "another chart"}:                "wrong SHA-256 checksum",
			{"/installer/files/", http.StatusForbidden, page}:                    stranger,
			{"/installer/approve", http.StatusOK, ""}:                            stranger,
			{"/installer/approve", http.StatusOK, `{"status": "ok"}`}:            stranger,
		} {
			current.Store(&given)
			s.run(installNA, "XDG_CACHE_HOME="+t.TempDir()).fails(cause).omits("<html>", "shell installer")
		}
	})
}

func TestRunKeepsItsSecretsAndIsRecorded(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	spies := t.TempDir()
	for _, name := range []string{"bash", "curl"} {
		spy := fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>\"$HOME/arguments\"\nexec %s \"$@\"\n", name, shell.Quote(testtool.Path(t, name)))
		require.NoError(t, os.WriteFile(filepath.Join(spies, name), []byte(spy), 0o700))
	}
	commandHomeFile(s, "values.yaml", "controller:\n  env: [{name: PASSWORD, value: hunter2}]")
	s.save(object{
		"preRunCommand":  `export CLOUDPILOT_NA_HELM_VALUES="$(cat values.yaml)" PATH=` + shell.Quote(spies) + `:$PATH; set -x`,
		"postRunCommand": "exit 3",
	})
	text := s.command(installNA)
	require.Contains(t, text, commandTokenStart)
	require.NotContains(t, text, apptest.AdminKey)

	ran := s.paste(text, "HELM_DEBUG=true").fails("Post Run failed. The charts were applied.").omits(commandTokenStart, "hunter2")

	require.Equal(t, 3, ran.status)
	require.Equal(t, []string{"apps-a", "apps-b"}, s.nodesOf("optimizer"))
	arguments, err := os.ReadFile(filepath.Join(s.home, "arguments"))
	require.NoError(t, err)
	require.Contains(t, string(arguments), "/installers/runners/")
	recorded, err := json.Marshal(s.runs())
	require.NoError(t, err)
	for _, secret := range []string{commandTokenStart, "hunter2"} {
		require.NotContains(t, string(arguments), secret)
		require.NotContains(t, string(recorded), secret)
	}
	left, err := filepath.Glob(filepath.Join(s.home, "tmp.*"))
	require.NoError(t, err)
	require.Empty(t, left, "temporary files")

	run := s.runs()[0]
	require.Equal(t, "install-na", run.Kind)
	require.EqualValues(t, "failed", run.Status)
	require.Equal(t, s.record().Revision, run.Revision)
	var steps []string
	for _, step := range run.Steps {
		require.Contains(t, ran.output, "==> "+step.Name+"\n")
		steps = append(steps, fmt.Sprint(step.Name, ": ", step.Status))
	}
	require.Contains(t, steps, "Install Node Autoscaler 0.19.0: succeeded")
	require.Equal(t, "Post Run: failed", steps[len(steps)-1])
}

func TestPrivateAuthorityFromPreRunServesEveryRequest(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{console: apptest.Config{TLS: true}})
	commandHomeFile(s, "private-ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.console.Server.Certificate().Raw})))
	s.unchangedBy(func() { s.run(installNA).fails("certificate", "could not be downloaded") })
	s.save(object{"preRunCommand": `export CURL_CA_BUNDLE="$PWD/private-ca.pem"`, "postRunCommand": "true"})

	// As on macOS, there is shasum and no sha256sum.
	s.run(installNA, commandPath(t, "curl", "shasum")).succeeds().omits("not found", "warning")

	require.EqualValues(t, "succeeded", s.runs()[0].Status)
}

func TestHostileClusterNameIsRefusedOrArrivesAsText(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	const name = "dev's $(touch marker) `touch marker` \"a,b=c\" !1 \\ ; CLOUDPILOT_INSTALL é"
	for provider, refused := range map[string]string{"aws": name, "azure": "a,b=c", "gcp": "a'b", "universal": "a\ntouch marker"} {
		s.console.Call(http.MethodPost, "/clusters", object{
			"clusterName": refused, "cloudProvider": provider, "region": "region-1", "accountID": "1", "projectID": "p",
		}).Expect(http.StatusUnprocessableEntity, "clusterName")
	}

	s.paste(connectCommand(s, "universal", name)).succeeds("Connected " + name)
	s.id = connectedRecord(s).ClusterID
	s.run("/workloadautoscaler/sh").succeeds("on " + name + ", with")

	require.Equal(t, name, s.record().ClusterName)
	require.NoFileExists(t, filepath.Join(s.home, "marker"))
}
