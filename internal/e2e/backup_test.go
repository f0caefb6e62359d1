package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/encryption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/backup"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

const keptBackups = "testdata/backups"

// contents is what a kept backup held when it was made.
type contents struct {
	Rows    map[string]int
	Replies map[string]any
	// Key is an operator's for Cluster. Installer is the SHA-256 that the commands of that time download.
	Key, Cluster, Installer string
	// OpenProposals holds the paths of those that an admin can approve, in this order.
	OpenProposals []string `json:",omitempty"`
	// EncryptionKey is what it is encrypted with, if it is.
	EncryptionKey string `json:",omitempty"`
}

func heldBy(t *testing.T, dump string) (held contents) {
	t.Helper()
	recorded, err := os.ReadFile(strings.TrimSuffix(dump, ".dump") + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(recorded, &held))
	return held
}

func TestKeptBackupsOpenWhole(t *testing.T) {
	t.Parallel()
	dumps, err := filepath.Glob(keptBackups + "/*.dump")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, dump := range dumps {
		t.Run(filepath.Base(dump), func(t *testing.T) { requireOpensWhole(t, dump, heldBy(t, dump).EncryptionKey) })
	}
	t.Run("the first version's, with encryption turned on", func(t *testing.T) {
		requireOpensWhole(t, keptBackups+"/format-3.dump", testEncryptionKey)
	})
}

// testEncryptionKey is 32 zero bytes.
var testEncryptionKey = strings.Repeat("A", 43) + "="

func requireOpensWhole(t *testing.T, dump, key string) {
	t.Helper()
	held := heldBy(t, dump)

	database := restore(t, dump, key)

	require.Subset(t, countRows(t, database), held.Rows)
	c := apptest.Start(t, apptest.Config{Database: database, Options: func(options *app.Options) { options.Samples = false }})
	for route, reply := range held.Replies {
		requireHolds(t, route, reply, replyOf(t, c, route))
	}
	operator := c.As(held.Key)
	operator.Call(http.MethodGet, strings.ReplaceAll(upgrade, "{id}", held.Cluster), nil).Expect(http.StatusOK)
	operator.Call(http.MethodPost, "/clusters/"+held.Cluster+"/setting/revisions/1/restore", nil).Expect(http.StatusOK)
	c.As("").Call(http.MethodGet, "/installers/"+held.Installer, nil).Expect(http.StatusOK)
	for _, proposal := range held.OpenProposals {
		c.Call(http.MethodPost, proposal+"/approve", nil).Expect(http.StatusOK)
	}
}

// TestKeepBackup uses every table, and writes a dump of them for this version's schema.
func TestKeepBackup(t *testing.T) {
	if os.Getenv("KEEP_BACKUP") == "" {
		t.Skip("optional: set KEEP_BACKUP to add a dump to " + keptBackups)
	}
	address := pgtest.URL(t)
	database := openWithKey(t, address, "")
	s := newScene(t, setup{console: apptest.Config{Database: database}})
	held := useEverything(s)
	// The dump is encrypted, so that the sealed forms are kept too.
	held.EncryptionKey = testEncryptionKey
	openWithKey(t, address, held.EncryptionKey)

	held.Rows = countRows(t, database)
	// A backup leaves the runners out.
	delete(held.Rows, "runner")
	delete(held.Rows, "runner_chunk")
	// This is a queue, to which any later migration of the clusters would add.
	delete(held.Rows, "stale_cluster")
	// Of River's tables, only that of the jobs holds anything that has to last.
	maps.DeleteFunc(held.Rows, func(table string, _ int) bool { return strings.HasPrefix(table, "river_") && table != "river_job" })
	for table, rows := range held.Rows {
		require.NotZero(t, rows, "useEverything must fill %s", table)
	}
	var format int
	require.NoError(t, database.Pool.QueryRow(t.Context(), "SELECT max(version_id) FROM goose_db_version").Scan(&format))
	name := fmt.Sprintf("%s/format-%d", keptBackups, format)
	dump, err := os.OpenFile(name+".dump", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err, "a kept backup is never replaced")
	require.NoError(t, backup.Database{URL: address}.Dump(t.Context(), dump))
	require.NoError(t, dump.Close())
	recorded, err := json.MarshalIndent(held, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(name+".json", append(recorded, '\n'), 0o644))
}

func useEverything(s *scene) contents {
	c, path := s.console, "/clusters/"+s.id
	receiver := httptest.NewServer(http.NotFoundHandler())
	s.tb.Cleanup(receiver.Close)
	// The run that fails below gives it a delivery.
	made := c.Call(http.MethodPost, "/webhooks", object{"url": receiver.URL + "/hook", "events": []string{"run.failed"}})
	deliveries := "/webhooks/" + apptest.Data[api.Webhook](made).ID + "/deliveries"
	s.save(object{"targetRelease": "0.8.0", "preRunCommand": "# Grüße\r\n" + naValues("podAnnotations: {team: platform}")})
	s.putOverlay("discount", pricedAt("1.5"))
	c.Call(http.MethodPatch, path, object{"identity": "arn:aws:iam::012345678901:role/na"}).Expect(http.StatusOK)
	s.label(object{"env": "prod", "canary": ""})
	s.putSet("base", object{"selector": "env in (prod)", "naValues": "podLabels: {env: '${labels.env}'}\r\n"})
	s.putSet("gone", object{"priority": -1, "waValues": "logLevel: debug"})
	c.Call(http.MethodDelete, "/value-sets/gone", nil).Expect(http.StatusOK)
	s.run(installNA).succeeds()
	s.run(installWA).succeeds()
	s.installWithPlainHelm(waRelease, sampleToUpgrade(s.tb, "0.8.0", "workloadAutoscaler"), "0.4.0", "--set", "logLevel=debug")
	s.run(adopt).succeeds("its values are waValues")
	s.save(object{"naValues": "logLevel: debug\r\n"})
	s.run(upgrade).succeeds()
	s.run(rollBack).succeeds()
	s.tool("kubectl", "scale", optimizerDeployment, "--replicas", "1")
	s.run(upgrade, "CLOUDPILOT_WA_HELM_VALUES=replicas: [").fails()
	c.Call(http.MethodPatch, "/releases/0.7.0", object{"withdrawn": true}).Expect(http.StatusOK)
	s.save(object{"targetRelease": nil, "postRunCommand": "echo 'done'\n", "autoUpgrade": true, "storageClass": "standard", "discount": 0.9})
	c.Call(http.MethodPost, "/rebalance"+path+"/configuration", object{"enable": true}).Expect(http.StatusOK)
	s.saveAsProvider(object{"discount": 0.9}).Expect(http.StatusOK)
	scaleway := "/clusters/" + c.AddCluster("scaleway", "kapsule")
	c.Call(http.MethodPatch, scaleway+"/autoscaler-config", object{"scaleDownDisabled": false, "expander": "least_waste"}).Expect(http.StatusOK)
	c.Call(http.MethodPatch, scaleway, object{"helmReleases": object{"wa": object{"namespace": "ops"}}}).Expect(http.StatusOK)
	c.Call(http.MethodDelete, "/keys/"+c.NewKey("viewer", "").ID, nil).Expect(http.StatusOK)
	agent := s.installAgent(readOnly).start()
	agent.awaitLog("accepted a report")
	agent.stop()
	c.AddInEnv("dev", "other")
	aborted, _ := s.rollOut(object{"targetRelease": "0.9.0"}, object{"selector": "env=dev"}, object{"selector": "env"})
	aborted.steer("abort")
	s.rollOut(object{"valueSet": object{"name": "logs", "selector": "env", "naValues": "logLevel: error"}},
		object{"selector": "env=dev", "maxParallel": 2, "soak": "10m"}, object{"manual": true})
	held := contents{Key: *c.NewKey("operator", s.id).Key, Cluster: s.id, Replies: map[string]any{}}
	held.OpenProposals = useProposals(s)
	held.Installer = apptest.PinnedDownload(s.command(upgrade))
	signedIn, err := c.Server.Client().PostForm(c.Server.URL+"/sign-in", url.Values{"apiKey": {held.Key}}) //nolint:noctx // The test's own timeout bounds it.
	require.NoError(s.tb, err)
	require.NoError(s.tb, signedIn.Body.Close())

	for _, route := range []string{
		"/clusters", "/keys", "/audit", "/releases", scaleway + "/autoscaler-config", "/rebalance" + path + "/configuration",
		path, path + "/setting", path + "/setting/pre-run", path + "/setting/revisions",
		path + "/runs", path + "/edits", path + "/node-overlays", path + "/values/na", path + "/values/wa",
		"/value-sets", "/value-sets/base", "/value-sets/gone/revisions", "/clusters?selector=env%3Dprod", "/fleet", "/runs",
		"/webhooks", deliveries, "/rollouts", "/rollouts/1", "/rollouts/2/clusters",
		"/approval-rules", "/proposals", "/proposals/1", "/proposals/2", "/proposals/3", "/proposals/4", "/proposals/5",
	} {
		held.Replies[route] = replyOf(s.tb, c, route)
	}
	c.StoreKeyUses(s.tb.Context())
	// Reading the restored console is a use of these keys.
	for _, key := range dig(held.Replies["/keys"], "items").([]any) {
		delete(key.(object), "lastUsedAt")
	}
	return held
}

// useProposals approves one and rejects one, and returns the paths of those that it leaves open.
func useProposals(s *scene) []string {
	c := s.console
	path := "/clusters/" + c.AddInEnv("guarded", "guarded")
	c.Call(http.MethodPatch, path, object{"labels": object{"env": nil, "team": "a"}}).Expect(http.StatusOK)
	c.Call(http.MethodPut, "/approval-rules/team-a", object{"selector": "team=a"}).Expect(http.StatusOK)
	key := c.Call(http.MethodPost, "/keys", object{"name": "ci", "role": "operator", "selector": "team=a", "owner": "a@example.com"})
	propose := func(method, path string, body any) {
		c.As(*apptest.Data[api.Key](key).Key).Call(method, path+"?propose=true&comment=Why", body).Expect(http.StatusOK)
	}
	propose(http.MethodPut, path+"/setting/pre-run", "echo approved")
	c.Call(http.MethodPost, "/proposals/1/approve", object{"comment": "Read"}).Expect(http.StatusOK)
	propose(http.MethodDelete, path, nil)
	c.Call(http.MethodPost, "/proposals/2/reject", nil).Expect(http.StatusOK)
	propose(http.MethodPatch, path, object{"identity": "a-role", "labels": object{"tier": "1"}})
	propose(http.MethodPut, "/value-sets/team-a", object{"selector": "team=a", "naValues": "replicas: 3"})
	propose(http.MethodPost, "/rollouts", object{
		"change": object{"targetRelease": "0.8.1"}, "stages": []object{{"selector": "team=a", "soak": "1m"}},
	})
	return []string{"/proposals/3", "/proposals/4", "/proposals/5"}
}

// restore returns a dump's database, migrated.
func restore(t *testing.T, dump, key string) *postgres.DB {
	t.Helper()
	file, err := os.Open(dump)
	require.NoError(t, err)
	defer file.Close()
	address := pgtest.EmptyURL(t)
	require.NoError(t, backup.Database{URL: address}.Restore(t.Context(), file))
	return openWithKey(t, address, key)
}

// openWithKey opens a database as a server does whose CONSOLE_ENCRYPTION_KEY is key.
func openWithKey(t *testing.T, address, key string) *postgres.DB {
	t.Helper()
	keys, err := encryption.ParseKeys(key)
	require.NoError(t, err)
	database, err := postgres.OpenWithKeys(t.Context(), address, &keys)
	require.NoError(t, err)
	t.Cleanup(database.Close)
	_, err = database.UseFirstKey(t.Context(), func(string, int) {})
	require.NoError(t, err)
	return database
}

func countRows(t *testing.T, database *postgres.DB) map[string]int {
	t.Helper()
	rows, _ := database.Pool.Query(t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'goose_db_version'")
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	counts := map[string]int{}
	for _, table := range tables {
		var count int
		require.NoError(t, database.Pool.QueryRow(t.Context(), "SELECT count(*) FROM "+pgx.Identifier{table}.Sanitize()).Scan(&count))
		counts[table] = count
	}
	return counts
}

// replyOf returns the data of a JSON reply, or the text of another.
func replyOf(tb testing.TB, c *apptest.Console, route string) any {
	tb.Helper()
	reply := c.Call(http.MethodGet, route, nil).Expect(http.StatusOK)
	if reply.Data == nil {
		return reply.Body
	}
	return apptest.Data[any](reply)
}

// requireHolds allows an object to have gained fields, and a time to be written in another zone.
func requireHolds(t *testing.T, at string, recorded, now any) {
	t.Helper()
	require.IsType(t, recorded, now, at)
	switch recorded := recorded.(type) {
	case object:
		for key, value := range recorded {
			requireHolds(t, at+"."+key, value, dig(now, key))
		}
	case []any:
		require.Len(t, now, len(recorded), at)
		for i, item := range now.([]any) {
			requireHolds(t, fmt.Sprintf("%s[%d]", at, i), recorded[i], item)
		}
	default:
		require.Equal(t, inUTC(recorded), inUTC(now), at)
	}
}

func inUTC(value any) any {
	if moment, err := time.Parse(time.RFC3339Nano, fmt.Sprint(value)); err == nil {
		return moment.UTC()
	}
	return value
}
