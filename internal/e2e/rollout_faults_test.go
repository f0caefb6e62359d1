package e2e

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
)

// replicas are two processes of the console behind a load balancer, on a Postgres of their own.
type replicas struct {
	t       *testing.T
	url     string
	public  string
	running [2]*exec.Cmd
	// addresses holds a replica's, or nil while it is down. Until there has been one, the test's own console answers.
	addresses [2]atomic.Pointer[string]
	started   atomic.Bool
	requests  atomic.Int64
}

func newReplicas(t *testing.T) (*replicas, apptest.Config) {
	t.Helper()
	// As root the database runs as another user, who could not enter t.TempDir.
	dir, err := os.MkdirTemp("", "replicas") //nolint:usetesting // See above.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	server, err := embedded.Start(t.Context(), embedded.Options{DataDir: dir, Log: zerolog.Nop()})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	database, err := postgres.Open(t.Context(), server.URL())
	require.NoError(t, err)
	t.Cleanup(database.Close)
	r := &replicas{t: t, url: server.URL()}
	return r, apptest.Config{Database: database, Wrap: r.balance}
}

func (r *replicas) balance(own http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		turn := r.requests.Add(1)
		address := cmp.Or(r.addresses[turn%2].Load(), r.addresses[(turn+1)%2].Load())
		switch {
		case !r.started.Load():
			own.ServeHTTP(w, request)
		case address == nil:
			w.WriteHeader(http.StatusBadGateway)
		default:
			proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: *address})
			proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
			proxy.ServeHTTP(w, request)
		}
	})
}

func (r *replicas) start(which ...int) {
	r.t.Helper()
	for _, i := range which {
		cmd := exec.CommandContext(r.t.Context(), binary(r.t), "serve")
		cmd.Env = []string{
			"CONSOLE_LISTEN=127.0.0.1:0", "CONSOLE_DATABASE_URL=" + r.url, "CONSOLE_PUBLIC_URL=" + r.public,
			"CONSOLE_ADMIN_KEY=" + apptest.AdminKey,
		}
		log, err := cmd.StderrPipe()
		require.NoError(r.t, err)
		require.NoError(r.t, cmd.Start())
		r.t.Cleanup(func() { _ = cmd.Wait() }) // It is killed.
		var entry struct{ Listen string }
		for lines := json.NewDecoder(log); entry.Listen == ""; {
			require.NoError(r.t, lines.Decode(&entry))
		}
		go func() { _, _ = io.Copy(io.Discard, log) }()
		r.running[i] = cmd
		r.addresses[i].Store(&entry.Listen)
	}
	r.started.Store(true)
}

func (r *replicas) kill(which ...int) {
	for _, i := range which {
		require.NoError(r.t, r.running[i].Process.Kill())
		r.addresses[i].Store(nil)
	}
}

// killPostgres ends every process of the database, which is then started again and recovers.
func (r *replicas) killPostgres() {
	r.t.Helper()
	conn, err := pgx.Connect(r.t.Context(), r.url)
	require.NoError(r.t, err)
	defer func() { _ = conn.Close(r.t.Context()) }()
	rows, _ := conn.Query(r.t.Context(), `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int
		UNION ALL SELECT pid FROM pg_stat_activity`)
	pids, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(r.t, err)
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // Some end by themselves.
	}
}

// holdNewPods keeps the pods of the newest chart from starting, and returns a function that waits for the first.
func (s *scene) holdNewPods() (await func()) {
	var held atomic.Bool
	s.cluster.SetOutcome(func(pod *corev1.Pod) lab.Outcome {
		if pod.Labels["app.kubernetes.io/version"] != "0.19.0" {
			return lab.Ready
		}
		held.Store(true)
		return lab.Hold
	})
	return func() { s.pollUntil("a pod of the new chart is held", held.Load) }
}

func TestARolloutOutlivesKillsOfTheConsolePostgresAndAnAgent(t *testing.T) {
	t.Parallel()
	consoles, config := newReplicas(t)
	dev, prod := devAndProd(t, config)
	consoles.public = dev.console.Server.URL
	consoles.start(0, 1)
	events := dev.listenFor("rollout.paused", "rollout.halted", "rollout.succeeded", "run.failed")
	awaitDev, awaitProd := dev.holdNewPods(), prod.holdNewPods()
	dev.installAgent(mayApply).start()
	prodAgent := prod.installAgent(mayApply)
	doomed := prodAgent.start()
	rollout, _ := dev.rollOut(object{"targetRelease": "0.9.0"},
		object{"selector": "env", "maxParallel": 1, "soak": "1s"}, object{"selector": "none", "manual": true})

	// The first run ends while there is no console to tell.
	awaitDev()
	consoles.kill(0, 1)
	dev.cluster.SetOutcome(nil)
	dev.tool("kubectl", "rollout", "status", optimizerDeployment)
	consoles.start(0, 1)
	consoles.killPostgres()
	require.Len(t, prod.history(naRelease), 1)

	// The second loses its agent, and one replica stays down.
	awaitProd()
	doomed.kill()
	consoles.kill(0)
	prodAgent.start()
	prod.cluster.SetOutcome(nil)
	clusters := clustersOf(rollout.await("paused dev:done prod:done"))

	// The kill follows the event at once, so as to find it unsent.
	rollout.steer("resume")
	consoles.killPostgres()
	rollout.await("succeeded dev:done prod:done")

	events.await("rollout.paused", "rollout.succeeded")
	require.False(t, clusters[1].TurnAt.Before(clusters[0].ReadyAt.Add(time.Second)), "both were changing at once")
	require.Equal(t, []string{"auto-apply succeeded"}, dev.agentsRuns())
	for _, s := range []*scene{dev, prod} {
		require.Equal(t, []string{"aws-optimizer-0.18.1 superseded", "aws-optimizer-0.19.0 deployed"}, s.history(naRelease))
		require.EqualValues(t, 2, s.record().Revision, "it had one turn")
	}
}
