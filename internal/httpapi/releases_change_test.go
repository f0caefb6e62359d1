package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/repository/repotest"
)

func TestDryRunAnswersAsPublishingDoesAndStoresNothing(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	c.Call("PUT", path+"/node-overlays/all", object{"spec": object{"requirements": []any{}, "weight": 1}}).Expect(200)
	// The console has never seen this archive, and the chart takes no overlays.
	chart := with(source(repotest.HTTP(t, "", "", repotest.Relabel(t, sample(t).Archive, "karpenter", "1.7.0"))),
		object{"name": "karpenter", "version": "1.7.0"})
	body, before := object{"charts": object{"aws": chart, "azure": chart}}, dump(t, c)

	tried := apptest.Data[api.PublishedRelease](c.Call("PUT", "/releases/0.5.0?dryRun=true", body))
	require.Equal(t, new(true), tried.DryRun)
	require.Equal(t, "wrong-profile", tried.Findings[0].Code)
	require.Len(t, tried.Impact.Items, 1, "a real release is compared with the samples, though their versions are higher")
	for _, query := range []string{"dryRun", "dryRun=yes", "dryrun=true", "dry_run=true", "dryRun=false&dryRun=true"} {
		c.Call("PUT", "/releases/0.5.0?"+query, body).Expect(400, "dryRun=true")
	}
	c.Call("PUT", "/releases/0.9.0?dryRun=true", body).Expect(409, "is a sample")
	c.Call("GET", "/releases/0.5.0", nil).Expect(404)
	require.True(t, before == dump(t, c))

	published := apptest.Data[api.PublishedRelease](c.Call("PUT", "/releases/0.5.0?dryRun=false", body))
	tried.DryRun, tried.PublishedAt = nil, published.PublishedAt
	require.Equal(t, tried, published)
	require.Equal(t, "0.5.0", get[api.ReleasePage](c, "/releases").Items[0].Version)
	components := get[api.Cluster](c, path).Components
	require.Equal(t, []string{"0.5.0", "0.9.0"}, []string{*components[0].TargetRelease, *components[1].TargetRelease})
}

func TestEveryReplicaSeesAPromotionAndAWithdrawalAtOnce(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	other := startWith(t, apptest.Config{Database: c.DB})
	body := with(releaseOf(source(repotest.HTTP(t, "", "", sample(t).Archive))), object{"channel": "development"})
	c.Call("PUT", "/releases/1.0.0", body).Expect(200)
	pinned := func() string {
		return exported(get[string](other, "/rebalance"+path+"/sh"), "CLOUDPILOT_REBALANCE_VERSION")
	}
	change := func(fields object) api.Release {
		return apptest.Data[api.Release](c.Call("PATCH", "/releases/v1.0.0", fields))
	}
	require.Equal(t, "0.19.0", pinned())
	c.Call("PUT", "/releases/1.0.0", with(body, object{"channel": "stable"})).Expect(409, "promote")
	require.Equal(t, api.ChannelStable, change(object{"channel": "stable"}).Channel)
	require.Equal(t, "0.17.0", pinned())
	require.True(t, change(object{"withdrawn": true}).Withdrawn)
	require.Equal(t, "0.19.0", pinned())

	before := dump(t, c)
	again := apptest.Data[api.Release](c.Call("PUT", "/releases/1.0.0", body))
	require.Equal(t, again, change(object{"channel": "stable", "withdrawn": true}))
	c.Call("PATCH", "/releases/1.0.0", object{}).Expect(422)
	c.Call("PATCH", "/releases/1.0.0", object{"channel": "beta", "withdrawn": false}).Expect(422, "channel")
	c.Call("PATCH", "/releases/1.0.0", object{"charts": object{}}).Expect(400)
	c.Call("PATCH", "/releases/1.0.0?dryRun=true", object{"withdrawn": false}).Expect(400)
	c.Call("PATCH", "/releases/2.0.0", object{"withdrawn": true}).Expect(404)
	require.True(t, before == dump(t, c))

	saved := c.Call("POST", path+"/setting", object{"targetRelease": "1.0.0"}).Expect(200)
	require.Contains(t, saved.Body, "withdrawn-release")
	require.NotContains(t, c.Call("GET", "/releases/1.0.0/impact", nil).Expect(200).Body, "withdrawn-release")
	require.Equal(t, "0.17.0", pinned())
	c.Save(id, object{"targetRelease": nil})
	change(object{"withdrawn": false})
	require.Equal(t, "1.0.0", *get[api.Cluster](other, path).Components[0].TargetRelease)
}

func TestUpgradesFromIsCheckedAndKept(t *testing.T) {
	t.Parallel()
	c := start(t)
	chart := source(repotest.HTTP(t, "", "", sample(t).Archive))
	publish := func(from string) apptest.Reply {
		return c.Call("PUT", "/releases/1.0.0", releaseOf(with(chart, object{"upgradesFrom": from})))
	}
	for _, bad := range []string{"0.7", ">=0.7.0", "latest", "0.17.0", "1.0.0"} {
		publish(bad).Expect(422, "upgradesFrom")
	}
	publish("v0.7.0").Expect(200)
	publish("0.7.0").Expect(200)
	publish("0.8.0").Expect(409)
	require.Equal(t, new("0.7.0"), get[api.Release](c, "/releases/1.0.0").Charts["aws"].UpgradesFrom)
}

func TestLiveSampleIsBehindAnyRealChartAndALiveRealChartIsAheadOfTheSamples(t *testing.T) {
	t.Parallel()
	c, id := startBound(t)
	summary := func(installed string) []any {
		markInstalled(t, c, map[string]string{"na": installed})
		found := get[api.Summary](c, at(summaryRoute, id))
		conditions := get[object](c, "/clusters/"+id)["conditions"].([]any)
		return []any{conditions[0], found.NeedUpgrade, found.AgentVersion, found.OnboardManifestVersion}
	}
	require.Equal(t, []any{"ahead", false, "0.9.0", "0.9.0"}, summary("0.4.0"))
	chart := source(repotest.HTTP(t, "", "", repotest.Relabel(t, sample(t).Archive, "aws-optimizer", "0.5.0")))
	reply := c.Call("PUT", "/releases/0.1.0", releaseOf(with(chart, object{"version": "0.5.0"}))).Expect(200)
	require.NotContains(t, reply.Body, "wrong-")
	require.Equal(t, []any{"behind", true, "0.9.0", "0.1.0"}, summary("0.19.0"))
}
