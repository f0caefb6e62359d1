package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

// startHeld starts a command, and returns once it waits for pods that stay unready until SetOutcome(nil).
func (s *scene) startHeld(text string, env ...string) *process {
	s.tb.Helper()
	s.failPodsWith("debug", lab.Hold)
	running := s.start(text, append(env, "CLOUDPILOT_NA_HELM_VALUES=logLevel: debug")...)
	running.awaitOutput(s, "Wait for its pods")
	return running
}

func TestRunThatWasTakenOverWhileSuspendedChangesNothingMore(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.run(installNA).succeeds()
	// When it wakes, its time is up and the other run's pods are ready. It must neither roll back nor claim success.
	first := s.startHeld(s.command(upgrade), "CLOUDPILOT_TIMEOUT=8")
	first.signal(syscall.SIGSTOP)
	s.run(upgrade, "CLOUDPILOT_NA_HELM_VALUES=logLevel: error").succeeds("Waiting to see whether it is still going")

	s.unchangedBy(func() {
		first.signal(syscall.SIGCONT)
		first.wait().fails("has taken over while this run was silent")
	})

	require.Equal(t, "error", s.values(naRelease)["logLevel"])
	require.Equal(t, api.RunStatusFailed, s.runs()[1].Status)
	s.requireConditions()
}

func TestRevokedRunEndsItsStepAndStartsNoOther(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.installWithPlainHelm(naRelease, sampleToUpgrade(t, "0.7.0", "aws"), "0.17.0")
	s.save(object{"postRunCommand": countedPostRun})
	key := s.console.NewKey("operator", "")
	running := s.startHeld(apptest.Data[string](s.console.As(*key.Key).Call(http.MethodGet, "/clusters/"+s.id+"/upgrade/sh", nil)))

	s.console.Call(http.MethodDelete, fmt.Sprint("/keys/", key.ID), nil).Expect(http.StatusOK)
	s.run(upgrade).fails("Another run is in progress")
	require.NotContains(t, s.record().Conditions, api.ConditionFailed, "a second paste is no failure")
	s.cluster.SetOutcome(nil)

	running.wait().fails("was revoked, so the run starts no further step", "stays changed: it is at 0.18.1")
	require.Equal(t, []string{"aws-optimizer-0.17.0 superseded", "aws-optimizer-0.18.1 deployed"}, s.history(naRelease))
	require.Equal(t, api.RunStatusFailed, s.runs()[1].Status)
	require.Equal(t, "0.18.1", *s.record().Components[0].InstalledVersion)

	running = s.startHeld(s.command(upgrade))
	s.console.Call(http.MethodDelete, "/clusters/"+s.id, nil).Expect(http.StatusOK)
	s.cluster.SetOutcome(nil)
	running.wait().fails("its cluster was deleted").omits("could not be told")
	require.Empty(t, s.hooksThatRan())
}

func TestRunIsRecordedToItsEndAfterASignOut(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"postRunCommand": countedPostRun})
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	visit := func(method, path string, form url.Values) string {
		request, err := http.NewRequestWithContext(t.Context(), method, s.console.Server.URL+path, strings.NewReader(form.Encode()))
		require.NoError(t, err)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		response, err := (&http.Client{Jar: jar}).Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode, string(body))
		return string(body)
	}
	visit(http.MethodPost, "/sign-in", url.Values{"apiKey": {s.console.Key}})
	text := visit(http.MethodGet, "/clusters/"+s.id+"/commands/download?kind=install-na", nil)
	running := s.startHeld(text)

	visit(http.MethodPost, "/sign-out", nil)
	s.cluster.SetOutcome(nil)

	running.wait().succeeds().omits("could not be told")
	require.Equal(t, "post\n", s.hooksThatRan())
	require.Equal(t, api.RunStatusSucceeded, s.runs()[0].Status)
	require.Equal(t, "installed absent", s.states())
	s.paste(text).fails("This command is revoked")
}
