package httpapi_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// requireExact compares what is filtered and counted from the stored statuses with what each cluster shows, which is
// worked out anew.
func requireExact(t *testing.T, c *apptest.Console, condition api.Condition, step string) map[string]int {
	t.Helper()
	counts, prod := get[api.Fleet](c, "/fleet"), get[api.Fleet](c, "/fleet?selector=env%3Dprod")
	all, wanted := get[api.ClusterPage](c, "/clusters?limit=1000").Items, []api.Cluster{}
	left := func(counts api.Fleet, labelled func(api.Cluster) bool) {
		conditions, versions := map[string]int{}, map[string]int{}
		for _, count := range counts.Versions {
			versions[string(count.Component)+count.Version] += count.Clusters
		}
		for name, count := range counts.Conditions {
			conditions[name] = count
		}
		for _, found := range all {
			if !labelled(found) {
				continue
			}
			counts.Total--
			for _, condition := range found.Conditions {
				conditions[string(condition)]--
			}
			for _, component := range found.Components {
				if component.InstalledVersion != nil {
					versions[string(component.Name)+*component.InstalledVersion]--
				}
			}
		}
		require.Zero(t, counts.Total, step)
		for _, differences := range []map[string]int{conditions, versions} {
			for name, difference := range differences {
				require.Zero(t, difference, "%s after %s", name, step)
			}
		}
	}
	left(counts, func(api.Cluster) bool { return true })
	left(prod, func(found api.Cluster) bool { return found.Labels["env"] == "prod" })
	for _, found := range all {
		if slices.Contains(found.Conditions, condition) {
			wanted = append(wanted, found)
		}
	}
	require.Equal(t, wanted, get[api.ClusterPage](c, "/clusters?limit=1000&condition="+string(condition)).Items, step)
	return counts.Conditions
}

func TestStoredConditionsEqualComputedOnes(t *testing.T) {
	t.Parallel()
	first := start(t)
	replicas := []*apptest.Console{first, startWith(t, apptest.Config{Database: first.DB})}
	random := rand.New(rand.NewPCG(15, 1))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var releases, versions []string
	for _, release := range get[api.ReleasePage](first, "/releases").Items {
		releases, versions = append(releases, release.Version), append(versions, release.Charts["workloadAutoscaler"].Version)
	}
	installed := func() string {
		return pick(`{}`, fmt.Sprintf(`{"wa": {"version": %q}}`, pick(versions...)), `{"wa": {"version": "9.0.0"}}`)
	}
	states := func() string {
		return pick(`{}`, `{"wa": {"failedRun": 1}}`, `{"wa": {"seen": {"status": "failed", "revision": 1}}}`,
			`{"wa": {"seen": {"drift": [{"object": "Deployment/x", "path": "spec"}]}}}`)
	}
	var ids []string
	seen := map[string]bool{}
	for i := range 80 {
		c := replicas[random.IntN(2)]
		step := pick("insert", "insert", "run", "run", "label", "save", "set", "pin", "withdraw", "promote", "delete")
		if len(ids) < 4 {
			step = "insert"
		}
		switch step {
		case "insert":
			ids = append(ids, insertCluster(t, c, fmt.Sprint("c", i), "universal", `{"env": "prod"}`, installed(), states()))
		case "run":
			execute(t, c, "UPDATE cluster SET installed = $2, states = $3 WHERE id = $1", pick(ids...), installed(), states())
		case "label":
			c.Call("PATCH", "/clusters/"+pick(ids...), object{"labels": object{"env": pick("dev", "prod")}}).Expect(200)
		case "save":
			c.Save(pick(ids...), object{"preRunCommand": pick("", "true")})
		case "set":
			c.Call("PUT", "/value-sets/base", object{"selector": pick("env=dev", "env=prod"), "waValues": "replicas: 2"}).
				Expect(200)
		case "pin":
			pinned := object{"targetRelease": pick(releases...)}
			execute(t, c, "UPDATE cluster SET settings = $2 WHERE id = $1", pick(ids...), pinned)
		case "withdraw":
			c.Call("PATCH", "/releases/"+pick(releases...), object{"withdrawn": random.IntN(2) == 0}).Expect(200)
		case "promote":
			c.Call("PATCH", "/releases/"+pick(releases...), object{"channel": pick("stable", "development")}).Expect(200)
		case "delete":
			c.Call("DELETE", "/clusters/"+ids[0], nil).Expect(200)
			ids = ids[1:]
		}
		// Some changes pile up before they are read.
		if random.IntN(3) > 0 {
			condition := api.Condition(pick("behind", "ahead", "pending", "drifted", "unhealthy", "failed"))
			for name, count := range requireExact(t, replicas[random.IntN(2)], condition, fmt.Sprint(step, " ", i)) {
				seen[name] = seen[name] || count > 0
			}
		}
	}
	require.Equal(t, map[string]bool{
		"behind": true, "ahead": true, "pending": true, "drifted": true, "unhealthy": true, "failed": true, "silent": false,
	}, seen)
}

func TestARefreshMissesNoWriter(t *testing.T) {
	t.Parallel()
	c, ids := startWithFleet(t)
	const fail = `UPDATE cluster SET states = '{"wa": {"failedRun": 1}}' WHERE id = $1`
	failed := func() int { return get[api.Fleet](c, "/fleet").Conditions["failed"] }

	// The writer that began first commits last, and holds its row's lock while a refresh reads that row.
	slow, err := c.DB.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = slow.Rollback(t.Context()) }()
	_, err = slow.Exec(t.Context(), fail, ids["a_new"])
	require.NoError(t, err)
	execute(t, c, fail, ids["b-own"])
	require.Equal(t, 2, failed())
	require.NoError(t, slow.Commit(t.Context()))
	require.Equal(t, 3, failed())

	// Replicas that read at once, with more to refresh than one batch holds, each wait for all of it.
	replicas := []*apptest.Console{c, startWith(t, apptest.Config{Database: c.DB})}
	execute(t, c, `
		INSERT INTO cluster (id, name, provider, region, account_id, project_id, location, identity, provider_cluster_id)
		SELECT gen_random_uuid(), n, 'aws', '', '', '', '', '', '' FROM generate_series(1, 600) n`)
	require.Equal(t, map[int]int{200: 6}, together(6, func(i int) apptest.Reply {
		reply := replicas[i%2].Call("GET", "/fleet", nil)
		assert.Contains(t, reply.Body, `"total":605`)
		return reply
	}))

	// What an earlier version stored is worked out again, and what a later one stored is kept.
	const spoil = "UPDATE cluster_status SET conditions = '{}'; UPDATE cluster_status_basis SET rules = rules "
	execute(t, c, spoil+"+ 1")
	require.Empty(t, get[api.ClusterPage](c, "/clusters?condition=failed").Items)
	execute(t, c, spoil+"- 2")
	require.Len(t, get[api.ClusterPage](c, "/clusters?condition=failed").Items, 3)
}
