package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestAutoscalerPatchMergesAndNullUnsets(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	path += "/autoscaler-config"
	expected := object{"revision": 0.0}
	require.Equal(t, expected, get[object](c, path))
	fields := object{
		"scaleDownDisabled": false, "scaleDownDelayAfterAdd": "0s", "scaleDownUnneededTime": "5m", "scaleDownUtilizationThreshold": 0.65,
		"estimator": "binpacking", "expander": "least_waste", "ignoreDaemonsetsUtilization": false, "balanceSimilarNodeGroups": true,
		"expendablePodsPriorityCutoff": 0.0, "maxGracefulTerminationSec": 0.0,
	}
	revision := 0.0
	patch := func(name string, value any) {
		revision++
		expected["revision"] = revision
		require.Equal(t, expected, apptest.Data[object](c.Call("PATCH", path, object{name: value})))
		require.Equal(t, expected, get[object](c, path))
	}
	for name, value := range fields {
		expected[name] = value
		patch(name, value)
	}
	for _, unchanged := range []object{{}, fields} {
		require.Equal(t, expected, apptest.Data[object](c.Call("PATCH", path, unchanged)))
	}
	for name := range fields {
		delete(expected, name)
		patch(name, nil)
	}
}

func TestAutoscalerMistakesSaveNothing(t *testing.T) {
	t.Parallel()
	c, _, path := startWithCluster(t)
	path += "/autoscaler-config"
	for status, mistakes := range map[int]object{
		400: {
			"scaleDownDisabled": "true", "scaleDownDelayAfterAdd": 10, "scaleDownUnneededTime": true, "scaleDownUtilizationThreshold": "0.5",
			"estimator": 1, "expander": []string{"random"}, "ignoreDaemonsetsUtilization": 0, "balanceSimilarNodeGroups": "",
			"expendablePodsPriorityCutoff": 1.5, "maxGracefulTerminationSec": "600", "scale_down_disabled": true,
		},
		422: {"expander": "price", "scaleDownUnneededTime": "10", "scaleDownUtilizationThreshold": 0, "maxGracefulTerminationSec": -1},
	} {
		for name, value := range mistakes {
			c.Call("PATCH", path, with(object{"estimator": "binpacking"}, object{name: value})).Expect(status, name)
		}
	}
	require.Equal(t, object{"revision": 0.0}, get[object](c, path))
}

func TestAutoscalerSettingsShareTheRevisions(t *testing.T) {
	t.Parallel()
	c, id, cluster := startWithCluster(t)
	path := cluster + "/autoscaler-config"
	command := get[string](c, "/workloadautoscaler/sh?cluster_id="+id)
	c.Call("PATCH", path, object{"expander": "random", "baseRevision": 0}).Expect(200)
	require.Equal(t, "revision 1: autoscalerConfig", get[api.AuditPage](c, "/audit").Items[0].Detail)
	startRun(t, c, command).Expect(409, "stale")

	c.Save(id, object{"storageClass": "fast"})
	require.Equal(t, object{"revision": 2.0, "expander": "random"}, get[object](c, path))
	c.Call("PATCH", path, object{"expander": nil, "baseRevision": 1}).Expect(409)
	c.Call("PATCH", path+"?baseRevision=1", object{"expander": nil}).Expect(409)
	c.Call("PATCH", path+"?baseRevision=2", object{"expander": nil, "estimator": "binpacking"}).Expect(200)
	require.Equal(t, new("fast"), get[api.Settings](c, cluster+"/setting").StorageClass)

	c.Call("POST", cluster+"/setting/revisions/1/restore", nil).Expect(200)
	require.Equal(t, object{"revision": 4.0, "expander": "random"}, get[object](c, path))
}

func TestAutoscalerSettingsGoByCommandOrAsValues(t *testing.T) {
	t.Parallel()
	c, _, aws := startWithCluster(t)
	c.Call("PATCH", aws+"/autoscaler-config", object{"expander": "most_pods"}).Expect(200)
	c.Call("GET", aws+"/autoscaler-config/sh", nil).Expect(422, "Only a Scaleway cluster")
	require.YAMLEq(t, "{cloudProvider: aws, awsRegion: region-1, autoDiscovery: {clusterName: demo}, extraArgs: {expander: most-pods}}",
		c.Call("GET", aws+"/autoscaler-config/values", nil).Expect(200).Body)

	scaleway := "/clusters/" + c.AddCluster("scaleway", "demo")
	c.Call("GET", scaleway+"/autoscaler-config/values", nil).Expect(422, "command")
	c.Call("GET", scaleway+"/autoscaler-config/sh", nil).Expect(422, "providerClusterID")
	c.Call("PATCH", scaleway, object{"providerClusterID": unknownID}).Expect(200)
	c.Call("GET", scaleway+"/autoscaler-config/sh", nil).Expect(422, "nothing to send")
	c.Call("PATCH", scaleway+"/autoscaler-config", object{"scaleDownDisabled": false}).Expect(200)
	c.Call("GET", scaleway+"/autoscaler-config/sh", nil).Expect(200)
}
