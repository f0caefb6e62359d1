package httpapi_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestShellInstallerGetsTheSetsFoldedIn(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Call("PATCH", path, object{"labels": object{"team": "web"}}).Expect(200)
	c.Save(id, object{"waValues": "tolerations+: [{key: own}]"})
	c.Call("PUT", "/value-sets/base", object{"waValues": "tolerations+:\n- key: ${labels.team}"}).Expect(200)
	plan := func(id string) apptest.Reply {
		const facts = "Namespace-named\tkube-system\t" + unknownID + "\tActive\n" +
			"StorageClass\tstandard\tWaitForFirstConsumer\t\ttrue\n"
		return c.Report("plan", credentialOf(t, c, id), map[string]string{"facts": facts, "helm": "v4.0.0"})
	}
	require.Contains(t, plan(id).Expect(200).Body, `"tolerations":[{"key":"web"},{"key":"own"}]`)

	c.Call("PATCH", path+"?force=true", object{"labels": object{"team": nil}}).Expect(200)
	require.Contains(t, plan(id).Body, "in value set base, have an error at line 2, column 8 [placeholder-invalid]")
}
