package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/shell"
)

func (s *scene) clientVariables() []string {
	return []string{"CONSOLE_URL=" + s.console.Server.URL, "CONSOLE_API_KEY=" + *s.console.NewKey("operator", "").Key}
}

// startClient starts the binary with an operator's key and one more variable.
func (s *scene) startClient(variable, arguments string) *process {
	s.tb.Helper()
	return s.start("exec "+shell.Quote(binary(s.tb))+" "+arguments, append(s.clientVariables(), variable)...)
}

// refuseDownloads stands before a console whose runners and installers cannot be had.
func refuseDownloads(console http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/installers/") {
			http.NotFound(w, r)
			return
		}
		console.ServeHTTP(w, r)
	})
}

func TestRunDoesWhatAPastedCommandDoesWithNoDownload(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{console: apptest.Config{Wrap: refuseDownloads}})
	noPrograms, withBash := "PATH="+t.TempDir(), commandPath(t)
	exits := func(status int, path, arguments string, words ...string) {
		t.Helper()
		require.Equal(t, status, s.startClient(path, arguments).wait().says(words...).omits(commandTokenStart).status, arguments)
	}
	const planned = " demo --plan --detailed-exit-code"

	s.unchangedBy(func() {
		exits(2, noPrograms, "run install-na demo --detailed-exit-code", "needs --plan")
		exits(2, noPrograms, "run install-na demo --url http://console.invalid", "without TLS")
		exits(1, noPrograms, "run upgrade"+planned, "nothing to upgrade")
		require.Equal(t, api.RunStatusFailed, s.runs()[0].Status)
		require.True(t, s.runs()[0].Plan, "a refused plan is still a plan")
		exits(0, noPrograms, "run install-na demo --plan", "+Deployment/cloudpilot-aws-optimizer")
		exits(4, noPrograms, "run install-na"+planned)
	})
	exits(0, noPrograms, "run install-na demo", "Done: the Node Autoscaler is at 0.19.0")
	require.False(t, s.runs()[0].Plan)
	exits(0, noPrograms, "run upgrade"+planned, "stay as they are")
	s.tool("kubectl", "scale", optimizerDeployment, "--replicas", "1")
	exits(4, noPrograms, "run upgrade"+planned, "undoes a hand edit: Deployment/cloudpilot-aws-optimizer spec.replicas")

	s.save(object{"preRunCommand": countedPreRun + queueOfCluster, "postRunCommand": countedPostRun + "exit 7"})
	exits(1, noPrograms, "run upgrade demo", "start bash")
	exits(4, withBash, "run upgrade"+planned, "+            value: debug")
	exits(7, withBash, "run upgrade demo", "Post Run failed")
	require.Equal(t, api.RunStatusFailed, s.runs()[0].Status)
	exits(0, withBash, "run upgrade"+planned)
	require.Equal(t, "Karpenter-demo", dig(s.values(naRelease), "settings", "interruptionQueue"))
	require.Equal(t, "pre\npre\npost\npre\n", s.hooksThatRan())

	s.save(object{"preRunCommand": "exit 4"})
	exits(1, withBash, "run upgrade"+planned, "Pre Run failed")
}

// A CI system stops a job by signalling its first process alone.
func TestRunThatIsTerminatedStopsItsInstallerAndIsRecorded(t *testing.T) {
	t.Parallel()
	for _, installer := range []string{"runner", "shell"} {
		t.Run(installer, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, setup{})
			await := s.giveHookOutcome(lab.Hold)
			running := s.startClient("CLOUDPILOT_INSTALLER="+installer, "run install-wa demo")
			await()

			require.NoError(t, running.cmd.Process.Signal(syscall.SIGTERM))

			require.Equal(t, 143, running.wait().fails("interrupted").status)
			require.Equal(t, api.RunStatusFailed, s.runs()[0].Status)
		})
	}
}

func TestRunThatIsTerminatedInPreRunStartsNoInstaller(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.save(object{"preRunCommand": `kill "$(cat client.pid)"; until [ -e "$TMPDIR"/cloudpilot-run-*/stop ]; do sleep 0.1; done`})

	running := s.start("echo $$ >client.pid; exec "+shell.Quote(binary(t))+" run install-na demo", s.clientVariables()...)

	require.Equal(t, 143, running.wait().status)
	require.Empty(t, s.runs())
}
