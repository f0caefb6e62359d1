package runner

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
)

// answering starts a console that gives one answer to every request, with no envelope if data is empty.
func answering(t *testing.T, status int, data string) (server *httptest.Server, asked *atomic.Int32) {
	t.Helper()
	asked = new(atomic.Int32)
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		if w.WriteHeader(status); data != "" {
			_, _ = fmt.Fprintf(w, `{"code": %d, "message": "some", "data": %s}`, status, data)
		}
	}))
	t.Cleanup(server.Close)
	return server, asked
}

// justWoken returns a run that has been silent for too long, and whose heartbeat has yet to report.
func justWoken(server *httptest.Server) *runner {
	silent := &console{url: server.URL, client: server.Client(), out: newOutput(io.Discard, io.Discard)}
	silent.permit.asked = wallClock().Add(-permitLife)
	return &runner{console: silent, out: silent.out}
}

func TestRunAsksTheConsoleAfterASilence(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status             int
		data               string
		revoked, takenOver bool
	}{
		"AllIsWell": {status: 200, data: "{}"},
		"Outage":    {status: 503},
		"ProxysOwn": {status: 401},
		"Revoked":   {status: 200, data: `{"revoked": true}`, revoked: true},
		"Deleted":   {status: 401, data: "null", revoked: true},
		"TakenOver": {status: 200, data: `{"takenOverBy": 7}`, takenOver: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, asked := answering(t, c.status, c.data)
			woken, changing := justWoken(server), &release{unfinished: true}

			require.Equal(t, c.takenOver, woken.finishChange(t.Context(), 1, changing) != nil)
			require.Equal(t, c.takenOver, changing.unfinished)
			require.Equal(t, c.takenOver, woken.console.checkLock(t.Context()) != nil)
			require.EqualValues(t, 1, asked.Load())
			require.Equal(t, c.revoked || c.takenOver, woken.mayGoOn(t.Context()) != nil)
		})
	}
}

func TestRunThatWasTakenOverDoesNotJudgeAnothersPods(t *testing.T) {
	t.Parallel()
	server, _ := answering(t, http.StatusOK, `{"takenOverBy": 7}`)
	woken := justWoken(server)

	err := woken.abandon(t.Context(), &step{release: &release{}}, "Not ready after 8 seconds.", false)

	require.ErrorIs(t, err, takenOverError{7})
	require.Empty(t, woken.out.Journal().Events)
}

func TestRunThatFailsNamesATakeoverAsTheCause(t *testing.T) {
	// With no cluster, a run fails long before its first heartbeat.
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	for name, c := range map[string]struct{ data, says, omits string }{
		"ItsOwn":    {data: `{}`, says: "no current context", omits: "taken over"},
		"TakenOver": {data: `{"takenOverBy": 7}`, says: "Run 7 has taken over", omits: "no current context"},
	} {
		t.Run(name, func(t *testing.T) {
			server, _ := answering(t, http.StatusOK, c.data)
			var printed, logged bytes.Buffer
			config := Config{Kind: plan.Upgrade, Stdout: &printed, Stderr: &printed, Variables: map[string]string{
				protocol.ConsoleURLVariable: server.URL, protocol.TokenVariable: "a",
			}}

			pasted := Run(t.Context(), config)
			unattended, _ := RunForAgent(t.Context(), config, func(event protocol.Event) { logged.WriteString(event.Text) })

			for _, outcome := range []Outcome{pasted, unattended} {
				require.Equal(t, Outcome{Status: 1}, outcome)
			}
			for _, said := range []string{printed.String(), logged.String()} {
				require.Contains(t, said, c.says)
				require.NotContains(t, said, c.omits)
			}
		})
	}
}
