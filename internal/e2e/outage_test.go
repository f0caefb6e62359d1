package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

func TestCommandFromOneReplicaRunsAgainstTheOther(t *testing.T) {
	t.Parallel()
	address := pgtest.ThroughPgBouncer(t, pgtest.EmptyURL(t))
	open := func() *postgres.DB {
		database, err := postgres.Open(t.Context(), address)
		require.NoError(t, err)
		t.Cleanup(database.Close)
		return database
	}
	other := startConsole(t, apptest.Config{Database: open()})
	s := newScene(t, setup{console: apptest.Config{Database: open(), Options: func(options *app.Options) { options.PublicURL = other.Server.URL }}})
	command := s.command(installNA)
	require.NotContains(t, command, s.console.Server.URL)

	s.paste(command).succeeds()

	require.Equal(t, api.RunStatusSucceeded, s.runs()[0].Status)
	require.NotNil(t, s.record().Components[0].InstalledVersion)
}

// outage drops every connection to the console while it lasts.
type outage struct {
	begins atomic.Pointer[lastCall]
	away   atomic.Bool
}

// lastCall takes effect before an outage. Its answer may be lost.
type lastCall struct {
	route    string
	answered bool
}

func (o *outage) wrap(console http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.away.Load() {
			panic(http.ErrAbortHandler)
		}
		console.ServeHTTP(w, r)
		if last := o.begins.Load(); last != nil && strings.HasSuffix(r.URL.Path, last.route) {
			if o.away.Store(true); !last.answered {
				panic(http.ErrAbortHandler)
			}
		}
	})
}

func (o *outage) endUntil(next lastCall) {
	o.begins.Store(&next)
	o.away.Store(false)
}

func TestOutageOfTheConsoleDoesNotFailAGoodInstall(t *testing.T) {
	t.Parallel()
	var console outage
	s := newScene(t, setup{console: apptest.Config{Wrap: console.wrap}})
	s.save(object{"postRunCommand": "echo post run ran"})
	command := s.command(installNA)

	console.endUntil(lastCall{route: "/installer/plan"})
	s.unchangedBy(func() { s.paste(command, "CLOUDPILOT_TIMEOUT=2").fails("could not be reached") })

	console.endUntil(lastCall{route: "/installer/approve"})
	running := s.start(command)
	s.pollUntil("the run waits for the console", func() bool { return strings.Contains(running.printed(), "The console is not answering") })
	console.endUntil(lastCall{route: "/installer/approve", answered: true})

	running.wait().succeeds("post run ran", "could not be told how this run ended")
	require.Equal(t, []string{"aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
}
