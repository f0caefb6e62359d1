package httpapi_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/deploy/samples"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres/pgtest"
)

var sampleReleases = sync.OnceValues(samples.Releases)

// sample is the chart that source names.
func sample(t *testing.T) samples.Chart {
	t.Helper()
	releases, err := sampleReleases()
	require.NoError(t, err)
	return releases[0].Charts["aws"]
}

func source(repository string) object {
	return object{"repository": repository, "name": "aws-optimizer", "version": "0.17.0", "plainHTTP": true}
}

func releaseOf(chart object) object { return object{"charts": object{"aws": chart}} }

func TestPublishStoresTheArchiveAndNoCredential(t *testing.T) {
	t.Parallel()
	const user, password = "the-robot", "hunter2"
	archive := sample(t).Archive
	for name, serve := range map[string]func(testing.TB, string, string, ...[]byte) string{"HTTP": repotest.HTTP, "OCI": repotest.OCI} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startWith(t, apptest.Config{Options: func(options *app.Options) { options.Samples = false }})
			private := serve(t, user, password, archive)
			c.Call("PUT", "/releases/1.0.0", releaseOf(source(private))).Expect(422, "charts.aws")
			seen := c.Call("PUT", "/releases/1.0.0", releaseOf(with(source(private), object{"username": user, "password": password + "x"}))).Expect(422).Body
			for version, chart := range map[string]object{
				"1.0.0": source(serve(t, "", "", archive)),
				"1.1.0": with(source(private), object{"username": user, "password": password}),
				"1.2.0": source(strings.Replace(private, "://", "://"+user+":"+password+"@", 1)),
			} {
				reply := c.Call("PUT", "/releases/"+version, releaseOf(chart))
				published := apptest.Data[api.Release](reply)
				require.Equal(t, api.ChannelStable, published.Channel)
				require.Equal(t, "cloudpilot", published.Charts["aws"].Profile)
				require.Equal(t, published, get[api.Release](c, "/releases/"+version))
				stored, err := c.DB.ChartFileGet(t.Context(), published.Charts["aws"].Sha256)
				require.NoError(t, err)
				require.Equal(t, archive, stored)
				seen += reply.Body
			}
			seen += dump(t, c)
			require.False(t, strings.Contains(seen, user) || strings.Contains(seen, password))
		})
	}
}

func TestPublishedReleaseNeverChanges(t *testing.T) {
	t.Parallel()
	c := start(t)
	chart := source(repotest.HTTP(t, "", "", sample(t).Archive))
	require.Equal(t, map[int]int{200: 4}, together(4, func(int) apptest.Reply { return c.Call("PUT", "/releases/1.0.0", releaseOf(chart)) }))
	before := dump(t, c)
	c.Call("PUT", "/releases/v1.0.0", with(releaseOf(chart), object{"channel": "stable"})).Expect(200)
	for _, other := range []object{
		with(releaseOf(chart), object{"channel": "development"}), releaseOf(with(chart, object{"version": "0.18.0"})),
		releaseOf(with(chart, object{"profile": "karpenter"})), {"charts": object{"aws": chart, "gcp": chart}},
	} {
		c.Call("PUT", "/releases/1.0.0", other).Expect(409)
	}
	require.True(t, before == dump(t, c))
}

func TestBadReleaseStoresNothing(t *testing.T) {
	t.Parallel()
	c := start(t)
	chart := source(repotest.HTTP(t, "", "", sample(t).Archive))
	before := dump(t, c)
	c.Call("PUT", "/releases/latest", releaseOf(chart)).Expect(422, "version")
	c.Call("PUT", "/releases/1.0.0", object{"charts": object{"eks": chart}}).Expect(400, "eks")
	for cause, body := range map[string]object{
		"charts": {}, "channel": with(releaseOf(chart), object{"channel": "beta"}), "karpenter": releaseOf(with(chart, object{"profile": "mine"})),
		"charts.gcp": {"charts": object{"aws": chart, "gcp": with(chart, object{"version": "9.9.9"})}},
	} {
		c.Call("PUT", "/releases/1.0.0", body).Expect(422, cause)
	}
	require.True(t, before == dump(t, c))
}

func TestClusterFollowsItsChannelUnlessPinned(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	body := releaseOf(source(repotest.HTTP(t, "", "", sample(t).Archive)))
	for version, channel := range map[string]string{"1.10.0": "stable", "1.9.0": "stable", "2.0.0-rc.1": "development"} {
		c.Call("PUT", "/releases/"+version, with(body, object{"channel": channel})).Expect(200)
	}
	target := func(changes object) string {
		c.Save(id, changes)
		return *get[api.Cluster](c, path).Components[0].TargetRelease
	}
	require.Equal(t, "1.10.0", target(object{}))
	require.Equal(t, "2.0.0-rc.1", target(object{"channel": "development"}))
	require.Equal(t, "1.9.0", target(object{"targetRelease": "v1.9.0"}))
}

func TestReleaseKeepsTheProfileItWasPublishedWith(t *testing.T) {
	t.Parallel()
	database, dir := pgtest.Open(t), t.TempDir()
	body := releaseOf(with(source(repotest.HTTP(t, "", "", sample(t).Archive)), object{"profile": "ours"}))
	restart := func(team string) *apptest.Console {
		profile := "extends: cloudpilot\nrules: [{name: team, charts: [aws], layer: generated, values: {podLabels: {team: " + team + "}}}]"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "ours.yaml"), []byte(profile), 0o600))
		return startWith(t, apptest.Config{Database: database, Options: func(options *app.Options) { options.ProfileDir = dir }})
	}
	restart("first-team").Call("PUT", "/releases/1.0.0", body).Expect(200)
	c := restart("second-team")
	for version, team := range map[string]string{"1.0.0": "first-team", "1.1.0": "second-team"} {
		c.Call("PUT", "/releases/"+version, body).Expect(200)
		var charts string
		require.NoError(t, database.Pool.QueryRow(t.Context(), "SELECT charts::text FROM release WHERE version = $1", version).Scan(&charts))
		require.Contains(t, charts, team)
	}
}
