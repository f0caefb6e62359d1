package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

// planted is in every text that these tests store.
const planted = "a-planted-secret"

// plant stores the secret in each way that a user can, and returns the routes that read it back.
func plant(t *testing.T, console *apptest.Console, name string) (routes []string) {
	t.Helper()
	id, values := console.AddCluster("aws", name), "podAnnotations: {a: "+planted+"}"
	setting, set := "/clusters/"+id+"/setting", "/value-sets/"+name
	console.Save(id, apptest.Object{"preRunCommand": "export OLD=" + planted, "naValues": ""})
	console.Save(id, apptest.Object{
		"preRunCommand": "export NEW=" + planted, "postRunCommand": "echo " + planted,
		"naValues": values, "waValues": values,
	})
	console.Call("PUT", set, apptest.Object{"selector": "none=1", "naValues": values, "waValues": values}).Expect(200)
	rollout := apptest.Data[api.Rollout](console.Call("POST", "/rollouts", apptest.Object{
		"change": apptest.Object{"valueSet": apptest.Object{"name": name, "waValues": "# Staged.\n" + values}},
		"stages": []apptest.Object{{"manual": true}},
	}))
	webhook := apptest.Object{"url": "http://127.0.0.1:1/" + planted, "events": []string{"run.stalled"}}
	console.Call("POST", "/webhooks", webhook).Expect(200)
	proposed := apptest.Data[struct{ Proposal api.Proposal }](
		console.Call("PUT", setting+"/pre-run?propose=true&comment="+planted, "export PROPOSED="+planted))
	proposal := fmt.Sprint("/proposals/", proposed.Proposal.ID)
	console.Call("POST", proposal+"/reject", apptest.Object{"comment": planted}).Expect(200)
	return []string{
		setting, setting + "/revisions", set, set + "/revisions", fmt.Sprint("/rollouts/", rollout.ID), "/webhooks",
		proposal,
	}
}

// withDemo adds runs, which leave plans, journals and what was installed.
func withDemo(options *app.Options) { options.Demo = true }

func readAll(console *apptest.Console, routes []string) map[string]string {
	replies := map[string]string{}
	for _, route := range routes {
		replies[route] = console.Call("GET", route, nil).Expect(200).Body
	}
	return replies
}

func TestADumpOfAnEncryptedDatabaseShowsNoSecret(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	keyless := apptest.Start(t, apptest.Config{Database: openWithKeys(t, address), Options: withDemo})
	column[int](t, keyless.DB, "DELETE FROM approval_rule")
	routes := plant(t, keyless, "before")
	members := column[string](t, keyless.DB, "UPDATE rollout_cluster SET finding = '"+planted+`' WHERE name = 'before'
		RETURNING '/rollouts/' || rollout_id || '/clusters'`)[0]
	routes = append(routes, members, "/clusters", "/fleet", "/runs", "/audit")
	id := column[string](t, keyless.DB, "SELECT id::text FROM cluster WHERE name = 'before'")[0]
	commandRoute := "/workloadautoscaler/sh?format=shell&cluster_id=" + id
	copied := keyless.Call("GET", commandRoute, nil).Expect(200).Body
	secrets := column[string](t, keyless.DB, `SELECT '`+planted+`' UNION SELECT secret FROM webhook
		UNION SELECT encode(secret, 'hex') FROM signing_key UNION SELECT 'This run is a sample'
		UNION SELECT jsonb_path_query(installed, '$.*.applied.preRunSHA256') #>> '{}' FROM cluster`)
	require.GreaterOrEqual(t, len(secrets), 5)
	requireDump := func(showsSecrets bool) {
		t.Helper()
		dump := runPostgresProgram(t, keyless.DB, "pg_dump", "--exclude-table-data=chart_file", "--dbname="+address)
		for _, secret := range secrets {
			require.Equal(t, showsSecrets, shows(dump, secret), secret)
		}
		samples := column[string](t, keyless.DB, "SELECT string_agg(s::text, '') FROM pg_stats s WHERE schemaname = 'public'")
		require.Equal(t, showsSecrets, shows(samples[0], planted), "the planner's statistics")
	}
	column[int](t, keyless.DB, "ANALYZE")
	requireDump(true)
	replies, inClear := readAll(keyless, routes), sealedColumns(t, keyless.DB)

	// Turning it on changes nothing that a user sees, and turning it off leaves the rows as they were.
	keyed := replicaWithKeys(t, address, oldKey)
	requireDump(false)
	require.Equal(t, replies, readAll(keyed, routes))
	for name, stored := range sealedColumns(t, keyed.DB) {
		require.True(t, shows(stored, "$sealed$"), "%s has no sealed value", name)
	}
	replicaWithKeys(t, address, "off", oldKey)
	require.Equal(t, inClear, sealedColumns(t, keyless.DB))
	keyed.Call("POST", "/clusters/"+id+"/setting", `{"postRunCommand": "true"}`).Expect(503, "encryption key")

	// A replica that still runs without the key neither hands out a sealed text nor stores a clear one.
	empty := keyless.AddCluster("aws", "empty")
	keyed = replicaWithKeys(t, address, oldKey)
	keyless.Call("GET", commandRoute, nil).Expect(503, "encryption key")
	keyless.Call("GET", "/clusters/"+id+"/setting/pre-run", nil).Expect(503, "encryption key")
	keyless.Call("PUT", "/clusters/"+empty+"/setting/pre-run", "echo "+planted).Expect(503, "encryption key")
	keyless.Call("POST", "/webhooks", `{"url": "http://127.0.0.1:1/`+planted+`"}`).Expect(503, "encryption key")
	keyless.Call("GET", "/../../readyz", nil).Expect(503, "encryption key")
	keyed.Call("GET", "/../../readyz", nil).Expect(200)

	require.EqualValues(t, 2, keyed.Save(id, apptest.Object{"preRunCommand": "export NEW=" + planted}).Revision)
	require.Contains(t, keyed.Call("GET", commandRoute, nil).Body, "export NEW="+planted)
	const pin = "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION"
	form := map[string]string{pin: apptest.Exported(copied, pin)}
	keyed.Report("start", apptest.Exported(copied, "CLOUDPILOT_TOKEN"), form).Expect(200)
	keyed.Call("POST", members+"/"+id+"/skip", nil).Expect(200)
	for route, reply := range readAll(keyed, append(plant(t, keyed, "after"), members)) {
		require.Contains(t, reply, planted, route)
	}
	requireDump(false)
}

func TestRunsAndWebhooksWorkWithAKey(t *testing.T) {
	t.Parallel()
	database := openWithKeys(t, pgtest.URL(t), oldKey)
	_, err := database.UseFirstKey(t.Context(), func(string, int) {})
	require.NoError(t, err)
	console := apptest.Start(t, apptest.Config{Database: database, Options: withDemo})
	require.Contains(t, console.Call("GET", "/runs", nil).Body, "This run is a sample")

	verified := make(chan error, 1)
	var secret atomic.Value
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		verifier, err := standardwebhooks.NewWebhook(secret.Load().(string))
		if err == nil {
			err = verifier.Verify(body, r.Header)
		}
		verified <- err
	}))
	t.Cleanup(receiver.Close)
	webhook := apptest.Data[api.Webhook](console.Call("POST", "/webhooks",
		apptest.Object{"url": receiver.URL, "events": []string{"run.stalled"}}))
	secret.Store(*webhook.Secret)
	console.Call("POST", "/webhooks/"+webhook.ID+"/test", nil).Expect(200)
	console.RunBackground()
	require.NoError(t, <-verified)
}

// addRevisions gives the clusters more revisions in clear than one batch rewrites.
const addRevisions = `INSERT INTO cluster_revision (cluster_id, revision, settings, changed, author)
	SELECT id, -number, '{"preRunCommand": "` + planted + `"}', '{}', '' FROM cluster, generate_series(1, 130) number`

func TestTheKeyChangesWhileTwoReplicasTakeWrites(t *testing.T) {
	t.Parallel()
	direct := pgtest.URL(t)
	first := replicaWithKeys(t, direct, "off", oldKey, newKey)
	replicas := []*apptest.Console{first, replicaWithKeys(t, pgtest.ThroughPgBouncer(t, direct), "off", oldKey, newKey)}
	ids := []string{first.AddCluster("aws", "a"), first.AddCluster("aws", "b")}
	column[int](t, first.DB, addRevisions)

	var writers sync.WaitGroup
	writing, stop := context.WithCancel(t.Context())
	defer writers.Wait()
	defer stop()
	saves := []chan struct{}{make(chan struct{}), make(chan struct{})}
	for i, replica := range replicas {
		writers.Go(func() {
			defer close(saves[i])
			route := "/clusters/" + ids[i] + "/setting/pre-run"
			for number := 0; writing.Err() == nil; number++ {
				text := fmt.Sprint("echo ", planted, number)
				saved := replica.Call("PUT", route, text)
				assert.Equal(t, 200, saved.Status, saved.Body)
				assert.Equal(t, text, replicas[1-i].Call("GET", route, nil).Body)
				select {
				case saves[i] <- struct{}{}:
				default:
				}
			}
		})
	}
	// It is turned on and then changed, each time by two more replicas that start at once.
	for _, keys := range [][]string{{oldKey, "off"}, {newKey, oldKey}} {
		var starts sync.WaitGroup
		for _, database := range []*postgres.DB{openWithKeys(t, direct, keys...), openWithKeys(t, direct, keys...)} {
			starts.Go(func() {
				state, err := database.UseFirstKey(t.Context(), func(string, int) {})
				assert.NoError(t, err)
				assert.Empty(t, state.Earlier)
			})
		}
		starts.Wait()
		for range 2 {
			<-saves[0]
			<-saves[1]
		}
	}
	stop()
	writers.Wait()

	last := replicaWithKeys(t, direct, newKey)
	revisions := sealedColumns(t, last.DB)["cluster_revision.settings"]
	underNewKey := strings.Count(revisions, "$sealed$"+string(last.DB.Keys().First()))
	require.Equal(t, strings.Count(revisions, "\n")+1, underNewKey)
	require.Contains(t, last.Call("GET", "/workloadautoscaler/sh?format=shell&cluster_id="+ids[0], nil).Body, planted)
}

func TestAChangeOfKeyWaitsForAWriteUnderTheOldOne(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	// Once it has been on, a change of key makes no trigger, which would wait by itself.
	_, err := openWithKeys(t, address, oldKey).UseFirstKey(t.Context(), func(string, int) {})
	require.NoError(t, err)
	console := replicaWithKeys(t, address, "off", oldKey)
	console.AddCluster("aws", "a")
	open, err := console.DB.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = open.Rollback(t.Context()) }()
	_, err = open.Exec(t.Context(), addRevisions)
	require.NoError(t, err)

	database, done := openWithKeys(t, address, oldKey), make(chan error, 1)
	go func() {
		_, err := database.UseFirstKey(t.Context(), func(string, int) {})
		done <- err
	}()
	const waiting = `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`
	for len(done) == 0 && len(column[int](t, console.DB, waiting)) == 0 {
	}
	require.NoError(t, open.Commit(t.Context()))
	require.NoError(t, <-done)
	require.NotContains(t, sealedColumns(t, database)["cluster_revision.settings"], planted)
}

func TestAStartWithoutTheKeyStopsAndChangesNothing(t *testing.T) {
	t.Parallel()
	address := pgtest.URL(t)
	variables := []string{"CONSOLE_DATABASE_URL=" + address, "CONSOLE_ADMIN_KEY=" + adminKey}
	u, database := nowhere(t).with(variables...), openWithKeys(t, address)
	requireRefused := func(causes map[string]string) {
		t.Helper()
		before := runPostgresProgram(t, database, "pg_dump", "--dbname="+address)
		for keys, cause := range causes {
			p := launch(t, append(variables, keyVariable(keys))...)
			require.False(t, p.stdout.Scan(), "the console started")
			require.Error(t, p.Wait())
			require.Contains(t, p.log.String(), cause)
			require.NotContains(t, p.log.String(), oldKey[:12])
			require.NotContains(t, p.log.String(), newKey[:12])
		}
		require.Equal(t, before, runPostgresProgram(t, database, "pg_dump", "--dbname="+address))
	}
	// Only a server turns it on.
	u.with(keyVariable(oldKey)).run(0, "rotate-signing-key")
	require.Contains(t, u.run(0, "encryption"), "not encrypted")
	require.Equal(t, []int{32}, column[int](t, database, "SELECT length(secret) FROM signing_key"))

	require.Contains(t, start(t, append(variables, keyVariable(oldKey))...).stop(), "and needs no other")
	requireRefused(map[string]string{"": "has no key", newKey: "has the wrong key", oldKey[:20]: "has 15 bytes"})
	u.run(1, "rotate-signing-key", "has no key")
	u.with(keyVariable(oldKey)).run(0, "rotate-signing-key")
	u.run(0, "new-admin-key")

	// A change that is stopped after its first column needs both keys, and the next start finishes it.
	stopped, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := openWithKeys(t, address, newKey, oldKey).UseFirstKey(stopped, func(string, int) { stop() })
	require.ErrorIs(t, err, context.Canceled)
	require.Contains(t, u.run(0, "encryption"), "has not finished")
	requireRefused(map[string]string{newKey: "has not finished"})
	replicaWithKeys(t, address, newKey, oldKey)
	require.Contains(t, u.with(keyVariable(newKey)).run(0, "encryption"), "needs no other")
	u.with(keyVariable(oldKey)).run(1, "encryption", "has the wrong key")
}

func TestBackupAndRestoreKeepSecretsEncrypted(t *testing.T) {
	t.Parallel()
	addresses := []string{pgtest.URL(t), pgtest.EmptyURL(t), pgtest.EmptyURL(t)}
	u := nowhere(t)
	at := func(i int, keys ...string) terminal {
		return u.with("CONSOLE_DATABASE_URL="+addresses[i], keyVariable(keys...))
	}
	console := replicaWithKeys(t, addresses[0])
	routes := plant(t, console, "prod")
	backupShows := func(name string) bool {
		return shows(runPostgresProgram(t, console.DB, "pg_restore", "--file=-", filepath.Join(u.dir, name)), planted)
	}

	at(0, oldKey).run(1, "backup clear.dump", "not wholly encrypted")
	at(0).run(0, "backup clear.dump")
	require.True(t, backupShows("clear.dump"))
	at(1, oldKey).run(0, "restore clear.dump")
	at(1, oldKey).run(0, "backup sealed.dump")
	require.False(t, backupShows("sealed.dump"))

	at(2, newKey).run(1, "restore sealed.dump", "nothing was restored", "has the wrong key")
	at(2).run(0, "restore sealed.dump")
	require.Equal(t, readAll(console, routes), readAll(replicaWithKeys(t, addresses[2], oldKey), routes))
}
