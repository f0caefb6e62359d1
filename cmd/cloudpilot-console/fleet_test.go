package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/embedded"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// fleetPreRun differs for each cluster, so that nothing that was worked out for one serves another.
const fleetPreRun = `# Keep the autoscalers on the platform nodes.
export CLOUDPILOT_NA_HELM_VALUES="$(cat <<'YAML'
nodeSelector:
  example.com/pool: platform-%[1]d
tolerations:
  - {key: CriticalAddonsOnly, operator: Exists}
  - {key: example.com/dedicated, operator: Equal, value: platform, effect: NoSchedule}
YAML
)"
export CLOUDPILOT_WA_HELM_VALUES='
replicas: 2
podAnnotations: {example.com/team: team-%[1]d}
'
`

// fleet is a console with its private database and default settings, and many clusters that have both charts installed.
type fleet struct {
	*process
	databaseURL string
	// key is an operator's.
	key      string
	clusters []cluster.Record
	ids      []string
}

func startFleet(b *testing.B, size int) *fleet {
	b.Helper()
	dataDir := newDataDir(b)
	f := &fleet{process: start(b, "CONSOLE_DATA_DIR="+dataDir, "CONSOLE_ADMIN_KEY="+adminKey, serveWholeRunner+"=1"), databaseURL: embedded.RunningURL(dataDir)}
	f.key = *dataOf[api.Key](f.process, "POST", "/keys", `{"name": "load", "role": "operator"}`).Key
	names := rand.New(rand.NewPCG(1, 2))
	for range size {
		record := cluster.Record{Name: fmt.Sprintf("cluster-%012x", names.Uint64()>>16), Provider: values.AWS, Region: "us-west-2", AccountID: "111122223333"}
		f.clusters, f.ids = append(f.clusters, record), append(f.ids, record.DeriveID().String())
	}
	f.load(b)
	return f
}

// load writes the rows itself, since 100,000 checked saves would take half an hour.
func (f *fleet) load(b *testing.B) {
	b.Helper()
	conn, err := pgx.Connect(b.Context(), f.databaseURL)
	require.NoError(b, err)
	defer func() { _ = conn.Close(b.Context()) }()
	columns := []string{"id", "name", "provider", "region", "account_id", "project_id", "location", "identity", "provider_cluster_id", "kube_system_uid", "revision", "settings", "installed"}
	columns = append(columns, "labels", "states")
	_, err = conn.CopyFrom(b.Context(), pgx.Identifier{"cluster"}, columns, pgx.CopyFromSlice(len(f.clusters), func(i int) ([]any, error) {
		record := f.clusters[i]
		settings := settings.Settings{PreRunCommand: new(fmt.Sprintf(fleetPreRun, i)), PostRunCommand: new("kubectl get pods --namespace cloudpilot\n")}
		applied := plan.Inputs{PreRunSHA256: fmt.Sprintf("%064x", i), Record: record.Fields()}
		installed, err := json.Marshal(map[component.Name]cluster.Installed{
			component.NA: {Version: "0.19.0", At: time.Now(), Applied: applied}, component.WA: {Version: "0.5.0", At: time.Now(), Applied: applied},
		})
		labels, states := f.traits(i)
		return []any{
			f.ids[i], record.Name, string(record.Provider), record.Region, record.AccountID, "", "", "", "", uuid.NewString(),
			1, settings, installed, labels, states,
		}, err
	}))
	require.NoError(b, err)
	f.call(200, f.key, "GET", "/fleet", "") // It waits for the statuses, which the vacuum should find.
	for _, statement := range []string{
		`INSERT INTO cluster_revision (cluster_id, revision, settings, changed, author) SELECT id, 1, settings, '{preRunCommand}', 'load' FROM cluster`,
		`INSERT INTO audit_event (actor, action, cluster_id, detail) SELECT 'load', 'settings.save', id, 'revision 1' FROM cluster`,
		`INSERT INTO run (cluster_id, kind, revision, started_by, request, status, finished_at)
			SELECT id, 'upgrade', 1, 'load', '{}', CASE WHEN labels ? 'canary' THEN 'failed' ELSE 'succeeded' END, now()
			FROM cluster ORDER BY name`,
		"VACUUM ANALYZE", "CHECKPOINT",
	} {
		_, err = conn.Exec(b.Context(), statement)
		require.NoError(b, err)
	}
}

// traits gives each label and condition to at least 60 clusters, so that a filter fills a page in a fleet of any size.
// A rare one is on just 60. One between, which suits neither a walk by name nor a sort, is on 63 of 1,000 and 632 of
// 100,000. Names are random, so a cluster's number says nothing of its place in the list.
func (f *fleet) traits(i int) (map[string]string, map[component.Name]cluster.State) {
	labels := map[string]string{"env": []string{"dev", "staging", "prod"}[i%3], "team": fmt.Sprint("team-", i%16)}
	state := cluster.State{SeenAt: time.Now().Add(-time.Duration(i) * time.Second)}
	if i%3 == 0 {
		state.Seen.Drift = []plan.Drift{{Object: "Deployment/workload-autoscaler", Path: "spec.replicas"}}
	}
	if i < int(2*math.Sqrt(float64(len(f.ids)))) {
		labels["tier"], state.Seen.Unready = "edge", []string{"Deployment/workload-autoscaler has 0 of 2 pods ready"}
	}
	// As when names start with their environment: the last quarter of the list.
	if f.clusters[i].Name >= "cluster-c" {
		labels["zone"] = "last"
	}
	if i < 60 {
		labels["canary"], state.FailedRun = "true", 1
	}
	return labels, map[component.Name]cluster.State{component.WA: state}
}

func (f *fleet) commandPath(i int) string { return "/rebalance/clusters/" + f.ids[i] + "/sh" }

// peakMegabytes is the most memory that the console's process has held.
func (f *fleet) peakMegabytes(b *testing.B) float64 {
	b.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.Process.Pid))
	require.NoError(b, err, "this benchmark needs Linux")
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kibibytes * 1024 / 1e6
}
