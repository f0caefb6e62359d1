package main

import (
	"bufio"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestRolloutVerbs(t *testing.T) {
	t.Parallel()
	console := apptest.Start(t, apptest.Config{})
	u := newTerminal(t, console.Server.URL, console.Key)
	dev, prod := console.AddInEnv("dev", "dev"), console.AddInEnv("prod", "prod")
	console.AddInEnv("lab", "lab")

	u.run(2, "rollouts start --release 0.8.1", "--stage")
	u.run(2, "rollouts start --release 0.8.1 --stage= --priority 1", "--value-set")
	const start = "rollouts start --release 0.8.1 --stage env=dev --stage env=prod:max-parallel=1:soak=1h"
	require.Regexp(t, `Stage 2 \(env=prod; 1 at once; soak 1h\)\n  1 cluster: prod\nIn no stage.*\n  1 cluster: lab\n`,
		u.run(0, start+" --dry-run", "Nothing was started"))
	console.AddCluster("aws", "unseen")
	require.Regexp(t, `Nothing would apply it to 1 cluster.*\n  1 cluster: unseen\n    \w`,
		u.run(0, "rollouts start --release 0.8.1 --stage !env --dry-run"))
	u.run(0, start, "Started rollout 1")
	require.Contains(t, u.run(0, "rollouts pause to-0.8.1", "rollouts resume 1"), ": paused")
	console.SeeReady(dev, apptest.NewChart)
	u.run(0, "rollouts resume 1")
	console.SeeFailure(prod)
	console.Nudge(1)
	require.Contains(t, u.run(1, "rollouts follow 1", "rollouts skip 1 CLUSTER", "halted"),
		"prod: failed. Run 1 failed.")
	require.Regexp(t, `halted.*\n.*release 0.8.1.*\nStage 1 .*: 1 done\nStage 2 .*: 1 failed\n  prod: failed`,
		u.run(0, "rollouts get 1"))
	require.Regexp(t, `\n1 +to-0.8.1 +release 0.8.1 +halted +2/2 +1/2 +[\d-]+ [\d:]+ +admin\n`,
		u.run(0, "rollouts list --status halted"))
	u.run(0, "rollouts skip 1 prod", "Skipped prod")
	require.Regexp(t, `NOTE\n2 +prod +skipped .*\n$`, u.run(0, "rollouts clusters 1 --stage 2"))
	require.Contains(t, u.run(0, "rollouts abort 1"), "\n  cloudpilot-console run rollback "+dev+"  # dev\n")
	require.Len(t, *decoded[api.Rollout](u, 1, "rollouts follow 1").Moved, 1)

	console.Call("PUT", "/value-sets/base", apptest.Object{"priority": 3, "waValues": "# Kept."}).Expect(http.StatusOK)
	u.write("bad.yaml", "podLabels: {team: '${labels.team}'}\n")
	const ofSet = "rollouts start --value-set base --stage :manual --na-values "
	require.Regexp(t, `^bad.yaml:1:\d+: error: `, u.run(1, ofSet+"bad.yaml", "nothing was started"))
	set := decoded[api.StartedRollout](u.piping("replicas: 3\r\n"), 0, ofSet+"-").Change.ValueSet
	require.Equal(t, []any{"replicas: 3\r\n", "# Kept.", 3}, []any{*set.NaValues, *set.WaValues, *set.Priority})
	u.run(1, "value-sets set base --priority 4", "is changing value set base")
}

func TestFollowingARolloutOutlastsAGateAndARestart(t *testing.T) {
	t.Parallel()
	var away atomic.Bool
	console := apptest.Start(t, apptest.Config{Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if away.Load() && r.Method == http.MethodGet {
				panic(http.ErrAbortHandler)
			}
			next.ServeHTTP(w, r)
		})
	}})
	id := console.AddInEnv("dev", "dev")
	u := newTerminal(t, console.Server.URL, console.Key)
	u.write("rollout.yaml", "change: {targetRelease: 0.8.1}\nstages:\n  - manual: true\n")

	follower := u.command("rollouts start --file rollout.yaml --follow")
	pipe, err := follower.StdoutPipe()
	require.NoError(t, err)
	follower.Stderr = follower.Stdout
	require.NoError(t, follower.Start())
	lines := bufio.NewScanner(pipe)
	await := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			require.True(t, lines.Scan(), "it ended without saying %q", text)
		}
	}
	await("`rollouts resume 1` goes on")
	away.Store(true)
	await("Still trying")
	console.SeeReady(id, apptest.NewChart)
	console.Call("POST", "/rollouts/1/resume", nil).Expect(http.StatusOK)
	away.Store(false)
	await("dev: done")
	await("succeeded")
	require.NoError(t, follower.Wait())
}
