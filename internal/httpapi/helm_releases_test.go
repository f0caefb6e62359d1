package httpapi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func releases(na, wa any) object { return object{"helmReleases": object{"na": na, "wa": wa}} }

func TestRecordNamesItsHelmReleases(t *testing.T) {
	t.Parallel()
	c := start(t)
	names := func(reply apptest.Reply) string {
		got := apptest.Data[api.Cluster](reply).HelmReleases
		return got.Na.Namespace + "/" + got.Na.Name + " " + got.Wa.Namespace + "/" + got.Wa.Name
	}
	body := with(record("aws", "demo"), releases(object{"name": "karpenter", "namespace": "kube-system"}, nil))
	added := c.Call("POST", "/clusters", body)
	require.Equal(t, "kube-system/karpenter cloudpilot/workload-autoscaler", names(added))
	c.Call("POST", "/clusters", body).Expect(200)
	c.Call("POST", "/clusters", with(body, releases(object{"name": "other"}, nil))).Expect(409, "helmReleases.na.name")

	path := "/clusters/" + apptest.Data[api.Cluster](added).ClusterID
	for _, step := range []struct {
		patch object
		want  string
	}{
		{object{"helmReleases": object{"wa": object{"namespace": "ops"}}}, "kube-system/karpenter ops/workload-autoscaler"},
		{releases(object{"name": nil}, object{}), "kube-system/cloudpilot ops/workload-autoscaler"},
		{releases(nil, object{}), "cloudpilot/cloudpilot ops/workload-autoscaler"},
		{object{"helmReleases": nil}, "cloudpilot/cloudpilot cloudpilot/workload-autoscaler"},
		{releases(object{"name": "cloudpilot"}, nil), "cloudpilot/cloudpilot cloudpilot/workload-autoscaler"},
	} {
		require.Equal(t, step.want, names(c.Call("PATCH", path, step.patch)))
	}
	require.Len(t, get[api.ClusterEditPage](c, path+"/edits").Items, 4, "naming a default is no edit")

	for says, na := range map[string]object{
		"lower-case":     {"name": "Karpenter"},
		"up to 53":       {"name": strings.Repeat("a", 54)},
		"namespace":      {"namespace": "a.b"},
		"cannot both be": {"name": "workload-autoscaler"},
	} {
		c.Call("PATCH", path, releases(na, nil)).Expect(422, says)
	}
	c.Call("PATCH", path, releases(object{"namespce": "a"}, nil)).Expect(400, "namespce")
	c.Call("PATCH", path, object{"helmReleases": object{"karpenter": nil}}).Expect(400, "karpenter")
	c.Call("POST", "/clusters", with(record("universal", "demo"), releases(object{"name": "a"}, nil))).Expect(422, "no Node Autoscaler")
}
