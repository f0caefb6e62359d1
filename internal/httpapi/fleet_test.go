package httpapi_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

// insertCluster adds a row as a restore or an administrator would, and returns its ID.
func insertCluster(t *testing.T, c *apptest.Console, name, provider, labels, installed, states string) (id string) {
	t.Helper()
	require.NoError(t, c.DB.Pool.QueryRow(t.Context(), `
		INSERT INTO cluster (id, name, provider, region, account_id, project_id, location, identity, provider_cluster_id,
			labels, installed, states)
		VALUES (gen_random_uuid(), $1, $2, 'west', 'ours', '', '', '', '', $3, $4, $5) RETURNING id::text`,
		name, provider, labels, installed, states).Scan(&id))
	return id
}

// startWithFleet has five clusters, and returns their IDs by name. Two have charts of their own, and so are
// ahead of the samples.
func startWithFleet(t *testing.T) (*apptest.Console, map[string]string) {
	t.Helper()
	c, ids := start(t), map[string]string{}
	for _, row := range [][5]string{
		{"a_new", "gcp", `{"env": "dev"}`, `{}`, `{}`},
		{"b-own", "aws", `{"env": "prod"}`, `{"na": {"version": "0.2.0"}, "wa": {"version": "0.0.9"}}`,
			`{"wa": {"seenAt": "2026-01-03T00:00:00.123456789+02:00"}}`},
		{"c-failed", "aws", `{"env": "prod", "team": "x"}`, `{}`,
			`{"wa": {"seenAt": "2026-01-01T00:00:00Z", "failedRun": 1}}`},
		{"d-own", "azure", `{"env": "dev"}`, `{"na": {"version": "0.2.0"}, "wa": {"version": "0.0.10"}}`,
			`{"wa": {"seenAt": "2026-01-02T00:00:00Z"}}`},
		{"e-new", "aws", `{}`, `{}`, `{}`},
	} {
		ids[row[0]] = insertCluster(t, c, row[0], row[1], row[2], row[3], row[4])
	}
	return c, ids
}

// initials returns the first letter of each name on a page.
func initials(page api.ClusterPage) (letters string) {
	for _, found := range page.Items {
		letters += found.ClusterName[:1]
	}
	return letters
}

func TestTheFleetIsListedAndCounted(t *testing.T) {
	t.Parallel()
	c, ids := startWithFleet(t)

	t.Run("filters", func(t *testing.T) {
		execute(t, c, "UPDATE cluster SET region = 'West' WHERE name = 'e-new'")
		defer execute(t, c, "UPDATE cluster SET region = 'west'")
		for query, want := range map[string]string{
			"selector=env%3Dprod": "bc", "selector=env!%3Dprod": "ade", "selector=team": "c", "selector=": "abcde",
			"selector=console/provider%3Daws,!env": "e", "condition=ahead": "bd", "condition=failed": "c",
			"condition=any": "bcd", "condition=silent": "", "condition=ahead&selector=env%3Ddev": "d",
			"condition=any&provider=aws": "bc", "provider=gcp": "a", "condition=any&search=OWN": "bd",
			"search=_": "a", "search=%25": "", "search=%5C": "", "search=%00": "", "search=new+wEst+ours": "ae",
			"search=" + ids["d-own"][3:20]: "d",
		} {
			page := get[api.ClusterPage](c.In(t), "/clusters?total=true&"+query)
			assert.Equal(t, want, initials(page), query)
			assert.Equal(t, new(len(want)), page.Total, query)
		}
		require.Nil(t, get[api.ClusterPage](c.In(t), "/clusters").Total)
	})

	t.Run("each sort pages both ways", func(t *testing.T) {
		for query, want := range map[string]string{
			"name": "ab cd e", "-name": "ed cb a", "attention": "cb da e", "-attention": "ea db c",
			"seen": "ae cd b", "-seen": "bd ce a", "provider": "bc ed a", "-provider": "ad ec b",
			"provider&condition=any": "bc d", "-name&condition=any": "dc b",
		} {
			path := "/clusters?limit=2&sort=" + query + "&cursor="
			page := get[api.ClusterPage](c.In(t), path)
			require.Nil(t, page.PreviousCursor)
			forward := []string{initials(page)}
			for page.NextCursor != nil {
				page = get[api.ClusterPage](c.In(t), path+*page.NextCursor)
				forward = append(forward, initials(page))
			}
			back := []string{initials(page)}
			for page.PreviousCursor != nil {
				page = get[api.ClusterPage](c.In(t), path+*page.PreviousCursor)
				back = slices.Insert(back, 0, initials(page))
			}
			assert.Equal(t, want, strings.Join(forward, " "), query)
			assert.Equal(t, forward, back, query)
			assert.Equal(t, forward[1], initials(get[api.ClusterPage](c.In(t), path+*page.NextCursor)), query)
		}
	})

	t.Run("a released cursor keeps its place", func(t *testing.T) {
		cursor := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"Name":"b-own","ID":%q}`, ids["b-own"]))
		require.Equal(t, &cursor, get[api.ClusterPage](c.In(t), "/clusters?limit=2").NextCursor)
		require.Equal(t, "cde", initials(get[api.ClusterPage](c.In(t), "/clusters?cursor="+cursor)))
		c.In(t).Call("GET", "/clusters?sort=seen&cursor="+cursor, nil).Expect(400, "cursor")
	})

	t.Run("counts", func(t *testing.T) {
		require.Equal(t, api.Fleet{
			Total: 5, NeedAttention: 3,
			Conditions: map[string]int{
				"behind": 0, "ahead": 2, "pending": 0, "drifted": 0, "unhealthy": 0, "failed": 1, "silent": 0,
			},
			Versions: []api.VersionCount{
				{Component: "na", Provider: new(api.Provider("aws")), Version: "0.2.0", Clusters: 1},
				{Component: "na", Provider: new(api.Provider("azure")), Version: "0.2.0", Clusters: 1},
				{Component: "wa", Version: "0.0.10", Clusters: 1}, {Component: "wa", Version: "0.0.9", Clusters: 1},
			},
		}, get[api.Fleet](c.In(t), "/fleet"))
		prod := get[api.Fleet](c.In(t), "/fleet?selector=env%3Dprod")
		require.Equal(t, []int{2, 1, 2}, []int{prod.Total, prod.Conditions["ahead"], len(prod.Versions)})
	})

	t.Run("a limited key sees only its cluster", func(t *testing.T) {
		limited := c.In(t).As(*c.In(t).NewKey("viewer", ids["b-own"]).Key)
		for query, want := range map[string]string{
			"": "b", "search=failed&provider=gcp": "b", "selector=env%3Dprod": "b", "selector=env%3Ddev": "",
			"condition=any": "b", "condition=failed": "",
		} {
			page := get[api.ClusterPage](limited, "/clusters?total=true&"+query)
			assert.Equal(t, want, initials(page), query)
			assert.Equal(t, new(len(want)), page.Total, query)
		}
		counts := get[api.Fleet](limited, "/fleet")
		require.Equal(t, []int{1, 0, 2}, []int{counts.Total, counts.Conditions["failed"], len(counts.Versions)})
		require.Zero(t, get[api.Fleet](limited, "/fleet?selector=env%3Ddev").Total)
	})

	t.Run("bad input is refused with its cause", func(t *testing.T) {
		for _, route := range []string{"/clusters", "/fleet", "/runs"} {
			c.In(t).Call("GET", route+"?selector="+url.QueryEscape("env=prod,team in a"), nil).Expect(400, "18")
		}
		for path, words := range map[string]string{
			"/clusters?condition=sad": "behind, ahead", "/clusters?sort=--name": "name, -name", "/runs?status=%00": "stalled",
			"/clusters?cursor=.": "cursor", "/runs?cursor=.bnVsbA": "cursor",
		} {
			c.In(t).Call("GET", path, nil).Expect(400, words)
		}
	})

	t.Run("metrics count by condition, and outlast the database", func(t *testing.T) {
		scrape := func() string { return c.In(t).Do(newRequest(t, c, "GET", "/metrics", "")).Expect(200).Body }
		execute(t, c, "DELETE FROM cluster WHERE name = 'd-own'")
		get[api.Fleet](c.In(t), "/fleet") // A scrape waits only briefly for a refresh.
		for _, line := range []string{
			"console_clusters 4", "console_clusters_needing_attention 2",
			`console_clusters_by_condition{condition="ahead"} 1`, `console_clusters_by_condition{condition="silent"} 0`,
		} {
			require.Contains(t, scrape(), "\n"+line+"\n")
		}
		c.DB.Close()
		require.NotContains(t, scrape(), "console_clusters")
	})
}

func TestRunsAreListedAcrossClusters(t *testing.T) {
	t.Parallel()
	c, ids := startWithFleet(t)
	for _, run := range [][3]string{
		{"b-own", "failed", "0"}, {"d-own", "failed", "0"}, {"b-own", "succeeded", "0"},
		{"d-own", "running", "1 hour"}, {"c-failed", "running", "-1 hour"},
	} {
		execute(t, c, `
			INSERT INTO run (cluster_id, kind, revision, started_by, request, status, finished_at, reported_at, steps)
			VALUES ($1, 'upgrade', 0, 'me', '{}', $2, CASE WHEN $2 <> 'running' THEN now() END, now() - $3::interval,
				'[{"name": "Check", "status": "failed", "message": "private"}]')`, ids[run[0]], run[1], run[2])
	}
	listed := func(c *apptest.Console, query string) (runs string) {
		for _, run := range get[api.RunPage](c, "/runs?"+query).Items {
			require.Equal(t, ids[run.ClusterName], run.ClusterID)
			runs += fmt.Sprint(run.ID)
			if status, ok := strings.CutPrefix(query, "status="); ok {
				require.True(t, strings.HasPrefix(status, string(run.Status)))
			}
		}
		return runs
	}
	second := "limit=2&cursor=" + *get[api.RunPage](c, "/runs?limit=2").NextCursor
	third := "limit=2&cursor=" + *get[api.RunPage](c, "/runs?"+second).NextCursor
	back := "limit=2&cursor=" + *get[api.RunPage](c, "/runs?"+third).PreviousCursor
	for query, want := range map[string]string{
		"": "54321", "status=failed": "21", "status=running": "5", "status=stalled": "4", "selector=env%3Dprod": "531",
		"status=failed&selector=env%3Ddev": "2", second: "32", third: "1", back: "32",
		"cluster_id=" + ids["d-own"]: "42",
	} {
		assert.Equal(t, want, listed(c, query), query)
	}
	require.Contains(t, c.Call("GET", "/runs", nil).Body, "private")

	viewer := c.As(*c.NewKey("viewer", ids["b-own"]).Key)
	require.Equal(t, "31", listed(viewer, ""))
	require.Empty(t, listed(viewer, "selector=env%3Ddev"))
	viewer.Call("GET", "/runs?cluster_id="+ids["d-own"], nil).Expect(403)
	c.Call("GET", "/runs?cluster_id="+unknownID, nil).Expect(404)
	require.NotContains(t, viewer.Call("GET", "/runs", nil).Body, "private")
}
