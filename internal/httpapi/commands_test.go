package httpapi_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestCommandThatDoesNotApplyIsRefused(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	for _, provider := range []string{"scaleway", "universal"} {
		other := c.AddCluster(provider, "demo")
		c.Call("GET", "/rebalance/clusters/"+other+"/sh?format=shell", nil).Expect(422, provider)
		c.Call("GET", "/workloadautoscaler/sh?cluster_id="+other, nil).Expect(200)
	}
	c.Call("GET", path+"/auto-upgrade/sh", nil).Expect(422, "autoUpgrade")
	c.Call("GET", "/agent/sh?provider=moon&cluster_name=demo", nil).Expect(422)
	c.Call("GET", "/agent/sh?provider=aws&cluster_name=a/b", nil).Expect(422)
	c.Call("GET", "/workloadautoscaler/sh?cluster_id=", nil).Expect(404)
	c.Save(id, object{"channel": "development"})
	c.Call("GET", "/rebalance"+path+"/sh", nil).Expect(422, "development")
}

func TestTTLBoundsTheToken(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	for address, ttl := range map[string]time.Duration{
		path + "/upgrade/sh": 2 * time.Hour, path + "/upgrade/sh?ttl=90s": 90 * time.Second, path + "/upgrade/sh?ttl=168h": 168 * time.Hour,
		"/workloadautoscaler/sh": 15 * time.Minute, "/agent/sh?provider=aws&cluster_name=demo&ttl=24h": 15 * time.Minute,
	} {
		var claims jwt.RegisteredClaims
		asked := time.Now().Truncate(time.Second)
		_, _, err := jwt.NewParser().ParseUnverified(exported(get[string](c, address), "CLOUDPILOT_TOKEN"), &claims)
		require.NoError(t, err)
		require.WithinRange(t, claims.ExpiresAt.Add(-ttl), asked, time.Now(), address)
	}
	for _, ttl := range []string{"169h", "0s", "-1h", "7d", "60"} {
		c.Call("GET", path+"/upgrade/sh?ttl="+ttl, nil).Expect(400, "ttl")
	}
}

func TestShellFormatIsTheBareText(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	reply := c.Call("GET", path+"/upgrade/sh?format=shell", nil).Expect(200)
	require.Equal(t, "text/plain; charset=utf-8", reply.Header.Get("Content-Type"))
	require.Equal(t, "no-store", reply.Header.Get("Cache-Control"))
	require.Equal(t, "demo", exported(reply.Body, "CLUSTER_NAME"))
	c.Call("GET", path+"/upgrade/sh?format=yaml", nil).Expect(400, "format")
}

func TestEachCommandCarriesItsTextsAndExports(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	wa := "/workloadautoscaler/sh?cluster_id=" + id
	require.Contains(t, get[string](c, wa), "\nexport ENABLE_NODE_AGENT=true\n")
	require.Empty(t, exported(get[string](c, path+"/upgrade/sh"), "ENABLE_NODE_AGENT"))

	c.Save(id, everySetting())
	before := dump(t, c)
	for address, want := range map[string]struct {
		preRuns, postRuns       int
		nodeAgent, storageClass string
	}{
		"/rebalance" + path + "/sh": {1, 1, "", ""},
		wa:                          {1, 0, "false", "gp3"},
		path + "/upgrade/sh":        {1, 1, "false", "gp3"},
		path + "/auto-upgrade/sh":   {0, 0, "", ""},
		path + "/uninstall/sh":      {1, 0, "", ""},
	} {
		command := get[string](c, address)
		require.Equal(t, want.preRuns, strings.Count(command, "\nexport A=1\n"), address)
		require.Equal(t, want.postRuns, strings.Count(command, "\necho done\n"), address)
		require.NotContains(t, command, c.Key)
		require.Contains(t, command, "scale nothing")
		for name, value := range map[string]string{
			"CLOUD_PROVIDER": "aws", "CLUSTER_ID": id, "CLUSTER_NAME": "demo", "CLUSTER_REGION": "region-1",
			"CLOUDPILOT_REBALANCE_VERSION": "0.18.0", "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION": "0.4.0",
			"ENABLE_NODE_AGENT": want.nodeAgent, "STORAGE_CLASS": want.storageClass,
		} {
			require.Equal(t, value, exported(command, name), "%s in %s", name, address)
		}
	}
	get[string](c, "/workloadautoscaler/sh")
	get[string](c, "/agent/sh?provider=aws&cluster_name=new")
	require.True(t, before == dump(t, c), "getting a command writes nothing")
}

func TestCommandsAskedTogetherAreEachCallersOwn(t *testing.T) {
	t.Parallel()
	c := start(t)
	type request struct {
		key, cluster string
		status       int
	}
	requests := []request{{c.Key, unknownID, 404}}
	for _, name := range []string{"a", "b", "c"} {
		id := c.AddCluster("aws", name)
		c.Save(id, object{"preRunCommand": "echo " + id})
		key := *c.NewKey("operator", id).Key
		requests = append(requests, request{key, requests[len(requests)-1].cluster, 403}, request{"a-wrong-key", id, 401}, request{key, id, 200})
	}

	replies := make([]apptest.Reply, 20*len(requests))
	var all sync.WaitGroup
	for i := range replies {
		asked := requests[i%len(requests)]
		all.Go(func() {
			replies[i] = c.As(asked.key).Call("GET", "/clusters/"+asked.cluster+"/upgrade/sh?format=shell", nil)
		})
	}
	all.Wait()

	for i, reply := range replies {
		asked := requests[i%len(requests)]
		if reply.Expect(asked.status); asked.status == 200 {
			require.Contains(t, reply.Body, "\necho "+asked.cluster+"\n")
		}
	}
}

func TestPublicURLNeverComesFromARequest(t *testing.T) {
	t.Parallel()
	c := startWith(t, apptest.Config{Options: func(options *app.Options) { options.PublicURL = "https://console.example.com/base" }})
	request := newRequest(t, c, "GET", api.BasePath+"/workloadautoscaler/sh", "",
		"X-API-KEY", c.Key, "X-Forwarded-Host", "elsewhere.example", "X-Forwarded-Proto", "http", "Forwarded", "host=elsewhere.example")
	request.Host = "elsewhere.example"
	command := apptest.Data[string](c.Do(request))
	require.Equal(t, "https://console.example.com/base", exported(command, "CLOUDPILOT_CONSOLE_URL"))
	require.NotContains(t, command, "elsewhere")
}
